"""A sheet of definitions: a header row somewhere near the top, and columns that are found by name."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from ..formulas import show
from ..model.cells import Cell, CellRef, ErrorValue, Grid
from ..model.chain import Entry
from ..model.names import fold, nearest
from ..model.problems import ChainsheetError, Problem, Severity

_OTHER_SPELLINGS = {"color": "colour", "notes": "note", "settings": "setting", "steps": "step", "values": "value"}
_SLIP = 0.75
_NO_MARK = frozenset({"", "false", "no", "0"})


class HeadedGrid(Struct, frozen=True):
    grid: Grid
    header_row: int
    columns: dict[str, int]
    problems: tuple[Problem, ...]

    @classmethod
    def find(cls, grid: Grid, key: str, headers: Iterable[str]) -> HeadedGrid | None:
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

    def misspelt(self, *headers: str) -> Iterator[Problem]:
        """Taking `Form` for a column of the user's would run another chain than the one that they typed."""
        missing = [header for header in headers if header not in self.columns]
        for column, cell in self.grid.rows[self.header_row].items():
            if not isinstance(cell.value, str) or column in self.columns.values():
                continue
            meant = nearest(cell.value, missing, _SLIP)
            if meant and any(column in self.grid.rows[row] for row in self.body_rows()):
                message = (
                    f"'{cell.value.strip()}' is not a header. Did you mean '{meant}'? "
                    f"If the column is your own, add an empty one headed {meant}."
                )
                yield Problem(Severity.ERROR, message, CellRef(self.grid.sheet, self.header_row, column))

    def with_cells(self, cells: Mapping[CellRef, Cell]) -> HeadedGrid:
        rows = dict(self.grid.rows)
        for place, cell in cells.items():
            rows[place.row] = dict(sorted({**rows[place.row], place.column: cell}.items()))
        return replace(self, grid=replace(self.grid, rows=rows)) if cells else self

    def unmerged(self, repeats: Callable[[int, str], bool]) -> HeadedGrid:
        """A cell that is merged downward says the same on each row and column for which `repeats` holds."""
        grid, headers = self.grid, {column: header for header, column in self.columns.items()}
        return self.with_cells(
            {
                CellRef(grid.sheet, row, area.left): grid.cell(area.top, area.left)
                for area in grid.merges
                if area.left in headers and area.top > self.header_row
                for row in range(area.top + 1, min(area.bottom, grid.last_row) + 1)
                if row in grid.rows and repeats(row, headers[area.left])
            }
        )

    def formulas(self, *headers: str) -> list[Entry]:
        columns = {header: self.columns[header] for header in headers if header in self.columns}
        return [
            self.entry(row, header)
            for row in self.body_rows()
            for header, column in columns.items()
            if self.grid.cell(row, column).formula
        ]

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
