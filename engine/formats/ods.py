"""What calamine does not tell of an OpenDocument sheet: its merged cells and its error values."""

from ..model.cells import Area, ErrorValue
from ..xlsx.package import Package
from .grids import Cells

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SIGNS = (b"-spanned=", b'value-type="error"')


def add_merges_and_errors(package: Package, cells: Cells) -> None:
    content = package.read("content.xml")
    if not any(sign in content for sign in _SIGNS):
        return
    tables = package.tree("content.xml").iter(f"{_TABLE}table")
    lines = (
        line
        for table in tables
        if table.get(f"{_TABLE}name") == cells.sheet
        for line in table.iter(f"{_TABLE}table-row")
    )
    merges, row = [], 1
    with package.explaining_damage():
        for line in lines:
            column, rows = 1, int(line.get(f"{_TABLE}number-rows-repeated", 1))
            for cell in line:
                height, width, repeats = (
                    int(cell.get(f"{_TABLE}number-{what}", 1))
                    for what in ("rows-spanned", "columns-spanned", "columns-repeated")
                )
                if height * width > 1:
                    merges.append(Area(row, column, row + height - 1, column + width - 1))
                if cell.get(_VALUE_TYPE) == "error":
                    for values in cells.rows[row - 1 : row - 1 + rows]:
                        span = slice(column - 1, column - 1 + repeats)
                        values[span] = [ErrorValue("".join(cell.itertext()).strip())] * len(values[span])
                column += repeats
            row += rows
    cells.merges = merges
