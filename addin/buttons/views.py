"""The View group."""

from datetime import datetime

from platformdirs import user_downloads_path

from ...engine.commands.comfort import write_actions_sheet
from ...engine.commands.log import export_log
from ...engine.commands.tree import tree
from ...engine.model.chain import ACTIONS_SHEET, LOG_SHEET, TREE_SHEET
from ...engine.model.names import find
from ...engine.model.problems import Refused
from ..launcher.ribbon import ribbon_xml
from .press import Press


def show_tree(press: Press) -> None:
    tree(press.book, press.chain_name, save=True)
    press.screen.select(TREE_SHEET)


def show_log(press: Press) -> None:
    press.screen.select(_log_sheet(press))


def export_log_to_csv(press: Press) -> None:
    _log_sheet(press)
    workbook = press.book.path
    folder = workbook.parent if workbook.is_absolute() else user_downloads_path()
    path = folder / f"{workbook.stem} log {datetime.now():%Y-%m-%d %H.%M.%S}.csv"
    export_log(press.book, path)
    press.screen.tell(f"The log was saved as {path}")


def show_actions(press: Press) -> None:
    write_actions_sheet(press.book)
    press.screen.select(ACTIONS_SHEET)


def show_shortcuts(press: Press) -> None:
    tips = (control.get("screentip", "").removesuffix(")").split(" (") for control in ribbon_xml().iter("{*}button"))
    keys = "\n".join(f"{tip[1]}\t{tip[0]}" for tip in tips if len(tip) == 2)
    press.screen.tell(f"{keys}\n\nOn Windows, press Alt and then C to see a key for every button.")


def _log_sheet(press: Press) -> str:
    if sheet := find(LOG_SHEET, press.book.sheet_names()):
        return sheet
    raise Refused("there is no log yet. Run a chain first.")
