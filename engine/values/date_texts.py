"""Dates, times and durations as people write them."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from ..model.problems import ChainsheetError
from .kinds import DTYPES, Kind
from .locales import ENGLISH_MONTHS, month_numbers
from .readings import Parser, Reading, matching, parsed, quickly

ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_DAY, _MONTH = "(?P<d>[0-9]{1,2})", "(?P<m>[0-9]{1,2})"
_YEAR, _SHORT_YEAR = "(?P<y>[0-9]{4})", "(?P<y>[0-9]{2})"
_NAME = r"(?P<name>[^\W\d_]{3,12})\.?"
_WEEKDAY = r"(?:[^\W\d_]{2,10}\.?,?\s+)?"
_SECONDS = r"(?P<S>[0-5][0-9])(?:[.,](?P<f>[0-9]{1,9}))?"
_HALF = r"(?P<p>[AaPp])\.?[Mm]\.?"
_CLOCK = rf"(?P<H>[0-9]{{1,2}}):(?P<M>[0-5][0-9])(?::{_SECONDS})?(?:\s?{_HALF})?"
_ZONE = r"\s?(?:Z|UTC|GMT|(?P<zh>[-+][01][0-9])(?::?(?P<zm>[0-5][0-9]))?)"
_SPAN = rf"(?P<minus>-)?(?P<H>[0-9]{{1,9}}):(?P<M>[0-5][0-9])(?::{_SECONDS})?"
_ISO_SPAN = (
    r"(?P<minus>-)?P(?:(?P<D>[0-9]{1,7})D)?"
    r"(?:T(?:(?P<H>[0-9]{1,9})H)?(?:(?P<M>[0-9]{1,9})M)?(?:(?P<S>[0-9]{1,12})(?:\.(?P<f>[0-9]{1,9}))?S)?)?"
)
_ISO_DATE = re.compile("[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}")
_ZONED = re.compile(rf".*:[0-9.,]+{_ZONE}")
_DATE_LIKE = re.compile(
    rf"(?:[0-9]{{1,4}}(?:[-/年]|\. ?)[0-9]{{1,2}}(?:[-/月]|\. ?)[0-9]{{1,4}}"
    rf"|{_WEEKDAY}(?:[0-9]{{1,2}}\D{{3,20}}[0-9]{{2,4}}|\D{{3,14}}[0-9]{{1,2}}\D{{1,4}}[0-9]{{4}}))(?:\D.*)?"
)
_FORMAT_PART = re.compile(r'(?i)am/pm|"[^"]*"|\\.|y+|m+|d+|h+|s+(?:\.0+)?|.')
_MICROSECONDS = {"D": 86_400_000_000, "H": 3_600_000_000, "M": 60_000_000, "S": 1_000_000}


def looks_like_date(text: str) -> bool:
    return _DATE_LIKE.fullmatch(text) is not None and any(
        re.match(form, text) for order in ("dmy", "ymd") for form in _forms(order) if _NAME not in form
    )


def date_readings(sample: Sequence[str], locale: str | None) -> list[Reading]:
    """The rival ways to read texts like these as dates; none if they are not dates."""
    if all(map(_ISO_DATE.fullmatch, sample)):
        return [Reading(pl.Date(), "plain", _iso_date)]
    texts = [text.strip() for text in sample]
    if not all(map(_DATE_LIKE.fullmatch, texts)):
        return []
    timed, zoned = any(":" in text for text in texts), any(map(_ZONED.fullmatch, texts))
    # A time with no zone cannot be put on the same clock as one that has one.
    ending = _time_part(_ZONE, "") if zoned else _time_part("", "?") if timed else ""
    dtype = DTYPES[Kind.DATETIME if timed else Kind.DATE]
    readings: dict[tuple[str, ...], Reading] = {}
    for order in ORDER_NAMES:
        forms = [re.compile(form + ending) for form in _forms(order)]
        matches = [next(filter(None, (form.fullmatch(text) for form in forms)), None) for text in texts]
        found = [match for match in matches if match]
        used = tuple(sorted({match.re.pattern for match in found}))
        if len(found) < len(texts) or used in readings:
            continue
        names = {match["name"].lower() for match in found if "name" in match.re.groupindex}
        months = ENGLISH_MONTHS if names <= ENGLISH_MONTHS.keys() else month_numbers(locale)
        if names <= months.keys():
            parse = quickly(_quick(found[0], order, dtype), partial(_first_fit, used, months, dtype), dtype)
            readings[used] = Reading(dtype, f"{used}{len(months)}", parse, order, _note(found, order))
    return list(readings.values())


def clock_readings(sample: Sequence[str]) -> list[Reading]:
    """Times of day, or else durations such as 36:15:00."""
    texts = [text.strip() for text in sample]
    clocks = [re.fullmatch(_CLOCK, text) for text in texts]
    # 1:10 and 3:16 may as well be odds or verses, so a bare time needs two digits for its hour.
    if all(clock and int(clock["H"]) < 24 for clock in clocks):
        sure = any(clock and (clock["S"] or clock["p"] or len(clock["H"]) == 2) for clock in clocks)
        return [Reading(pl.Time(), "clock", declared_time)] if sure else []
    spans = all(re.fullmatch(_SPAN, text) and text.count(":") == 2 for text in texts)
    if spans or (all(re.fullmatch(_ISO_SPAN, text) for text in texts) and any("T" in text for text in texts)):
        return [Reading(DTYPES[Kind.DURATION], "span", declared_duration)]
    return []


def declared_moment(text: pl.Expr, order: str, locale: str | None) -> pl.Expr:
    """A date-time from any form of date that we know."""
    ending = _time_part(f"(?:{_ZONE})?", "?")
    forms = [form + ending for form in (*_forms(order), _YEAR + "(?P<m>[0-9]{2})(?P<d>[0-9]{2})")]
    dtype = DTYPES[Kind.DATETIME]

    def by_any_form(texts: pl.Series) -> pl.Series:
        # Each form is slow to compile, and the names of months to load, so only the possible ones are tried.
        if texts.str.contains(r"[0-9].*\pL{3}|\pL{3}.*[0-9]").any():
            return parsed(texts, partial(_first_fit, forms, month_numbers(locale), dtype))
        bare = [form for form in forms if _NAME not in form and texts.str.contains(f"^(?:{form})$").any()]
        return parsed(texts, partial(_first_fit, bare, {}, dtype)) if bare else texts.clear(len(texts)).cast(dtype)

    return quickly(_iso_date, lambda text: text.map_batches(by_any_form, dtype), dtype)(text)


def declared_time(text: pl.Expr) -> pl.Expr:
    return _time_of_day(text.str.strip_chars(), _CLOCK)


def declared_duration(text: pl.Expr) -> pl.Expr:
    sign = pl.when(pl.field("minus").is_null()).then(1).otherwise(-1)
    spans = (
        pl.when(text.str.contains(rf"^\s*(?:{form})\s*$") & text.str.contains("[0-9]")).then(
            _from_parts(text.str.strip_chars(), form, sign * _elapsed(form))
        )
        for form in (_SPAN, _ISO_SPAN)
    )
    return pl.coalesce(spans).cast(DTYPES[Kind.DURATION])


def formatted_moment(text: pl.Expr, code: str, kind: Kind, locale: str | None) -> pl.Expr:
    """Text laid out as an Excel format such as `dd/mm/yyyy hh:mm` says."""
    pattern = _format_pattern(code)
    groups = re.compile(pattern).groupindex
    if kind is Kind.TIME and "H" in groups:
        return _time_of_day(text.str.strip_chars(), pattern)
    if kind is Kind.TIME or "y" not in groups or not {"m", "name"} & groups.keys():
        raise _bad_format(code)
    months = month_numbers(locale) if "name" in groups else ENGLISH_MONTHS
    dtype = DTYPES[Kind.DATETIME]
    thorough = partial(_first_fit, [pattern], months, dtype)
    layout = code.lower().replace("yyyy", "%Y").replace("mm", "%m").replace("dd", "%d")
    if re.fullmatch("(?:%[Ymd][-/.]?){3}", layout):
        return quickly(partial(_by_layout, layout, dtype), thorough, dtype)(text)
    return thorough(text.str.strip_chars())


def _forms(order: str) -> list[str]:
    forms = [
        rf"{_YEAR}(?:[-/年]|\. ?){_MONTH}(?:[-/月]|\. ?){_DAY}日?",
        rf"{_WEEKDAY}{_DAY}(?:st|nd|rd|th|er|\.)?(?:[-/ ]| de | of )?{_NAME}(?:[-/ ]|, | de )?{_YEAR}",
        rf"{_DAY}[-/ ]{_NAME}[-/ ]{_SHORT_YEAR}",
        rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:st|nd|rd|th)?(?:[-/ ]|, ?){_YEAR}",
    ]
    if order == "ymd":
        return [*forms, "(?P<y>[0-9]{2})-(?P<m>[0-9]{2})-(?P<d>[0-9]{2})"]
    first, second = (_DAY, _MONTH) if order == "dmy" else (_MONTH, _DAY)
    padded = [part.replace("{1,2}", "{2}") for part in (first, second)]
    return [
        *forms,
        rf"{first}(?:[-/]|\. ?){second}(?:[-/]|\. ?){_YEAR}",
        f"{first}/{second}/{_SHORT_YEAR}",
        # Unpadded, 1.2.10 is a version and 3-1-12 a score.
        f"{padded[0]}[-.]{padded[1]}[-.]{_SHORT_YEAR}",
    ]


def _time_part(zone: str, repeat: str) -> str:
    return rf"(?:(?:T|,?\s+){_CLOCK}{zone}){repeat}"


def _note(found: Sequence[re.Match[str]], order: str) -> str:
    parts = [match.groupdict() for match in found]
    remarks = []
    ordered = [match for match in found if "m" in match.re.groupindex and not match.string[:4].isdigit()]
    if ordered:
        remarks.append(ORDER_NAMES[order])
    if any(len(part["y"]) == 2 for part in parts):
        remarks.append("with years 00 to 29 as 2000 to 2029 and the rest as 1930 to 1999")
    if any(part.get("zh") for part in parts):
        remarks.append("moved to UTC")
    return f"dates such as '{(ordered or found)[0].string}', {', '.join(remarks)}" if remarks else ""


def _iso_date(text: pl.Expr) -> pl.Expr:
    return pl.when((text.str.len_bytes() == 10) & (text >= "1")).then(text).str.to_date("%F", strict=False, cache=False)


def _quick(example: re.Match[str], order: str, dtype: pl.DataType) -> Parser:
    """Polars' own parser for the layout of this example, where it has one."""
    shape = re.fullmatch(r"([0-9]+)([-/.])[0-9]+\2([0-9]+)(?:([T ])[0-9]+:..(:..(\.[0-9]+)?)?(Z)?)?", example[0])
    if not shape or len(example["y"]) != 4:
        return lambda text: pl.lit(None, dtype)
    parts = "Ymd" if len(shape[1]) == 4 else order.replace("y", "Y")
    layout = shape[2].join(f"%{part}" for part in parts)
    if shape[4]:
        layout += f"{shape[4]}%H:%M{':%S' if shape[5] else ''}{'%.f' if shape[6] else ''}{shape[7] or ''}"
    return partial(_by_layout, layout, dtype)


