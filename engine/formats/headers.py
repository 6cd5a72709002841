"""Finding the header among the first rows of a file or sheet, and naming the columns from it."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice, zip_longest
from types import NoneType

from msgspec import Struct

from ..model.cells import Area, ErrorValue
from ..model.names import fold, plural
from ..model.problems import ChainsheetError
from ..values.column_names import unique_names
from ..values.date_texts import looks_like_date
from ..values.inference import Note
from ..values.number_texts import looks_like_number
from .options import NO_HEADER, ReadOptions

Row = Sequence[object]

HEAD_ROWS = 200
_ROWS_ABOVE = 60
_ROWS_BELOW = 8
PLACEHOLDER = re.compile(r"(?i)[-–—?.x*]+|#?n[/.]?[ad]\.?|tb[acd]|pending|none|null|nan|nil|unknown|missing")
_RULE = re.compile(r":?[-=_]{2,}:?")
YEAR = re.compile("(?:19|20)[0-9]{2}")
_ACCOUNT = re.compile(r"(?i)(?:account|konto|compte|cuenta|iban)\D{0,14}[0-9]{7}")
_UNSEEN = re.compile("[\ufeff\u200b\ue000]")
_DIGIT = re.compile(r"\d")
TEXT, NUMBER, DATE = "text", "number", "date"


class Header(Struct, frozen=True):
    names: list[str]
    """One for each cell of the header; "" where it is empty."""
    body: int
    """The place of the first row of data."""
    last: int = -1
    """The place of its own last row."""


def sort_of(value: object) -> str | None:
    if isinstance(value, str):
        text = value.strip()
        if len(text) > 40 or not _DIGIT.search(text, 0, 24):
            return TEXT if text else None
        return DATE if looks_like_date(text) else NUMBER if looks_like_number(text) else TEXT
    return None if value is None else DATE if isinstance(value, (date, time, timedelta)) else NUMBER


def is_empty(row: Row) -> bool:
    for value in row:  # noqa: SIM110 (a generator costs several times as much, for every row of a header search)
        if value is not None and (not isinstance(value, str) or value.strip()):
            return False
    return True


def error_code(value: object) -> str | None:
    """The code of an error cell, whether we read it or calamine did."""
    return value.code if isinstance(value, ErrorValue) else getattr(value, "value", None)


def label(value: object) -> str:
    """A cell as the name of a column."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    text = "" if value is None else error_code(value) or str(value)
    return " ".join(_UNSEEN.sub("", text).split())


def summary(row: Row) -> str:
    text = " | ".join(filter(None, map(label, row)))
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"


def find_header(
    rows: Sequence[Row], options: ReadOptions, note: Note, merges: Sequence[Area] = (), first_row: int = 1
) -> Header:
    """`merges` count rows and columns from 1 within `rows`, whose first is numbered `first_row`."""
    wanted, depth, units = fold(options.header or ""), options.header_rows or 1, 0
    places = (place for place, row in enumerate(rows[:HEAD_ROWS]) if not is_empty(row))
    filled = list(places if wanted else islice(places, _ROWS_ABOVE + _ROWS_BELOW))
    if not filled or wanted in (NO_HEADER, "no", "0") or options.header_rows == 0:
        return Header([], 0)
    if wanted.isdecimal():
        top = int(wanted) - first_row
        if not 0 <= top < len(rows) or is_empty(rows[top]):
            raise ChainsheetError(f"row {wanted} is empty, so it is not the header. Give the header's row.")
    elif wanted:
        top = next((place for place in filled if wanted in map(fold, map(label, rows[place]))), -1)
        if top < 0:
            raise ChainsheetError(
                f"none of the first {HEAD_ROWS} rows has a cell '{options.header}'. Set header to a name in "
                "the header, or to its row number."
            )
    else:
        look = _Look(rows, filled)
        top = look.header()
        if look.is_data(top):
            note("the first row looks like data, so there is no header. Set header to its row if there is one.")
            return Header([], _skip_titles(rows, top, note, first_row))
        top, depth = look.levels(top, options.header_rows, merges)
        if depth > 1 and not options.header_rows:
            depth += look.names_row_labels(top, depth)
            note(f"the header has {depth} rows, from row {top + first_row}. Set header rows if that is wrong.")
        if not options.header_rows and look.is_units(top + depth):
            units = 1
            note(f"skipped row {top + depth + first_row}, of units: {summary(rows[top + depth])}.")
    _skip_titles(rows, top, note, first_row)
    if top + depth < len(rows) and _is_rule(rows[top + depth]):
        units = 1
        note(f"skipped row {top + depth + first_row}, which underlines the header.")
    return Header(_joined(rows[top : top + depth], top, merges), top + depth + units, top + depth - 1)


