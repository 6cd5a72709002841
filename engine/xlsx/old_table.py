"""What the first rows of a table show of the user's wishes: each column's style, and its formula if it has one."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct, field

from ..model.book import NamedArea
from ..model.cells import Area, CellRef
from ..model.problems import Refused
from .markup import Element, unescape_text
from .reading import formula_text, numbered_cells
from .references import fill_pattern
from .row_xml import Formula
from .sheet import Sheet
from .table_layout import OldColumn, OldTable
from .table_part import table_columns

_SAMPLE_ROWS = 20


class Sample(Struct):
    styles: list[str] = field(default_factory=list)
    formulas: dict[int, Formula] = field(default_factory=dict)
    """By row."""
    values: int = 0

    def usual_style(self, otherwise: str) -> str:
        """The commonest. In a tie, the lower rows decide, since new rows come below them."""
        return Counter(reversed(self.styles)).most_common(1)[0][0] if self.styles else otherwise

    def usual_formula(self, first_row: int, declared: Formula | None) -> Formula | None:
        later = Counter(formula for row, formula in self.formulas.items() if row != first_row)
        return later.most_common(1)[0][0] if later else declared or self.formulas.get(first_row)


def survey(sheet: Sheet, place: NamedArea, table: Element) -> OldTable:
    body, definitions = OldTable(place, (), False).body, table_columns(table)
    if table.get("headerRowCount") == "0" or len(definitions) != body.width:
        raise Refused(
            f"the table {place.name} has no header row that fits it. In Excel, tick Table Design > Header Row.",
            cell=CellRef(sheet.name, place.area.top, place.area.left),
        )
    columns = [
        OldColumn(
            unescape_text(column.get("name", "")),
            # A stray formula among typed notes must not be filled down over them.
            len(sample.formulas) > sample.values or declared_formula(column, body.top) is not None,
            sample.values > 0,
        )
        for column, sample in zip(definitions, sample_columns(sheet, body, str).values(), strict=True)
    ]
    return OldTable(place, columns, body.height <= 1 and not any(column.has_values for column in columns))


def sample_columns(sheet: Sheet, body: Area, adjust: Callable[[str], str]) -> dict[int, Sample]:
    """`adjust` rewrites each formula that is found."""
    samples = {column: Sample() for column in range(body.left, body.right + 1)}
    shared: dict[str, tuple[str, int, int]] = {}
    for row in sheet.rows.parsed(body.top, min(body.top + _SAMPLE_ROWS - 1, body.bottom)):
        number = int(row.get("r", ""))
        for column, cell in numbered_cells(row):
            text = formula_text(cell, number, column, shared)
            if sample := samples.get(column):
                sample.styles.append(cell.get("s", "0"))
                if text:
                    is_array = cell.find("{*}f[@t='array']") is not None
                    pattern = tuple(fill_pattern(adjust(text), number))
                    sample.formulas[number] = Formula(pattern, is_array, cell.get("cm"))
                elif cell.findtext("{*}v") or cell.find("{*}is") is not None:
                    sample.values += 1
    return samples


def declared_formula(column: Element, first_row: int) -> Formula | None:
    """The formula that Excel gives this table column's new rows."""
    declared = column.find("{*}calculatedColumnFormula")
    if declared is None or not declared.text:
        return None
    return Formula(tuple(fill_pattern(declared.text, first_row)), declared.get("array") in ("1", "true"))