def _layout_pattern(layout: str) -> str:
    widths = "{1,2}" if re.search("%[md][-/.]", layout) else "{2}"
    parts = {"%Y": "[1-9][0-9]{3}", "%.f": r"\.[0-9]{1,6}", "%S": "[0-5][0-9]", "%M": "[0-5][0-9]"}
    return re.sub(r"%\.?.|\.", lambda part: r"\." if part[0] == "." else parts.get(part[0], f"[0-9]{widths}"), layout)


def _by_layout(layout: str, dtype: pl.DataType, text: pl.Expr) -> pl.Expr:
    fitting = matching(text, _layout_pattern(layout))
    if "%H" in layout:
        return fitting.str.to_datetime(layout, time_unit="us", strict=False).dt.replace_time_zone(None)
    return fitting.str.to_date(layout, strict=False).cast(dtype)


def _first_fit(forms: Sequence[str], months: Mapping[str, int], dtype: pl.DataType, text: pl.Expr) -> pl.Expr:
    return pl.coalesce(_from_parts(text, form, _moment(form, months)) for form in forms).cast(dtype)


def _from_parts(text: pl.Expr, pattern: str, value: pl.Expr) -> pl.Expr:
    parts = text.str.extract_groups(f"^(?:{pattern})$")
    return parts.struct.with_fields(value.alias("value")).struct.field("value")