def column_names(header: Header, used: Sequence[bool], options: ReadOptions, note: Note) -> dict[int, str]:
    """By place. A column with neither a name nor a value is left out."""
    given = {place: name or "" for place, (name, has) in enumerate(zip_longest(header.names, used)) if name or has}
    if not header.names and given:
        given = dict.fromkeys(range(min(given), max(given) + 1), "")
    typed = [
        own or name or f"Column {number}"
        for number, (name, own) in enumerate(zip_longest(given.values(), options.names), 1)
    ]
    if given and len(options.names) > len(given):
        raise ChainsheetError(
            f"names lists {len(options.names)} columns, but there are only {len(given)}. Shorten the list."
        )
    names = unique_names(typed)
    for old, new in zip(typed, names, strict=True):
        if old != new:
            note(f"[{old}] is in the header more than once, so a repeat is called [{new}].")
    return dict(zip(given or range(len(names)), names, strict=True))


def _is_rule(row: Row) -> bool:
    marks = [value.strip() if isinstance(value, str) else "?" for value in row if value not in (None, "")]
    longest = max(map(len, marks), default=0)
    return len(row) > 1 and all(map(_RULE.fullmatch, marks)) and longest > (2 if len(marks) > 1 else 5)


def _skip_titles(rows: Sequence[Row], top: int, note: Note, first_row: int) -> int:
    if titles := [summary(row) for row in rows[:top] if not is_empty(row)]:
        note(f"skipped {plural(len(titles), 'line')} above row {top + first_row}: {', '.join(titles[:5])}.")
    return top


def _joined(levels: Sequence[Row], top: int, merges: Sequence[Area]) -> list[str]:
    """An upper name spreads over its merged cells or, with none, over the empty cells to its right."""
    width = max(map(len, levels), default=0)
    texts = [[*map(label, row), *[""] * (width - len(row))] for row in levels]
    for depth, names in enumerate(texts[:-1]):
        spans = [area for area in merges if area.top == top + depth + 1 and area.left <= width]
        for area in spans:
            covered = range(area.left - 1, min(area.right, width))
            names[covered.start : covered.stop] = [names[covered.start]] * len(covered)
        for place in () if spans else range(1, width):
            if not names[place] and any(lower[place] for lower in texts[depth + 1 :]):
                names[place] = names[place - 1]
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*texts, strict=True)]


