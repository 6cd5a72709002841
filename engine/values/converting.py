"""Giving values the type that the user declared."""

import re
from functools import partial

import polars as pl
from msgspec import Struct

from ..model.names import fold
from ..model.problems import ChainsheetError
from .date_texts import declared_duration, declared_moment, declared_time, formatted_moment
from .faults import Fault
from .hidden import column
from .inference import TEXT, Clues, choose, contradiction, ignore, infer_series
from .kinds import DTYPES, KIND_NAMES, NUMERIC, Kind, kind_of, parse_kind
from .locales import conventions_of
from .number_texts import declared_digits
from .plain_text import plain_text
from .readings import Reading, is_filled, quickly
lazy from .json_text import parse_json

_MOMENTS = (Kind.DATE, Kind.DATETIME)
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0"), False),
}
_DAY = 86_400_000_000
_SERIAL_OF_1970 = 25_569
_MOST_PLACES = 18
_FIRST_LOOK = 1_000
_LOCALE = re.compile("[a-z]{2,3}[-_][A-Z]{2}")


class Declared(Struct, frozen=True):
    kind: Kind
    format: str = ""
    locale: str | None = None

    def needs_evidence(self, locale: str | None) -> bool:
        """Whether text can be converted only after a look at all of it."""
        if self.kind is Kind.DECIMAL and _places(self.format) is None:
            return True
        if self.locale or locale:
            return False
        return not _decimal_mark(self.format) if self.kind in NUMERIC else self.kind in _MOMENTS and not self.format


def parse_declaration(text: str) -> Declared:
    """`date dd/mm/yyyy`, `number de-DE` or `decimal 2`: a type, and then a format or a locale."""
    words = text.split()
    for count in (2, 1):
        name = " ".join(words[:count]).rstrip(",:")
        if len(words) >= count and fold(name) in KIND_NAMES:
            rest = "".join(text.split(maxsplit=count)[count:]).strip()
            if _LOCALE.fullmatch(rest):
                conventions_of(rest)
                return Declared(parse_kind(name), locale=rest)
            declared = Declared(parse_kind(name), rest)
            if declared.kind in NUMERIC and rest and not re.search("[0-9#]", rest):
                raise ChainsheetError(f"'{rest}' is not a number format. Write one like #,##0.00, or a locale.")
            return declared
    return Declared(parse_kind(words[0] if words else ""))


def conversion(rows: pl.LazyFrame, name: str, declared: Declared, clues: Clues, shown_as: str | None = None) -> pl.Expr:
    """The column as the declared type, blank where a value does not fit."""
    values, dtype = column(name), rows.collect_schema()[name]
    source, kind = kind_of(dtype), declared.kind
    label = shown_as or name
    if source is Kind.BLANK:
        return values.cast(DTYPES.get(kind, pl.Decimal(38, 0) if kind is Kind.DECIMAL else dtype))
    if kind is Kind.TEXT and declared.format not in ("", "@"):
        return _padded(plain_text(values, dtype), label, declared.format)
    if source is kind and not (kind is Kind.DECIMAL and declared.format):
        return values
    if kind is Kind.TEXT:
        return plain_text(values, dtype)
    if source is Kind.TEXT and kind not in (Kind.LIST, Kind.RECORD):
        texts = rows.select(values.cast(pl.String))
        return _from_text(texts, label, declared, clues, values.cast(pl.String))
    if source in NUMERIC and kind is Kind.DECIMAL:
        digits = values.round_sig_figs(15) if source is Kind.NUMBER else values
        return _decimal(digits.cast(pl.String), rows, declared.format)
    if source in NUMERIC and kind in _MOMENTS and declared.format:
        digits = _whole(values).cast(pl.String).str.zfill(len(declared.format))
        return formatted_moment(digits, declared.format, kind, clues.locale).cast(DTYPES[kind])
    converted = _between_types(values, source, kind)
    if converted is None:
        raise ChainsheetError(f"[{label}] is {source}, which cannot become {kind}. Choose another type.")
    return converted


def hangs_on_convention(text: pl.Expr, kind: Kind, clues: Clues) -> pl.Expr:
    """Whether the text may depend on the decimal mark, or on the order of day and month."""
    if kind in _MOMENTS:
        return text.str.contains(r"^\s*[0-9]{1,2}[-/.] ?[0-9]")
    return text.str.contains(",", literal=True) if clues.points else text.str.contains("[.,]")


def misfit_fault(values: pl.Expr, dtype: pl.DataType, converted: pl.Expr, name: str, kind: Kind) -> Fault:
    unread = pl.when(converted.is_null()).then(values)
    wanted = "true or false" if kind is Kind.BOOLEAN else f"a {kind}"
    message = pl.concat_str(pl.lit("'"), plain_text(values, dtype), pl.lit(f"' is not {wanted}"))
    return Fault(
        is_filled(unread) if dtype == pl.String else unread.is_not_null(), name, "#VALUE!", message, f"[{name}]"
    )


