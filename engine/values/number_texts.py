"""Numbers as people write them."""

import re
from collections.abc import Sequence

import polars as pl

from ..model.limits import EXCEL_DIGITS
from .readings import Reading, matching, parsed, quickly

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|SGD|HKD|AED"
_CURRENCY = rf"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[£€¥₹₩₽₺₪₫฿₱₦￥]|zł|Kč|kr|{_CODES}"
_MINUS = "-−–"
_ACCOUNTING_ZERO = rf"(?:{_CURRENCY})\s*[{_MINUS}]|[{_MINUS}]\s*(?:{_CURRENCY})"
_GAPS = " \u00a0\u202f\u2009'’"
_WHOLE = "0|[1-9][0-9]{0,14}"
# Programs print up to 17 digits of a number, and those past the 15th are then noise far below a cent.
_SAFE = "|".join(
    [
        r"0(?:\.0*[0-9]{1,17}0*)?",
        *(rf"[1-9][0-9]{{{n - 1}}}(?:\.[0-9]{{1,{17 - n}}}0*)?" for n in range(1, 13)),
        r"[1-9][0-9]{12}(?:\.[0-9]{1,2}0*)?|[1-9][0-9]{13}(?:\.[0-9]0*)?|[1-9][0-9]{14}(?:\.0+)?",
        # With neither a point nor a sign, 12E3 is a code.
        r"[0-9](?:\.[0-9]{1,18}[eE][-+]?|[eE][-+])[0-2]?[0-9]{1,2}",
    ]
)
_PLAIN_WHOLE = re.compile("0|-?[1-9][0-9]{0,14}")
PLAIN = re.compile(f"-?(?:{_SAFE})")
_LIBERTIES = ("[eEnN+]", r"\.\n|[\n-]\.", r"[\n-]0[0-9]")
"""What a cast takes besides digits with a fraction: 1e3, inf, nan, +1, 1., .5, 007. As one pattern it is far slower."""
_NOT_THOUSANDS = re.compile(r"\.(?![0-9]{3}$)")
_HAS_CURRENCY = re.compile(_CURRENCY)
NUMBER_LIKE = re.compile(rf"(?:[{_MINUS}+(\s]|{_CURRENCY})*[.,]?[0-9][0-9.,{_GAPS}]*(?:[eE][-+]?[0-9]+)?"
                          rf"(?:[{_MINUS})%\s]|{_CURRENCY})*|{_ACCOUNTING_ZERO}")  # fmt: skip
_TELEPHONE = re.compile(r"\+[0-9 ]{7,}")
_SPACED_ID = re.compile(r"[0-9]{3}(?: [0-9]{3}){2,}")
_IP_ADDRESS = re.compile(r"(?:(?:25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})(?:\.|$)){4}")
_DIALLING_CODE = re.compile(r"\+[0-9]+")


def looks_like_number(text: str) -> bool:
    return NUMBER_LIKE.fullmatch(text) is not None


def number_readings(sample: Sequence[str]) -> list[Reading]:
    """The rival ways to read texts like these as numbers with no loss; none if they are not numbers."""
    if all(map(_PLAIN_WHOLE.fullmatch, sample)):
        return [Reading(pl.Int64(), "plain", _plain_whole)]
    plain = Reading(pl.Float64(), "plain", _plain_number, ".") if all(map(PLAIN.fullmatch, sample)) else None
    if plain and any(map(_NOT_THOUSANDS.search, sample)):
        return [plain]
    texts = [text.strip() for text in sample]
    if not all(map(looks_like_number, texts)) or _are_codes(texts):
        return []
    currency = next((re.escape(found[0]) for found in map(_HAS_CURRENCY.search, texts) if found), "")
    signs = _MINUS + ("+" if any("+" in text for text in texts) else "")
    fits = {mark: set(filter(re.compile(_pattern(mark, currency, signs)).fullmatch, texts)) for mark in ".,"}
    if fits["."] | fits[","] != set(texts):
        return []
    readings = []
    for mark in [mark for mark in fits if fits[mark] == set(texts)] or list(fits):
        if mark == "." and plain:
            readings.append(plain)
        else:
            whole = not any(re.search(rf"[{mark}%]|[0-9][eE][-+0-9]", text) for text in fits[mark])
            readings.append(_dressed(mark, currency, signs, whole, example=max(sorted(fits[mark]), key=len)))
    return readings


def declared_digits(text: pl.Expr, mark: str) -> pl.Expr:
    """What is known to be a number, in the plain form that a cast takes. Zeros may lead."""
    bare = rf"-?[0-9]+(?:\{mark}[0-9]+)?"
    pattern = _pattern(mark, _CURRENCY, f"{_MINUS}+", declared=True)
    return quickly(
        lambda text: _with_point(matching(text, bare), mark),
        lambda text: _undressed(matching(text, pattern), mark),
        pl.String(),
    )(text)


def _are_codes(texts: Sequence[str]) -> bool:
    return (
        any(map(_TELEPHONE.fullmatch, texts))
        or all(map(_DIALLING_CODE.fullmatch, texts))
        or all(map(_IP_ADDRESS.fullmatch, texts))
        or all(map(_SPACED_ID.fullmatch, texts))
    )


