"""A chain sheet's dropdowns, which follow what is typed, and the tips on its actions and settings."""

from collections import defaultdict
from collections.abc import Sequence

from ..actions.base import Action
from ..actions.registry import find_action
from ..model.cells import Area, Grid, column_letters
from ..model.chain import ACTIONS_SHEET, Chain, Header
from ..model.changes import Change, SetValidation
from ..model.limits import EXCEL_ROWS
from ..model.names import find
from .actions_sheet import action_list, setting_list, takes, value_list
from .marks import COLOURS, ICONS, MARK
from .reading import read_chain
from .specs import default_of, listed_settings, spec_of


def dropdowns(chain: Chain) -> list[Change]:
    """For a chain that has every column, in a workbook that has `ETL Actions`."""
    top = chain.header_row + 1
    step, setting = (column_letters(chain.columns[header]) for header in (Header.STEP, Header.SETTING))
    steps = f"{step}${top}:{step}{top}"
    offered: dict[Header, Sequence[str] | str | None] = {
        # A row inserted under the header takes the header's tips.
        Header.STEP: None,
        Header.STATUS: None,
        Header.ACTION: action_list(),
        Header.SETTING: setting_list(of_step(chain, Header.ACTION, top)),
        Header.VALUE: value_list(of_step(chain, Header.ACTION, top), f"{setting}{top}", steps),
        Header.FROM: f"={steps}",
        Header.WHEN: ["failed", "always"],
        Header.OFF: [MARK],
        Header.DEBUG: [MARK],
        Header.ICON: list(ICONS.values()),
        Header.COLOUR: list(COLOURS),
    }
    columns = [
        SetValidation(chain.sheet, [Area(top, chain.columns[header], EXCEL_ROWS, chain.columns[header])], choices)
        for header, choices in offered.items()
    ]
    return [*columns, *_tips(chain)]


def renewed_dropdowns(sheets: Sequence[str], before: Grid, after: Grid) -> list[Change]:
    """Tips belong to cells, so an edit that changes a tidied chain's actions or settings lays them afresh."""
    old, new = read_chain(before), read_chain(after)
    if new is None or len(new.columns) < len(Header) or not find(ACTIONS_SHEET, sheets):
        return []
    return [] if old and _outline(old) == _outline(new) else dropdowns(new)


def _outline(chain: Chain) -> list[object]:
    return [(step.row, step.action.text, [(s.name_cell.row, s.name) for s in step.settings]) for step in chain.steps]


def of_step(chain: Chain, header: Header, row: int) -> str:
    """A formula for this column's cell of the step that a row belongs to: the last with text in Action."""
    spans = (column_letters(chain.columns[each]) for each in dict.fromkeys((Header.ACTION, header)))
    return 'LOOKUP("zz",' + ",".join(f"${column}$1:${column}{row}" for column in spans) + ")"


def _tips(chain: Chain) -> list[Change]:
    rows: dict[tuple[Header, str, str], list[int]] = defaultdict(list)
    for step in chain.steps:
        if (action := find_action(step.action.text)) is None:
            continue
        rows[Header.ACTION, action.name, _action_tip(action)].append(step.row)
        for setting in step.settings:
            if spec := spec_of(step, setting.name):
                default = "" if spec.required or not default_of(spec) else f" Default: {default_of(spec)}."
                tip = f"{spec.help} Takes: {takes(spec)}.{default}"
                rows[Header.SETTING, f"{action.name}: {spec.name}", tip].append(setting.name_cell.row)
    return [
        SetValidation(
            chain.sheet,
            [Area.of_cell(row, chain.columns[header]) for row in at],
            action_list() if header is Header.ACTION else setting_list(of_step(chain, Header.ACTION, at[0])),
            title,
            tip,
        )
        for (header, title, tip), at in rows.items()
    ]


def _action_tip(action: type[Action]) -> str:
    settings = ", ".join(spec.name for spec in listed_settings(action))
    exits = f" Exits: {', '.join(action.exits)}." if action.exits else ""
    return action.summary() + exits + (f" Settings: {settings}." if settings else "")
