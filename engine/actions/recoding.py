"""Putting other values in place of a column's own: codes, bands and fingerprints."""

import hashlib
import zlib
from decimal import Decimal
from functools import partial
from itertools import pairwise
from typing import Literal

import polars as pl
from pydantic import Field

from ..formulas.precision import at_excel_digits
from ..model.names import plural, unbracket
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import column, visible
from ..values.kinds import NUMERIC, TEMPORAL, Kind, kind_of
from .base import Action, Category, Example
from .context import Context
from .parts.keys import Sides, blank_as_null
from .parts.literals import fitting_value, separator, typed_series, value_text, values_of
from .parts.naming import new_name
from .parts.text import text_of
from .settings import Column, Columns, Names


class MapValues(Action):
    """Swap each listed value of a column for another.

    Values that are not listed stay as they are, unless `otherwise` is set. Type "" for a blank. For a long or
    changing list, keep it in a table and use Lookup.
    """

    name = "Map values"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("", "Code"), ("into", "Region"), ("[N]", "North"), ("[S]", "South"), ("otherwise", "Other")],
        before=[["Code"], ["S"], ["W"], [None]],
        after=[["Code", "Region"], ["S", "South"], ["W", "Other"], [None, None]],
    )

    column: Column = Field(description="The column to map.")
    pairs: dict[str, str] = Field(title="Old value", description="The value that it becomes.")
    into: str | None = Field(default=None, description="A new column for the result. Left blank, the same one.")
    otherwise: str | None = Field(default=None, description="What values that are not listed become.")
    if_blank: str | None = Field(default=None, description="What blanks become.")
    must_match: bool = Field(default=False, description="Whether a value that is not listed makes a bad row.")
    ignore_case: bool = Field(default=False, description="Whether text matches whatever its letter case.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema, name = rows.collect_schema(), self.column
        old = typed_series(list(self.pairs), name, schema[name], context.locale).to_frame()
        key = Sides(schema, old.schema, "the list", self.ignore_case).key(name, "=", name, "column")
        listed = old.select(key.right_value).to_series()
        if (repeats := (~listed.is_first_distinct()).arg_true()).len():
            again = list(self.pairs)[repeats[0]]
            raise ChainsheetError(f"'{again}' is listed twice. Remove one.", setting=f"[{again}]")

        present, known = blank_as_null(name, schema[name]).is_not_null(), key.left_value.is_in(listed.implode())
        if self.must_match:
            message = pl.format("'{}' is not in the list", text_of(name, schema))
            rows = context.reject(rows, [Fault(present & ~known.fill_null(False), name, "#N/A", message, "column")])
        new, rest = self._results(schema, listed, context.locale)
        mapped = key.left_value.replace_strict(listed, new[:-2], default=None, return_dtype=new.dtype)
        for_blank = new.gather(listed.is_null().arg_true()) if listed.has_nulls() else new[-1:]
        result = pl.when(~present).then(pl.lit(for_blank).first()).when(known).then(mapped).otherwise(rest)
        return rows.with_columns(result.alias(new_name(self.into, schema, "into") if self.into else name))

    def _results(self, schema: pl.Schema, listed: pl.Series, locale: str | None) -> tuple[pl.Series, pl.Expr]:
        """The new values and then those of `otherwise` and `if blank`; and what an unlisted value gives."""
        typed, dtype = [*self.pairs.values(), self.otherwise or "", self.if_blank or ""], schema[self.column]
        if self.otherwise is not None or self.must_match or (dtype == pl.Boolean and listed.count() == 2):
            new = values_of(typed, locale)
            return new, pl.lit(new[-2:]).first()
        if dtype not in (pl.Null, pl.Boolean) and all(_keeps_type(text, dtype, locale) for text in typed):
            return typed_series(typed, self.column, dtype, locale), column(self.column)
        return pl.Series([value_text(text) or None for text in typed], dtype=pl.String), text_of(self.column, schema)


def _keeps_type(text: str, dtype: pl.DataType, locale: str | None) -> bool:
    """A code such as 007 could be read as a number, but would lose its zeros."""
    is_code = dtype.is_numeric() and values_of([text], locale).dtype == pl.String
    return not is_code and fitting_value(text, dtype, locale) is not None


class Bin(Action):
    """Put numbers or dates into bands.

    A value that equals an edge belongs to the band above it. Blanks stay blank.
    """

    name = "Bin"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("", "Days"), ("edges", "30, 60"), ("labels", "Current, Late, Overdue"), ("into", "Age")],
        before=[["Days"], [12], [30], [95]],
        after=[["Days", "Age"], [12, "Current"], [30, "Late"], [95, "Overdue"]],
    )

    column: Column = Field(description="The column of numbers or dates.")
    edges: Names = Field(default=(), description="The values at which one band ends and the next starts, rising.")
    labels: Names = Field(default=(), description="A name for each band: one more than there are edges.")
    width: float | None = Field(
        default=None, gt=0, description="Instead of edges: bands this wide, each shown by its lower edge."
    )
    edge_goes: Literal["above", "below"] = Field(default="above", description="The band that an edge belongs to.")
    into: str | None = Field(default=None, description="The new column. Left blank, the name with 'band' after it.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        kind = kind_of(schema[self.column])
        if bool(self.edges) == bool(self.width):
            raise ChainsheetError("set either 'edges' or 'width'.", setting="edges")
        if kind not in (NUMERIC | TEMPORAL if self.edges else NUMERIC) and kind is not Kind.BLANK:
            raise ChainsheetError(
                f"[{self.column}] is {kind}, but 'edges' need numbers or dates, and 'width' numbers. Convert it first.",
                setting="column",
            )
        band = self._by_width(self.width) if self.width else self._by_edges(schema, context.locale)
        return rows.with_columns(band.alias(new_name(self.into or f"{self.column} band", schema, "into")))

    def _by_width(self, width: float) -> pl.Expr:
        bands = at_excel_digits(column(self.column).cast(pl.Float64) / width)
        lower = bands.floor() if self.edge_goes == "above" else bands.ceil() - 1
        return (lower * width).round(max(-int(Decimal(repr(width)).as_tuple().exponent), 0))

    def _by_edges(self, schema: pl.Schema, locale: str | None) -> pl.Expr:
        name, typed = self.column, [unbracket(edge) for edge in self.edges]
        labels = [unbracket(label) for label in self.labels] or self._plain_labels(typed)
        if len(labels) != len(typed) + 1:
            raise ChainsheetError(
                f"there are {len(typed) + 1} bands, counting those below the first edge and above the last, but "
                f"{plural(len(labels), 'label')}. Type one for each band.",
                setting="labels",
            )
        if schema[name] == pl.Null:
            return pl.lit(None, pl.String)
        # Edges typed as days stand for whole days, also against date-times.
        by_day = schema[name] == pl.Datetime and not any(":" in edge for edge in typed)
        edges = typed_series(typed, name, pl.Date() if by_day else schema[name], locale, "edges").to_frame()
        key = Sides(schema, edges.schema, "the edges").key(name, "<", name, "column")
        limits = edges.select(key.right_value).to_series()
        if limits.has_nulls() or not limits.is_sorted() or limits.n_unique() < limits.len():
            raise ChainsheetError(
                "each edge must be higher than the one before. Put them in order, with no thousands marks.",
                setting="edges",
            )
        side: Literal["left", "right"] = "right" if self.edge_goes == "above" else "left"
        texts = pl.Series(labels)

        def band(values: pl.Series) -> pl.Series:
            return texts.gather(limits.search_sorted(values, side).set(values.is_null(), None))

        return key.left_value.map_batches(band, pl.String, is_elementwise=True)

    def _plain_labels(self, edges: list[str]) -> list[str]:
        first, middle, last = (
            ("under {}", "{} to under {}", "{} and over")
            if self.edge_goes == "above"
            else ("up to {}", "over {} to {}", "over {}")
        )
        return [first.format(edges[0]), *(middle.format(*ends) for ends in pairwise(edges)), last.format(edges[-1])]


class Hash(Action):
    """Add a fingerprint of some columns, which changes whenever one of their values does.

    It is taken of the values as UTF-8 text, with a blank as no text, and written in hexadecimal. It does not
    hide values that can be guessed, such as birthdays.
    """

    name = "Hash"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("", "SKU"), ("method", "md5")],
        before=[["SKU"], ["abc"]],
        after=[["SKU", "Hash"], ["abc", "900150983cd24fb0d6963f7d28e17f72"]],
    )

    columns: Columns = Field(default=(), description="The columns to take it of. Left blank, all of them.")
    into: str = Field(default="Hash", description="The new column.")
    method: Literal["sha256", "sha1", "sha384", "sha512", "md5", "crc32", "adler32"] = Field(
        default="sha256", description="The kind of fingerprint."
    )
    separator: str | None = Field(
        default=None, description="What goes between the values, or none. Left blank, character 31, which no text has."
    )

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        texts = [text_of(name, schema).fill_null("") for name in self.columns or visible(schema)]
        between = "\x1f" if self.separator is None else separator(self.separator)
        joined = pl.concat_str(texts or [pl.lit("")], separator=between).cast(pl.Binary)
        digests = joined.map_batches(partial(_digests, self.method), pl.Binary, is_elementwise=True)
        return rows.with_columns(digests.bin.encode("hex").alias(new_name(self.into, schema, "into")))


def _digests(method: str, values: pl.Series) -> pl.Series:
    # polars has none of these standard digests, so this is the one action that makes a call for each row.
    if hasattr(zlib, method):
        checksum = getattr(zlib, method)
        return pl.Series([checksum(value).to_bytes(4) for value in values.to_list()], dtype=pl.Binary)
    digest = getattr(hashlib, method)
    return pl.Series([digest(value).digest() for value in values.to_list()], dtype=pl.Binary)
