"""A column of values as the XML of its cells, in polars expressions."""

from collections.abc import Sequence

import polars as pl

from .serials import epoch, first_day

_DAY = 86_400_000_000
_LAST_DAY = 2_932_896
_NEEDS_CARE = r"[&<>\x00-\x1f\x{fffe}\x{ffff}]|_x|^\s|\s$"
_ESCAPES = {
    **{chr(code): f"_x{code:04X}_" for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n"},
    "\r": "&#13;",
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
}
_TEXT = (' t="inlineStr"><is><t>', "</t></is></c>")
_SPACED_TEXT = (' t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>")
_NUMBER = ("><v>", "</v></c>")


def joined(pieces: Sequence[str | pl.Expr]) -> pl.Expr:
    merged: list[str | pl.Expr] = []
    for piece in pieces:
        if isinstance(piece, str) and merged and isinstance(merged[-1], str):
            merged[-1] += piece
        else:
            merged.append(piece)
    return pl.concat_str([pl.lit(piece) if isinstance(piece, str) else piece for piece in merged], ignore_nulls=True)


def value_cells(values: pl.Series, date1904: bool) -> list[str | pl.Expr]:
    """What follows a cell's address and style. Only what this column needs is tested for on each row."""
    value, dtype = pl.col(values.name), values.dtype
    (opening, closing), text = _NUMBER, value.cast(pl.String)
    odd: tuple[pl.Expr, pl.Expr] | None = None
    if dtype == pl.String:
        opening, closing = _TEXT
        odd = value == "", pl.lit("/>")
        if values.str.contains(_NEEDS_CARE).any():
            (opening, closing), text = _SPACED_TEXT, _escaped(value)
    elif dtype == pl.Boolean:
        opening, text = ' t="b"><v>', pl.when(value).then(pl.lit("1")).otherwise(pl.lit("0"))
    elif dtype.is_float():
        odd = ~value.is_finite(), pl.lit(' t="e"><v>#NUM!</v></c>')
    elif dtype == pl.Time:
        text = (value.to_physical() / (_DAY * 1000.0)).cast(pl.String)
    elif dtype == pl.Duration:
        text = (value.dt.total_microseconds() / _DAY).cast(pl.String)
    elif dtype.is_temporal():
        day = value.cast(pl.Date)
        days = value.to_physical() if dtype == pl.Date else value.dt.epoch("us") / _DAY
        text = (days + (epoch(False).replace(1970, 1, 1) - epoch(date1904)).days).cast(pl.String)
        as_text = value.dt.to_string("%Y-%m-%d" if dtype == pl.Date else "%Y-%m-%d %H:%M:%S%.f")
        odd = (day < first_day(date1904)) | (day.to_physical() > _LAST_DAY), joined([_TEXT[0], as_text, _TEXT[1]])
    if odd and values.to_frame().select(odd[0].any()).item():
        usual = pl.when(odd[0]).then(odd[1]).otherwise(joined([opening, text, closing]))
        return [pl.when(value.is_null()).then(pl.lit("/>")).otherwise(usual)]
    if values.has_nulls():
        present = pl.when(value.is_not_null())
        return [
            present.then(pl.lit(opening)).otherwise(pl.lit("/>")),
            present.then(text),
            present.then(pl.lit(closing)),
        ]
    return [opening, text, closing]


def _escaped(text: pl.Expr) -> pl.Expr:
    like_an_escape = text.str.contains(r"_x[0-9A-Fa-f]{4}[_\x00-\x1f]")
    text = pl.when(like_an_escape).then(text.str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_${1}")).otherwise(text)
    return text.str.replace_many(_ESCAPES)
