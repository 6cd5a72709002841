"""Numbers and dates out of text. Each expression is blank where the text is not one.

With no locale, the whole column must show how it is written. One that does not is refused outright: as an
error value, IFERROR would turn the doubt into a wrong answer.
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations

import polars as pl

from ..model.problems import ChainsheetError
from ..values.date_texts import declared_duration, declared_moment, declared_time
from ..values.locales import conventions_of
from ..values.number_texts import declared_digits
from .value import DATETIME, DURATION, NUMBER

Parse = Callable[[pl.Series], pl.Series]

_TEXT = pl.col("text")
_FIX = "Set the option locale on ETL Parameters, or give the column a type and a format with Convert."


def decimal_mark(locale: str | None, *, typed_in_formula: bool) -> str | None:
    if locale:
        return conventions_of(locale).decimal_mark
    return "." if typed_in_formula else None


def number_in(text: pl.Expr, mark: str | None) -> pl.Expr:
    return text.map_batches(partial(_numbers, mark=mark), NUMBER, is_elementwise=mark is not None)


def moment_in(text: pl.Expr, locale: str | None) -> pl.Expr:
    parse = partial(by_distinct, parse=partial(_moments, locale=locale), dtype=DATETIME)
    return text.map_batches(parse, DATETIME, is_elementwise=locale is not None)


def elapsed_in(text: pl.Expr) -> pl.Expr:
    def parse(texts: pl.Series) -> pl.Series:
        clock = _on(texts, declared_time(_TEXT).cast(DURATION))
        return clock.fill_null(_on(texts, declared_duration(_TEXT))) if clock.has_nulls() else clock

    timed = pl.when(text.str.contains(":", literal=True)).then(text)
    return timed.map_batches(partial(by_distinct, parse=parse, dtype=DURATION), DURATION, is_elementwise=True)


def by_distinct(values: pl.Series, parse: Parse, dtype: pl.DataType) -> pl.Series:
    """Work on each different value once."""
    distinct = values.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        return pl.Series(dtype=dtype).extend_constant(None, len(values))
    return values.replace_strict(distinct, parse(distinct), default=None, return_dtype=dtype)


def _on(texts: pl.Series, expr: pl.Expr) -> pl.Series:
    return texts.to_frame("text").select(expr).to_series()


def _finite(digits: pl.Expr) -> pl.Expr:
    number = digits.cast(NUMBER, strict=False)
    return pl.when(number.is_finite()).then(number)


def _numbers(texts: pl.Series, mark: str | None) -> pl.Series:
    mark = mark or _proved_mark(texts)
    plain = _on(texts, _finite(_TEXT if mark == "." else pl.when(~_TEXT.str.contains(r"\.")).then(_TEXT)))
    if plain.null_count() == texts.null_count():
        return plain
    rest = _on(texts, pl.when(plain.is_null() & _TEXT.str.contains("[0-9]")).then(_TEXT))
    return plain.fill_null(by_distinct(rest, partial(_dressed, mark=mark), NUMBER))


def _dressed(texts: pl.Series, mark: str) -> pl.Series:
    return _on(texts, _finite(declared_digits(_TEXT.str.strip_chars(), mark)))


def _proved_mark(texts: pl.Series) -> str:
    commas = texts.str.contains(",", literal=True)
    if not commas.any():
        return "."
    marked = texts.filter(commas | texts.str.contains(".", literal=True)).unique(maintain_order=True)
    point, comma = (_dressed(marked, mark).is_not_null() for mark in ".,")
    if (point & ~comma).any() or (point & marked.str.contains("[$£]")).any():
        return "."
    if (comma & ~point).any():
        return ","
    if doubtful := marked.filter(point & marked.str.contains(",", literal=True)).head(1).to_list():
        raise ChainsheetError(f"the comma in '{doubtful[0]}' could mark thousands or decimals. {_FIX}")
    return "."


def _moments(texts: pl.Series, locale: str | None) -> pl.Series:
    # Eight bare digits are a date only where a format says so.
    texts = _on(texts, pl.when(_TEXT.str.contains(r"[0-9].*[^0-9\s]|[^0-9\s].*[0-9]")).then(_TEXT))
    if texts.is_null().all():
        return texts.cast(DATETIME)
    if texts.str.contains("^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}$").all():
        return texts.str.to_date("%F", strict=False).cast(DATETIME)
    if locale:
        return _on(texts, declared_moment(_TEXT, conventions_of(locale).date_order, locale))
    day_first = _on(texts, declared_moment(_TEXT, "dmy", None))
    if not texts.str.contains(r"^\s*[0-9]{1,2}[-/.] ?[0-9]").any():
        return day_first
    month_first = _on(texts, declared_moment(_TEXT, "mdy", None))
    proofs = [(one.is_not_null() & other.is_null()).sum() for one, other in permutations((day_first, month_first))]
    doubtful = texts.filter(day_first != month_first)
    if len(doubtful) and all(proofs) == any(proofs):
        raise ChainsheetError(f"the date '{doubtful[0]}' could have its day or its month first. {_FIX}")
    return day_first if proofs[0] >= proofs[1] else month_first
