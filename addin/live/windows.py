"""What Windows' Excel is asked directly, over COM. `mac.py` has the same functions."""

import atexit
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...engine.model.cells import ErrorValue
from ...engine.model.home import cache_folder
from ...engine.model.problems import ChainsheetError, Refused
from .faults import ExcelBusy, ExcelGone, ExcelRefused

_BACK_END = "xlwings._xlwindows"
_US_ENGLISH = 1033
_GET, _PUT = 2, 4
_BUSY = (-2147418111, -2147417846, -2146777998)
_GONE = (-2147023174, -2147023170, -2147417848)
_ERROR_BASE = -2146828288
_ERRORS = {
    2000: "#NULL!",
    2007: "#DIV/0!",
    2015: "#VALUE!",
    2023: "#REF!",
    2029: "#NAME?",
    2036: "#NUM!",
    2042: "#N/A",
    2045: "#SPILL!",
    2050: "#CALC!",
}


def import_xlwings() -> Any:
    try:
        import xlwings
    finally:
        # At exit, this hook would kill every Excel that has no workbook window.
        if _BACK_END in sys.modules:
            atexit.unregister(sys.modules[_BACK_END].cleanup)
    if _BACK_END not in sys.modules:
        raise Refused("Excel cannot be reached from this Python. It needs Windows with pywin32, or macOS.")
    return xlwings


class _Patience(int):
    """xlwings retries a rejected call at full speed while `attempt < N_COM_ATTEMPTS`. This bounds the time."""

    seconds = 0.0
    _deadline = 0.0

    def __gt__(self, attempt: int) -> bool:
        if attempt == 1:
            self._deadline = time.monotonic() + self.seconds
        else:
            time.sleep(min(0.005 * attempt, 0.2))
        return time.monotonic() < self._deadline


def wait_while_busy(seconds: float) -> None:
    patience = _Patience(1_000_000)
    patience.seconds = seconds
    vars(sys.modules[_BACK_END])["N_COM_ATTEMPTS"] = patience


def explain(error: Exception) -> ChainsheetError | None:
    back_end = sys.modules[_BACK_END]
    if isinstance(error, back_end.ExcelBusyError):
        return ExcelBusy()
    if not isinstance(error, back_end.pywintypes.com_error):
        return None
    code, reason, details, _ = error.args
    if code in _BUSY or (details and details[5] in _BUSY):
        return ExcelBusy()
    return ExcelGone() if code in _GONE else ExcelRefused((details and details[2]) or str(reason))


def apps(xlwings: Any, window: int) -> list[Any]:
    """The Excel that has this window, so that another one's being busy does not matter; else all of them."""
    process = window and sys.modules[_BACK_END].win32process.GetWindowThreadProcessId(window)[1]
    running = list(xlwings.apps)
    return [app for app in running if app.pid == process] or running


def pinned(app: Any, book: Any) -> Any:
    return book


@contextmanager
def hands_off(app: Any) -> Iterator[None]:
    """No cell can be put in edit mode meanwhile. Entering fails if one already is."""
    with app.properties(interactive=False):
        yield


def _in_english(target: Any, name: str, *value: object) -> Any:
    """Called in the user's language, Excel speaks it: `JJJJ` for `yyyy`, and `SUMME` for `SUM`."""
    com = target.api._oleobj_

    def call() -> Any:
        return com.Invoke(com.GetIDsOfNames(name), _US_ENGLISH, _PUT if value else _GET, not value, *value)

    return sys.modules[_BACK_END].COMRetryMethodWrapper(call)()


def _rows(block: Any) -> Sequence[Sequence[Any]]:
    return block if isinstance(block, tuple) else ((block,),)


def full_name(book: Any) -> str:
    return str(book.api.FullName)


def date1904(book: Any) -> bool:
    return bool(book.api.Date1904)


def tab_names(book: Any) -> list[str]:
    return [tab.Name for tab in book.api.Sheets]


def sheets_locked(book: Any) -> bool:
    return bool(book.api.ProtectStructure)


def protected(sheet: Any) -> bool:
    return bool(sheet.api.ProtectContents)


def scratch_folder() -> Path:
    return cache_folder()


def save_copy(book: Any, path: Path) -> bool:
    book.api.SaveCopyAs(str(path))
    return True


def read_values(cells: Any) -> list[list[Any]]:
    """Dates come as numbers. Numbers come as floats, so a whole number is the code of an error."""
    return [
        [ErrorValue(_ERRORS.get(v - _ERROR_BASE, "#VALUE!")) if type(v) is int else v for v in row]
        for row in _rows(cells.api.Value2)
    ]


def write_values(cells: Any, rows: Sequence[Sequence[object]]) -> None:
    _in_english(cells, "Value2", rows)