def convert_value(value: object, kind: Kind | None, locale: str | None = None) -> object:
    """One value, such as a parameter's. With no `kind`, text gets a type if it plainly has one."""
    if value is None or (value == "" and kind is not Kind.TEXT):
        return None
    if kind is None and not isinstance(value, str):
        return value
    if kind in (Kind.LIST, Kind.RECORD):
        return _nested_value(value, kind)
    values = pl.Series("value", [value])
    try:
        if kind is None:
            if locale is None and re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", str(value)):
                return float(str(value))
            return infer_series(values, locale).item()
        rows = values.to_frame().lazy()
        expression = conversion(rows, "value", Declared(kind), Clues(locale, points=locale is None))
    except ChainsheetError as error:
        if error.setting:
            raise
        if kind is not None and not isinstance(value, str):
            raise ChainsheetError(f"'{value}' is not a {kind}. Correct the value or its type.") from None
        raise ChainsheetError(
            f"'{value}' can be read in two ways. Write it like 2025-03-31 or 1234.5, set the option locale, "
            "or give it the type text."
        ) from None
    converted = rows.select(expression).collect().item()
    if converted is None:
        raise ChainsheetError(f"'{value}' is not a {kind}. Correct the value or its type.")
    return converted


def _padded(text: pl.Expr, name: str, code: str) -> pl.Expr:
    """Digits are never read as a number here, since a code may be longer than any."""
    if code.strip("0"):
        raise ChainsheetError(
            f"[{name}] is taken as text, so its format can only be zeros to pad to, such as 00000. "
            f"For '{code}', Convert it to a number or a date first."
        )
    return text.str.extract(r"^\s*([0-9]+)\s*$").str.zfill(len(code)).fill_null(text)


def _nested_value(value: object, kind: Kind) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        value = parse_json(value)
    elif kind is Kind.LIST and not isinstance(value, list):
        value = [part.strip() for part in value.split(",")] if isinstance(value, str) else [value]
    if not isinstance(value, list if kind is Kind.LIST else dict):
        raise ChainsheetError(f"'{value}' is not a {kind}. Write it as JSON.")
    return value


def _from_text(texts: pl.LazyFrame, name: str, declared: Declared, clues: Clues, text: pl.Expr) -> pl.Expr:
    kind, locale = declared.kind, declared.locale or clues.locale
    if kind is Kind.BOOLEAN:
        return text.str.strip_chars().str.to_lowercase().replace_strict(_TRUTHS, default=None)
    if kind is Kind.DURATION:
        return declared_duration(text)
    if kind not in NUMERIC and declared.format:
        moment = formatted_moment(text, declared.format, kind, locale)
        return moment.cast(DTYPES[kind])
    if kind is Kind.TIME:
        return declared_time(text)
    if kind in _MOMENTS:
        orders = [conventions_of(locale).date_order] if locale else ["dmy", "mdy"]
        parsers = {order: partial(declared_moment, order=order, locale=locale) for order in orders}
        return _proved(texts, name, kind, parsers, clues).parse(text).cast(DTYPES[kind])
    mark = _decimal_mark(declared.format) or (declared.locale and conventions_of(declared.locale).decimal_mark)
    if not mark and locale and not clues.points:
        mark = conventions_of(locale).decimal_mark
    if not mark:
        numbers = {mark: partial(_number, mark=mark) for mark in ".,"}
        mark = _proved(texts, name, kind, numbers, clues).convention
    if kind is Kind.NUMBER:
        return _number(text, mark)
    if kind is Kind.DECIMAL:
        return _decimal(declared_digits(text, mark), texts, declared.format, declared_digits(TEXT, mark))
    return quickly(lambda text: text.cast(pl.Int64, strict=False), partial(_dressed_whole, mark), pl.Int64())(text)


def _dressed_whole(mark: str, text: pl.Expr) -> pl.Expr:
    digits = declared_digits(text, mark)
    exact = digits.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
    scaled = pl.when(digits.str.contains("(?i)e")).then(digits)
    return exact.fill_null(_whole(scaled.cast(pl.Float64, strict=False)))


def _number(text: pl.Expr, mark: str) -> pl.Expr:
    def number(digits: pl.Expr) -> pl.Expr:
        return digits.cast(pl.Float64, strict=False)

    def dressed(text: pl.Expr) -> pl.Expr:
        return number(declared_digits(text, mark))

    value = quickly(number, dressed, pl.Float64())(text) if mark == "." else dressed(text)
    return value.map_batches(lambda numbers: numbers.set(~numbers.is_finite(), None), pl.Float64, is_elementwise=True)