def _plain_whole(text: pl.Expr) -> pl.Expr:
    # Comparing text is several times cheaper than a pattern, and rules out a leading zero or plus.
    canonical = (text >= "1") | (text == "0") | ((text >= "-1") & (text < "."))
    number = text.cast(pl.Int64, strict=False)
    return pl.when(canonical & (text.str.len_bytes() - (text < ".") <= 15)).then(number)


def _plain_number(text: pl.Expr) -> pl.Expr:
    return text.map_batches(_plain_numbers, pl.Float64, is_elementwise=True)


def _plain_numbers(texts: pl.Series) -> pl.Series:
    if not _cast_loses_nothing(texts):
        texts = parsed(texts, lambda text: matching(text, PLAIN.pattern))
    return texts.cast(pl.Float64, strict=False)


def _cast_loses_nothing(texts: pl.Series) -> bool:
    """Whether all that a cast would read is plain. One text of them all is searched far sooner than each."""
    edge = pl.Series([""])
    lines = pl.concat([edge, texts, edge]).str.join("\n")
    is_short = (texts.str.len_bytes() <= EXCEL_DIGITS).all()
    if is_short and not any(lines.str.contains(liberty).item() for liberty in _LIBERTIES):
        return True
    return bool(lines.str.contains(f"^\n(?:(?:{PLAIN.pattern})\n)*$").item())


def _pattern(mark: str, currency: str, signs: str, *, declared: bool = False) -> str:
    other = "," if mark == "." else "."
    grouped = "|".join(rf"[1-9][0-9]{{0,2}}(?:[{gap}][0-9]{{3}})+" for gap in (other, _GAPS))
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    whole = "[0-9]+" if declared else "0|[1-9][0-9]*"
    fraction = rf"\{mark}[0-9]{'*' if declared else '+'}"
    lone_fraction = rf"|\{mark}[0-9]+" if declared or mark == "." else ""
    body = f"(?:(?:{whole}|{grouped}{lakhs})(?:{fraction})?{lone_fraction})"
    before = rf"(?:(?:{currency})\s*)?" if currency else ""
    after = rf"(?:\s*(?:{currency}|%))?" if currency else r"(?:\s*%)?"
    scientific = "[0-9]+" if declared else "[0-9]"
    return "|".join(
        [
            rf"(?:[{signs}]\s?)?{before}{body}{after}",
            rf"{before}[{signs}]\s?{body}",
            rf"{before}{body}(?:\s?[{signs}]{after}|{after}\s?[{signs}])".replace("–+]", "–]"),
            rf"{before}\(\s*{before}{body}{after}\s*\){after}",
            rf"[-+]?{scientific}(?:\{mark}[0-9]+)?[eE][-+]?[0-9]{{1,3}}",
            *([_ACCOUNTING_ZERO.replace(_CURRENCY, currency)] if currency else []),
        ]
    )


def _with_point(text: pl.Expr, mark: str) -> pl.Expr:
    return text if mark == "." else text.str.replace(mark, ".", literal=True)


def _undressed(text: pl.Expr, mark: str) -> pl.Expr:
    """`($1,150.00)` as `-1150.00`. A percentage gets an exponent, since dividing would round twice. `$ -` is 0."""
    text = text.str.replace("^[^0-9]+$", "0")
    digits = text.str.replace_all(rf"^[^0-9{mark}]+|[^0-9]+$|[{',' if mark == '.' else '.'}{_GAPS}]", "")
    return pl.concat_str(
        pl.when(text.str.contains(rf"^[^0-9]*[{_MINUS}(]|[{_MINUS}][^0-9]*$")).then(pl.lit("-")).otherwise(pl.lit("")),
        _with_point(digits, mark).str.replace(r"^\.", "0."),
        pl.when(text.str.contains("%", literal=True)).then(pl.lit("e-2")).otherwise(pl.lit("")),
    )


def _dressed(mark: str, currency: str, signs: str, whole: bool, example: str) -> Reading:
    dtype = pl.Int64() if whole else pl.Float64()
    pattern = _pattern(mark, currency, signs)
    lossless = f"-?(?:{_WHOLE})" if whole else f"-?(?:{_SAFE})(?:e-2)?"

    def thorough(text: pl.Expr) -> pl.Expr:
        digits = _undressed(matching(text, pattern), mark)
        number = digits.cast(dtype, strict=False)
        # A long fraction is also safe if it is just what the number prints as.
        prints_alike = (number.cast(pl.String) == digits) & (number.abs() < 1e16)
        kept = digits.str.contains(f"^(?:{lossless})$")
        return pl.when(kept if whole else kept | prints_alike).then(number)

    def quick(text: pl.Expr) -> pl.Expr:
        if whole:
            return _plain_whole(text)
        # Beside a decimal comma, a point parts thousands.
        bare = text if mark == "." else pl.when(~text.str.contains(".", literal=True)).then(text)
        return _plain_number(_with_point(bare, mark))

    note = f"numbers such as '{example}'"
    if "." in example or "," in example:
        note += f", with a decimal {'point' if mark == '.' else 'comma'}"
    return Reading(dtype, pattern, quickly(quick, thorough, dtype), mark, note)
