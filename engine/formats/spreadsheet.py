"""A workbook file of any format, and the cells of its sheets."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import batched, chain, repeat, starmap
from operator import add
from pathlib import Path

import python_calamine as calamine

from ..model.book import NamedArea
from ..model.cells import Area
from ..model.limits import SHEET_CELLS
from ..model.problems import ChainsheetError
from ..values.kinds import Kind
from ..xlsx.package import Package
from ..xlsx.workbook import Workbook
from .grids import Cells
from .headers import HEAD_ROWS
from .large_sheets import top_cells
from .ods import add_merges_and_errors
from .options import ReadOptions, Request
from .sheet_scan import scan_sheet, sheet_pieces, sprawl
from .source import Source
from .xlsx_sheets import shower, untrusted_cells

LARGE_SHEET_BYTES = 1024**2


class Spreadsheet:
    """Values come from calamine. For xlsx, our own reader of the package adds what that leaves out."""

    def __init__(self, source: Source) -> None:
        self._name, self._content = source.name, source.read()
        self.xlsx: Workbook | None = None
        self._ods: Package | None = None
        self._small_sheets: dict[str, list[tuple[bytes, str]]] = {}
        if self._content.startswith(b"PK"):
            package = Package(Path(source.name), self._content)
            if package.has("content.xml"):
                self._ods = package
            elif not package.has("xl/workbook.bin"):
                self.xlsx = Workbook(package)

    @cached_property
    def sheets(self) -> dict[str, bool]:
        """Each worksheet, and whether it is hidden."""
        if self.xlsx:
            return {sheet.name: sheet.hidden for sheet in self.xlsx.worksheets()}
        return {
            sheet.name: sheet.visible != calamine.SheetVisibleEnum.Visible
            for sheet in self._calamine.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }

    def tables(self, sheet: str) -> list[NamedArea]:
        return list(self.xlsx.tables(self.xlsx.worksheet(sheet)).values()) if self.xlsx else []

    def is_large(self, sheet: str) -> bool:
        if not self.xlsx:
            return False
        with self.xlsx.package.explaining_damage():
            return self.xlsx.package.members[self.xlsx.worksheet(sheet).part.lower()].file_size > LARGE_SHEET_BYTES

    def raw_cells(self, sheet: str) -> Cells:
        self._refuse_sprawl(sheet)
        has_merges = not self.xlsx and not self._ods
        with self._explaining():
            loaded = self._calamine.get_sheet_by_name(sheet, load_merged_cells=has_merges)
            rows = loaded.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        corners = chain.from_iterable(loaded.merged_cell_ranges if has_merges else [])
        sides = map(add, chain.from_iterable(corners), repeat(1))
        merges = list(starmap(Area, batched(sides, 4, strict=True)))
        cells = Cells(rows, Kind.TEXT, sheet, merges, calamine.CellError)
        if self._ods:
            add_merges_and_errors(self._ods, cells)
        return cells

    def cells(self, sheet: str, options: ReadOptions, request: Request, top: int) -> Cells:
        if not self.xlsx:
            return self.raw_cells(sheet)
        entry = self.xlsx.worksheet(sheet)
        if request.head is not None and self.is_large(sheet):
            cells = top_cells(self.xlsx, entry, top + request.head + HEAD_ROWS)
            # Merges are listed after the last row, so they are fetched only if there is a gap that one may explain.
            if any(None in row for row in cells.rows[top - 1 : top + (20 if request.head else 0)]):
                cells.merges = scan_sheet(self._pieces(sheet)).merges
        else:
            cells, scan = self.raw_cells(sheet), scan_sheet(self._pieces(sheet))
            cells.merges, cells.untrusted = scan.merges, untrusted_cells(self.xlsx, entry, scan, request)
            _make_room(cells)
        cells.shown = shower(self.xlsx, entry, options, request)
        return cells

    def _pieces(self, sheet: str) -> Iterable[tuple[bytes, str]]:
        """A small sheet is unzipped only once."""
        assert self.xlsx
        pieces = sheet_pieces(self.xlsx, self.xlsx.worksheet(sheet))
        if sheet not in self._small_sheets and not self.is_large(sheet):
            self._small_sheets[sheet] = list(pieces)
        return self._small_sheets.get(sheet, pieces)

    @cached_property
    def _calamine(self) -> calamine.CalamineWorkbook:
        with self._explaining():
            return calamine.CalamineWorkbook.from_filelike(io.BytesIO(self._content))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A panic in Rust arrives as an exception that is not an `Exception`.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            if isinstance(error, ChainsheetError | MemoryError):
                raise
            if isinstance(error, calamine.PasswordError) or "EncryptedPackage".encode("utf-16-le") in self._content:
                raise ChainsheetError(f"{self._name} is encrypted. Save a copy with no password.") from error
            raise ChainsheetError(
                f"{self._name} is damaged or is not a workbook ({error}). Open it in Excel and save it as .xlsx."
            ) from error

    def _refuse_sprawl(self, sheet: str) -> None:
        """Calamine makes room for every cell of the rectangle, however few are filled."""
        if self.xlsx and (far := sprawl(partial(self._pieces, sheet))):
            raise ChainsheetError(
                f"the values of '{sheet}' spread over {far}, which is more than {SHEET_CELLS:,} cells. "
                "Delete the stray cells far from the data."
            )


def _make_room(cells: Cells) -> None:
    """Formulas with no result are not among the cells that calamine counts."""
    if cells.untrusted:
        bottom, right = map(max, zip(*cells.untrusted, strict=True))
        width = len(cells.rows[0]) if cells.rows else 0
        rows = chain(cells.rows, repeat([None] * width, bottom - len(cells.rows)))
        cells.rows = list(map(add, rows, repeat([None] * (right - width))))