def _proved(texts: pl.LazyFrame, name: str, kind: Kind, parsers: dict[str, partial[pl.Expr]], clues: Clues) -> Reading:
    """The convention that the values show. Those that fit none are bad rows, and prove nothing."""
    rivals = [Reading(pl.String(), way, parse, way) for way, parse in parsers.items()]
    if len(rivals) == 1 or texts.filter(hangs_on_convention(TEXT, kind, clues)).head(1).collect().is_empty():
        return rivals[0]
    texts = texts.filter(hangs_on_convention(TEXT, kind, Clues()))
    first, second = (reading.parse(TEXT).is_not_null() for reading in rivals)
    head = texts.head(_FIRST_LOOK).collect().lazy()
    proofs = [
        any(rows.filter(proof).head(1).collect().height for rows in (head, texts))
        for proof in (first & ~second, second & ~first)
    ]
    if all(proofs):
        raise contradiction(texts, name, rivals)
    return rivals[proofs.index(True)] if any(proofs) else choose(texts, name, rivals, clues, ignore)


def _decimal_mark(code: str) -> str | None:
    """The last mark of a format such as `#.##0,00`, unless it stands between thousands."""
    last = re.search("([.,])([0#]+)[^0#.,]*$", code)
    if last is None:
        return None
    return last[1] if last[2] not in ("##0", "###") else "," if last[1] == "." else "."


def _places(code: str) -> int | None:
    if re.fullmatch("[0-9]{1,2}", code):
        return min(int(code), _MOST_PLACES)
    mark = _decimal_mark(code)
    return sum(map(code.partition(mark)[2].count, "0#")) if mark else None


def _decimal(digits: pl.Expr, rows: pl.LazyFrame, code: str, in_rows: pl.Expr | None = None) -> pl.Expr:
    fine = pl.Decimal(38, _MOST_PLACES)
    places = _places(code)
    if places is None:
        written = (digits if in_rows is None else in_rows).cast(fine, strict=False).cast(pl.String)
        used = written.str.strip_chars_end("0").str.extract(r"\.([0-9]*)").str.len_bytes().max()
        return digits.cast(pl.Decimal(38, rows.select(used).collect().item() or 0), strict=False)
    rounded = digits.cast(fine, strict=False).round(places, mode="half_away_from_zero")
    return rounded.cast(pl.Decimal(38, places))


def _whole(numbers: pl.Expr) -> pl.Expr:
    """Blank for a fraction, but not for the noise past the 15th digit that 1.005 * 1000 has."""
    number = numbers.cast(pl.Float64)
    nearest = number.round()
    return pl.when((number - nearest).abs() <= number.abs() * 5e-16).then(nearest).cast(pl.Int64, strict=False)


def _between_types(values: pl.Expr, source: Kind, kind: Kind) -> pl.Expr | None:
    """Numbers and dates convert as Excel's serial numbers."""
    if source is Kind.DECIMAL and kind is Kind.WHOLE:
        return pl.when(values == values.floor()).then(values).cast(pl.Int64, strict=False)
    if kind in (Kind.WHOLE, Kind.NUMBER):
        if source in _MOMENTS:
            values = values.cast(DTYPES[Kind.DATETIME]).dt.epoch("us") / _DAY + _SERIAL_OF_1970
        elif source in (Kind.TIME, Kind.DURATION):
            values = values.cast(DTYPES[Kind.DURATION]).cast(pl.Int64) / _DAY
        elif source not in (*NUMERIC, Kind.BOOLEAN):
            return None
        return _whole(values) if kind is Kind.WHOLE else values.cast(pl.Float64)
    if source in NUMERIC:
        days = values.cast(pl.Float64)
        elapsed = (days * (_DAY // 1000)).round().cast(pl.Int64, strict=False) * 1000
        if kind is Kind.BOOLEAN:
            return pl.when((days == 0) | (days == 1)).then(days == 1)
        if kind in _MOMENTS:
            # Excel's serials below 61 count a 29 February 1900 that never was.
            since_1970 = pl.when(days.is_between(61, 2_958_465)).then(elapsed - _SERIAL_OF_1970 * _DAY)
            return since_1970.cast(DTYPES[Kind.DATETIME]).cast(DTYPES[kind])
        if kind is Kind.TIME:
            return pl.when(elapsed.is_between(0, _DAY - 1)).then(elapsed * 1000).cast(pl.Time)
        return elapsed.cast(DTYPES[kind]) if kind is Kind.DURATION else None
    if source is Kind.DURATION and kind is Kind.TIME:
        return _between_types(values.dt.total_microseconds() / _DAY, Kind.NUMBER, kind)
    widening = {(Kind.DATETIME, Kind.TIME), (Kind.TIME, Kind.DURATION), _MOMENTS, _MOMENTS[::-1]}
    return values.cast(DTYPES[kind]) if (source, kind) in widening else None