def _part(name: str) -> pl.Expr:
    return pl.field(name).cast(pl.Int64, strict=False)


def _moment(pattern: str, months: Mapping[str, int]) -> pl.Expr:
    groups = re.compile(pattern).groupindex
    century = pl.when(_part("y") < 30).then(2000).otherwise(1900)
    year = pl.when(pl.field("y").str.len_bytes() == 2).then(_part("y") + century).otherwise(_part("y"))
    if "name" in groups:
        month = pl.field("name").str.to_lowercase().replace_strict(months, default=None, return_dtype=pl.Int64)
    else:
        month = _part("m")
    day = _part("d") if "d" in groups else pl.lit(1)
    digits = pl.when(year > 0).then(year * 10_000 + month * 100 + day).cast(pl.String).str.zfill(8)
    moment = digits.str.to_date("%Y%m%d", strict=False).cast(DTYPES[Kind.DATETIME])
    if "H" not in groups:
        return moment
    elapsed = pl.when(pl.field("H").is_null()).then(0).otherwise(_since_midnight(pattern))
    if "zh" in groups:
        minutes = _part("zh").abs() * 60 + _part("zm").fill_null(0)
        ahead = pl.when(pl.field("zh").str.starts_with("-")).then(-minutes).otherwise(minutes)
        elapsed = elapsed - ahead.fill_null(0) * _MICROSECONDS["M"]
    return moment + elapsed.cast(DTYPES[Kind.DURATION])


