"""Splitting the body of a delimited file into columns of text, a piece at a time.

Polars splits the lines that are regular. It pads short lines, overlooks long ones and trips on stray quotes,
so each piece is checked, and only the lines that fail go through Python.
"""

import io
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, compress, repeat

import polars as pl
from msgspec import Struct, field

from ..model.names import plural
from .blocks import Flaw, numbers_from
from .csv_layout import Layout
from .csv_lines import TEXT, Grammar
from .csv_marks import even_lines, even_records, without_last_lines
from .csv_records import Record, record_at
from .headers import DATE, NUMBER, sort_of
from .options import ReadOptions

_LONGEST_RECORD = 4 * 1024**2
_MOST_JUDGED = 50
_NEARLY_ALL = 0.75
_DITTO = '"'
_BESIDE = ThreadPoolExecutor(1, "line widths")
"""One lasting thread: a new one for each piece pays for fresh memory."""


class Split(Struct):
    columns: pl.DataFrame
    """Named by their places."""
    rows: pl.Series
    flaws: dict[int, Flaw] = field(default_factory=dict)
    is_regular: bool = False
    """It has no empty or broken line. Otherwise it has all the columns."""


class Body:
    def __init__(self, layout: Layout, options: ReadOptions, first_line: int, first_row: int) -> None:
        self._layout = layout
        self._pads = options.short_lines == "pad"
        self._line, self._row = first_line, first_row
        self._rest = b""
        self._schema = {str(place): pl.String for place in range(layout.width)}
        self._mark = layout.separator.encode()
        self._grammar = Grammar(layout, pads=self._pads)
        self._is_unnamed = [place not in layout.names for place in range(layout.width)]
        self.empty_lines = self.repeated_headers = 0

    def split(self, piece: bytes, places: Sequence[int], last: bool) -> Split:
        """At least the columns at `places`."""
        piece, self._rest = self._rest + piece, b""
        if not piece or piece.isspace():
            lines = piece.count(b"\n")
            self._line, self._row, self.empty_lines = self._line + lines, self._row + lines, self.empty_lines + lines
            return self._nothing()
        quoted = b'"' in piece
        whole, lines = self._whole_records(piece, last) if quoted else (piece, 0)
        columns = self._regular(whole, places, quoted) if whole else None
        if columns is None:
            return self._irregular(piece.decode(), last)
        rows = numbers_from(self._row, columns.height)
        self._line += lines or columns.height
        self._row, self._rest = self._row + columns.height, piece[len(whole) :]
        return Split(columns, rows, is_regular=True)

    def _whole_records(self, piece: bytes, last: bool) -> tuple[bytes, int]:
        """The records and how many lines they take, if all are regular. The last may go on in the next piece."""
        closed = even_records(piece, self._layout.separator, self._layout.width)
        if closed is None or (closed.open_lines and (last or closed.open_lines * 20 > closed.lines)):
            return b"", 0
        return without_last_lines(piece, closed.open_lines), closed.lines

    def _nothing(self) -> Split:
        return Split(pl.DataFrame(schema=self._schema), numbers_from(0, 0))

    def _read(self, piece: bytes, names: Sequence[str], quoted: bool) -> pl.DataFrame:
        # Polars takes some first letters for the mark of a compressed file.
        guard = b"\n" if piece[:1] in b"x(\x1f\xef" else b""
        rows = pl.scan_csv(
            guard + piece,
            has_header=False,
            skip_lines=len(guard),
            schema=self._schema,
            separator=self._layout.separator,
            quote_char='"' if quoted else None,
        )
        # A pair of quotes is a blank too. Polars' own setting for that takes several times as long.
        blanked = (pl.when(pl.col(name).str.len_bytes() > 0).then(name) for name in names)
        return rows.select(blanked if quoted else names).collect()

    def _regular(self, piece: bytes, places: Sequence[int], quoted: bool) -> pl.DataFrame | None:
        layout = self._layout
        unnamed = list(compress(range(layout.width), self._is_unnamed))
        first = next(iter(places or layout.names))
        lines = None if quoted else _BESIDE.submit(even_lines, piece, layout.separator, layout.width)
        try:
            columns = self._read(piece, [*map(str, sorted({first, *places, *unnamed}))], quoted)
        except pl.exceptions.PolarsError:
            return None
        if lines and lines.result() != columns.height:
            return None
        if any(columns[str(place)].count() for place in unnamed):
            return None
        lead = columns[str(first)]
        if lead.has_nulls() and columns.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            nothing = self._mark * (layout.width - 1)
            if quoted or piece.startswith(nothing) or b"\n" + nothing in piece:
                return None
        if layout.width > 1 and first < len(layout.header) and (lead == layout.header[first]).any():
            return None
        return columns

    def _irregular(self, text: str, last: bool, *, by_lines: bool = False) -> Split:
        parts, rest = self._grammar.parts(text, by_lines=by_lines), ""
        odd: dict[int, list[str]] = {}
        flaws: dict[int, Flaw] = {}
        continued: list[int] = []
        for place, start in parts.filter(~pl.col("regular"), ~pl.col("empty")).select("place", "start").rows():
            if continued and place <= continued[-1]:
                continue
            record = record_at(
                text, start, self._layout.separator, more=not last and len(text) - start < _LONGEST_RECORD
            )
            if record.may_close_later:
                rest, parts = text[start:], parts.filter(pl.col("place") < place)
                break
            if record.lines > 1 and _are_rows(text[start : record.end], self._layout):
                if not by_lines:
                    return self._irregular(text, last, by_lines=True)
                # Only this line is bad. The rows that its quote took in are read as rows.
                record = Record([], text.index("\n", start) + 1, rows_taken=record.lines - 1)
            continued += range(place + 1, place + record.lines)
            if flaw := self._flaw(record, self._line + place, text[start : record.end].strip()):
                flaws[place] = flaw
            odd[place] = record.fields[: self._layout.width] + [""] * (self._layout.width - len(record.fields))
        if (parts["place"].is_in(continued) & ~parts["last"].is_in(continued)).any():
            # What looked like the start of a record was the end of an odd one.
            return self._irregular(text, last, by_lines=True)
        starts = parts.filter(~pl.col("place").is_in(continued)).with_columns(row=pl.int_range(pl.len()) + self._row)
        self._line += text.count("\n", 0, len(text) - len(rest))
        self._row, self._rest = self._row + starts.height, rest.encode()
        self.empty_lines += starts["empty"].cast(pl.Int64).sum()  # type: ignore[assignment]
        return self._merged(starts.filter(~pl.col("empty")), odd, flaws)

    def _merged(self, starts: pl.DataFrame, odd: dict[int, list[str]], flaws: dict[int, Flaw]) -> Split:
        """Polars reads all the lines, with blanks standing in for the odd ones, whose values are then put in."""
        if starts.is_empty():
            return self._nothing()
        blanks = pl.lit('""' + self._layout.separator * (self._layout.width - 1))
        piece = io.BytesIO()
        starts.select(pl.when("regular").then(TEXT).otherwise(blanks)).write_csv(
            piece, include_header=False, quote_style="never"
        )
        columns = self._read(piece.getvalue(), list(self._schema), True)
        if mended := {place: values for place, values in odd.items() if place not in flaws}:
            at = starts["place"].search_sorted(pl.Series(list(mended)))
            by_column = zip(columns, zip(*mended.values(), strict=True), strict=True)
            columns = pl.DataFrame([old.scatter(at, pl.Series(new).replace("", None)) for old, new in by_column])
        columns = columns.hstack(starts.select("place", "row"))
        titles = [(str(place), title) for place, title in enumerate(self._layout.header[: self._layout.width]) if title]
        if len(titles) > 1:
            data = columns.remove(pl.all_horizontal(pl.col(name).eq_missing(title) for name, title in titles))
            self.repeated_headers += columns.height - data.height
            columns = data
        places = columns["place"].search_sorted(pl.Series(list(flaws), dtype=pl.Int64))
        return Split(columns, columns["row"], dict(zip(places, flaws.values(), strict=True)))

    def _flaw(self, record: Record, line: int, text: str) -> Flaw | None:
        layout = self._layout
        shown = text if len(text) <= 500 else f"{text[:500]}…"
        if record.unclosed:
            return Flaw("quote", f"line {line} opens a quote that is never closed: {shown}", "Close the quote")
        if record.rows_taken:
            message = f"line {line} opens a quote that takes in the {plural(record.rows_taken, 'line')} below: {shown}"
            return Flaw("quote", message, "Close the quote or remove it")
        count, needed = len(record.fields), max(layout.names, default=0) + 1
        beyond = "".join(compress(record.fields, chain(self._is_unnamed, repeat(True)))).strip()
        # An empty field too many may be a real one, pushed along by a separator inside a value.
        pushed = count > layout.width and not layout.last_is_filled
        if count >= needed and not beyond and not pushed:
            return None
        if count < needed and self._pads:
            return None
        message = f"line {line} has {plural(count, 'value')} where the header has {needed}: {shown}"
        if count < needed:
            return Flaw("too few values", message, "Mend the line, set short lines to pad", values=record.fields)
        if count <= layout.width:
            message = f"line {line} has a value in a column with no name: {shown}"
        fix = "Mend the line (a value that holds the separator needs quotes)"
        return Flaw("too many values", message, fix, values=record.fields)


def _are_rows(text: str, layout: Layout) -> bool:
    """Whether the lines of one record are really rows: they are full, and have figures in the same column."""
    lines = list(filter(str.strip, text.strip().split("\n")))
    # In prose, a space follows a comma.
    mark = re.escape(layout.separator) + ("" if layout.padded else "(?! )")
    rows = [re.split(mark, line.rstrip("\r")) for line in (*lines[:-1][:_MOST_JUDGED], *lines[-1:])]
    # With two columns, any two lines with a comma are full.
    if layout.width < 2 or len(rows) < (2 if layout.width > 2 else 3):
        return False
    full = [row for row in rows if len(row) >= layout.width]
    if min(len(rows[0]), len(rows[-1])) < layout.width or len(full) < _NEARLY_ALL * len(rows):
        return False
    if rows[0][-1] == rows[-1][-1] == _DITTO:
        return True
    # A separator too many shifts the columns on one side of it.
    columns = chain(zip(*full, strict=False), zip(*map(reversed, full), strict=False))
    sorts = (Counter(filter(None, map(sort_of, values))) for values in columns)
    return any(max(seen[NUMBER], seen[DATE]) >= max(_NEARLY_ALL * seen.total(), 2) for seen in sorts)
