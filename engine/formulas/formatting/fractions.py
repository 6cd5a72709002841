"""Numbers as fractions, such as `# ?/?` or `0/8`."""

import re
from collections.abc import Callable, Sequence

import polars as pl
from msgspec import Struct

from ..value import NUMBER, TEXT, WHOLE
from .codes import Section, Token, words
from .digits import placeholders, rounded_digits, whole_part

# Over a section in which d is a placeholder, 9 a typed digit, and x anything else.
_SHAPE = re.compile(r"((?:[dx]*d)?)(x*)(?<!d)(d+)(x*/x*)(d{1,7}|9[9d]{0,6})([x9]*)")


def fraction_layout(section: Section) -> Callable[[pl.Series], tuple[pl.Series, pl.Series]]:
    shape = _SHAPE.fullmatch("".join(map(_letter, section.tokens)))
    if shape is None or section.has("%", "exponent"):
        raise section.unsupported("a fraction is written like # ?/? or 0/8, and any other / as \\/")
    whole, gap, top, bar, bottom, end = (section.tokens[slice(*shape.span(group))] for group in range(1, 7))
    if "9" in shape[5] and not words(bottom).isdigit():
        raise section.unsupported("a fraction's denominator is either a number or placeholders")
    return _Fraction(whole, words(gap), top, words(bar), words(bottom), words(end)).render


def _letter(token: Token) -> str:
    if token.kind in ("digit", "/", "."):
        return "d" if token.kind == "digit" else token.kind
    return "9" if re.fullmatch("[1-9]", token.text) else "x"


class _Fraction(Struct, frozen=True):
    whole: Sequence[Token]
    gap: str
    top: Sequence[Token]
    bar: str
    bottom: str
    end: str

    def render(self, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
        size = numbers.cast(NUMBER).abs()
        units = size.floor()
        if self.bottom[0] in "0#?":
            top, bottom = _nearest(size - units, 10 ** len(self.bottom) - 1)
            padded = bottom.cast(WHOLE).cast(TEXT).str.zfill(self.bottom.count("0"))
            below = padded.str.pad_end(len(self.bottom.replace("#", "")))
        else:
            bottom = size * 0 + int(self.bottom)
            top, below = ((size - units) * bottom + 0.5).floor(), bottom.cast(WHOLE).cast(TEXT)
        shows = (units + top) > 0
        if not self.whole:
            return self.gap + self._above(top + units * bottom) + self.bar + below + self.end, shows
        carried = (top == bottom).cast(NUMBER)
        top = top * (1 - carried)
        return self._mixed(units + carried, top, self._above(top) + self.bar + below) + self.end, shows

    def _above(self, top: pl.Series) -> pl.Series:
        return whole_part(rounded_digits(top, 0).str.zfill(1), self.top)

    def _mixed(self, units: pl.Series, top: pl.Series, fraction: pl.Series) -> pl.Series:
        """A part that is zero is left out, or left as spaces if ? asks for columns to line up."""
        whole, above = placeholders(self.whole), placeholders(self.top)
        digits = rounded_digits(units, 0)
        zero_shows = "0" not in above or whole.strip("#") != ""
        digits = digits.zip_with((top > 0) | (not zero_shows), digits.str.zfill(1))
        unused_gap = self.gap if "0" in whole else " " * len(self.gap) * ("?" in whole + above)
        width = len(self.gap + above + self.bar + self.bottom) * ("?" in whole + above + self.bottom)
        rest = (
            pl.when((top == 0) & ("0" not in above))
            .then(pl.lit(" " * width))
            .otherwise(pl.when(digits == "").then(pl.lit(unused_gap)).otherwise(pl.lit(self.gap)) + fraction)
        )
        return whole_part(digits, self.whole) + pl.select(rest).to_series()


def _nearest(parts: pl.Series, most: int) -> tuple[pl.Series, pl.Series]:
    """The closest fractions with a denominator of at most `most`, by continued fractions."""
    part, rest, top, bottom, old_top, old_bottom = map(pl.col, ("part", "rest", "p", "q", "old_p", "old_q"))
    rows = pl.DataFrame({"part": parts, "rest": parts}).with_columns(p=0.0, q=1.0, old_p=1.0, old_q=0.0)
    term = (1 / rest).floor()
    goes_on = (rest > 0) & (term * bottom + old_bottom <= most)
    step = {"p": term * top + old_top, "q": term * bottom + old_bottom, "old_p": top, "old_q": bottom}
    step["rest"] = 1 / rest - term
    while rows.select(goes_on.any()).item():
        rows = rows.with_columns(
            pl.when(goes_on).then(new).otherwise(pl.col(name)).alias(name) for name, new in step.items()
        )
    fits = (most - old_bottom) // bottom
    other_top, other_bottom = fits * top + old_top, fits * bottom + old_bottom
    closer = (other_top / other_bottom - part).abs() < (top / bottom - part).abs()
    best = rows.select(
        p=pl.when(closer).then(other_top).otherwise(top), q=pl.when(closer).then(other_bottom).otherwise(bottom)
    )
    return best["p"], best["q"]
