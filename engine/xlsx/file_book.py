"""The Book that is a file on disk."""

from pathlib import Path

from ..model.book import NamedArea
from ..model.cells import Area, Grid
from .package import Package
from .reading import CellReader
from .workbook import Workbook


class FileBook:
    """Reads see the file as it was when opened or last saved. With `output`, saves go there instead."""

    live = False

    def __init__(self, path: Path, output: Path | None = None) -> None:
        self.path = Path(path).absolute()
        self._workbook = Workbook(Package(self.path))
        self._reader = CellReader(self._workbook)

    def sheet_names(self) -> list[str]:
        return [sheet.name for sheet in self._workbook.worksheets()]

    def named_areas(self) -> list[NamedArea]:
        return self._workbook.named_areas()

    def read_grid(self, sheet: str, area: Area | None = None) -> Grid:
        return self._reader.grid(sheet, area)

    def data_file(self, sheet: str) -> Path:
        self._workbook.worksheet(sheet)
        return self._workbook.package.path
