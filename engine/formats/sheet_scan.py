"""What calamine does not tell of an xlsx sheet, from one pass over its bytes that parses no XML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from ..model.cells import Area, column_letters, column_number
from ..xlsx.workbook import SheetEntry, Workbook

_PIECE_BYTES = 4 * 1024**2
_PREFIX = re.compile(rb"<(\w+:)?worksheet[\s>]")
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z0-9:]+)""")
_MARKUP = {"&apos;": "'", "&quot;": '"', "&lt;": "<", "&gt;": ">", "&amp;": "&"}
_CELL = pl.col("cell")
_ADDRESS = [
    _CELL.str.extract(r"""^[^>]*\sr=["'][A-Z]+([0-9]+)""").cast(pl.Int64).alias("row"),
    _CELL.str.extract(r"""^[^>]*\sr=["']([A-Z]+)""").alias("letters"),
]


@dataclass(slots=True)
class SheetScan:
    merges: list[Area] = field(default_factory=list)
    formula_cells: list[pl.Series] = field(default_factory=list)
    """The XML of each cell that has a formula."""
    values: int = 0
    """How many cells hold a value."""

    def formulas(self) -> pl.DataFrame:
        """`row`, `column`, `text`, `shared` (the number of a shared formula) and `result` (blank if none is saved)."""
        cells = pl.concat(self.formula_cells).to_frame("cell")
        result = _CELL.str.extract(r"<(?:\w+:)?[vt](?:\s[^>/]*)?>([^<]+)")
        gives_empty_text = _CELL.str.contains(r"""^[^>]*\st=["']str["'](?s:.*)<(?:\w+:)?v[\s/>]""")
        return _with_column(
            cells.select(
                *_ADDRESS,
                text=_CELL.str.extract(r"<(?:\w+:)?f(?:\s[^>]*[^/>])?>([^<]+)").str.replace_many(_MARKUP),
                shared=_CELL.str.extract(r"""\ssi=["']([0-9]+)"""),
                result=result.fill_null(pl.when(gives_empty_text).then(pl.lit(""))),
            )
        )


def scan_sheet(workbook: Workbook, sheet: SheetEntry, *, counts: bool = False) -> SheetScan:
    scan = SheetScan()
    for piece, tag in _pieces(workbook, sheet):
        if counts:
            scan.values += piece.count(f"</{tag}v>".encode()) + piece.count(f"</{tag}is>".encode())
        if f"<{tag}f".encode() in piece:
            cells = _extracted(piece, rf"<{tag}c(?:\s[^>]*)?>\s*<{tag}f[\s>/](?s:.*?)</{tag}c>")
            scan.formula_cells += [cells] if len(cells) else []
        if b"mergeCell" in piece:
            scan.merges += filter(None, (Area.parse(found.decode()) for found in _MERGE.findall(piece)))
    return scan


def cell_styles(
    workbook: Workbook, sheet: SheetEntry, columns: list[int], styles: list[str], bottom: int
) -> pl.DataFrame:
    """`row`, `column` and `style` of the cells, down to `bottom`, that are in these columns or have these styles."""
    wanted = [rf"""r=["']{column_letters(column)}[0-9]""" for column in columns]
    wanted += [rf"""s=["']{style}["']""" for style in styles]
    found = []
    for piece, tag in _pieces(workbook, sheet):
        cells = _extracted(piece, rf"<{tag}c(?:\s[^>]*)?\s(?:{'|'.join(wanted)})[^>]*>").to_frame("cell")
        found.append(cells.select(*_ADDRESS, style=_CELL.str.extract(r"""\ss=["']([0-9]+)""")))
        if found[-1].height and (found[-1]["row"][-1] or 0) > bottom:
            break
    return _with_column(pl.concat(found))


def farthest_value(workbook: Workbook, sheet: SheetEntry) -> Area:
    """From A1 to the last row and column that hold anything."""
    bottom = right = 1
    for piece, tag in _pieces(workbook, sheet):
        cells = _extracted(piece, rf"<{tag}c\s[^>]*[^/]>").to_frame("cell").select(_ADDRESS)
        row, column = _with_column(cells).select(pl.col("row", "column").max().fill_null(1)).row(0)
        bottom, right = max(bottom, row), max(right, column)
    return Area(1, 1, bottom, right)


def _with_column(cells: pl.DataFrame) -> pl.DataFrame:
    numbers = {letters: column_number(letters) for letters in cells["letters"].unique().drop_nulls()}
    return cells.with_columns(column=pl.col("letters").replace_strict(numbers, default=None, return_dtype=pl.Int64))


def _extracted(piece: bytes, pattern: str) -> pl.Series:
    return pl.Series([piece.decode(errors="replace")]).str.extract_all(pattern).explode(empty_as_null=False)


def _pieces(workbook: Workbook, sheet: SheetEntry) -> Iterator[tuple[bytes, str]]:
    """The XML in pieces of whole rows, each with the prefix that its tags have."""
    held: list[bytes] = []
    size, tag = 0, None
    for chunk in workbook.package.chunks(sheet.part):
        if tag is None:
            root = _PREFIX.search(chunk)
            tag = (root[1] or b"").decode() if root else ""
        size += len(chunk)
        cut = chunk.rfind(f"</{tag}row>".encode()) if size > _PIECE_BYTES else -1
        if cut < 0:
            held.append(chunk)
        else:
            yield b"".join([*held, chunk[:cut]]), tag
            held, size = [chunk[cut:]], 0
    yield b"".join(held), tag or ""
