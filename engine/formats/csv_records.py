"""Splitting delimited text one record at a time: for a file's first lines, and for those that are not regular."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import compress, count, repeat
from operator import add, methodcaller

from msgspec import Struct, field

_STILL_OPEN = r' *"(?:[^"]++|"")*+\Z'
_UNDOUBLED = methodcaller("replace", '""', '"')
_UNESCAPED = methodcaller("replace", '\\"', '"')


class Record(Struct):
    fields: list[str]
    end: int
    """Where the next one starts."""
    lines: int = 1
    quoted: list[int] = field(default_factory=list)
    unclosed: bool = False
    may_close_later: bool = False
    """Its quote is still open where the text ends."""
    rows_taken: int = 0
    """The lines below that its stray quote would take in."""


def records(text: str, separator: str, most: int) -> Iterator[Record]:
    start = 0
    for _ in range(most):
        if start >= len(text):
            return
        record = record_at(text, start, separator)
        start = record.end
        yield record


def record_at(text: str, start: int, separator: str, *, more: bool = False) -> Record:
    """The text ends with a line break, though `more` may follow. A quote counts as one only where it starts a field."""
    line_end = text.index("\n", start)
    line = text[start:line_end].rstrip("\r")
    if '"' not in line:
        return Record(line.split(separator), line_end + 1)
    whole, each = _patterns(separator, more)
    found = whole.match(text, start)
    assert found is not None
    end = found.end()
    if found["ending"] is None:
        may_close = more and re.compile(_STILL_OPEN).match(text, end) is not None
        return Record(line.split(separator), line_end + 1, unclosed=True, may_close_later=may_close)
    quotes, regular, irregular, bare = zip(*each.findall(text, start, end), strict=True)
    in_quotes = map(_UNDOUBLED, map(add, regular, map(_UNESCAPED, irregular), strict=True))
    fields = list(map(add, in_quotes, map(str.rstrip, bare, repeat("\r")), strict=True))
    return Record(fields, end, text.count("\n", start, end), list(compress(count(), quotes)))


@cache
def _patterns(separator: str, more: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One for a record, or for as many of its fields as can be read, and one for each field of a record."""
    mark = re.escape(separator)
    padding = "" if separator == " " else " *"
    ending = rf"{padding}(?={mark}|\r*\n)"
    plain = rf'[^"{mark}\n]*+'
    regular = rf'{padding}(")((?:[^"]++|"")*+)"{ending}'
    # As in "Bob" Smith.
    paired = rf'{padding}(?:"{plain}"(?!{padding}\r*[{mark}\n]){plain})++[{mark}\n]'
    # Inner quotes that were escaped with a backslash, or not at all.
    irregular = rf'(?!{paired}){padding}"((?:\\"|[^\n])*?)"{ending}'
    bare = rf'(?:(?!{padding}")|(?={paired}))([^{mark}\n]*+)'
    waits = f'(?!(?={padding}"){_STILL_OPEN})' if more else ""
    value = f"(?>{regular}|{waits}(?:{irregular}|{bare}))"
    return (
        re.compile(rf"(?:{value}{mark})*+(?:{value}(?P<ending>\r*\n))?"),
        re.compile(rf"(?>{regular}|{irregular}|{bare})(?:{mark}|\r*\n)"),
    )
