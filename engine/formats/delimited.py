"""Reading CSV, other delimited text and fixed-width text."""

import codecs
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import polars as pl
from msgspec.structs import replace

from ..model.limits import EXCEL_COLUMNS
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.inference import ignore
from ..values.kinds import Kind
from ..values.lanes import LOOSE, Lanes
from .ahead import ahead
from .blocks import Block, numbers_from
from .csv_body import Body
from .csv_layout import DECLARATION, NO_SEPARATOR, SEPARATOR_NAMES, Layout, find_layout, guess_separator, separator_of
from .csv_marks import without_last_lines
from .csv_records import record_at
from .csv_writing import FORMULA_START
from .decoding import FIRST_BYTES, pieces
from .footers import TAIL_ROWS, footer_size
from .headers import HEAD_ROWS, Row
from .options import ReadOptions, Request
from .other_tables import first_table
from .source import Source
from .totals import refuse_inner_totals, without_total
lazy from .fixed_width import Ruler, as_delimited, guess_ruler
lazy from .kept import kept_values

_GUARDED = f"^'({FORMULA_START})"
_WRAPPED_LINE = re.compile(rb'(?m)^"((?:[^"\n]|"")*+)"\r?$')


def read_delimited(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    note = request.note
    stream, separator, first_line = _delimited_pieces(source, options, request)
    first, ends = next(stream)
    layout = find_layout(_top(first, options), separator, options, note, first_line)
    if not layout.names:
        note("it is empty.")
        yield Block({}, numbers_from(0, 0))
        return
    if layout.width > EXCEL_COLUMNS:
        raise ChainsheetError(f"it has more than {EXCEL_COLUMNS:,} columns. Check its separator and line ends.")
    if marked := source.head(3) == codecs.BOM_UTF8:
        layout = replace(layout, names={place: re.sub(_GUARDED, r"\1", name) for place, name in layout.names.items()})
    lines_above = sum(record.lines for record in layout.above)
    first = first.split(b"\n", lines_above)[-1]
    kept = _kept(source, options, request, layout, first, ends) if options.keep else {}
    body = Body(layout, options, first_line + lines_above, first_line + len(layout.above))
    previous_row = None
    stream = chain([(first, ends)], stream)
    for piece, last in ahead(stream) if request.head is None and not ends else stream:
        wants = None if last or previous_row is None else request.wants
        wanted = [place for place, name in layout.names.items() if not wants or wants(name)]
        if last:
            tail = _tail(piece, separator, TAIL_ROWS + (options.skip_last or 0) * 2)
            piece = without_last_lines(piece, footer_size(tail, max(layout.names) + 1, options, note))
        split = body.split(piece, wanted, last)
        # In one pass, a header among clean lines shows as values of another type, and all is then read with more care.
        is_clean = wants is not None and split.is_regular
        places = wanted if is_clean else layout.names
        columns = {layout.names[place]: _lanes(split.columns[str(place)], place, layout, marked) for place in places}
        block = Block(columns, split.rows, split.flaws, points=layout.points, more=not last)
        if layout.header and not is_clean:
            block = first_table(block, options, note, previous_row)
        all_blocks = partial(_again, request.part_of or source, options, request)
        if block.more and previous_row is None and request.head is None:
            refuse_inner_totals(block, options, note, all_blocks)
        if not block.more:
            is_whole = previous_row is None and not request.part_of
            block = without_total(block, options, note, None if is_whole else all_blocks)
            if body.empty_lines:
                note(f"skipped {plural(body.empty_lines, 'empty line')}.")
            if body.repeated_headers:
                note(f"skipped {plural(body.repeated_headers, 'repeat')} of the header.")
        yield block.with_constants(kept)
        if not block.more:
            return
        previous_row = block.rows[-1] if len(block) else previous_row


def _again(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    for block in read_delimited(source, replace(options, total_row="keep", keep={}), Request()):
        request.tick()
        yield block


def _delimited_pieces(
    source: Source, options: ReadOptions, request: Request
) -> tuple[Iterator[tuple[bytes, bool]], str, int]:
    """The text, its separator, and the number of its first line."""
    stream = pieces(source, options.encoding, request.note)
    first, last = next(stream)
    declared = DECLARATION.match(first)
    first = first[declared.end() :] or b"\n" if declared else first
    ruler, top = Ruler(options.widths) if options.widths else None, _top(first, options)
    if not (ruler or options.separator or declared) and _is_wrapped(top):
        request.note("each whole line is in quotes, which were taken off.")
        first, stream = _unwrapped(first), ((_unwrapped(piece), end) for piece, end in stream)
        top = _top(first, options)
    if options.separator or declared:
        separator = separator_of(options.separator or (declared[1].decode("latin-1") if declared else ""))
    else:
        separator = NO_SEPARATOR if ruler or options.format == "fixed width" else guess_separator(top)
        if separator == NO_SEPARATOR and not ruler and (ruler := guess_ruler(top)):
            widths = ", ".join(map(str, ruler.widths))
            request.note(f"it was read as columns of width {widths}. Set widths if that is wrong.")
        elif separator not in (",", NO_SEPARATOR):
            request.note(
                f"the separator is a {next(name for name, mark in SEPARATOR_NAMES.items() if mark == separator)}."
            )
    whole = chain([(first, last)], stream)
    if ruler:
        return ((as_delimited(piece, ruler), end) for piece, end in whole), NO_SEPARATOR, 1
    return whole, separator, 2 if declared else 1


def _is_wrapped(top: str) -> bool:
    """Excel opens a CSV of another locale as one column, and saves each line of that as one quoted value."""
    lines = top.encode().split(b"\n", HEAD_ROWS)[:-1]
    if len(lines) < 2 or not all(map(_WRAPPED_LINE.fullmatch, lines)):
        return False
    return any(lines[0].count(mark) > 1 and len({line.count(mark) for line in lines}) == 1 for mark in b",;")


def _unwrapped(piece: bytes) -> bytes:
    return _WRAPPED_LINE.sub(lambda line: line[1].replace(b'""', b'"'), piece)


def _top(piece: bytes, options: ReadOptions) -> str:
    """Enough whole lines to show the layout."""
    size = FIRST_BYTES // 4
    if piece.count(b"\n", 0, size) < HEAD_ROWS or options.header:
        size = len(piece)
    return piece[: piece.rfind(b"\n", 0, size) + 1].decode()


def _tail(piece: bytes, separator: str, count: int) -> list[Row]:
    """The last lines, back to any that may be part of a value with line breaks."""
    start = len(piece) - 1
    rows: list[Row] = []
    while start >= 0 and len(rows) < count:
        end, start = start, piece.rfind(b"\n", 0, start)
        line = piece[start + 1 : end + 1].decode()
        if line.count('"') % 2:
            break
        rows.append(record_at(line, 0, separator).fields)
    return rows[::-1]


def _lanes(values: pl.Series, place: int, layout: Layout, marked: bool) -> Lanes:
    if layout.padded:
        values = values.str.strip_chars().replace("", None)
    # Files for Excel, which start with a mark, have an apostrophe before what it would run as a formula.
    if marked and values.str.starts_with("'").any():
        values = values.str.replace(_GUARDED, "${1}")
    if place in layout.text_columns:
        return {Kind.TEXT: values.str.replace('^="(.*)"$', "${1}").replace("", None)}
    return {LOOSE: values}


def _kept(
    source: Source, options: ReadOptions, request: Request, layout: Layout, first: bytes, ends: bool
) -> dict[str, Lanes]:
    whole = ends or request.head is None
    if whole and not ends:
        first, _ = deque(_delimited_pieces(source, options, Request(ignore))[0], maxlen=1)[0]
    below: Sequence[Row] = _tail(first, layout.separator, TAIL_ROWS) if whole else []
    rows = [*(record.fields for record in layout.above), *below]
    return kept_values(options.keep, rows, layout.names, LOOSE, whole=whole, addressable=len(layout.above))