def read_formulas(cells: Any) -> Sequence[Sequence[Any]]:
    return _rows(_in_english(cells, "Formula"))


def write_formula(cells: Any, formula: str) -> None:
    _in_english(cells, "Formula", formula)


def number_format(cells: Any) -> str | None:
    """None if the cells differ."""
    found: str | None = _in_english(cells, "NumberFormat")
    return found


def set_number_format(cells: Any, code: str) -> None:
    _in_english(cells, "NumberFormat", code)


def count_filled(cells: Any) -> int:
    return int(cells.api.Application.WorksheetFunction.CountA(cells.api))


def unlocked(cells: Any) -> bool:
    return cells.api.Locked is False


def fill_down(cells: Any) -> None:
    cells.api.FillDown()


def move_cells_left(cells: Any, before: Any) -> None:
    cells.api.Cut()
    before.api.Insert(Shift=-4161)


def add_last_sheet(book: Any, name: str) -> None:
    """xlwings would move the user's last sheet to make way, out of any range of sheets that ends on it."""
    tabs = book.api.Sheets
    book.api.Worksheets.Add(Before=None, After=tabs(tabs.Count), Count=1).Name = name


def delete_table(table: Any) -> None:
    table.api.Delete()


def hide_name(name: Any) -> None:
    name.api.Visible = False


def redefine(name: Any, formula: str) -> None:
    _in_english(name, "RefersTo", formula)


def in_own_language(name: Any) -> str:
    return str(name.api.RefersToLocal)


def list_separator(app: Any) -> str:
    return str(app.api.International[4])


def set_tab_colour(sheet: Any, red: int, green: int, blue: int) -> None:
    sheet.api.Tab.Color = red + (green << 8) + (blue << 16)


def set_underline(cells: Any, on: bool) -> None:
    cells.api.Font.Underline = 2 if on else -4142


def reset_font_colour(cells: Any) -> None:
    cells.api.Font.ColorIndex = -4105


def set_indent(cells: Any, level: int) -> None:
    cells.api.IndentLevel = level


def add_link(cell: Any, target: str) -> None:
    cell.api.Hyperlinks.Add(Anchor=cell.api, Address="", SubAddress=target)


def remove_links(cells: Any) -> None:
    cells.api.ClearHyperlinks()


def add_validation(cells: Any, source: str | None, title: str, tip: str) -> None:
    validation = cells.api.Validation
    if source is None:
        validation.Add(Type=0)
    else:
        validation.Add(Type=3, AlertStyle=3, Operator=1, Formula1=source)
    validation.ShowError = False
    validation.InputTitle = title
    validation.InputMessage = tip


def highlighted_address(rule: Any) -> str:
    return str(rule.impl.xl.AppliesTo.Address)


def set_outline(lines: Any, level: int) -> None:
    lines.api.OutlineLevel = level + 1


def put_summaries_above(sheet: Any) -> None:
    sheet.api.Outline.SummaryRow = 0


def clear_outline(sheet: Any) -> None:
    sheet.api.Cells.ClearOutline()


def freeze_rows(book: Any, rows: int) -> None:
    window = book.api.Windows(1)
    columns = window.SplitColumn if window.FreezePanes else 0
    window.FreezePanes = False
    window.Split = False
    window.ScrollRow = window.ScrollColumn = 1
    window.SplitColumn = columns
    window.SplitRow = rows
    window.FreezePanes = bool(rows or columns)


def remove_filter(sheet: Any) -> None:
    sheet.api.AutoFilterMode = False


def add_filter(cells: Any) -> None:
    cells.api.AutoFilter(Field=1)


def _filters_in_use(sheet: Any) -> list[Any]:
    filters = [sheet.api.AutoFilter, *(table.AutoFilter for table in sheet.api.ListObjects)]
    return [one for one in filters if one is not None and one.FilterMode]


def is_filtered(sheet: Any) -> bool:
    return bool(_filters_in_use(sheet))


def show_all_rows(sheet: Any) -> None:
    # The sheet's filter may be a table's too.
    for one in _filters_in_use(sheet):
        if one.FilterMode:
            one.ShowAllData()


def pivot_source(pivot: Any) -> str:
    """A table's name or a range's address. Blank if its rows come from outside the workbook."""
    return str(pivot.api.SourceData) if pivot.api.PivotCache().SourceType == 1 else ""


def select(sheet: Any, addresses: Sequence[str]) -> None:
    cells = sheet.api.Range(addresses[0])
    for address in addresses[1:]:
        cells = sheet.api.Application.Union(cells, sheet.api.Range(address))
    cells.Select()


def ask(app: Any, question: str, title: str, default: str) -> str | None:
    answer = app.api.InputBox(Prompt=question, Title=title, Default=default, Type=2)
    return answer if isinstance(answer, str) else None
