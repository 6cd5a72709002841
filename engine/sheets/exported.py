"""A workbook's definitions as TOML: one line for each row of a sheet, so that a diff shows the rows that changed."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time, timedelta
from typing import Any

from msgspec import Struct, field

from ..model.cells import (
    Area,
    Cell,
    CellValue,
    ErrorValue,
    Grid,
    column_letters,
    column_number,
    quote_sheet,
    split_sheet,
)
from ..model.changes import Position
from ..model.problems import Refused
from .headed import shown

FIRST_LINE = "# Chainsheet definitions, format 1"

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_NOT_LITERAL = re.compile(r"['\x00-\x1f\x7f]")
_NO_HEADER = re.compile(r"\(column [A-Z]+\)")


class ExportedSheet(Struct, frozen=True):
    """Every cell keeps its address, so that Excel formulas among them mean what they did."""

    grid: Grid
    header_row: int


class ExportedRange(Struct, frozen=True):
    grid: Grid
    area: Area
    named: bool = True
    """False where a test gives a sheet or an address."""


class Exported(Struct, frozen=True):
    sheets: Sequence[ExportedSheet]
    ranges: Mapping[str, ExportedRange] = field(default_factory=dict)
    """The ranges that hold tests' rows, by what the tests call them."""

    @property
    def grids(self) -> list[Grid]:
        return [*(sheet.grid for sheet in self.sheets), *(named.grid for named in self.ranges.values())]


def to_text(exported: Exported) -> str:
    tables = [*map(_sheet_text, exported.sheets), *(_range_text(*named) for named in exported.ranges.items())]
    return "\n\n".join([FIRST_LINE, *tables]) + "\n"


def _sheet_text(sheet: ExportedSheet) -> str:
    grid, header_row = sheet.grid, sheet.header_row
    titles: list[str] = []
    for column in range(1, grid.last_column + 1):
        header = grid.cell(header_row, column)
        title = shown(header.value, header.number_format)
        titles.append(title if title and title not in titles else f"{title} (column {column_letters(column)})".lstrip())
    above = [
        {column_letters(column): cell for column, cell in grid.rows.get(row, {}).items()}
        for row in range(1, header_row)
    ]
    body = [
        {titles[column - 1]: cell for column, cell in grid.rows.get(row, {}).items()}
        for row in range(header_row + 1, grid.last_row + 1)
    ]
    return "\n".join(
        [
            f"[sheets.{_key(grid.sheet)}]",
            *([_lines("above", map(_record, above))] if above else []),
            f"columns = [{', '.join(map(_string, titles))}]",
            _lines("rows", map(_record, body)),
        ]
    )


def _range_text(name: str, named: ExportedRange) -> str:
    area = named.area
    rows = (
        "[" + ", ".join(_cell(named.grid.cell(row, column)) for column in range(area.left, area.right + 1)) + "]"
        for row in range(area.top, area.bottom + 1)
    )
    place = _string(f"{quote_sheet(named.grid.sheet)}!{area}")
    unnamed = [] if named.named else ["named = false"]
    return "\n".join([f"[ranges.{_key(name)}]", f"at = {place}", *unnamed, _lines("rows", rows)])


def _lines(key: str, entries: Iterable[str]) -> str:
    return "\n".join([f"{key} = [", *(f"  {entry}," for entry in entries), "]"])


def _record(cells: Mapping[str, Cell]) -> str:
    return "{" + ", ".join(f"{_key(title)} = {_cell(cell)}" for title, cell in cells.items()) + "}"


def _cell(cell: Cell) -> str:
    """A plain value where that says all. A format is kept where it decides the text that the cell gives."""
    value, parts = cell.value, []
    if cell.formula:
        parts.append(f"formula = {_string(cell.formula)}")
    if isinstance(value, ErrorValue):
        parts.append(f"error = {_string(value.code)}")
    elif isinstance(value, timedelta):
        parts.append(f"seconds = {value.total_seconds()}")
    elif value is not None:
        parts.append(f"value = {_value(value)}")
    if parts and not isinstance(value, str) and cell.number_format != "General":
        parts.append(f"format = {_string(cell.number_format)}")
    plain = len(parts) == 1 and parts[0].startswith("value")
    return parts[0].removeprefix("value = ") if plain else "{" + ", ".join(parts) + "}"


