"""Finding things in text."""

import polars as pl

from ..call import Call
from ..patterns import check_regex, has_wildcards, wildcard_pattern
from ..ranges import Block
from ..registry import Category
from ..value import BOOLEAN, TEXT, WHOLE, Error, Value
from .logic import choose, failing
from .text import at_least, length, subject, within_a_cell
lazy from ..formatting.showing import show

function = Category("Text")

_TEXTS = pl.List(TEXT)


def _position(call: Call, *, loosely: bool) -> Value:
    wanted, text = call.text_value(0), subject(call, 1)
    start = at_least(call, 2, 1)
    rest = call.stage(text.str.slice(start - 1)) if call.given(2) else text
    if not loosely:
        found = rest.str.find(wanted.expr, literal=True)
    elif wanted.fixed and has_wildcards(str(wanted.constant)):
        found = rest.str.find(pl.select(wildcard_pattern(wanted.expr, whole=False)).item(), strict=False)
    else:
        found = rest.str.to_lowercase().str.find(wanted.expr.str.to_lowercase(), literal=True)
    if loosely and not wanted.fixed:
        wild = call.stage(pl.when(wanted.expr.str.contains("[*?~]")).then(wanted.expr))
        by_pattern = rest.str.find(wildcard_pattern(wild, whole=False), strict=False)
        found = pl.when(wild.is_null()).then(found).otherwise(by_pattern)
    position = call.stage(found.cast(WHOLE) + start)
    missing = position.is_null() | (start > length(text) + 1) if call.given(2) else position.is_null()
    call.fail(missing, Error.VALUE, "{} is not in {}", wanted, Value(text, TEXT))
    return Value(position, WHOLE)


@function("FIND(wanted, text, [start])", "Where one text is in another. Letter case counts.", 'FIND("e", "Excel")', "4")
def find(call: Call) -> Value:
    return _position(call, loosely=False)


@function(
    "SEARCH(wanted, text, [start])",
    "Where one text is in another, in any letter case and with wildcards.",
    'SEARCH("C?L", "Excel")',
    "3",
)
def search(call: Call) -> Value:
    return _position(call, loosely=True)


def _delimiter(call: Call, *, any_case: bool) -> tuple[pl.Expr, bool]:
    """The delimiter, and whether it is literal text as opposed to a pattern."""
    given = call.arguments[1]
    if isinstance(given, Block):
        choices = sorted((show(item) for item in given.items), key=len, reverse=True)
        pattern = pl.lit("|".join(map(pl.escape_regex, choices)))
    elif not isinstance(given, Value):
        raise call.refuse(1, 'a text, or a list such as {",", ";"}')
    elif any_case:
        pattern = call.text(1).str.escape_regex()
    else:
        return call.text(1), True
    return pl.format("(?i:{})" if any_case else "(?:{})", pattern), False


def _beside(call: Call, *, after: bool) -> Value:
    text, given = subject(call), call.numeric(2, 1)
    delimiter, literal = _delimiter(call, any_case=call.option(3, False))
    ends = call.option(4, False)
    if literal and given.constant == 1:
        start = call.stage(text.str.find(delimiter, literal=True).cast(WHOLE))
        side = text.str.slice(start + length(delimiter)) if after else text.str.head(start)
        side = side.fill_null(pl.lit("") if after else text) if ends else side
    else:
        instance = call.whole(2, 1)
        call.fail(instance == 0, Error.VALUE, f"the instance of {call.name} cannot be 0")
        count = call.stage(text.str.count_matches(delimiter, literal=literal).cast(WHOLE))
        number = call.stage(pl.when(instance > 0).then(instance).otherwise(count + instance + 1))
        pieces = call.stage(text.str.split(delimiter, inclusive=True, literal=literal))
        if after:
            side = pieces.list.slice(number.clip(0)).list.join("")
        else:
            through = call.stage(pieces.list.head(number.clip(0)).list.join(""))
            cut = through.str.strip_suffix(delimiter) if literal else through.str.replace(delimiter + "$", "")
            side = pl.when(number > count).then(text).otherwise(cut)
        side = pl.when(number.is_between(1 - ends, count + ends)).then(side)
        if literal:
            side = pl.when(delimiter != "").then(side).when((instance > 0) == after).then(text).otherwise(pl.lit(""))
    side = call.stage(side)
    otherwise = failing(Error.NA, f"{call.name} finds no such delimiter in {{}}", Value(text, TEXT))
    return choose(
        call, [(Value(side.is_not_null(), BOOLEAN), Value(side, TEXT))], call.raw(5) if call.given(5) else otherwise
    )


_BESIDE = "(text, delimiter, [instance], [any_case], [end_matches], [if_not_found])"


