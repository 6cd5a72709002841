"""Columns whose values are not yet of one type.

A column as read is held as one or more lanes, each with the values of one sort and blanks elsewhere. Lanes
from many files are stacked first, so that a column's type is settled once, on all its rows.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import reduce
from itertools import compress, count, repeat
from operator import is_not_none, methodcaller
from types import NoneType
from typing import Any

import polars as pl
from msgspec import Struct

from ..model.limits import EXCEL_DIGITS
from ..model.problems import ChainsheetError
from .appending import widen
from .bulk import are, where
from .converting import Declared, conversion
from .hidden import column
from .inference import BLANK, Clues, Note, infer
from .kinds import DTYPES, TEMPORAL, Kind, kind_of
from .plain_text import plain_text

LOOSE = "loose"
"""Text from a format that has no types."""
QUOTED = "quoted"
"""JSON's strings, which are also how it holds dates and times."""
_TEXTS = (LOOSE, QUOTED, Kind.TEXT)
_ISO = r"^(?:[0-9]{4}-[0-9]{2}-[0-9]{2}(?:$|[T ])|[0-9]{2}:[0-9]{2}:[0-9]{2}|-?P[0-9T]|$)"
_TO_UNITS = methodcaller("encode", "utf-16", "surrogatepass")
_FROM_UNITS = methodcaller("decode", "utf-16", "replace")
_KINDS: dict[type, Kind] = {
    int: Kind.WHOLE,
    float: Kind.NUMBER,
    Decimal: Kind.DECIMAL,
    bool: Kind.BOOLEAN,
    date: Kind.DATE,
    datetime: Kind.DATETIME,
    time: Kind.TIME,
    timedelta: Kind.DURATION,
}

Lanes = dict[str, pl.Series]
"""By sort: `LOOSE`, `QUOTED`, or the kind of values that have one."""


class Held(Struct, frozen=True):
    """Where a column's lanes are in a table: each sort's own column."""

    name: str
    lanes: Mapping[str, str]


def split_lanes(values: Sequence[Any], text_sort: str, types: set[type] | None = None) -> Lanes:
    """Values of other types than text and those of `_KINDS` are left out."""
    types = (types or set(map(type, values))) - {NoneType}
    lanes: Lanes = {}
    for wanted in types & {str, *_KINDS}:
        own = values if len(types) == 1 else where(are(wanted, values), values, repeat(None))
        if wanted is str:
            lanes[text_sort] = text_series(own)
        elif wanted is int and max(map(abs, filter(None, own)), default=0) >= 10**EXCEL_DIGITS:
            lanes["digits"] = text_series(where(are(int, own), map(str, own), own))
        else:
            lanes[_KINDS[wanted]] = _series(own, DTYPES.get(_KINDS[wanted]))
    if (digits := lanes.pop("digits", None)) is not None:
        lanes[Kind.TEXT] = digits.fill_null(lanes[Kind.TEXT]) if Kind.TEXT in lanes else digits
    return dict(sorted(lanes.items()))


def settle_lanes(lanes: Lanes, height: int, name: str, clues: Clues, note: Note) -> pl.Series:
    if not lanes:
        return pl.repeat(None, height, eager=True).alias(name)
    if len(lanes) == 1 and not lanes.keys() & {LOOSE, QUOTED}:
        return next(iter(lanes.values())).alias(name)
    frame = pl.DataFrame({str(sort): values for sort, values in lanes.items()})
    value = settled(frame.lazy(), Held(name, {sort: str(sort) for sort in lanes}), clues, note)
    return frame.with_columns(value.alias("settled"))["settled"].alias(name)