def _elapsed(pattern: str) -> pl.Expr:
    groups = re.compile(pattern).groupindex
    total = pl.sum_horizontal(_part(name) * size for name, size in _MICROSECONDS.items() if name in groups)
    if "f" in groups:
        total += pl.field("f").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    return total


def _since_midnight(pattern: str) -> pl.Expr:
    on_the_day = pl.when(_part("H") < 24).then(_elapsed(pattern))
    if "p" not in re.compile(pattern).groupindex:
        return on_the_day
    half_day = 12 * _MICROSECONDS["H"]
    afternoon = (pl.field("p").str.to_lowercase() == "p").cast(pl.Int64) * half_day
    by_halves = pl.when(_part("H") <= 12).then(_elapsed(pattern) % half_day + afternoon)
    return pl.when(pl.field("p").is_null()).then(on_the_day).otherwise(by_halves)


def _time_of_day(text: pl.Expr, pattern: str) -> pl.Expr:
    return (_from_parts(text, pattern, _since_midnight(pattern)) * 1000).cast(pl.Time)


def _format_pattern(code: str) -> str:
    parts = _FORMAT_PART.findall(code)
    letters = [part[0].lower() if part[0] in "ymdhsYMDHS" else "" for part in parts]
    pattern = ""
    for place, (part, letter) in enumerate(zip(parts, letters, strict=True)):
        before, after = "".join(letters[:place])[-1:], "".join(letters[place + 1 :])[:1]
        touching = any(letters[max(place - 1, 0) : place] + letters[place + 1 : place + 2])
        digits = "[0-9]{2}" if touching and len(part) > 1 else "[0-9]{1,2}"
        if letter == "y":
            pattern += _YEAR if len(part) > 2 else _SHORT_YEAR
        elif letter == "m" and len(part) > 2:
            pattern += _NAME
        elif letter == "m":
            pattern += "(?P<M>[0-5]?[0-9])" if before == "h" or after == "s" else f"(?P<m>{digits})"
        elif letter == "d":
            pattern += f"(?P<d>{digits})" if len(part) < 3 else r"[^\W\d_]+\.?"
        elif letter:
            pattern += f"(?P<H>{digits})" if letter == "h" else _SECONDS
        else:
            literal = part[1:] if part[0] == "\\" else part.strip('"')
            pattern += _HALF if part.lower() == "am/pm" else pl.escape_regex(literal)
    try:
        re.compile(pattern)
    except re.error:
        raise _bad_format(code) from None
    return pattern


def _bad_format(code: str) -> ChainsheetError:
    return ChainsheetError(
        f"'{code}' is not a format for this type. Write it as in Excel, such as dd/mm/yyyy or hh:mm:ss."
    )
