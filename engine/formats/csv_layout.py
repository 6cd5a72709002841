"""How a delimited file is laid out, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from ..model.names import fold
from ..model.problems import ChainsheetError
from ..values.inference import Note
from ..values.number_texts import looks_like_number
from .csv_records import Record, records
from .headers import HEAD_ROWS, column_names, find_header, is_empty
from .options import ReadOptions

NO_SEPARATOR = "\x1f"
SEPARATOR_NAMES = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "pipe": "|", "space": " ", "\\t": "\t"}
DECLARATION = re.compile(rb'(?i)"?sep=([^\r\n])"?[,;\t]*\r?\n')
_SNIFFED_ROWS = 80


class Layout(Struct, frozen=True):
    separator: str
    names: dict[int, str]
    width: int
    """The fields of a regular line, counting empty ones after a trailing separator."""
    header: Sequence[str]
    above: Sequence[Record]
    """The header and all before it."""
    padded: bool
    last_is_filled: bool
    text_columns: frozenset[int]
    """Those that the file marks as text, by quotes that it did not need or by `="007"`."""
    points: bool
    """Whether 1.250 has a decimal point, as it does where commas separate values and no locale says otherwise."""


def separator_of(setting: str) -> str:
    separator = SEPARATOR_NAMES.get(fold(setting), setting)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ChainsheetError(
            f"'{setting}' cannot separate values. Give one character, or tab or space.", setting="separator"
        )
    return separator


def guess_separator(text: str) -> str:
    """The one that splits most lines alike. Ties go to the one less likely to be part of a value."""
    scores = {mark: _regularity(text, mark) for mark in "\t;|," if mark in text}
    if "," in scores and sum(map(bool, scores.values())) > 1 and not re.search("[^0-9],|,[^0-9]", text):
        # Every comma stands between digits, so they are decimal ones.
        del scores[","]
    best = max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
    return best if scores.get(best) else NO_SEPARATOR


def find_layout(text: str, separator: str, options: ReadOptions, note: Note, first_row: int) -> Layout:
    named_row = int(options.header) if options.header and options.header.isdecimal() else 0
    head = list(records(text, separator, HEAD_ROWS + named_row))
    header = find_header([record.fields for record in head], options, note, first_row=first_row)
    above, body = head[: header.body], [record for record in head[header.body :] if not is_empty(record.fields)]
    if unclosed := next((place for place, record in enumerate(above[-1:], header.body) if record.unclosed), 0):
        raise ChainsheetError(f"line {unclosed + first_row - 1} opens a quote that is never closed. Close it.")
    lengths = Counter(len(record.fields) for record in body)
    usual = max(lengths, key=lengths.__getitem__, default=len(header.names))
    width = len(header.names) or usual
    regular = [record for record in body if len(record.fields) == usual]
    used = [any(map(str.strip, values)) for values in zip(*(record.fields for record in regular), strict=True)]
    # Separators may trail the header, the rows or both.
    if not any(used[width:]) and not any(header.names[usual:]):
        width = usual
    names = column_names(header, used[:width], options, note)
    titles = head[header.last].fields if 0 <= header.last < len(head) else []
    padded = len(titles) > 1 and all(a.endswith(" ") or b.startswith(" ") for a, b in pairwise(titles))
    last = max(names, default=0)
    return Layout(
        separator,
        names,
        max(width, last + 1),
        titles,
        above,
        padded,
        all(
            last < len(record.fields) and record.fields[last].strip() for record in body if len(record.fields) <= usual
        ),
        _text_columns([head[0]] if header.last == 0 else [], regular, separator),
        (separator == "," or max(width, last + 1) == 1) and not options.workbook_locale,
    )


def _is_spaced(record: Record) -> bool:
    return all(value.startswith(" ") for value in record.fields[1:] if value) and any(record.fields[1:])


def _regularity(text: str, separator: str) -> float:
    found = [record for record in records(text, separator, _SNIFFED_ROWS) if not is_empty(record.fields)]
    start = next((place for place, record in enumerate(found) if len(record.fields) > 1), None)
    if start is None:
        return 0
    lengths = Counter(len(record.fields) for record in found[start:] if len(record.fields) > 1)
    usual, count = lengths.most_common(1)[0]
    if start:
        # Below a lone name, these are more likely the commas of one column's own values.
        lines = [separator.join(record.fields).strip() for record in found[1:]]
        prose = all(_is_spaced(record) for record in found[start:] if len(record.fields) > 1)
        wordless = not any(re.search("[0-9]", line) for line in lines)
        numbers = all(map(looks_like_number, lines))
        if (
            lengths.total() < 2
            or 2 * lengths.total() <= len(found) - start
            or numbers
            or (prose and (wordless or usual == 2))
        ):
            return 0
    stray_quotes = sum(record.unclosed or any(value.endswith('"') for value in record.fields) for record in found)
    return (
        count
        + lengths.total() / 2
        + (len(found[start].fields) == usual and not start)
        - stray_quotes / (len(found) + 1)
    )


def _text_columns(header: Sequence[Record], body: Sequence[Record], separator: str) -> frozenset[int]:
    marked = {place for record in body for place, value in enumerate(record.fields) if value.startswith('="')}
    if not header or not any(record.quoted for record in body):
        return frozenset(marked)
    special = re.compile(f'["\r\n,;\t|{re.escape(separator)}]')
    if any(not special.search(header[0].fields[place]) for place in header[0].quoted):
        return frozenset(marked)
    width = len(body[0].fields)
    bare = {place for row in body for place in set(range(width)).difference(row.quoted) if row.fields[place]}
    needless = {
        place for row in body for place in row.quoted if row.fields[place] and not special.search(row.fields[place])
    }
    # A program that quotes plain words quotes by habit, and means nothing by it.
    by_habit = any(
        not re.search("(?i)[0-9]|true|false", "".join(row.fields[place] for row in body)) for place in needless
    )
    return frozenset(marked | (needless - bare if (bare or width == 1) and not by_habit else set()))