@function(
    f"TEXTBEFORE{_BESIDE}",
    "The text before a delimiter. A negative instance counts from the end.",
    'TEXTBEFORE("4010 - Rent - Hull", " - ")',
    "4010",
    joins=["delimiter"],
)
def textbefore(call: Call) -> Value:
    return _beside(call, after=False)


@function(
    f"TEXTAFTER{_BESIDE}",
    "The text after a delimiter. A negative instance counts from the end.",
    'TEXTAFTER("4010 - Rent - Hull", " - ", -1)',
    "Hull",
    joins=["delimiter"],
)
def textafter(call: Call) -> Value:
    return _beside(call, after=True)


@function(
    "TEXTSPLIT(text, delimiter)",
    "The pieces between delimiters, as a list for INDEX, TEXTJOIN or Expand lists.",
    'INDEX(TEXTSPLIT("a,b;c", {",", ";"}), 3)',
    "c",
    joins=["delimiter"],
)
def textsplit(call: Call) -> Value:
    text, (delimiter, literal) = subject(call), _delimiter(call, any_case=False)
    return Value(text.str.split(delimiter, literal=literal), _TEXTS)


def _pattern(call: Call, any_case: int) -> tuple[str, int]:
    typed = call.option(1, "")
    return ("(?i)" if call.option(any_case, False) else "") + typed, check_regex(typed)


@function(
    "REGEXTEST(text, pattern, [any_case])",
    "Whether a regular expression matches any part of the text.",
    r'REGEXTEST("RE-1001", "\d{4}$")',
    "TRUE",
)
def regextest(call: Call) -> Value:
    text = subject(call)
    if call.raw(1).fixed:
        return Value(text.str.contains(_pattern(call, 2)[0]), BOOLEAN)
    flags = pl.lit("(?i)" if call.option(2, False) else "")
    holds = call.stage(text.str.contains(flags + call.text(1), strict=False))
    call.fail(holds.is_null(), Error.VALUE, "{} is not a regular expression", call.text_value(1))
    return Value(holds, BOOLEAN)


@function(
    "REGEXEXTRACT(text, pattern, [mode], [any_case])",
    "The first match. Mode 1 gives a list of all matches; mode 2 the first match's group, or a list of several.",
    r'REGEXEXTRACT("re 1002", "RE\W*(\d+)", 2, 1)',
    "1002",
)
def regexextract(call: Call) -> Value:
    text, (pattern, groups), mode = subject(call), _pattern(call, 3), call.option(2, 0, (0, 1, 2))
    if mode == 1:
        found = Value(call.stage(text.str.extract_all(pattern)), _TEXTS)
    elif mode == 2 and groups > 1:
        parts = (text.str.extract(pattern, group + 1) for group in range(groups))
        found = Value(pl.concat_list(parts), _TEXTS)
    else:
        found = Value(text.str.extract(pattern, min(groups, mode)), TEXT)
    call.fail(~text.str.contains(pattern), Error.NA, "the pattern matches nothing in {}", Value(text, TEXT))
    return found


@function(
    "REGEXREPLACE(text, pattern, new, [instance], [any_case])",
    "With every match replaced, or just one. $1 in the new text is the first group.",
    r'REGEXREPLACE("Smith, Ann", "(\w+), (\w+)", "$2 $1")',
    "Ann Smith",
)
def regexreplace(call: Call) -> Value:
    text, (pattern, _), instance = subject(call), _pattern(call, 4), call.option(3, 0)
    given = call.text_value(2)
    # Here $1x would be a group named 1x, and $ before a word would swallow it.
    new = given.expr.str.replace_all(r"\$([0-9]+)", "$${$1}").str.replace_all(r"\$([A-Za-z_])", "$$$$$1")
    count = call.stage(text.str.count_matches(pattern).cast(WHOLE))
    safe = pl.when(within_a_cell(call, count * length(new))).then(text)
    if instance == 0:
        return Value(safe.str.replace_all(pattern, new), TEXT)
    # Every match is replaced between marks, and then the text is put together from the one that is wanted.
    number = pl.lit(instance) if instance > 0 else count + instance + 1
    marked = call.stage(safe.str.replace_all(pattern, "\ue001" + new + "\ue002${0}\ue003").str.split("\ue001"))
    before, chosen, after = (
        marked.list.head(number.clip(0)).list.join("\ue001"),
        marked.list.get(number, null_on_oob=True).str.replace("(?s)\ue002.*\ue003", ""),
        marked.list.slice(number.clip(0) + 1).list.eval("\ue001" + pl.element()).list.join(""),
    )
    changed = pl.concat_str(before, chosen, after).str.replace_all("\ue001[^\ue002]*\ue002|\ue003", "")
    return Value(pl.when(number.is_between(1, count)).then(changed).otherwise(text), TEXT)
