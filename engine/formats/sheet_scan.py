"""What calamine does not tell of an xlsx sheet, from one pass over its bytes that parses no XML."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import starmap

import polars as pl
from msgspec import Struct, field

from ..model.cells import Area, column_letters, column_number
from ..model.limits import EXCEL_COLUMNS, SHEET_CELLS
from ..xlsx.workbook import SheetEntry, Workbook

PIECE_BYTES = 4 * 1024**2
_PREFIX = re.compile(rb"<(\w+:)?worksheet[\s>]")
_MERGE = re.compile(r"""mergeCell\s+ref=["']([A-Z]{1,3})([1-9][0-9]{0,6}):([A-Z]{1,3})([1-9][0-9]{0,6})["']""")
_ROW_NUMBER = re.compile(rb"""[^>]*\sr=["'][A-Z]*([0-9]{1,10})""")
_MARKUP = {"&apos;": "'", "&quot;": '"', "&lt;": "<", "&gt;": ">", "&amp;": "&"}
_CELL = pl.col("cell")
_RESULT = _CELL.str.extract(r"<(?:\w+:)?[vt](?:\s[^>/]*)?>([^<]+)")
_ADDRESS = [
    _CELL.str.extract(r"""^[^>]*\sr=["'][A-Z]+([0-9]+)""").cast(pl.Int64).alias("row"),
    _CELL.str.extract(r"""^[^>]*\sr=["']([A-Z]+)""").alias("letters"),
]


class SheetScan(Struct):
    merges: list[Area] = field(default_factory=list)
    formula_cells: list[pl.Series] = field(default_factory=list)
    """The XML of each cell that has a formula."""
    errors: list[pl.DataFrame] = field(default_factory=list)
    """The `row`, `column` and `code` of each error value, if they were asked for."""

    @classmethod
    def of(cls, piece: bytes, tag: str, *, with_errors: bool = False) -> SheetScan:
        scan = cls()
        # Most pieces have none of these, and polars shows that in one pass, at a fixed cost for the call.
        if len(piece) > PIECE_BYTES // 4 and not _may_hold(piece, f"""<{tag}f|["']e["']|mergeCell"""):
            return scan
        if f"<{tag}f".encode() in piece:
            cells = _extracted(piece, rf"<{tag}c(?:\s[^>]*)?>\s*<{tag}f[\s>/](?s:.*?)</{tag}c>")
            scan.formula_cells = [cells] if len(cells) else []
        if with_errors and (b'"e"' in piece or b"'e'" in piece):
            cells = _extracted(piece, rf"""<{tag}c(?:\s[^>]*)?\st=["']e["'](?:[^>]*[^/>])?>(?s:.*?)</{tag}c>""")
            errors = _with_column(cells.to_frame("cell").select(*_ADDRESS, code=_RESULT).drop_nulls("code"))
            scan.errors = [errors.select("row", "column", "code")]
        if (start := piece.find(b"mergeCell")) >= 0 and (found := _MERGE.findall(piece[start:].decode("latin-1"))):
            lefts, tops, rights, bottoms = zip(*found, strict=True)
            number = cache(column_number)
            sides = map(int, tops), map(number, lefts), map(int, bottoms), map(number, rights)
            scan.merges = list(map(Area, *sides, strict=True))
        return scan

    def extend(self, later: SheetScan) -> None:
        self.merges += later.merges
        self.formula_cells += later.formula_cells
        self.errors += later.errors

    def formulas(self) -> pl.DataFrame:
        """`row`, `column`, `text`, `shared` (the number of a shared formula) and `result` (blank if none is saved)."""
        cells = pl.concat(self.formula_cells).to_frame("cell")
        gives_empty_text = _CELL.str.contains(r"""^[^>]*\st=["']str["'](?s:.*)<(?:\w+:)?v[\s/>]""")
        return _with_column(
            cells.select(
                *_ADDRESS,
                text=_CELL.str.extract(r"<(?:\w+:)?f(?:\s[^>]*[^/>])?>([^<]+)").str.replace_many(_MARKUP),
                shared=_CELL.str.extract(r"""\ssi=["']([0-9]+)"""),
                result=_RESULT.fill_null(pl.when(gives_empty_text).then(pl.lit(""))),
            )
        )


def scan_sheet(pieces: Iterable[tuple[bytes, str]]) -> SheetScan:
    scan = SheetScan()
    for piece, tag in pieces:
        scan.extend(SheetScan.of(piece, tag))
    return scan


def cell_styles(
    workbook: Workbook, sheet: SheetEntry, columns: list[int], styles: list[str], bottom: int
) -> pl.DataFrame:
    """`row`, `column` and `style` of the cells, down to `bottom`, that are in these columns or have these styles."""
    wanted = [rf"""r=["']{column_letters(column)}[0-9]""" for column in columns]
    wanted += [rf"""s=["']{style}["']""" for style in styles]
    found = []
    for piece, tag in sheet_pieces(workbook, sheet):
        cells = _extracted(piece, rf"<{tag}c(?:\s[^>]*)?\s(?:{'|'.join(wanted)})[^>]*>").to_frame("cell")
        found.append(cells.select(*_ADDRESS, style=_CELL.str.extract(r"""\ss=["']([0-9]+)""")))
        if found[-1].height and (found[-1]["row"][-1] or 0) > bottom:
            break
    return _with_column(pl.concat(found))


def sprawl(pieces: Callable[[], Iterable[tuple[bytes, str]]]) -> Area | None:
    """From A1 to the farthest value, if that is too many cells. The size that a sheet declares may be false."""
    too_wide = SHEET_CELLS // max(starmap(_last_row, pieces()), default=1) + 1
    if too_wide > EXCEL_COLUMNS:
        return None
    address = rf"""\sr=["'][A-Z]{{{len(column_letters(too_wide))}}}"""
    if not any(_may_hold(piece, address) for piece, _ in pieces()):
        return None
    bottom = right = 1
    for piece, tag in pieces():
        cells = _extracted(piece, rf"<{tag}c\s[^>]*[^/]>").to_frame("cell").select(_ADDRESS)
        row, column = _with_column(cells).select(pl.col("row", "column").max().fill_null(1)).row(0)
        bottom, right = max(bottom, row), max(right, column)
    return Area(1, 1, bottom, right) if bottom * right > SHEET_CELLS else None


def _last_row(piece: bytes, tag: str) -> int:
    starts = (piece.rfind(f"<{tag}{name} ".encode()) for name in ("row", "c"))
    found = (_ROW_NUMBER.match(piece, start) for start in starts if start >= 0)
    return max([1, *(int(number[1]) for number in found if number)])


def _may_hold(piece: bytes, pattern: str) -> bool:
    return pl.Series([piece]).cast(pl.String, strict=False).str.contains(pattern).item() is not False


def _with_column(cells: pl.DataFrame) -> pl.DataFrame:
    numbers = {letters: column_number(letters) for letters in cells["letters"].unique().drop_nulls()}
    return cells.with_columns(column=pl.col("letters").replace_strict(numbers, default=None, return_dtype=pl.Int64))


def _extracted(piece: bytes, pattern: str) -> pl.Series:
    return pl.Series([piece.decode(errors="replace")]).str.extract_all(pattern).explode(empty_as_null=False)


def sheet_pieces(workbook: Workbook, sheet: SheetEntry, least: int = PIECE_BYTES) -> Iterator[tuple[bytes, str]]:
    """The XML in pieces of whole rows, each with the prefix that its tags have."""
    held: list[bytes] = []
    size, tag = 0, None
    for chunk in workbook.package.chunks(sheet.part):
        if tag is None:
            root = _PREFIX.search(chunk)
            tag = (root[1] or b"").decode() if root else ""
        size += len(chunk)
        before, row_end, _ = chunk.rpartition(f"</{tag}row>".encode()) if size > least else (b"", b"", b"")
        if not row_end:
            held.append(chunk)
        else:
            cut = len(before) + len(row_end)
            yield b"".join([*held, chunk[:cut]]), tag
            held, size = [chunk[cut:]], 0
    yield b"".join(held), tag or ""
