"""From numbers to text, and back."""

from functools import partial

import polars as pl

from ...model.problems import ChainsheetError
from ...values.kinds import NUMERIC, TEMPORAL, Kind
from ..call import Call
from ..coercion import filled, refuse_nested, to_moment, to_numeric
from ..formatting.plain import in_batches
from ..precision import divide, nudged, power_of_ten
from ..reading import by_distinct
from ..registry import Category
from ..table import Table
from ..value import NUMBER, TEXT, WHOLE, Error, Value
from .rounding import to_places
from .text import subject
lazy from ..formatting.showing import format_of, format_with

function = Category("Text")


def _by_own_code(rows: pl.Series) -> pl.Series:
    """Each row in its own format, with text taken as text. Blank where the code is not supported."""
    texts = pl.Series(dtype=TEXT).extend_constant(None, len(rows))
    for (code,), part in rows.struct.unnest().with_row_index().group_by("code"):
        try:
            if (dtype := part.schema["value"]) == TEXT:
                shown = in_batches(pl.col("value"), format_of(str(code)).render_text)
            else:
                shown = format_with(pl.col("value"), dtype, str(code))
        except ChainsheetError:
            continue
        texts.scatter(part["index"], part.select(shown).to_series())
    return texts


def _formatted(call: Call, value: Value, code: Value) -> pl.Expr:
    if code.fixed:
        text = call.stage(format_with(call.stage(value.expr), value.dtype, str(code.constant)))
    else:
        text = call.stage(in_batches(pl.struct(value=value.expr, code=code.expr), _by_own_code))
    call.fail(text.is_null() & value.expr.is_not_null(), Error.VALUE, "{} cannot be shown as {}", value, code)
    return text


def _kind_shown_by(code: str) -> Kind | None:
    try:
        layout = format_of(code)
    except ChainsheetError:
        return None
    return Kind.DATETIME if layout.dated else Kind.NUMBER if layout.numeric else Kind.TEXT


def _text_by_own_code(call: Call, value: Value, code: Value) -> pl.Expr:
    """Text is read as a date or a number only in the rows whose code shows one."""
    kinds = partial(
        by_distinct, parse=lambda codes: pl.Series(list(map(_kind_shown_by, codes)), dtype=TEXT), dtype=TEXT
    )
    kind, shown = call.stage(in_batches(code.expr, kinds)), []
    for wanted, read in (
        (Kind.DATETIME, to_numeric if call.table.rules.cell else to_moment),
        (Kind.NUMBER, to_numeric),
    ):
        own = value if value.fixed else Value(call.stage(pl.when(kind == wanted).then(value.expr)), TEXT)
        found = read(call.table, own)
        shown.append(_formatted(call, Value(pl.when(kind == wanted).then(found.masked), found.dtype), code))
    return pl.coalesce(*shown, _formatted(call, value, code))


@function(
    "TEXT(value, code)",
    "A number or date as text, by a format code.",
    'TEXT(DATE(2025, 3, 9), "d mmm yyyy") & TEXT(1234.5, ": #,##0.00")',
    "9 Mar 2025: 1,234.50",
)
def text(call: Call) -> Value:
    value, code, table = call.value(0), call.text_value(1), call.table
    refuse_nested(value)
    layout = format_of(str(code.constant)) if code.fixed else None
    dated = layout is not None and layout.dated and not table.rules.cell
    if value.kind is Kind.TEXT and layout is None:
        return Value(_text_by_own_code(call, value, code).fill_null(""), TEXT)
    if value.kind is Kind.TEXT and layout and layout.numeric:
        read = (to_moment if dated else to_numeric)(table, value)
        shown = _formatted(call, Value(read.masked, read.dtype), code)
        return Value(shown.fill_null(in_batches(call.text(0), layout.render_text)), TEXT)
    if value.kind in NUMERIC | {Kind.BLANK} and not dated and (layout is None or layout.numeric):
        value = call.numeric(0)
    return Value(_formatted(call, value, code).fill_null(""), TEXT)


def _with_places(call: Call, before: pl.Expr, *, brackets: bool = False) -> Value:
    places = call.numeric(1, 2)
    call.fail(places.expr > 127, Error.VALUE, f"{call.name} cannot show {{}} places", places)

    def code(table: Table) -> Value:
        point = (
            pl.lit("0.")
            .str.pad_end(nudged(places.expr.cast(NUMBER)).clip(0, 100).cast(WHOLE) + 2, "0")
            .str.strip_suffix(".")
        )
        plain = before + point
        return Value(pl.format("{};({})", plain, plain) if brackets else plain, TEXT)

    layout = call.table.work(code, places)
    return Value(_formatted(call, call.take(to_places(call, "nearest", places)), layout), TEXT)


@function("FIXED(number, [places], [no_commas])", "A number as text, to some places.", "FIXED(1234.567, 1)", "1,234.6")
def fixed(call: Call) -> Value:
    return _with_places(call, pl.lit("" if call.option(2, False) else "#,##"))


@function("DOLLAR(number, [places])", "A number as text, in dollars.", "DOLLAR(-1234.567)", "($1,234.57)")
def dollar(call: Call) -> Value:
    return _with_places(call, pl.lit("$#,##"), brackets=True)


@function("VALUE(text)", "The number in a text. A blank stays blank.", 'VALUE("£1,120.50")', "1120.5")
def value(call: Call) -> Value:
    number = to_numeric(call.table, call.raw(0))
    given = call.raw(0)
    if given.kind is Kind.TEXT:
        call.take(number)
        call.fail(given.expr == "", Error.VALUE, "empty text is not a number")
    return filled(call.table, number) if call.table.rules.cell else number


@function(
    "NUMBERVALUE(text, [decimal_mark], [thousands_mark])",
    "The number in a text that is written with these marks.",
    'NUMBERVALUE("2.500,27", ",", ".")',
    "2500.27",
)
def numbervalue(call: Call) -> Value:
    given = call.raw(0)
    if given.kind in NUMERIC | TEMPORAL or len(call) == 1:
        return call.numeric(0)
    point = call.option(1, ".")[:1]
    gap = call.option(2, "," if point == "." else ".")[:1]
    if point == gap or not point:
        raise call.refuse(1, "one character, and not the thousands mark")
    text = call.stage(subject(call).str.replace_all(r"\s", ""))
    bare = call.stage(text.str.strip_chars_end("%"))
    digits = bare.str.replace_all(gap, "", literal=True) if gap else bare
    number = call.stage(digits.str.replace(point, ".", literal=True).cast(NUMBER, strict=False))
    stray = "." not in (point, gap) and bare.str.contains(".", literal=True)
    late_gap = bool(gap) and bare.str.contains(f"{pl.escape_regex(point)}.*{pl.escape_regex(gap)}")
    unfit = (~number.is_finite().fill_null(False) | stray | late_gap) & (text != "")
    call.fail(unfit, Error.VALUE, "{} is not a number", call.text_value(0))
    percents = (text.str.len_bytes() - bare.str.len_bytes()).cast(WHOLE)
    return Value(divide(number.fill_null(0.0), power_of_ten(percents * 2)), NUMBER)
