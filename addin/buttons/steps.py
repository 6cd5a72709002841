"""The Steps group."""

from collections.abc import Callable
from itertools import groupby

from ...engine.actions.registry import find_action
from ...engine.commands import comfort, editing
from ...engine.commands.editing import Edit, Edited, SettingText
from ...engine.model.cells import Area, CellRef
from ...engine.model.chain import Header
from ...engine.model.limits import EXCEL_COLUMNS
from ...engine.model.names import plural
from ...engine.sheets.specs import spec_of
from .press import Press


def on_steps(edit: Callable[..., Edit], *how: str) -> Callable[[Press], None]:
    """A button that makes one edit of the selected steps."""
    return lambda press: _apply(press, edit(press.chain.sheet, press.rows, *how))


def new_chain(press: Press) -> None:
    name = press.screen.ask("What is the new chain called? Leave it blank for a number.")
    if name is not None:
        _apply(press, editing.NewChain(name.strip() or None))


def add_in_cells(press: Press) -> None:
    sheet = press.chain.sheet
    action = press.screen.ask("Which action? The Actions button lists them all.", "Calculate")
    if action:
        _apply(press, editing.AddStep(sheet, action, _insertion_point(press)))


def edit_in_cells(press: Press) -> None:
    step = press.steps[0]
    action = find_action(step.action.text)
    present = [spec_of(step, setting.name) for setting in step.settings]
    lacking = [spec for spec in action.own_settings() if spec.required and spec not in present] if action else []
    if lacking:
        kept = [SettingText(setting.name, setting.entry.text, setting.off) for setting in step.settings]
        settings = [*kept, *(SettingText(spec.name) for spec in lacking)]
        _apply(press, editing.SetStep(press.chain.sheet, step.row, settings=settings))
    chain = editing.find_chain(press.book, press.chain.sheet)
    (step,) = editing.selected_steps(chain, [step.row])
    values = sorted((setting.entry for setting in step.settings), key=lambda entry: bool(entry.text))
    first = CellRef(chain.sheet, step.row, chain.columns.get(Header.VALUE, step.cell.column))
    press.go_to(values[0].cell if values else first)
    press.screen.status(f"{step.name}: {action.summary() if action else 'choose an action first.'}")


def rename(press: Press) -> None:
    step = press.steps[0]
    name = press.screen.ask(f"What is {step.name} to be called?", step.name)
    if name is not None:
        _apply(press, editing.SetStep(press.chain.sheet, step.row, name=name))


def group(press: Press) -> None:
    name = press.screen.ask("What is the group called? Leave it blank to ungroup.", press.steps[0].group)
    if name is not None:
        _apply(press, editing.GroupSteps(press.chain.sheet, press.rows, name.strip()))


def copy(press: Press) -> None:
    press.screen.status(editing.copy_steps(press.book, press.chain.sheet, press.rows).summary)


def paste(press: Press) -> None:
    _apply(press, editing.PasteSteps(press.chain.sheet, _insertion_point(press)))


def invert(press: Press) -> None:
    _show(press, editing.other_steps(press.book, press.chain.sheet, press.rows))


def clear_chain(press: Press) -> None:
    chain = press.chain
    if press.screen.confirm(f"Delete the {plural(len(chain.steps), 'step')} of {chain.name}?"):
        _apply(press, editing.ClearChain(chain.sheet))


def tidy(press: Press) -> None:
    _show(press, comfort.tidy(press.book, press.chain_name))


def undo(press: Press) -> None:
    _show(press, editing.undo(press.book))


def redo(press: Press) -> None:
    _show(press, editing.redo(press.book))


def _insertion_point(press: Press) -> int:
    return press.rows[-1] if press.rows else press.cursor.row


def _apply(press: Press, edit: Edit) -> None:
    _show(press, editing.apply_edit(press.book, edit))


def _show(press: Press, edited: Edited) -> None:
    # Several steps stay selected, so that the next click finds them again.
    if edited.cell and len(edited.steps) < 2:
        press.go_to(edited.cell)
    elif edited.sheet:
        runs = [[row for _, row in run] for _, run in groupby(enumerate(edited.rows), lambda at: at[1] - at[0])]
        press.screen.select(edited.sheet, [Area(run[0], 1, run[-1], EXCEL_COLUMNS) for run in runs])
    press.screen.status(edited.summary)
    if edited.notes:
        press.screen.tell("\n\n".join([edited.summary, *edited.notes]))
