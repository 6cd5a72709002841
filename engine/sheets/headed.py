"""A sheet of definitions: a header row somewhere near the top, and columns that are found by name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..formulas import show
from ..model.cells import CellRef, ErrorValue, Grid
from ..model.chain import Entry
from ..model.names import fold
from ..model.problems import ChainsheetError, Problem, Severity

_OTHER_SPELLINGS = {"color": "colour", "notes": "note", "settings": "setting"}
_NO_MARK = frozenset({"", "false", "no", "0"})


@dataclass(frozen=True, slots=True)
class HeadedGrid:
    grid: Grid
    header_row: int
    columns: dict[str, int]
    problems: tuple[Problem, ...]

    @classmethod
    def find(cls, grid: Grid, key: str, headers: Iterable[str]) -> "HeadedGrid | None":
        """The header is the first row with a cell that says `key`."""
        known = {fold(header): header for header in headers}
        for row, cells in grid.rows.items():
            texts = {column: fold(cell.value) for column, cell in cells.items() if isinstance(cell.value, str)}
            if fold(key) not in texts.values():
                continue
            columns: dict[str, int] = {}
            problems = []
            for column, text in texts.items():
                header = known.get(text)
                if header in columns:
                    message = f"there are two columns headed {header}. Rename or delete one."
                    problems.append(Problem(Severity.ERROR, message, CellRef(grid.sheet, row, column)))
                elif header:
                    columns[header] = column
            for column, text in texts.items():
                if header := known.get(_OTHER_SPELLINGS.get(text, "")):
                    columns.setdefault(header, column)
            return cls(grid, row, columns, tuple(problems))
        return None

    def body_rows(self) -> Iterator[int]:
        return (row for row in self.grid.rows if row > self.header_row)

    def entry(self, row: int, header: str) -> Entry:
        """A column that is not there reads as blank, and points at the row's first known cell."""
        column = self.columns.get(header)
        if column is None:
            return Entry("", CellRef(self.grid.sheet, row, min(self.columns.values())))
        cell = self.grid.cell(row, column)
        return Entry(
            shown(cell.value, cell.number_format),
            CellRef(self.grid.sheet, row, column),
            cell.value,
            cell.formula,
            cell.number_format,
        )

    def text(self, row: int, header: str) -> str:
        if header not in self.columns:
            return ""
        cell = self.grid.cell(row, self.columns[header])
        return shown(cell.value, cell.number_format).strip()

    def marked(self, row: int, header: str) -> bool:
        return fold(self.text(row, header)) not in _NO_MARK

    def text_above_header(self) -> str:
        lines = (
            " ".join(shown(cell.value, cell.number_format).strip() for cell in cells.values()).strip()
            for row, cells in self.grid.rows.items()
            if row < self.header_row
        )
        return "\n".join(line for line in lines if line)


def shown(value: object, number_format: str) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, ErrorValue):
        return value.code
    try:
        return show(value, number_format)
    except ChainsheetError:
        # An unusual format must not hide the cell: the plain value says the same.
        return show(value)
