"""Validations and conditional formats: rules that cover areas, with formulas relative to their first cell."""

from collections.abc import Sequence

from ..model.cells import Area
from ..model.changes import SetHighlights, SetValidation
from .areas import parse_areas, spell_areas, without
from .batch import Batch
from .cell_changes import stored_formula
from .markup import Element, add, escape_attribute, escape_text, local_name, recount
from .references import copied
from .rules import dropdown_list, fitted_tip
from .sheet import Sheet

FORMULA_TAGS = ("{*}f", "{*}formula", "{*}formula1", "{*}formula2")


def covered(rule: Element) -> tuple[Area, ...]:
    """Rules in Excel's later extensions hold their areas in a child, and not in an attribute."""
    return parse_areas(rule.get("sqref") or rule.findtext("{*}sqref") or "")


def cover(sheet: Sheet, rule: Element, areas: Sequence[Area]) -> None:
    """Give a rule new areas. One that is left with none is removed."""
    if not areas:
        prune(sheet, rule)
    elif (child := rule.find("{*}sqref")) is not None:
        child.text = spell_areas(areas)
    else:
        rule.set("sqref", spell_areas(areas))


def prune(sheet: Sheet, element: Element) -> None:
    """Remove an element, and each container that this leaves empty, since Excel rejects those."""
    while (parent := element.getparent()) is not None:
        parent.remove(element)
        emptied = not len(parent) or local_name(parent) == "sparklineGroup"
        if parent is sheet.root or not emptied:
            return recount(parent)
        element = parent
    return None


def set_validation(batch: Batch, change: SetValidation) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    for rule in list(sheet.root.iter("{*}dataValidation")):
        before = remaining = covered(rule)
        for hole in change.areas:
            remaining = tuple(piece for area in remaining for piece in without(area, hole))
        if remaining != before:
            cover(sheet, rule, remaining)
            for formula in rule.iter(*FORMULA_TAGS):
                if formula.text and remaining:
                    down, across = remaining[0].top - before[0].top, remaining[0].left - before[0].left
                    formula.text = copied(formula.text, down, across)
    if not change.areas or not (change.choices or change.title or change.tip):
        return
    title, tip = fitted_tip(change.title, change.tip)
    rules = sheet.child("dataValidations")
    settings = {
        "type": "list" if change.choices else None,
        "allowBlank": 1,
        "showInputMessage": 1,
        "promptTitle": escape_attribute(title) or None,
        "prompt": escape_attribute(tip) or None,
        "sqref": spell_areas(change.areas),
    }
    rule = add(rules, "dataValidation", settings)
    if change.choices and isinstance(change.choices, str):
        add(rule, "formula1").text = stored_formula(change.choices)
    elif change.choices:
        add(rule, "formula1").text = '"' + escape_text(dropdown_list(change.choices)).replace('"', '""') + '"'
    rules.set("count", str(len(rules)))


def set_highlights(batch: Batch, change: SetHighlights) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    for old in list(sheet.root.iter("{*}conditionalFormatting")):
        if covered(old) == (change.area,):
            prune(sheet, old)
    if not change.rules:
        return
    last = max((int(rule.get("priority", "0")) for rule in sheet.root.iter("{*}cfRule")), default=0)
    rules = sheet.new_child("conditionalFormatting")
    rules.set("sqref", str(change.area))
    for priority, (formula, look) in enumerate(change.rules, last + 1):
        settings = {"type": "expression", "dxfId": batch.styles.differential(look), "priority": priority}
        add(add(rules, "cfRule", settings), "formula").text = stored_formula(formula)
