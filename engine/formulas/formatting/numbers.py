"""Numbers by one section of a format code, without their sign."""

from collections.abc import Callable, Sequence

import polars as pl
from msgspec import Struct

from ..precision import decimal_digits
from ..value import NUMBER, TEXT
from .codes import Section, Token, words
from .digits import fraction_part, placeholders, rounded_digits, whole_part
from .fractions import fraction_layout
from .plain import as_text

Render = Callable[[pl.Series], tuple[pl.Series, pl.Series]]
"""Gives the texts, and whether each shows anything but zero."""


def number_layout(section: Section) -> Render:
    tokens = section.tokens
    if section.has("general", "@"):
        if section.has("digit", "exponent"):
            raise section.unsupported("General and @ cannot be mixed with digits")
        return lambda numbers: (around(section, numbers.abs()), numbers != 0)
    if not section.has("digit", "exponent"):
        return lambda numbers: (around(section, numbers), numbers.is_not_null() & bool(tokens))
    if section.has("/"):
        return fraction_layout(section)
    marks = [place for place, token in enumerate(tokens) if token.kind == "exponent"]
    if not marks:
        return _Decimal.of(tokens).plain
    mantissa, power = _Decimal.of(tokens[: marks[0]]), tokens[marks[0] + 1 :]
    if len(marks) > 1 or not placeholders(power) or not placeholders(mantissa.whole):
        raise section.unsupported("an exponent needs digits before the point and after the E")
    return lambda numbers: mantissa.scientific(numbers.cast(NUMBER), tokens[marks[0]].text, power)


def around(section: Section, values: pl.Series) -> pl.Series:
    """The section's own text, with the value wherever it says General or @."""
    shown = values.to_frame().select(as_text(pl.first(), values.dtype))
    pieces = [pl.first() if token.kind in ("general", "@") else pl.lit(token.text) for token in section.tokens]
    return shown.select(pl.concat_str(pl.first().str.head(0), *pieces)).to_series()


class _Decimal(Struct, frozen=True):
    whole: Sequence[Token]
    fraction: Sequence[Token] | None
    grouped: bool
    shift: int
    """The power of ten that percent signs and scaling commas come to."""

    @classmethod
    def of(cls, tokens: Sequence[Token]) -> _Decimal:
        sides: list[list[Token]] = [[]]
        grouped, shift, after_digit = False, 0, False
        for place, token in enumerate(tokens):
            if token.kind == "," and after_digit:
                following = next((later.kind for later in tokens[place:] if later.kind != ","), "")
                grouped |= following == "digit" and len(sides) == 1
                shift -= 3 * (following != "digit")
                continue
            after_digit = token.kind == "digit"
            shift += 2 * (token.kind == "%")
            if token.kind == "." and len(sides) == 1:
                sides.append([])
            else:
                sides[-1].append(token)
        return cls(sides[0], sides[1] if len(sides) > 1 else None, grouped, shift)

    @property
    def places(self) -> int:
        return len(placeholders(self.fraction or ()))

    def plain(self, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
        digits = rounded_digits(numbers, self.places + self.shift)
        return self._fill(digits), digits != ""

    def scientific(self, numbers: pl.Series, mark: str, power: Sequence[Token]) -> tuple[pl.Series, pl.Series]:
        step = len(placeholders(self.whole))
        exponent = decimal_digits(numbers)["exponent"] // step * step
        carried = rounded_digits(numbers, self.places - exponent).str.len_bytes() > step + self.places
        exponent += carried.cast(exponent.dtype) * step
        signs = (exponent < 0).replace_strict({True: "-", False: mark[1].strip("-")}, return_dtype=TEXT)
        digits = rounded_digits(numbers, self.places - exponent)
        return self._fill(digits) + mark[0] + signs + whole_part(exponent.abs().cast(TEXT), power), numbers != 0

    def _fill(self, digits: pl.Series) -> pl.Series:
        whole = whole_part(digits.str.head(-self.places) if self.places else digits, self.whole, grouped=self.grouped)
        if self.fraction is None:
            return whole
        if not self.places:
            return whole + f".{words(self.fraction)}"
        fraction = fraction_part(digits.str.tail(self.places).str.zfill(self.places), self.fraction)
        return pl.select(pl.concat_str(whole, fraction, separator=".")).to_series()
