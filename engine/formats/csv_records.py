"""Splitting delimited text one record at a time: for a file's first lines, and for those that are not regular."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct, field

_CLOSED = r'"((?:[^"]++|"")*+)"'
_STILL_OPEN = re.compile(r' *"(?:[^"]++|"")*+\Z')


class Record(Struct):
    fields: list[str]
    end: int
    """Where the next one starts."""
    lines: int = 1
    quoted: list[int] = field(default_factory=list)
    unclosed: bool = False
    may_close_later: bool = False
    """Its quote is still open where the text ends."""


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
    bare, regular, irregular = _patterns(separator)
    record, position = Record([], line_end + 1), start
    while True:
        match = bare.match(text, position)
        assert match is not None
        value = match[0].rstrip("\r")
        if value.lstrip(" ").startswith('"'):
            if found := regular.match(text, position):
                match, value = found, found[1].replace('""', '"')
                record.quoted.append(len(record.fields))
            elif more and _STILL_OPEN.match(text, position):
                return Record(line.split(separator), line_end + 1, unclosed=True, may_close_later=True)
            elif value.count('"') % 2 == 0 and not value.rstrip(" ").endswith('"'):
                pass  # "Bob" Smith
            elif found := irregular.match(text, position):
                match, value = found, found[1].replace('\\"', '"').replace('""', '"')
            else:
                return Record(line.split(separator), line_end + 1, unclosed=True)
        record.fields.append(value)
        if not text.startswith(separator, match.end()):
            record.end = text.index("\n", match.end()) + 1
            record.lines = text.count("\n", start, record.end)
            return record
        position = match.end() + len(separator)


@cache
def _patterns(separator: str) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    mark = re.escape(separator)
    padding = "" if separator == " " else " *"
    ending = rf"{padding}(?={mark}|\r*\n)"
    return (
        re.compile(rf"[^{mark}\n]*"),
        re.compile(padding + _CLOSED + ending),
        # Inner quotes that were escaped with a backslash, or not at all.
        re.compile(rf'{padding}"((?:\\"|[^\n])*?)"{ending}'),
    )
