"""Making every formula of a workbook follow cells that have moved on one of its sheets."""

import re
from collections.abc import Callable, Iterator
from functools import partial
lazy from html import escape

from msgspec import Struct

from ..model.cells import Area
from .batch import Batch
from .cell_formulas import rewritten_cells
from .cell_rules import FORMULA_TAGS
from .markup import Element
from .references import Reference, rewrite

_TABLE_FORMULAS = ("{*}calculatedColumnFormula", "{*}totalsRowFormula")


class Movement(Struct, frozen=True):
    sheet: str
    new_area: Callable[[Reference], Area | None]
    """Where a reference to the sheet now points; None if its cells are gone."""

    def adjust(self, formula: str, at_home: bool = True) -> str:
        """`at_home` says that the formula stands on the sheet, so that bare addresses mean it too."""

        def new_address(reference: Reference) -> str | None:
            if not (reference.sheet.lower() == self.sheet.lower() if reference.sheet else at_home):
                return None
            area = self.new_area(reference)
            return "#REF!" if area is None else None if area == reference.area else reference.covering(area)

        return rewrite(formula, new_address)


def follow(batch: Batch, movement: Movement, telltale: bytes = b"", skip: Area | None = None) -> None:
    """Adjust cells, names, tables, charts, pivots and other sheets' rules. The sheet's own rules are left.

    `telltale` is a regular expression that every formula in a cell matches if it needs adjusting.
    `skip` is an area of the sheet that is about to be overwritten.
    """
    last_word = re.split("['&<>\"]", movement.sheet)[-1]
    named = re.escape(escape(last_word).encode()) + rb"(?:'|&apos;)?!" if last_word.isascii() else b"!"
    batch.sheet(movement.sheet)
    for sheet in batch.sheets_holding(b"!"):
        at_home = sheet.name == movement.sheet
        relevant = re.compile(telltale or (b"" if at_home else named), re.IGNORECASE)
        if sheet.rows.hold(relevant):
            adjust = partial(movement.adjust, at_home=at_home)
            xml, changed = rewritten_cells(sheet.rows.xml, adjust, relevant, skip if at_home else None)
            if changed:
                sheet.rows.xml, sheet.changed = xml, True
        if not at_home and _adjust_all(sheet.root.iter(*FORMULA_TAGS), movement, at_home=False):
            sheet.changed = True
    for part, formulas, at_home in formula_parts(batch, movement.sheet):
        if _adjust_all(formulas, movement, at_home):
            batch.draft.edit(part)
    for part, source in pivot_sources(batch):
        if source.get("sheet", "").lower() == movement.sheet.lower() and (old := source.get("ref")):
            new = movement.adjust(old)
            if new not in (old, "#REF!"):
                batch.draft.edit(part)
                source.set("ref", new)


def formula_parts(batch: Batch, home: str) -> Iterator[tuple[str, Iterator[Element], bool]]:
    """The formulas outside sheets, part by part, and whether each part belongs to the sheet `home`."""
    draft, workbook = batch.draft, batch.workbook
    yield workbook.part, workbook.root.iter("{*}definedName"), False
    for tab in workbook.tabs.values():
        for table in draft.related(tab.part, "table"):
            yield table, draft.tree(table).iter(*_TABLE_FORMULAS), tab.name == home
        for drawing in draft.related(tab.part, "drawing"):
            for chart in (*draft.related(drawing, "chart"), *draft.related(drawing, "chartEx")):
                yield chart, draft.tree(chart).iter("{*}f"), False


def pivot_sources(batch: Batch) -> Iterator[tuple[str, Element]]:
    for part in batch.draft.related(batch.workbook.part, "pivotCacheDefinition"):
        source = batch.draft.tree(part).find("{*}cacheSource/{*}worksheetSource")
        if source is not None and not any(name.endswith("}id") for name in source.attrib):
            yield part, source


def _adjust_all(formulas: Iterator[Element], movement: Movement, at_home: bool) -> bool:
    changed = False
    for formula in formulas:
        if formula.text and (text := movement.adjust(formula.text, at_home)) != formula.text:
            formula.text, changed = text, True
    return changed
