"""What is attached to a sheet's rows by address, and must shift when they do."""

import re

from msgspec.structs import replace

from ..model.cells import Area
from .batch import Batch
from .cell_rules import FORMULA_TAGS, cover, covered, prune
from .following import Movement
from .markup import Element, local_name, relationship_id, remove
from .references import Reference, rewrite
from .row_shift import RowShift
from .sheet import Sheet

_RULES = ("conditionalFormatting", "dataValidation", "ignoredError", "protectedRange", "sparkline")
_ADDRESSED = ("mergeCell", "hyperlink", "autoFilter", "sortState", "sortCondition")
_VML_SHAPE = re.compile(rb"<(\w+):shape\b.*?</\1:shape>", re.DOTALL)
_VML_ROW = re.compile(rb"(:Row>\s*)(\d+)")
_VML_ANCHOR = re.compile(rb"(:Anchor>\s*(?:\d+,\s*){2})(\d+)((?:,\s*\d+){3},\s*)(\d+)")


def shift_attachments(batch: Batch, sheet: Sheet, shift: RowShift, movement: Movement) -> None:
    draft = batch.draft
    for rule in list(sheet.root.iter(*(f"{{*}}{name}" for name in _RULES))):
        _shift_rule(sheet, rule, shift, movement)
    for element in list(sheet.root.iter(*(f"{{*}}{name}" for name in _ADDRESSED))):
        area = _shift_address(element, shift)
        if area is None or (local_name(element) == "mergeCell" and area.height == area.width == 1):
            draft.unrelate(sheet.part, relationship_id(element))
            prune(sheet, element)
    for page_break in sheet.root.iterfind("{*}rowBreaks/*"):
        page_break.set("id", str(_nearest(shift, int(page_break.get("id", "0")) + 1) - 1))
    _shift_anchors(sheet.root, shift)

    for link in draft.relationships(sheet.part):
        if not draft.has(link.part):
            continue
        if link.kind in ("table", "pivotTable", "comments", "threadedComment"):
            for element in draft.edit(link.part).xpath("descendant-or-self::*[@ref]"):
                if _shift_address(element, shift) is None:
                    remove(element)
        elif link.kind == "drawing":
            _shift_anchors(draft.edit(link.part), shift)
        elif link.kind == "vmlDrawing":
            draft.put(link.part, [_VML_SHAPE.sub(lambda shape: _shifted_shape(shape[0], shift), draft.read(link.part))])


def _shift_address(element: Element, shift: RowShift) -> Area | None:
    area = Area.parse(element.get("ref", ""))
    if area := area and shift.area(area):
        element.set("ref", str(area))
    return area


def _shift_rule(sheet: Sheet, rule: Element, shift: RowShift, movement: Movement) -> None:
    before = covered(rule)
    after = [piece for area in before for piece in shift.carried(area)]
    cover(sheet, rule, after)
    if not after:
        return

    def new_address(reference: Reference) -> str | None:
        """A relative row is a distance from the rule's first cell, wherever that now is."""
        if reference.sheet or local_name(rule) == "sparkline" or all(end.fixed_row for end in reference.corners):
            return None
        down = after[0].top - before[0].top
        ends = (
            replace(end, row=end.row and (_nearest(shift, end.row) if end.fixed_row else max(end.row + down, 1)))
            for end in reference.corners
        )
        return ":".join(map(str, ends))

    def new_area(reference: Reference) -> Area | None:
        return reference.area if new_address(reference) else movement.new_area(reference)

    for formula in rule.iter(*FORMULA_TAGS):
        if formula.text:
            formula.text = rewrite(Movement(sheet.name, new_area).adjust(formula.text), new_address)


def _nearest(shift: RowShift, row: int) -> int:
    """Where a row goes, or the row that takes its place."""
    return shift.row(row) or shift.first or row


def _shift_anchors(root: Element, shift: RowShift) -> None:
    """A chart, picture or control goes with its top row, and keeps its height."""
    for start in root.iter("{*}from"):
        anchor, top = start.getparent(), start.findtext("{*}row")
        if anchor is not None and top and anchor.get("editAs") != "absolute":
            down = _nearest(shift, int(top) + 1) - 1 - int(top)
            for row in (*anchor.iterfind("{*}from/{*}row"), *anchor.iterfind("{*}to/{*}row")):
                row.text = str(int(row.text or "0") + down)


def _shifted_shape(shape: bytes, shift: RowShift) -> bytes:
    """The box of a note, or a form control. Such parts are often not well-formed XML. Their rows count from 0."""
    cell, anchor = _VML_ROW.search(shape), _VML_ANCHOR.search(shape)
    if not (place := cell or anchor):
        return shape
    row = int(place[2]) + 1
    if cell and shift.row(row) is None:
        return b""
    down = _nearest(shift, row) - row

    def moved(number: bytes) -> bytes:
        return b"%d" % max(int(number) + down, 0)

    shape = _VML_ROW.sub(lambda found: found[1] + moved(found[2]), shape)
    return _VML_ANCHOR.sub(lambda found: found[1] + moved(found[2]) + found[3] + moved(found[4]), shape)
