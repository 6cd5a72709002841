"""Dates, times and elapsed time by one section of a format code."""

from collections.abc import Callable
from itertools import groupby

import polars as pl

from ...values.kinds import TEMPORAL, Kind, kind_of
from .. import serials
from ..reading import by_distinct
from ..value import DATETIME, NUMBER, TEXT
from .codes import Section, Token

_SECOND = 1_000_000
_UNITS = {"h": 3600 * _SECOND, "m": 60 * _SECOND, "s": _SECOND}
_PARTS: dict[str, tuple[str, ...]] = {
    "y": ("%y", "%y", "%Y"),
    "m": ("%-m", "%m", "%b", "%B"),
    "d": ("%-d", "%d"),
    "h": ("%-H", "%H"),
    "half day": ("%-I", "%I"),
    "minute": ("%-M", "%M"),
    "s": ("%-S", "%S"),
}
_COUNT, _MOMENT = pl.col("count"), pl.col("moment")


def date_layout(section: Section) -> Callable[[pl.Series], pl.Series]:
    tokens = _with_fractions_of_a_second(section)
    pieces: list[pl.Expr] = []
    parts = [_piece(tokens, place, halves=section.has("half")) for place in range(len(tokens))]
    for _, run in groupby(parts, type):
        alike = list(run)
        layout = "".join(part for part in alike if isinstance(part, str))
        pieces += [_MOMENT.dt.to_string(layout)] if layout else [p for p in alike if isinstance(p, pl.Expr)]
    places = max((len(token.text) for token in tokens if token.kind == "places"), default=0)
    timed = section.has("elapsed") or any(t.kind == "date" and t.text[0] in "hHsS" for t in tokens)
    unit = _SECOND // 10**places if timed else 1

    def render(values: pl.Series) -> pl.Series:
        kind = kind_of(values.dtype)
        count = _elapsed(kind) if section.has("elapsed") else _since_1970(kind)
        rows = values.to_frame().select(count=(count + unit // 2) // unit * unit)
        moment = _COUNT % serials.DAY if section.has("elapsed") else _COUNT
        in_calendar = moment.is_between(serials.FIRST_DAY * serials.DAY, (serials.LAST_DAY + 1) * serials.DAY)
        rows = rows.with_columns(moment=pl.when(in_calendar).then(moment).cast(DATETIME))
        rows = rows.with_columns(weekday=_MOMENT if kind in TEMPORAL else serials.on_excels_weekday(_MOMENT))
        return rows.select(pl.concat_str(pieces)).to_series()

    return lambda values: by_distinct(values, render, TEXT) if values.dtype == pl.Date else render(values)


def _since_1970(kind: Kind) -> pl.Expr:
    if kind in (Kind.DATE, Kind.DATETIME):
        return serials.microseconds(pl.first(), kind)
    days = serials.serial(pl.first(), kind) if kind in TEMPORAL else pl.first().cast(NUMBER)
    return serials.from_serial(days).to_physical()


def _elapsed(kind: Kind) -> pl.Expr:
    if kind in (Kind.TIME, Kind.DURATION):
        return serials.microseconds(pl.first(), kind).abs()
    days = (serials.serial(pl.first(), kind) if kind in TEMPORAL else pl.first()).cast(NUMBER).abs()
    return serials.days_as_microseconds(pl.when(days <= serials.LAST_SERIAL).then(days))


def _with_fractions_of_a_second(section: Section) -> list[Token]:
    tokens: list[Token] = []
    for token in section.tokens:
        last = tokens[-1] if tokens else token
        if token == Token("digit", "0") and last.kind == ".":
            tokens.append(Token("places", "0"))
        elif token == Token("digit", "0") and last.kind == "places" and len(last.text) < 6:
            tokens[-1] = Token("places", last.text + "0")
        elif token.kind in ("digit", "exponent", "general", "@", "%"):
            raise section.unsupported(f"{token.text} cannot be mixed with a date or time")
        else:
            tokens.append(token)
    if section.has("elapsed") and any(t.kind == "half" or (t.kind == "date" and t.text[0] in "yYdD") for t in tokens):
        raise section.unsupported("elapsed time cannot be mixed with a date")
    return tokens


def _piece(tokens: list[Token], place: int, *, halves: bool) -> str | pl.Expr:
    """A part of a strftime layout, where there is one."""
    token = tokens[place]
    code = token.text.lower().strip("[]")
    if token.kind == "elapsed":
        return (_COUNT // _UNITS[code[0]]).cast(TEXT).str.zfill(len(code))
    if token.kind == "places":
        return (_COUNT % _SECOND).cast(TEXT).str.zfill(6).str.head(len(code))
    if token.kind == "half" and code == "a/p":
        return pl.when(_MOMENT.dt.hour() < 12).then(pl.lit(token.text[0])).otherwise(pl.lit(token.text[2]))
    if token.kind != "date":
        return "%p" if token.kind == "half" else token.text.replace("%", "%%")
    if code.startswith("ddd"):
        return pl.col("weekday").dt.to_string("%a" if code == "ddd" else "%A")
    if code == "mmmmm":
        return _MOMENT.dt.to_string("%b").str.head(1)
    part = "half day" if code[0] == "h" and halves else code[0]
    if code in ("m", "mm") and _is_minute(tokens, place):
        part = "minute"
    return _PARTS[part][min(len(code), len(_PARTS[part])) - 1]


def _is_minute(tokens: list[Token], place: int) -> bool:
    """`m` is the minute just after an hour or beside a second, and otherwise the month."""
    before, after = (
        "".join(token.text.lower().strip("[")[0] for token in side if token.kind in ("date", "elapsed"))
        for side in (tokens[:place], tokens[place + 1 :])
    )
    return before.endswith("h") or after.startswith("s") or (before.endswith("s") and not before.endswith("ms"))