def settled(rows: pl.LazyFrame, held: Held, clues: Clues, note: Note) -> pl.Expr:
    """The column in the one type that holds all its values, which is text if no other does."""
    schema = rows.collect_schema()
    typed = [(column(lane), schema[lane]) for sort, lane in held.lanes.items() if sort not in _TEXTS]
    texts = [column(lane) for sort, lane in held.lanes.items() if sort in _TEXTS]
    if texts and _may_have_a_type(rows, held, [dtype for _, dtype in typed]):
        text = pl.coalesce(texts) if len(texts) > 1 else texts[0]
        reading = infer(rows.select(text), held.name, clues, note)
        if reading is not None and (typed or LOOSE in held.lanes or kind_of(reading.dtype) in TEMPORAL):
            joined = _common(held.name, [reading.dtype, *(dtype for _, dtype in typed)])
            if typed and joined is not None and reading is not BLANK and Kind.TEXT in held.lanes:
                note(f"[{held.name}] has values stored as text among the others. They were converted.")
            typed, texts = [*typed, (reading.parse(text), reading.dtype)], []
    common = None if texts else _common(held.name, [dtype for _, dtype in typed])
    if common is not None:
        values = [value if dtype == common else value.cast(common) for value, dtype in typed]
        return pl.coalesce(values) if len(values) > 1 else values[0] if values else pl.lit(None)
    if any(sort not in _TEXTS for sort in held.lanes):
        kinds = sorted({"text" if sort in _TEXTS else str(sort) for sort in held.lanes})
        note(f"[{held.name}] mixes {' and '.join(kinds)}, so all of it was read as text.")
    return as_typed(rows, held)


def as_typed(rows: pl.LazyFrame, held: Held) -> pl.Expr:
    schema = rows.collect_schema()
    texts = [plain_text(column(lane), schema[lane]) for lane in held.lanes.values()]
    return pl.coalesce(texts) if len(texts) > 1 else texts[0] if texts else pl.lit(None, pl.String)


def as_declared(rows: pl.LazyFrame, held: Held, declared: Declared, clues: Clues) -> pl.Expr:
    """The column in the declared type, blank where a value does not fit."""
    values = []
    for sort, lane in held.lanes.items():
        try:
            values.append(conversion(rows, lane, declared, clues, held.name))
        except ChainsheetError:
            # A stray value of a type that has no conversion is one more misfit.
            if sort in _TEXTS or len(held.lanes) == 1:
                raise
    return pl.coalesce(values) if values else pl.lit(None, DTYPES.get(declared.kind))


def _may_have_a_type(rows: pl.LazyFrame, held: Held, beside: Sequence[pl.DataType]) -> bool:
    if QUOTED in held.lanes:
        others = rows.filter(~column(held.lanes[QUOTED]).str.contains(_ISO))
        return others.head(1).collect().is_empty()
    return bool(beside) or LOOSE in held.lanes


def _common(name: str, dtypes: Iterable[pl.DataType]) -> pl.DataType | None:
    distinct = set(dtypes)
    if {kind_of(dtype) for dtype in distinct} == {Kind.TIME, Kind.DURATION}:
        return DTYPES[Kind.DURATION]
    try:
        return reduce(lambda first, second: widen(first, second, name), distinct, DTYPES[Kind.BLANK])
    except ChainsheetError:
        return None


def whole_characters(text: str) -> str:
    """An escape can spell half of a character, which no table can hold."""
    return str(_FROM_UNITS(_TO_UNITS(text)))


def text_series(texts: Iterable[str | None]) -> pl.Series:
    values = texts if isinstance(texts, Sequence) else list(texts)
    try:
        return _series(values, pl.String())
    except UnicodeError:
        # JSON can spell half of a character, as when an emoji was cut in two.
        whole = map(_FROM_UNITS, map(_TO_UNITS, map(str, values)))
        return _series(where(are(str, values), whole, values), pl.String())


def _series(values: Sequence[Any], dtype: pl.DataType | None) -> pl.Series:
    """Polars looks for the first value in Python, so it is not left to step over blanks."""
    blanks = next(compress(count(), map(is_not_none, values)), len(values))
    filled = pl.Series(values[blanks:] if blanks else values, dtype=dtype)
    return filled.extend_constant(None, blanks).shift(blanks).rechunk() if blanks else filled
