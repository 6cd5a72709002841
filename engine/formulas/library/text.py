"""Cutting, joining and tidying text."""

import polars as pl

from ...model.limits import EXCEL_CELL_CHARACTERS
from ...values.kinds import Kind
from ..call import Call
from ..coercion import filled, to_text
from ..formatting.plain import as_text
from ..joining import joined
from ..ranges import Block, Range
from ..registry import Category
from ..value import BOOLEAN, TEXT, WHOLE, Error, Value, constant

function = Category("Text")

_NO_BREAK = "\u00a0\u202f"


def subject(call: Call, index: int = 0) -> pl.Expr:
    """The text as a column: several of polars' text functions do not spread a constant over the rows."""
    return call.stage(call.text(index))


def at_least(call: Call, index: int, least: int, default: int = 1) -> pl.Expr:
    count, given = call.whole(index, default), call.numeric(index, default)
    if not (isinstance(given.constant, int) and given.constant >= least):
        name = call.node.function.parameter(index)
        call.fail(given.expr < least, Error.VALUE, f"the {name} of {call.name} is {{}}, below {least}", given)
    return count.clip(least)


def within_a_cell(call: Call, added: pl.Expr) -> pl.Expr:
    """Whether that many characters may be added to a text."""
    too_many = call.stage(added > EXCEL_CELL_CHARACTERS)
    call.fail(too_many, Error.VALUE, f"{call.name} would add more than {EXCEL_CELL_CHARACTERS:,} characters")
    return ~too_many


def length(text: pl.Expr) -> pl.Expr:
    return text.str.len_chars().cast(WHOLE)


@function("LEFT(text, [count])", "The first characters.", 'LEFT("Sales", 2)', "Sa")
def left(call: Call) -> Value:
    return Value(subject(call).str.head(at_least(call, 1, 0)), TEXT)


@function("RIGHT(text, [count])", "The last characters.", 'RIGHT("Sales", 2)', "es")
def right(call: Call) -> Value:
    return Value(subject(call).str.tail(at_least(call, 1, 0)), TEXT)


@function("MID(text, start, count)", "Characters from a position on.", 'MID("Sales", 2, 3)', "ale")
def mid(call: Call) -> Value:
    return Value(subject(call).str.slice(at_least(call, 1, 1, 0) - 1, at_least(call, 2, 0, 0)), TEXT)


@function("LEN(text)", "How many characters there are.", "LEN([Item])", "3 | 4 | 3 | 3")
def len_(call: Call) -> Value:
    return Value(length(call.text(0)), WHOLE)


@function("UPPER(text)", "In capitals.", 'UPPER("café")', "CAFÉ")
def upper(call: Call) -> Value:
    # Excel leaves ß as it is, where Unicode's rule makes it SS.
    text = subject(call)
    sharp = pl.when(text.str.contains("ß", literal=True)).then(text).str.replace_all("ß", "ẞ", literal=True)
    kept = sharp.str.to_uppercase().str.replace_all("ẞ", "ß", literal=True)
    return Value(pl.coalesce(kept, text.str.to_uppercase()), TEXT)


@function("LOWER(text)", "In small letters.", 'LOWER("SKU")', "sku")
def lower(call: Call) -> Value:
    return Value(call.text(0).str.to_lowercase(), TEXT)


@function("PROPER(text)", "With a capital to start each word.", 'PROPER("ann o\'neil")', "Ann O'Neil")
def proper(call: Call) -> Value:
    return Value(call.text(0).str.to_titlecase(), TEXT)


@function(
    "TRIM(text)",
    "With no spaces at the ends, and single ones between words. Non-breaking spaces count as spaces.",
    'TRIM("  unit   price ")',
    "unit price",
)
def trim(call: Call) -> Value:
    spaces, gaps = (" ", " {2,}") if call.table.rules.cell else (f" {_NO_BREAK}", f"[ {_NO_BREAK}]{{2,}}|[{_NO_BREAK}]")
    return Value(call.text(0).str.strip_chars(spaces).str.replace_all(gaps, " "), TEXT)


@function("CLEAN(text)", "With no line breaks or other control characters.", 'CLEAN("a" & CHAR(10))', "a")
def clean(call: Call) -> Value:
    return Value(call.text(0).str.replace_all(r"[\x00-\x1f]", ""), TEXT)


@function("EXACT(text, other)", "Whether two texts are the same, letter case too.", 'EXACT("a", "A")', "FALSE")
def exact(call: Call) -> Value:
    return Value(call.text(0) == call.text(1), BOOLEAN)


@function("REPT(text, times)", "A text repeated.", 'REPT("0", 3)', "000")
def rept(call: Call) -> Value:
    text, times = subject(call), at_least(call, 1, 0, 0)
    times = pl.when(within_a_cell(call, length(text) * times) & (text != "")).then(times).otherwise(0)
    return Value(text.repeat_by(times).list.join(""), TEXT)


@function("REPLACE(text, start, count, new)", "With some characters replaced.", 'REPLACE("2024", 4, 1, "5")', "2025")
def replace(call: Call) -> Value:
    text, start, count = subject(call), at_least(call, 1, 1, 0) - 1, at_least(call, 2, 0, 0)
    return Value(pl.concat_str(text.str.head(start), call.text(3), text.str.slice(start + count)), TEXT)


