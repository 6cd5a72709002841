"""The buttons that work on the workbook, by the ids that they have in the ribbon."""

from collections.abc import Callable

from ...engine.commands import editing
from ...engine.model.problems import InvalidChain
from ...engine.sheets.marks import COLOURS, ICONS
from . import running, steps, testing, views
from .approving import with_approval
from .press import Press
from .request import outdated_addin
from .steps import on_steps

BUTTONS: dict[str, Callable[[Press], int | None]] = {
    "validate": running.validate_chain,
    "run": running.run_chain,
    "run_to_step": running.run_to_step,
    "run_all": running.run_all,
    "preview": running.preview_selection,
    "preview_exit": running.preview_exit,
    "new_chain": steps.new_chain,
    "add_in_cells": steps.add_in_cells,
    "edit_in_cells": steps.edit_in_cells,
    "rename": steps.rename,
    "copy": steps.copy,
    "paste": steps.paste,
    "delete": on_steps(editing.DeleteSteps),
    **{f"move_{to}": on_steps(editing.MoveSteps, to) for to in ("up", "down", "top", "bottom")},
    "enable": on_steps(editing.EnableSteps),
    "debug": on_steps(editing.DebugSteps),
    **{f"colour_{name or 'none'}": on_steps(editing.ColourSteps, name) for name in ("", *COLOURS)},
    **{f"icon_{name or 'none'}": on_steps(editing.IconSteps, name) for name in ("", *ICONS)},
    "group": steps.group,
    "invert": steps.invert,
    "clear_chain": steps.clear_chain,
    "tidy": steps.tidy,
    "undo": steps.undo,
    "redo": steps.redo,
    "test_input": testing.choose_test_input,
    "run_tests": testing.run_all_tests,
    "tree": views.show_tree,
    "log": views.show_log,
    "export_log": views.export_log_to_csv,
    "actions": views.show_actions,
    "shortcuts": views.show_shortcuts,
}


def press_button(press: Press) -> int:
    if press.click.control not in BUTTONS:
        raise outdated_addin()
    try:
        return with_approval(BUTTONS[press.click.control], press) or 0
    except InvalidChain as invalid:
        running.show_problems(press, invalid.problems)
        raise
