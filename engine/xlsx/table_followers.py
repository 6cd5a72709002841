"""What points at a table that is refilled: formulas, charts, rules, pivots and slicers."""

import re
from collections.abc import Iterable, Iterator
lazy from html import unescape

from msgspec.structs import replace

from ..model.cells import Area, CellRef
from ..model.limits import EXCEL_ROWS
from ..model.problems import Refused
from .batch import Batch
from .cell_rules import FORMULA_TAGS, cover, covered
from .following import Movement, follow, formula_parts, pivot_sources
from .references import Reference, copied
from .sheet import Sheet
from .table_layout import Layout, OldTable

_CELL_FORMULA = re.compile(rb"<f[^>/]*>([^<]*\[[^<]*)</f>")


class Reshaping:
    """As in Excel, a range that spans a table's rows goes on doing so, and one in a column moves with it."""

    def __init__(self, old: OldTable, layout: Layout) -> None:
        self._old, self._layout = old, layout
        left = layout.area.left
        self._places = {
            left + slot.old: left + index for index, slot in enumerate(layout.slots) if slot.old is not None
        }
        # A new column in the place of one that went is most likely the same one, renamed.
        for index in layout.dropped:
            if index < len(layout.slots) and layout.slots[index].old is None:
                self._places[left + index] = left + index
        self.moves_columns = any(self._places.get(left + index) != left + index for index in range(len(old.columns)))
        self.movement = Movement(old.place.sheet, self._for_reference)

    def new_area(self, area: Area, is_range: bool = True) -> Area | None:
        was, body = self._old.place.area, self._old.body
        in_rows = area.height == EXCEL_ROWS or was.top <= area.top <= area.bottom <= was.bottom
        if not (in_rows and was.left <= area.left <= area.right <= was.right):
            return area
        if is_range and area.top <= body.top and area.bottom == body.bottom:
            area = replace(area, bottom=self._layout.body.bottom)
        elif self._old.place.has_totals and area.bottom == was.bottom:
            top = self._layout.area.bottom if area.top == was.bottom else area.top
            area = replace(area, top=top, bottom=self._layout.area.bottom)
        if area.width == 1:
            column = self._places.get(area.left)
            return None if column is None else replace(area, left=column, right=column)
        return replace(area, right=self._layout.area.right) if area.width == was.width else area

    def carry_out(self, batch: Batch, sheet: Sheet, overwritten: Area | None) -> None:
        was = self._old.place.area
        if was == self._layout.area and not self.moves_columns:
            return
        if batch.is_rehearsal and not self._layout.dropped:
            return  # Nothing below could refuse.
        last_rows = rb":\$?[A-Z]+\$?%d\b" % self._old.body.bottom
        if self._old.place.has_totals:
            last_rows += rb"|[A-Z]\$?%d\b" % was.bottom
        only_rows = was.width == self._layout.area.width and not self.moves_columns
        follow(batch, self.movement, last_rows if only_rows else b"", overwritten)
        for rule in list(sheet.root.iter("{*}conditionalFormatting", "{*}dataValidation", "{*}ignoredError")):
            before = covered(rule)
            after = [area for area in map(self.new_area, before) if area]
            cover(sheet, rule, after)
            for formula in rule.iter(*FORMULA_TAGS) if after else ():
                if formula.text and self.new_area(before[0]):
                    formula.text = self.movement.adjust(formula.text)
                elif formula.text:
                    formula.text = copied(formula.text, after[0].top - before[0].top, after[0].left - before[0].left)
        for formula in sheet.root.iterfind(".//{*}sparkline/{*}f"):
            formula.text = self.movement.adjust(formula.text or "")

    def _for_reference(self, reference: Reference) -> Area:
        first, last, body = reference.corners[0], reference.corners[-1], self._old.body
        # $B$2:B9 is a running total, which ends on its own row. B5:B$9 runs to the end from its own row.
        is_range = len(reference.corners) == 2 and (last.fixed_row or not first.fixed_row)
        if last.fixed_row and not first.fixed_row and body.top < first.row <= last.row == body.bottom:
            area = self.new_area(replace(reference.area, top=body.top))
            area = area and replace(area, top=first.row)
        else:
            area = self.new_area(reference.area, is_range)
        if area is None:
            index = reference.area.left - self._old.place.area.left
            raise _still_used(self._old, index, f"a formula or chart that reads {reference.area}")
        return area


def check_unused(batch: Batch, old: OldTable, layout: Layout, ids: list[str], table_id: str) -> None:
    """Excel calls a workbook damaged if a formula or slicer names a column that its table lacks."""
    if not layout.dropped:
        return
    draft = batch.draft
    for part in draft.related(batch.workbook.part, "slicerCache"):
        for slicer in draft.tree(part).iter("{*}tableSlicerCache"):
            for index in layout.dropped:
                if (slicer.get("tableId"), slicer.get("column")) == (table_id, ids[index]):
                    raise _still_used(old, index, "a slicer")
    check_formulas(old, layout, _structured_formulas(batch, old))


def check_formulas(old: OldTable, layout: Layout, formulas: Iterable[tuple[str, str]]) -> None:
    """Refuse to drop a column that a formula names. Each is given as where it is, and its text without `=`."""
    # A bare [Column] means the formula's own table.
    table = rf"(?:(?<![\w.]){re.escape(old.place.name)}|(?<![\w.\[\],:@]))"
    uses = {
        index: re.compile(rf"{table}\[(?:\[[^\[\]]*\][,:\s]*)*[@\[]*{_spelled(old.columns[index].header)}\]", re.I)
        for index in layout.dropped
    }
    for where, formula in formulas:
        for index, use in uses.items():
            if use.search(formula):
                raise _still_used(old, index, f"{where} (={formula})")


def refresh_pivots(batch: Batch, sheet: Sheet, name: str, area: Area) -> None:
    feeds = {name.lower()} | {
        named.name.lower()
        for named in batch.workbook.named_areas()
        if named.sheet == sheet.name and named.area.overlaps(area)
    }
    for part, source in pivot_sources(batch):
        cells = Area.parse(source.get("ref", "")) if source.get("sheet", "").lower() == sheet.name.lower() else None
        if source.get("name", "").partition("[")[0].lower() in feeds or (cells and cells.overlaps(area)):
            batch.draft.edit(part).set("refreshOnLoad", "1")


def _spelled(header: str) -> str:
    """A regular expression for a column's name in a formula, where an apostrophe escapes some marks."""
    return "".join("'?" * (character in "[]#'@") + re.escape(character) for character in header)


def _structured_formulas(batch: Batch, old: OldTable) -> Iterator[tuple[str, str]]:
    for sheet in batch.sheets_holding(b"["):
        for formula in set(_CELL_FORMULA.findall(sheet.rows.xml)):
            yield f"a formula on '{sheet.name}'", unescape(formula.decode())
    for _, formulas, _ in formula_parts(batch, old.place.sheet):
        for element in formulas:
            yield "a name or a table's formula", element.text or ""


def _still_used(old: OldTable, index: int, user: str) -> Refused:
    area = old.place.area
    return Refused(
        f"the result has no column [{old.columns[index].header}], which is still used by {user}. "
        "Keep the column in the chain, or delete it from the table in Excel first.",
        cell=CellRef(old.place.sheet, area.top, area.left + index),
    )