@function(
    "SUBSTITUTE(text, old, new, [instance])",
    "With one text replaced by another, everywhere or at one instance. Letter case counts.",
    'SUBSTITUTE("a-b-c", "-", "/", 2)',
    "a-b/c",
)
def substitute(call: Call) -> Value:
    text, old, new = subject(call), call.text_value(1), call.text_value(2)
    if call.given(3):
        instance, pieces = at_least(call, 3, 1), call.stage(text.str.split(old.expr))
        before, after = pieces.list.head(instance), pieces.list.slice(instance)
        changed = pl.concat_str(before.list.join(old.expr), new.expr, after.list.join(old.expr))
        return Value(pl.when((pieces.list.len() > instance) & (old.expr != "")).then(changed).otherwise(text), TEXT)
    safe = text
    if not (old.fixed and new.fixed and len(str(new.constant)) <= len(str(old.constant))):
        added = text.str.count_matches(old.expr, literal=True) * (length(new.expr) - length(old.expr))
        safe = pl.when(within_a_cell(call, added * (old.expr != ""))).then(text)
    changed = pl.when(old.expr != "").then(safe).str.split(old.expr).list.join(new.expr)
    if old.fixed and new.fixed and old.constant:
        changed = safe.str.replace_all(old.expr, new.expr, literal=True)
    return Value(pl.when(old.expr == "").then(text).otherwise(changed), TEXT)


def _texts(call: Call, start: int, separator: pl.Expr, *, skip_empty: bool) -> list[Value]:
    """Each argument as one text, which is blank if there is nothing of it to join."""

    def tidy(text: pl.Expr) -> pl.Expr:
        return pl.when(text != "").then(text) if skip_empty else text.fill_null("")

    texts = []
    for part in call.many(start):
        if isinstance(part, Block):
            texts += [call.take(to_text(call.table, constant(item))) for item in part.items]
        elif isinstance(part, Range):
            text = call.sound(Range(part.table, to_text(part.table, part.value))).value.expr
            items = part.table.stage(tidy(text))
            # The separator is needed inside the aggregate, which cannot see a row's values.
            whole = pl.when(items.count() > 0).then(items.str.join(call.option(0, "") if start else ""))
            texts.append(Value(call.reduce(part.table, whole), TEXT))
        elif isinstance(part.dtype, pl.List) and part.kind is Kind.LIST:
            inner = pl.Series(dtype=part.dtype.inner).dtype
            items = call.stage(call.take(part).expr).list.eval(tidy(as_text(pl.element(), inner)))
            texts.append(Value(items.list.join(separator), TEXT))
        else:
            texts.append(call.take(to_text(call.table, part)))
    return [Value(call.stage(tidy(text.expr)), TEXT) if skip_empty else filled(call.table, text) for text in texts]


@function(
    "CONCAT(text, ...)",
    "Texts joined together.",
    'CONCAT([Item], "-", [Qty])',
    "Nut-4 | Bolt-10 | Nut-6 | Cog-",
    joins=["text"],
)
@function("CONCATENATE(text, ...)", "Single texts joined together.", 'CONCATENATE("Q", 1)', "Q1")
def concat(call: Call) -> Value:
    return joined(_texts(call, 0, pl.lit(""), skip_empty=False) or [constant("")])


@function(
    "TEXTJOIN(separator, skip_empty, text, ...)",
    "Texts joined by a separator. A column given alone is the whole column or group.",
    'TEXTJOIN(", ", TRUE, [Item])',
    "Nut, Bolt, Nut, Cog",
    joins=["text"],
)
def textjoin(call: Call) -> Value:
    separator = call.text_value(0)
    texts = _texts(call, 2, separator.expr, skip_empty=call.option(1, True))
    # Each text that is there brings a separator, and the first of those is cut off.
    pieces = [Value((separator.expr + text.expr).fill_null(""), TEXT) for text in texts]
    whole = joined(pieces or [constant("")])
    return whole.becomes(call.stage(whole.expr).str.strip_prefix(separator.expr), TEXT)


def _character(call: Call, most: int) -> pl.Expr:
    code = call.whole(0)
    valid = code.is_between(1, most) & ~code.is_between(0xD800, 0xDFFF)
    call.fail(~valid, Error.VALUE, "there is no character number {}", code)
    return call.stage(pl.when(valid).then(code))


def _windows_characters() -> dict[int, str]:
    return {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(1, 256)}


@function("CHAR(number)", "The character with this number in Windows-1252.", "CHAR(65)", "A")
def char(call: Call) -> Value:
    return Value(_character(call, 255).replace_strict(_windows_characters(), default=None), TEXT)


@function("UNICHAR(number)", "The character with this Unicode number.", "UNICHAR(8364)", "€")
def unichar(call: Call) -> Value:
    return Value(_character(call, 0x10FFFF).cast(pl.UInt32).str.from_code_point(), TEXT)


def _initial(call: Call) -> pl.Expr:
    initial = call.stage(call.text(0).str.head(1))
    call.fail(initial == "", Error.VALUE, f"{call.name} was given empty text")
    return initial


@function("CODE(text)", "The first character's number in Windows-1252.", 'CODE("A")', "65")
def code(call: Call) -> Value:
    codes = {character: number for number, character in _windows_characters().items()}
    return Value(_initial(call).replace_strict(codes, default=ord("?"), return_dtype=WHOLE), WHOLE)


@function("UNICODE(text)", "The first character's Unicode number.", 'UNICODE("€")', "8364")
def unicode(call: Call) -> Value:
    def numbers(initials: pl.Series) -> pl.Series:
        known = {initial: ord(initial) for initial in initials.unique() if initial}
        return initials.replace_strict(known, default=None, return_dtype=WHOLE)

    return Value(_initial(call).map_batches(numbers, WHOLE, is_elementwise=True), WHOLE)
