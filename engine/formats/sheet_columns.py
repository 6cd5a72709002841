"""The columns of a large xlsx sheet, from fastexcel on every core.

Fastexcel reads a sheet on one core and cannot be stopped, so each stretch of rows goes to it as a workbook of its own.
"""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl
from isal import isal_zlib
from msgspec import Struct
lazy import fastexcel

from ..model.limits import SHEET_CELLS
from ..xlsx.package import relationships_part
from ..xlsx.workbook import SheetEntry, Workbook
from ..xlsx.zipping import copied_member, write_zip
from .sheet_scan import PIECE_BYTES, SheetScan, sheet_pieces, sprawl

_MOST_THREADS = 8
_ROWS_TO_STRINGS = 8
"""Each stretch reads the shared strings again, so it is at least this many times their size."""
_FIRST_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^>]*\sr=["']([0-9]+))?""")
_OPENING = re.compile(rb"<(?:\w+:)?sheetData[^>]*>")


class _UnevenError(Exception):
    """Fastexcel cannot read the sheet without loss."""


class _Stretch(Struct, frozen=True):
    above: int
    """How many of the sheet's rows come before it."""
    columns: dict[int, pl.Series]
    scan: SheetScan


def sheet_columns(
    workbook: Workbook, sheet: SheetEntry, body: int, values_above: int, tick: Callable[[], None]
) -> tuple[dict[int, pl.Series], SheetScan]:
    """By place, below the first `body` rows, with blanks for errors. There are none if one holds several types."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    loading: list[Future[_Stretch]] = []
    scan = SheetScan()
    try:
        with ThreadPoolExecutor(threads) as pool:
            for xml, tag, first_row in _as_sheets(workbook, sheet):
                skipped = 0 if loading else values_above
                loading.append(pool.submit(_load, workbook, sheet, xml, tag, max(first_row - 1, body), skipped))
                if len(loading) > threads:
                    loading[-threads - 1].result()
                tick()
        stretches = [each.result() for each in loading]
        for stretch in stretches:
            scan.extend(stretch.scan)
        return _joined([each for each in stretches if each.columns], body), scan
    except _UnevenError:
        return {}, scan


def _as_sheets(workbook: Workbook, sheet: SheetEntry) -> Iterator[tuple[bytes, str, int]]:
    """The whole XML of a sheet for each stretch, the prefix of its tags, and its first row."""
    strings = workbook.part_of_kind("sharedStrings")
    size = _ROWS_TO_STRINGS * workbook.package.members[strings.lower()].file_size if strings else 0
    opening = b""
    for piece, tag in sheet_pieces(workbook, sheet, max(size, PIECE_BYTES)):
        row, closing = _FIRST_ROW.search(piece), f"</{tag}sheetData></{tag}worksheet>".encode()
        if row and opening and not row[1]:
            raise _UnevenError
        first_row = (int(row[1]) if row else 2**31) if opening else 1
        is_cut = piece.endswith(f"</{tag}row>".encode())
        yield b"".join([opening, piece, closing * is_cut]), tag, first_row
        if not opening and (found := _OPENING.search(piece)):
            opening = piece[: found.end()]


def _load(workbook: Workbook, sheet: SheetEntry, xml: bytes, tag: str, above: int, skipped: int) -> _Stretch:
    """`skipped` is the number of values in the rows that are not wanted."""
    scan = SheetScan.of(xml, tag, with_errors=True)
    if f"</{tag}c>".encode() not in xml:
        return _Stretch(above, {}, scan)
    if sprawl(lambda: [(xml, tag)]):
        raise _UnevenError
    try:
        loaded = fastexcel.read_excel(_workbook_with(workbook, sheet, xml)).load_sheet(
            sheet.name, header_row=above - 1, schema_sample_rows=None, dtype_coercion="strict"
        )
        frame = pl.DataFrame(loaded)
    except fastexcel.FastExcelError, RuntimeError:
        raise _UnevenError from None
    # Where a column is not text, fastexcel makes blanks of words such as NA.
    if any(values.has_nulls() and (values.dtype != pl.String or not values.count()) for values in frame):
        errors = sum(int((cells["row"] > above).sum()) for cells in scan.errors)
        held = xml.count(f"</{tag}v>".encode()) + xml.count(f"</{tag}is>".encode())
        if held != skipped + errors + sum(values.count() for values in frame):
            raise _UnevenError
    places = (column.absolute_index for column in loaded.selected_columns)
    return _Stretch(above, dict(zip(places, frame, strict=True)), scan)


def _workbook_with(workbook: Workbook, sheet: SheetEntry, xml: bytes) -> bytes:
    package = workbook.package
    parts = ["_rels/.rels", workbook.part, relationships_part(workbook.part)]
    parts += filter(None, map(workbook.part_of_kind, ("styles", "sharedStrings")))
    kept = [package.members[part.lower()] for part in parts]
    own = zipfile.ZipInfo(package.members[sheet.part.lower()].filename)
    own.CRC, own.file_size, own.compress_size = isal_zlib.crc32(xml), len(xml), len(xml)
    file = io.BytesIO()
    write_zip(file, [*(copied_member(member, package.compressed(member)) for member in kept), (own, [xml])])
    return file.getvalue()


def _joined(stretches: list[_Stretch], body: int) -> dict[int, pl.Series]:
    if not stretches:
        return {}
    last = stretches[-1]
    height = last.above - body + len(next(iter(last.columns.values())))
    places = sorted({place for stretch in stretches for place in stretch.columns})
    if height * len(places) > SHEET_CELLS:
        raise _UnevenError
    columns = {}
    for place in places:
        own = [(each.above - body, each.columns[place]) for each in stretches if place in each.columns]
        filled = [(start, values) for start, values in own if values.count()]
        if len({values.dtype for _, values in filled}) > 1:
            raise _UnevenError
        whole = pl.Series(str(place), dtype=filled[0][1].dtype if filled else pl.Null)
        for start, values in [*filled, (height, whole.clone())]:
            if start < len(whole):
                raise _UnevenError
            whole = whole.extend_constant(None, start - len(whole)).append(values)
        columns[place] = whole
    return columns
