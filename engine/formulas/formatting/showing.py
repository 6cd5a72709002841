"""The text that Excel shows for a value in a format."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache, partial

import polars as pl
from msgspec import Struct

from ...model.cells import ErrorValue
from ...values.kinds import TEMPORAL, Kind, kind_of
from ..reading import number_in
from ..serials import serial
from ..value import NUMBER, TEXT, constant, normalised
from .codes import Section, Token, read_code
from .dates import date_layout
from .numbers import Render, around, number_layout
from .plain import as_text, general_number, in_batches

_TESTS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_USUAL_CONDITIONS: list[list[tuple[str, float] | None]] = [[None], [(">=", 0), None], [(">", 0), ("<", 0), None]]
_GENERAL = (Token("general", "General"),)
# Formats that Excel swaps for the machine's own date or time format, which is never used here.
_OF_THE_MACHINE = re.compile(r"mm-dd-yy|m/d/yy h:mm|\[\$-(F[48]00|x-sys\w+)\].*", re.IGNORECASE)


def format_with(expr: pl.Expr, dtype: pl.DataType, code: str) -> pl.Expr:
    """As TEXT gives. Blank for a blank, and for what the code cannot show, such as -1 as a date.

    Raises `ChainsheetError` at once for a code that is not supported.
    """
    value = normalised(expr, dtype)
    if value.kind in (Kind.BOOLEAN, Kind.LIST, Kind.RECORD, Kind.BLANK):
        value = value.becomes(as_text(expr, dtype), TEXT)
    return in_batches(value.expr, format_of(code).render)


def show(value: object, number_format: str = "General") -> str:
    """General gives all 15 digits, and dates as ISO text, where Excel would fit the column's width."""
    if isinstance(value, ErrorValue):
        return value.code
    if value is None or isinstance(value, str | bool):
        return str(value).upper() if isinstance(value, bool) else value or ""
    plain = number_format.lower() in ("general", "@", "") or _OF_THE_MACHINE.fullmatch(number_format)
    if plain and isinstance(value, int | float):
        return str(value) if isinstance(value, int) else general_number(value)
    given = constant(value)
    row = pl.select(given.expr)
    formatted = None if plain else row.select(format_with(pl.first(), given.dtype, number_format)).item()
    return str(row.select(as_text(pl.first(), given.dtype)).item() if formatted is None else formatted)


class _Choice(Struct, frozen=True):
    """A section, and the numbers that it is for, of those that no earlier one took."""

    condition: tuple[str, float] | None
    render: Callable[[pl.Series, pl.Series], pl.Series]


class Format(Struct, frozen=True):
    choices: tuple[_Choice, ...]
    for_text: Section | None
    numeric: bool
    """Whether it has a section for numbers, so that text which holds one is shown as a number."""
    dated: bool

    def render(self, values: pl.Series) -> pl.Series:
        if values.dtype != TEXT:
            return self._numbers(values)
        texts = self.render_text(values)
        if not self.numeric:
            return texts
        return self._numbers(values.to_frame().select(number_in(pl.first(), ".")).to_series()).fill_null(texts)

    def render_text(self, texts: pl.Series) -> pl.Series:
        return around(self.for_text, texts) if self.for_text else texts

    def _numbers(self, values: pl.Series) -> pl.Series:
        kind = kind_of(values.dtype)
        numbers = values.to_frame().select(serial(pl.first(), kind)).to_series() if kind in TEMPORAL else values
        sizes = numbers.cast(NUMBER)
        waiting = sizes.is_finite().fill_null(False)
        texts = pl.Series(dtype=TEXT).extend_constant(None, len(values))
        for choice in self.choices:
            chosen = waiting
            if choice.condition:
                chosen = waiting & _TESTS[choice.condition[0]](sizes, choice.condition[1])
            if chosen.any():
                shown = choice.render(values.filter(chosen), numbers.filter(chosen))
                texts = shown if chosen.all() else texts.scatter(chosen.arg_true(), shown)
            waiting = waiting & ~chosen
        return texts


@lru_cache(maxsize=1024)
def format_of(code: str) -> Format:
    sections = list(read_code(code))
    for_text = sections.pop() if len(sections) == 4 or sections[-1].has("@") else None
    if for_text and for_text.has("digit", "date", "elapsed", "half", "exponent"):
        raise for_text.unsupported("the section for text can hold only @ and quoted text")
    numeric = bool(sections)
    if not sections or (len(sections) == 1 and sections[0].condition):
        sections.append(Section(code, _GENERAL))
    usual = _USUAL_CONDITIONS[len(sections) - 1]
    conditions = [section.condition or default for section, default in zip(sections, usual, strict=True)]
    choices = []
    for place, (section, condition) in enumerate(zip(sections, conditions, strict=True)):
        left_over = place == 1 and condition is None and conditions[0] in ((">=", 0), (">", 0))
        negative = condition is not None and condition[0] in ("<", "<=", "=") and condition[1] <= 0
        choices.append(_Choice(condition, _renderer(section, signed=not (left_over or negative))))
    return Format(tuple(choices), for_text, numeric, any(each.has("date", "half") for each in sections))


def _renderer(section: Section, *, signed: bool) -> Callable[[pl.Series, pl.Series], pl.Series]:
    with_sign = _with_minus if signed else lambda texts, _: texts
    if not section.has("date", "elapsed", "half"):
        return partial(_as_numbers, number_layout(section), with_sign)
    render = date_layout(section)
    if section.has("elapsed"):
        return lambda values, numbers: with_sign(render(values), numbers < 0)
    return lambda values, _: render(values if signed or kind_of(values.dtype) in TEMPORAL else values.abs())


def _as_numbers(
    render: Render, with_sign: Callable[[pl.Series, pl.Series], pl.Series], _: pl.Series, numbers: pl.Series
) -> pl.Series:
    texts, shows = render(numbers)
    return with_sign(texts, shows & (numbers < 0))


def _with_minus(texts: pl.Series, negative: pl.Series) -> pl.Series:
    return ("-" + texts).zip_with(negative, texts) if negative.any() else texts