class _Look:
    """The first rows, as the sorts of value in their cells."""

    def __init__(self, rows: Sequence[Row], filled: list[int]) -> None:
        self._rows = rows
        self._filled = filled
        self._texts: dict[int, bool] = {}
        self._known: dict[int, dict[int, str]] = {}
        counts = Counter(len(row) - row.count(None) - row.count("") for row in (rows[place] for place in self._filled))
        self._width = max(counts, key=lambda count: (counts[count] * (count > 1), -count))
        if 2 * counts[1] > len(self._filled) > _ROWS_ABOVE:
            self._width = 1

    def header(self) -> int:
        candidates = self._filled[:_ROWS_ABOVE]
        top = next((place for place in candidates if self._could_be_header(place)), candidates[0])
        if self._width == 1 and (name := self._under_title()) is not None:
            return name
        for later in [place for place in candidates if top < place <= top + 30]:
            if self._is_text(later) and len(self._sorts(later)) > 1 and self._outranks(later, top):
                top = later
            elif later - top > 2 * _ROWS_BELOW and self._heads(top):
                break
        return top

    def is_data(self, place: int) -> bool:
        """Years, sizes and months over columns of numbers are names, not data."""
        own, below = self._sorts(place), self._typed_below(place)
        typed = {column: sort for column, sort in own.items() if sort != TEXT}
        if not typed or typed != {column: sort for column, sort in below.items() if column in own}:
            return False
        texts = [label(self._rows[place][column]) for column in typed]
        if all(map(YEAR.fullmatch, texts)):
            return False
        return DATE in typed.values() or 0 in typed or (len(typed) == 1 and not texts[0].isdecimal())

    def is_units(self, place: int) -> bool:
        """Whether the row has only short words, all over numbers or dates, such as kg and EUR."""
        if place not in self._filled or not self._is_text(place):
            return False
        words = [label(self._rows[place][column]) for column in self._sorts(place)]
        over_typed = self._sorts(place).keys() <= self._typed_below(place).keys()
        return (
            over_typed
            and all(len(word) <= 12 for word in words)
            and not all(map(PLACEHOLDER.fullmatch, words))
            and len(words) < self._width
            and 0 not in self._sorts(place)
        )

    def levels(self, place: int, asked: int | None, merges: Sequence[Area]) -> tuple[int, int]:
        """The header's first row, and how many it has."""
        names_below = place + 1 < len(self._rows) and self._is_text(place + 1)
        if asked:
            lower = asked > 1 and not names_below and place - asked + 1 in self._filled
            return place - asked + 1 if lower else place, asked
        if names_below and self._groups(place, merges) and self._typed_below(place + 1):
            return place, 2
        if names_below and self._tells_apart(place) and self._typed_below(place + 1):
            return place, 2
        if place and (self._groups(place - 1, merges, upper=True) or self._tells_apart(place - 1)):
            return place - 1, 2
        return place, 1

    def names_row_labels(self, top: int, depth: int) -> bool:
        """Whether the row under the header only names its unnamed first columns, as pandas writes an index."""
        place = top + depth
        if place not in self._filled or not self._is_text(place):
            return False
        own = self._sorts(place).keys()
        named = [column for level in range(top, place) for column in self._sorts(level)]
        below = [self._sorts(later).keys() for later in self._filled if later > place]
        # Several such rows are the headings of sections.
        return bool(below) and max(own) < min(named) and own <= below[0] and not any(row <= own for row in below)

    def _tells_apart(self, place: int) -> bool:
        """Whether the names below the row repeat, and the row's own few names make each of them different."""
        lower = list(filter(None, map(label, self._rows[place + 1])))
        if len(set(lower)) == len(lower) or not 1 < len(self._sorts(place)) < len(self._rows[place + 1]):
            return False
        joined = list(filter(None, _joined(self._rows[place : place + 2], place, ())))
        starts = [column for column in self._sorts(place) if column + 1 not in self._sorts(place)]
        under = [label(self._rows[place + 1][column]) for column in starts if column in self._sorts(place + 1)]
        return len(set(joined)) == len(joined) and len(set(under)) < len(under)

    def _under_title(self) -> int | None:
        """In a list of one column, the name that follows a title and a gap, and heads numbers or dates."""
        for place in self._filled[1:4]:
            if place - 1 not in self._filled and self._heads(place) and self._typed_below(place):
                return place if all(self._is_text(above) for above in self._filled if above < place) else None
        return None

    def _groups(self, place: int, merges: Sequence[Area], upper: bool = False) -> bool:
        """Whether the row has names merged over several columns, as opposed to being one wide title."""
        own, under = self._sorts(place), self._sorts(place + 1)
        wide = [area for area in merges if area.top == area.bottom == place + 1 and area.width > 1]
        wide = [area for area in wide if area.left - 1 in own and {area.left - 1, area.right - 1} <= under.keys()]
        return bool(wide) and (not upper or len(wide) > 1 or wide[0].left - 1 > min(under))

    def _sorts(self, place: int) -> dict[int, str]:
        if place not in self._known:
            sorts = enumerate(map(sort_of, self._rows[place]))
            self._known[place] = {column: sort for column, sort in sorts if sort}
        return self._known[place]

    def _is_text(self, place: int) -> bool:
        if place not in self._texts:
            row = self._rows[place]
            self._texts[place] = set(map(type, row)) <= {str, NoneType} and set(self._sorts(place).values()) == {TEXT}
        return self._texts[place]

    def _typed_below(self, place: int) -> dict[int, str]:
        """The columns that hold mostly numbers or dates in the next few rows."""
        below = [self._sorts(later) for later in [one for one in self._filled if one > place][:_ROWS_BELOW]]
        seen = Counter(cell for sorts in below for cell in sorts.items())
        return {column: sort for column, sort in seen if sort != TEXT and seen[column, sort] > seen[column, TEXT]}

    def _heads(self, place: int) -> bool:
        """Whether the row is text over numbers or dates that start at once."""
        after = next((later for later in self._filled if later > place), None)
        return after is not None and self._is_text(place) and not self._is_text(after)

    def _could_be_header(self, place: int) -> bool:
        own = self._sorts(place)
        if len(own) == 1 and self._width > 1:
            # A table may leave the column of its row labels unnamed.
            return self._width == 2 and min(own) > 0 and self._heads(place) and 0 in self._sorts(place + 1)
        return 2 * len(own) >= self._width or (len(own) > 2 and self._heads(place))

    def _names_a_date(self, place: int) -> bool:
        return any(re.search("(?i)date|datum|fecha", label(value)) for value in self._rows[place])

    def _is_title(self, place: int) -> bool:
        """Whether the row is a sentence that its own commas have split, or a label and its value."""
        rest = [value for value in self._rows[place][1:] if value not in (None, "")]
        split = all(isinstance(value, str) and value.startswith(" ") for value in rest)
        return split or (len(rest) == 1 and not self._is_text(place) and not YEAR.fullmatch(label(rest[0])))

    def _is_full(self, places: Sequence[int], header: int) -> bool:
        """Whether the rows are data, with a value under each of the header's names."""
        return all(self._sorts(one).keys() == self._sorts(header).keys() and not self._is_text(one) for one in places)

    def _outranks(self, later: int, top: int) -> bool:
        """Whether `top` is only a line of account details, and `later` the header."""
        rival, typed = self._sorts(later), self._typed_below(later)
        between = [place for place in self._filled if top <= place < later]
        widest = max(len(self._sorts(place)) for place in between)
        if len(rival) < widest or list(self._rows[later]) == list(self._rows[top]):
            return False
        if len(between) > 2 and len(self._sorts(top)) > 2 and self._heads(top) and self._is_full(between[1:3], top):
            return False
        if any(PLACEHOLDER.fullmatch(label(self._rows[later][column])) for column in typed.keys() & rival.keys()):
            return False
        heads = bool(typed.keys() & rival.keys())
        after_gap = later - 1 not in self._filled
        if len(rival) > widest and (heads or after_gap):
            return widest <= 2 or after_gap or not self._is_text(top)
        if all(label(self._rows[place][min(self._sorts(place))]).endswith(":") for place in between):
            return heads or after_gap
        like_above = any(typed.items() <= self._sorts(place).items() for place in between[1:])
        if not heads or like_above:
            return False
        if len(between) == 1 and self._is_title(top) and not self._is_title(later):
            return True
        all_typed = rival.keys() <= typed.keys()
        if all_typed and self._names_a_date(later) and not self._names_a_date(top):
            return True
        if len(between) == 1 and _ACCOUNT.match(" ".join(map(label, self._rows[top]))):
            return True
        return (after_gap and (widest <= 2 or len(between) <= 3)) or (
            all_typed and (len(between) > 1 or not self._is_text(top))
        )
