"""What Excel for Mac is asked directly, in its AppleScript terms. `windows.py` has the same functions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from appscript import CommandError, k

from ...engine.model.cells import ErrorValue
from ...engine.model.problems import ChainsheetError, Refused
from .faults import ExcelBusy, ExcelGone, ExcelRefused

_NOT_PERMITTED, _TIMED_OUT, _GONE = -1743, -1712, (-600, -609)


def import_xlwings() -> Any:
    import xlwings

    return xlwings


def wait_while_busy(seconds: float) -> None:
    """An Apple event waits, and times out, by itself."""


def explain(error: Exception) -> ChainsheetError | None:
    if not isinstance(error, CommandError):
        return None
    if error.errornumber == _NOT_PERMITTED:
        return Refused(
            "macOS does not let Python control Excel. Allow it in System Settings, "
            "under Privacy & Security, Automation."
        )
    if error.errornumber == _TIMED_OUT:
        return ExcelBusy()
    return ExcelGone() if error.errornumber in _GONE else ExcelRefused(error.errormessage)


def apps(xlwings: Any, window: int) -> list[Any]:
    return list(xlwings.apps)


def pinned(app: Any, book: Any) -> Any:
    """A workbook from a loop is known by its place, which changes as others are opened."""
    return app.books[book.name]


@contextmanager
def hands_off(app: Any) -> Iterator[None]:
    """Excel for Mac cannot be made to ignore the keyboard."""
    yield


def _rows(block: Any) -> Sequence[Sequence[Any]]:
    if not isinstance(block, list):
        return [[block]]
    return block if isinstance(block[0], list) else [block]


def full_name(book: Any) -> str:
    return str(book.api.full_name.get())


def date1904(book: Any) -> bool:
    return bool(book.api.date_1904.get())


def tab_names(book: Any) -> list[str]:
    return list(book.api.sheets.name.get())


def sheets_locked(book: Any) -> bool:
    return bool(book.api.protect_structure.get())


def protected(sheet: Any) -> bool:
    return bool(sheet.api.protect_contents.get())


def scratch_folder() -> Path:
    """Excel's sandbox lets it save here without asking."""
    return Path.home() / "Library/Containers/com.microsoft.Excel/Data"


def save_copy(book: Any, path: Path) -> bool:
    """Excel for Mac has no such command."""
    return False


def read_values(cells: Any) -> list[list[Any]]:
    """An error has no value, and is known by the text that it shows."""

    def value(held: Any, shown: str) -> Any:
        if held in ("", k.missing_value):
            return ErrorValue(shown) if shown.startswith("#") else None
        return held

    rows = zip(_rows(cells.api.value2.get()), _rows(cells.api.string_value.get()), strict=True)
    return [list(map(value, held, shown, strict=True)) for held, shown in rows]


def write_values(cells: Any, rows: Sequence[Sequence[object]]) -> None:
    cells.api.value.set([["" if value is None else value for value in row] for row in rows])


def read_formulas(cells: Any) -> Sequence[Sequence[Any]]:
    return _rows(cells.api.formula.get())


def write_formula(cells: Any, formula: str) -> None:
    cells.api.formula.set(formula)


def number_format(cells: Any) -> str | None:
    found = cells.api.number_format.get()
    return found if isinstance(found, str) else None


def set_number_format(cells: Any, code: str) -> None:
    cells.api.number_format.set(code)


def count_filled(cells: Any) -> int:
    return int(cells.sheet.book.app.api.evaluate(name=f"COUNTA({cells.api.get_address(external=True)})"))


def unlocked(cells: Any) -> bool:
    return cells.api.locked.get() is False


def fill_down(cells: Any) -> None:
    cells.api.fill_down()


def move_cells_left(cells: Any, before: Any) -> None:
    cells.api.cut_range()
    before.api.insert_into_range(shift=k.shift_to_right)


def add_last_sheet(book: Any, name: str) -> None:
    book.sheets.add(name, after=book.sheets[-1])


def delete_table(table: Any) -> None:
    table.api.delete()


def hide_name(name: Any) -> None:
    name.api.visible.set(False)


def redefine(name: Any, formula: str) -> None:
    name.api.references.set(formula)


def in_own_language(name: Any) -> str:
    return str(name.api.reference_local.get())


def list_separator(app: Any) -> str:
    return str(app.api.get_international(data_type=k.list_separator))


def set_tab_colour(sheet: Any, red: int, green: int, blue: int) -> None:
    sheet.api.sheet_tab.color.set((red, green, blue))


def set_underline(cells: Any, on: bool) -> None:
    cells.api.font_object.underline.set(k.underline_style_single if on else k.underline_style_none)


def reset_font_colour(cells: Any) -> None:
    cells.api.font_object.font_color_index.set(k.color_index_automatic)


def set_indent(cells: Any, level: int) -> None:
    cells.api.indent_level.set(level)


def add_link(cell: Any, target: str) -> None:
    cell.api.make(at=cell.api, new=k.hyperlink, with_properties={k.address: "", k.sub_address: target})


def remove_links(cells: Any) -> None:
    cells.api.clear_hyperlinks()


def add_validation(cells: Any, source: str | None, title: str, tip: str) -> None:
    validation = cells.api.validation
    if source is None:
        validation.add_data_validation(type=k.validate_input_only)
    else:
        validation.add_data_validation(type=k.validate_list, formula1=source)
    validation.show_error.set(False)
    validation.input_title.set(title)
    validation.input_message.set(tip)


def highlighted_address(rule: Any) -> str:
    return str(rule.impl.xl.applies_to.get_address())


def set_outline(lines: Any, level: int) -> None:
    lines.api.outline_level.set(level + 1)


def put_summaries_above(sheet: Any) -> None:
    sheet.api.outline_object.summary_row.set(k.summary_above)


def clear_outline(sheet: Any) -> None:
    sheet.api.used_range.clear_outline()


def freeze_rows(book: Any, rows: int) -> None:
    window = book.api.windows[1]
    columns = window.split_column.get() if window.freeze_panes.get() else 0
    window.freeze_panes.set(False)
    window.split.set(False)
    window.scroll_row.set(1)
    window.scroll_column.set(1)
    window.split_column.set(columns)
    window.split_row.set(rows)
    window.freeze_panes.set(bool(rows or columns))


def remove_filter(sheet: Any) -> None:
    sheet.api.autofilter_mode.set(False)


def add_filter(cells: Any) -> None:
    cells.api.autofilter_range(field=1)


def is_filtered(sheet: Any) -> bool:
    return bool(sheet.api.filter_mode.get())


def show_all_rows(sheet: Any) -> None:
    if is_filtered(sheet):
        sheet.api.show_all_data()


def pivot_source(pivot: Any) -> str:
    found = pivot.api.source_data.get()
    return found if isinstance(found, str) else ""


def select(sheet: Any, addresses: Sequence[str]) -> None:
    sheet.api.cells[",".join(addresses)].select()


def ask(app: Any, question: str, title: str, default: str) -> str | None:
    answer = app.api.input_box(prompt=question, title=title, default=default, timeout=-1)
    return answer if isinstance(answer, str) else None
