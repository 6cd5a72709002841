"""Writing JSON, JSON Lines and XML."""

import re
from collections.abc import Iterable
from typing import IO

import polars as pl

from ..model.problems import ChainsheetError
from ..values.hidden import HIDDEN, column
from ..values.nested import AnyType, map_leaves
from ..values.plain_text import plain_text

_MARKUP = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_NOT_IN_A_NAME = re.compile(r"_(?=x[0-9A-F]{4})|^[0-9.-]|[^A-Za-z0-9_.\-À-ÖØ-öø-˿Ͱ-ͽͿ-῿、-\ud7ff]")
_ROOT = '<rows xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
_MARKED_DECIMAL = re.compile(f'"{HIDDEN}(-?[0-9.]+)"'.encode())


def write_json(batches: Iterable[pl.DataFrame], file: IO[bytes], *, lines: bool) -> None:
    opening = b"[\n"
    for rows in batches:
        for values in rows:
            if any(leaf.dtype.is_float() and leaf.is_infinite().any() for leaf in _leaves(values)):
                raise ChainsheetError(f"[{values.name}] holds infinity, which JSON cannot. Filter out or replace it.")
        ready = rows.with_columns(
            map_leaves(column(name), dtype, _for_json).alias(name) for name, dtype in rows.schema.items()
        )
        records = ready.write_ndjson().encode()
        if any(leaf.dtype.is_decimal() for values in rows for leaf in _leaves(values)):
            records = _MARKED_DECIMAL.sub(rb"\1", records)
        file.write(records if lines else opening + records[:-1].replace(b"\n", b",\n"))
        opening = b",\n"
    if not lines:
        file.write(b"[]\n" if opening == b"[\n" else b"\n]\n")


def write_xml(batches: Iterable[pl.DataFrame], schema: pl.Schema, file: IO[bytes]) -> None:
    """A <row> for each row. What a name cannot hold is written as Excel does: a space is `_x0020_`."""
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{_ROOT}\n'.encode())
    parts = [pl.lit(" <row>")]
    for name, dtype in schema.items():
        tag = _NOT_IN_A_NAME.sub(lambda odd: f"_x{ord(odd[0]):0{4 if odd[0] <= chr(0xFFFF) else 8}X}_", name)
        text = _iso(column(name), dtype) if dtype.is_temporal() else column(name)
        text = plain_text(text, dtype) if dtype.is_nested() else text.cast(pl.String)
        opening = f'<{tag} xsi:type="xs:string">' if dtype == pl.String else f"<{tag}>"
        escaped = text.str.replace_many(_MARKUP) if dtype == pl.String or dtype.is_nested() else text
        parts += [pl.lit(opening), escaped.fill_null(""), pl.lit(f"</{tag}>")]
    for rows in batches:
        for values in rows:
            holds_text = values.dtype == pl.String or values.dtype.is_nested()
            if holds_text and pl.select(plain_text(pl.lit(values), values.dtype).str.contains(_CONTROL).any()).item():
                raise ChainsheetError(
                    f"[{values.name}] holds a control character, which XML cannot. Remove it with CLEAN."
                )
        elements = rows.select(pl.concat_str(*parts, pl.lit("</row>")))
        elements.write_csv(file, include_header=False, quote_style="never")
    file.write(b"</rows>\n")


def _leaves(values: pl.Series) -> list[pl.Series]:
    """The plain values in a column, however deep in lists and records."""
    if values.dtype == pl.Struct:
        return [leaf for field in values.struct.unnest() for leaf in _leaves(field)]
    return _leaves(values.explode(empty_as_null=False)) if values.dtype.is_nested() else [values]


def _for_json(values: pl.Expr, dtype: AnyType) -> pl.Expr:
    """Polars puts decimals in quotes, so they are marked here, to be set free in the text."""
    if dtype.is_decimal():
        return HIDDEN + values.cast(pl.String)
    return _iso(values, dtype) if dtype.is_temporal() else values


def _iso(values: pl.Expr, dtype: AnyType) -> pl.Expr:
    if dtype == pl.Duration:
        # P1D alone could be a part number, so whole days are written with their time too.
        return values.dt.to_string("iso").str.replace("D$", "DT0S")
    return values.dt.to_string("%F" if dtype == pl.Date else "%T%.f" if dtype == pl.Time else "%FT%T%.f")
