"""Excel skips filtered rows when it fills, moves or deletes a block, so filters are lifted meanwhile."""

from functools import partial
from typing import Any

from ...engine.model.names import find
from .native import native
from .workbook import Workbook


def lift_filters(workbook: Workbook, name: str) -> None:
    sheet = workbook.sheet(name)
    if not native.is_filtered(sheet):
        return
    for table in sheet.tables:
        headers = _headers(table)
        for rule in table.autofilter.criteria:
            if _can_be_set_again(rule):
                table.autofilter.clear(rule.field)
                workbook.afterwards.append(partial(_filter, workbook, table, headers[rule.field - 1], rule))
    if native.is_filtered(sheet):
        native.show_all_rows(sheet)
        workbook.notes.append(
            f"The filter on '{workbook.sheet_name(name)}' was cleared, so that every row was reached."
        )


def _can_be_set_again(rule: Any) -> bool:
    """xlwings would set a wildcard again as a plain character."""
    operands = "".join(filter(None, [rule.value1, rule.value2, *(rule.values or ())]))
    return rule.type in ("values", "comparison") and not {"*", "?"} & set(operands)


def _headers(table: Any) -> list[str]:
    return [column.name for column in table.columns]


def _filter(workbook: Workbook, table: Any, header: str, rule: Any) -> None:
    with workbook.or_else_note(f"The filter on [{header}] could not be set again."):
        headers = _headers(table)
        if (found := find(header, headers)) is None:
            return
        field = headers.index(found) + 1
        if rule.type == "values":
            table.autofilter.apply_values(field, rule.values)
        else:
            table.autofilter.apply_comparison(field, rule.operator, rule.value1, rule.value2)
