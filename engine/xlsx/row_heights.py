"""Heights for rows of wrapped or large text. LibreOffice does not work them out when it opens a file."""

from textwrap import wrap

from ..model.cells import Area
from .markup import is_on
from .reading import CellReader
from .sheet import Sheet
from .styles import Styles

_USUAL_SIZE = 11
_POINTS_PER_LINE = 15
_TALLEST = 409


def fit_rows(sheet: Sheet, styles: Styles, reader: CellReader) -> None:
    """An estimate that only ever makes a row taller, and that Excel replaces when the row is edited."""
    merges = sheet.merges()
    for number in sheet.rows_to_fit:
        row = sheet.rows.row(number)
        height = 0.0
        for column, cell in row.cells.items():
            wraps, size = styles.text_layout(cell.get("s", "0"))
            if (wraps or size > _USUAL_SIZE) and isinstance(text := reader.value(cell), str):
                merged = next((area for area in merges if area.contains(number, column)), Area.of_cell(number, column))
                width = sum(map(sheet.column_width, range(merged.left, merged.right + 1))) * _USUAL_SIZE / size
                lines = sum(_lines(line, max(int(width), 1)) for line in text.split("\n")) if wraps else 1
                height = max(height, lines * _POINTS_PER_LINE * size / _USUAL_SIZE / merged.height)
        if not is_on(row.element, "customHeight") and height > float(row.element.get("ht", _POINTS_PER_LINE)) + 2:
            row.element.set("ht", f"{min(height, _TALLEST):.0f}")
    sheet.rows_to_fit.clear()


def _lines(paragraph: str, width: int) -> int:
    return 1 if len(paragraph) <= width else len(wrap(paragraph, width))
