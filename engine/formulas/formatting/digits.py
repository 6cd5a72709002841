"""Digits put into the placeholders 0, # and ?."""

import re
from collections.abc import Sequence
from itertools import groupby

import polars as pl

from ...model.limits import EXCEL_DIGITS
from ..precision import decimal_digits, half_away
from ..value import DECIMAL_DIGITS, NUMBER, TEXT, WHOLE
from .codes import Token, words

# Stand-ins for an unused # or ?, and for a thousands comma, until it is known what is beside them.
_NOTHING, _SPACE, _COMMA = "\x01", "\x02", "\x03"
_UNUSED = str.maketrans({"#": _NOTHING, "?": _SPACE})
_TIDIED = {_NOTHING + _COMMA: "", _SPACE + _COMMA: "  ", _NOTHING: "", _SPACE: " ", _COMMA: ","}


def placeholders(tokens: Sequence[Token]) -> str:
    return words([token for token in tokens if token.kind == "digit"])


def rounded_digits(numbers: pl.Series, places: int | pl.Series) -> pl.Series:
    """The digits of each size times ten to the power of `places`, rounded half up. Zero has none."""
    if numbers.dtype != NUMBER and isinstance(places, int):
        count = pl.first().to_physical().cast(pl.Int128).abs()
        dropped = (numbers.dtype.scale if isinstance(numbers.dtype, pl.Decimal) else 0) - places
        if dropped > 0:
            count = (count // pl.lit(10 ** min(dropped - 1, DECIMAL_DIGITS), pl.Int128) + 5) // 10
        texts = numbers.to_frame().select(count.cast(TEXT) + "0" * -dropped).to_series()
        return texts.str.strip_chars_start("0")
    if isinstance(places, int) and 0 <= places <= EXCEL_DIGITS:
        scaled = numbers.abs() * 10.0**places
        if (scaled < 10.0 ** (EXCEL_DIGITS - 2)).all():
            whole = pl.select(half_away(pl.lit(scaled)).cast(WHOLE)).to_series()
            return whole.cast(TEXT).zip_with(whole > 0, pl.Series([""]))
    digits, cut = pl.col("digits"), pl.col("cut")
    unit_size = pl.lit(10, WHOLE).pow(cut.clip(0, EXCEL_DIGITS + 2))
    kept = pl.col("kept")
    return (
        decimal_digits(numbers.cast(NUMBER))
        .lazy()
        .with_columns(cut=EXCEL_DIGITS - 1 - pl.col("exponent") - places)
        .with_columns(unit=unit_size)
        .with_columns(kept=((digits + pl.col("unit") // 2) // pl.col("unit")).cast(TEXT))
        .select(kept.str.pad_end(kept.str.len_bytes() + (-cut).clip(0), "0").str.strip_chars_start("0"))
        .collect(engine="in-memory")
        .to_series()
    )


def whole_part(digits: pl.Series, tokens: Sequence[Token], *, grouped: bool = False) -> pl.Series:
    """Filled from the right. Digits beyond the placeholders go where the first one is."""
    pattern = placeholders(tokens)
    width = max(len(pattern), digits.str.len_bytes().to_frame().max().item() or 0)
    first = next((place for place, token in enumerate(tokens) if token.kind == "digit"), len(tokens))
    if re.fullmatch("#*0*", pattern) and placeholders(tokens[first : first + len(pattern)]) == pattern:
        # The usual case, in which no placeholder leaves a space and no text stands among the digits.
        filled = digits.str.zfill(pattern.count("0")) if "0" in pattern else digits
        filled = _with_commas(filled) if grouped else filled
        before, after = words(tokens[:first]), words(tokens[first + len(pattern) :])
        return before + filled + after if before or after else filled
    laid_out, left = [], width
    for token in [*tokens[:first], *[Token("digit", "#")] * (width - len(pattern)), *tokens[first:]]:
        laid_out.append(token)
        left -= token.kind == "digit"
        if grouped and token.kind == "digit" and left and left % 3 == 0:
            laid_out.append(Token("literal", _COMMA))
    unused = pl.lit(pattern.rjust(width, "#").translate(_UNUSED))
    padded = unused.str.head(width - pl.first().str.len_bytes().cast(WHOLE)) + pl.first()
    return _between_literals(digits.to_frame().select(padded).to_series(), laid_out)


def _with_commas(digits: pl.Series) -> pl.Series:
    long = digits.str.len_bytes() > 3
    if not long.any():
        return digits
    rest = _with_commas(digits.filter(long).str.head(-3)) + "," + digits.filter(long).str.tail(3)
    return digits.clone().scatter(long.arg_true(), rest)


def fraction_part(digits: pl.Series, tokens: Sequence[Token]) -> pl.Series:
    """Filled from the left, where zeros at the end count as unused."""
    pattern = placeholders(tokens)
    if words(tokens) == "0" * len(pattern):
        return digits
    used = pl.first().str.strip_chars_end("0")
    padded = used + pl.lit(pattern.translate(_UNUSED)).str.slice(used.str.len_bytes())
    return _between_literals(digits.to_frame().select(padded).to_series(), tokens)


def _between_literals(padded: pl.Series, tokens: Sequence[Token]) -> pl.Series:
    pieces, start = [pl.first().str.head(0)], 0
    for is_digit, run in groupby(tokens, lambda token: token.kind == "digit"):
        text = words(list(run))
        pieces.append(pl.first().str.slice(start, len(text)) if is_digit else pl.lit(text))
        start += len(text) * is_digit
    tidied = pl.concat_str(pieces).str.replace_many(_TIDIED, leftmost=True)
    return padded.to_frame().select(tidied).to_series()