def _value(value: str | int | float | date | time) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        # Excel gives every number as a float and the file does not, and the two must read alike.
        return str(int(value))
    return _text(value) if isinstance(value, str) else json.dumps(value)


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else _string(name)


def _string(text: str) -> str:
    if _NOT_LITERAL.search(text):
        return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
    return f"'{text}'"


def _text(text: str) -> str:
    """Code and queries keep their lines, so that a diff shows the one that changed."""
    if "\n" not in text:
        return _string(text)
    return '"""\n' + re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[0], _string(text)[1:-1]) + '"""'


def from_text(text: str) -> Exported:
    try:
        tables = tomllib.loads(text)
        if unknown := tables.keys() - {"sheets", "ranges"}:
            raise ValueError(f"'{min(unknown)}' is neither sheets nor ranges")
        sheets = [_sheet(name, **table) for name, table in tables["sheets"].items()]
        if not sheets:
            raise ValueError("it has no sheet")
        return Exported(sheets, {name: _range(**table) for name, table in tables.get("ranges", {}).items()})
    except (ValueError, RecursionError) as fault:
        cause = str(fault)
    except KeyError, TypeError, AttributeError:
        cause = "each [sheets.'Name'] must hold columns and rows, and each cell a value"
    raise Refused(f"this is not an export of a workbook: {cause}. Mend it, or export it again.")


def _sheet(name: str, columns: list[str], rows: list[Any], above: Sequence[Any] = ()) -> ExportedSheet:
    header_row = len(above) + 1
    cells = {
        (row, column_number(letters)): _read_cell(kept)
        for row, record in enumerate(above, 1)
        for letters, kept in record.items()
    }
    cells |= {(header_row, at): Cell(title) for at, title in enumerate(columns, 1) if not _NO_HEADER.fullmatch(title)}
    for row, record in enumerate(rows, header_row + 1):
        if unknown := record.keys() - set(columns):
            raise ValueError(f"'{min(unknown)}' is not among the columns of '{name}'")
        cells |= {(row, columns.index(title) + 1): _read_cell(kept) for title, kept in record.items()}
    return ExportedSheet(_grid(name, cells), header_row)


def _range(at: str, rows: list[list[Any]], named: bool = True) -> ExportedRange:
    sheet, address = split_sheet(at)
    if (corner := Area.parse(address or "")) is None:
        raise ValueError(f"'{at}' is not a sheet and a range")
    cells = {
        (row, column): _read_cell(kept)
        for row, values in enumerate(rows, corner.top)
        for column, kept in enumerate(values, corner.left)
    }
    return ExportedRange(_grid(sheet, cells), Area(corner.top, corner.left, *max(cells)), named)


def _read_cell(kept: Any) -> Cell:
    parts = kept if isinstance(kept, dict) else {"value": kept}
    value = parts.get("value")
    if "error" in parts:
        value = ErrorValue(parts["error"])
    elif "seconds" in parts:
        value = timedelta(seconds=parts["seconds"])
    formula, code = parts.get("formula"), parts.get("format", "yyyy-mm-dd" if isinstance(value, date) else "General")
    known = parts.keys() <= {"value", "error", "seconds", "formula", "format"}
    if not (known and isinstance(value, CellValue) and isinstance(formula, str | None) and isinstance(code, str)):
        raise TypeError
    return Cell(value, formula, code)


def _grid(sheet: str, cells: Mapping[Position, Cell]) -> Grid:
    rows: dict[int, dict[int, Cell]] = {}
    for row, column in sorted(cells):
        if Area.parse(f"{column_letters(max(column, 0))}{row}") is None:
            raise ValueError(f"a cell of '{sheet}' lies outside the sheet")
        if cells[row, column].formula or cells[row, column].value not in (None, ""):
            rows.setdefault(row, {})[column] = cells[row, column]
    return Grid(sheet, rows)
