"""The changes to how cells look and behave, as opposed to what they hold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...engine.model import changes as c
from ...engine.model.cells import Area, CellRef, column_letters, quote_sheet
from ...engine.model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from ...engine.xlsx.references import copied
from ...engine.xlsx.rules import fitted_tip
from .native import native
from .workbook import OWN_NAME, Workbook
from .writing import AS_TEXT

_MARK = '="Chainsheet found a problem"<>""'
"""A highlight that always holds. It lies over the cell's own look, and has no word that Excel would translate."""
_MARK_STYLE = c.Style(fill="FFC7CE", colour="9C0006")


def address(area: Area) -> str:
    if area.height == EXCEL_ROWS:
        return f"{column_letters(area.left)}:{column_letters(area.right)}"
    return f"{area.top}:{area.bottom}" if area.width == EXCEL_COLUMNS else str(area)


def style_cells(workbook: Workbook, change: c.StyleCells) -> None:
    for area in change.areas:
        _style(workbook.sheet(change.sheet).range(address(area)), change.style)


def _style(cells: Any, style: c.Style) -> None:
    if style.number_format is not None:
        native.set_number_format(cells, style.number_format)
    for name, value in (("bold", style.bold), ("italic", style.italic), ("size", style.size)):
        if value is not None:
            setattr(cells.font, name, value)
    layout = {"horizontal_alignment": style.align, "vertical_alignment": style.vertical, "wrap_text": style.wrap}
    for name, choice in layout.items():
        if choice is not None:
            setattr(cells, name, choice)
    if style.underline is not None:
        native.set_underline(cells, style.underline)
    if style.indent is not None:
        native.set_indent(cells, style.indent)
    if style.colour:
        cells.font.color = _hex(style.colour)
    elif style.colour == "":
        native.reset_font_colour(cells)
    if style.fill is not None:
        cells.color = _hex(style.fill)
    if style.top_border is not None:
        sides = ["edge_top", "inside_horizontal"] if cells.shape[0] > 1 else ["edge_top"]
        if style.top_border:
            cells.borders.set(sides, line_style="continuous", weight="thin", color=_hex(style.top_border))
        else:
            cells.borders.set(sides, line_style=None)


def _hex(colour: str | None) -> str | None:
    return f"#{colour}" if colour else None


def set_links(workbook: Workbook, change: c.SetLinks) -> None:
    for position, target in change.links.items():
        cell = workbook.cells(change.sheet, Area.of_cell(*position))
        if target is None:
            native.remove_links(cell)
            continue
        was_empty = cell.raw_value in (None, "")
        native.add_link(cell, str(target))
        # Excel writes a link's target into an empty cell, and drops the link if the cell is emptied.
        if was_empty:
            cell.raw_value = AS_TEXT


def set_validation(workbook: Workbook, change: c.SetValidation) -> None:
    title, tip = fitted_tip(change.title, change.tip)
    with _list_source(workbook, change) as source:
        for area in change.areas:
            cells = workbook.sheet(change.sheet).range(address(area))
            cells.data_validation.delete()
            if source or title or tip:
                native.add_validation(cells, source, title, tip)


@contextmanager
def _list_source(workbook: Workbook, change: c.SetValidation) -> Iterator[str | None]:
    if not change.choices or not change.areas:
        yield None
    elif not isinstance(change.choices, str):
        yield native.list_separator(workbook.app).join(change.choices)
    elif Area.parse(change.choices.removeprefix("=")):
        with _standing_on(workbook, change.sheet, change.areas[0]):
            yield change.choices
    else:
        # Excel refuses a list whose formula gives an error at present, as a dependent list's does until its
        # first choice is made. It accepts a name, and lets the name be changed afterwards.
        first = change.areas[0]
        pattern = f"{change.sheet} {first.left} {copied(change.choices, EXCEL_ROWS // 2 - first.top, 0)}"
        label = f"{OWN_NAME}list_{sha256(pattern.encode()).hexdigest()[:12]}"
        name = workbook.book.names.add(label, f"={quote_sheet(workbook.sheet_name(change.sheet))}!$A$1")
        native.hide_name(name)
        yield f"={label}"
        with _standing_on(workbook, change.sheet, first):
            native.redefine(name, change.choices)


def set_highlights(workbook: Workbook, change: c.SetHighlights) -> None:
    cells = workbook.sheet(change.sheet).range(address(change.area))
    for rule in reversed(list(cells.conditional_formats)):
        if Area.parse(native.highlighted_address(rule)) == change.area:
            rule.delete()
    with _standing_on(workbook, change.sheet, change.area):
        # Each new rule takes first place.
        for formula, style in reversed(change.rules):
            _highlight(cells, _as_typed(workbook, change.sheet, formula), style)


def mark_problems(workbook: Workbook, faulty: Sequence[CellRef], sheets: Sequence[str]) -> None:
    """Mark these cells, and take earlier marks off these sheets."""
    for name in sheets:
        sheet = workbook.sheet(name)
        if native.protected(sheet):
            continue
        for rule in reversed(list(sheet.cells.conditional_formats)):
            if rule.formula == _MARK:
                rule.delete()
        for cell in sorted(set(faulty)):
            if cell.sheet == name:
                _highlight(sheet.range(cell.address), _MARK, _MARK_STYLE)


def _highlight(cells: Any, formula: str, style: c.Style) -> None:
    cells.conditional_formats.add_custom(
        formula,
        fill_color=_hex(style.fill),
        font_color=_hex(style.colour),
        font_bold=style.bold,
        font_italic=style.italic,
    )


@contextmanager
def _standing_on(workbook: Workbook, name: str, area: Area) -> Iterator[None]:
    """Excel takes a rule's references as relative to the active cell."""
    with workbook.in_front(name) as sheet:
        selection = workbook.app.selection
        sheet.range((area.top, area.left)).select()
        try:
            yield
        finally:
            if selection is not None:
                selection.select()


def _as_typed(workbook: Workbook, sheet: str, formula: str) -> str:
    """Rules take formulas only in the user's language, into which a defined name translates."""
    name = workbook.book.names.add(f"{OWN_NAME}formula", "=0")
    try:
        native.redefine(name, formula)
        typed = native.in_own_language(name)
    finally:
        name.delete()
    own = workbook.sheet_name(sheet)
    return typed.replace(f"{quote_sheet(own)}!", "")


def set_columns(workbook: Workbook, change: c.SetColumns) -> None:
    columns = workbook.sheet(change.sheet).range(address(Area(1, change.first, EXCEL_ROWS, change.last)))
    if change.width is not None:
        columns.column_width = min(change.width, 255)
    if change.outline is not None:
        native.set_outline(columns, change.outline)
    if change.hidden is not None:
        columns.column_hidden = change.hidden


def outline_rows(workbook: Workbook, change: c.OutlineRows) -> None:
    sheet = workbook.sheet(change.sheet)
    native.put_summaries_above(sheet)
    numbered = enumerate(sorted(change.levels))
    for (_, level), run in groupby(numbered, lambda pair: (pair[1] - pair[0], change.levels[pair[1]])):
        rows = [row for _, row in run]
        native.set_outline(sheet.range(f"{rows[0]}:{rows[-1]}"), min(level, 7))


def freeze_rows(workbook: Workbook, change: c.FreezeRows) -> None:
    # With the screen still, Excel freezes at the wrong place.
    with workbook.in_front(change.sheet), workbook.app.properties(screen_updating=True):
        native.freeze_rows(workbook.book, change.rows)


def set_filter(workbook: Workbook, change: c.SetFilter) -> None:
    native.remove_filter(workbook.sheet(change.sheet))
    native.add_filter(workbook.cells(change.sheet, change.area))


def place_picture(workbook: Workbook, change: c.PlacePicture) -> None:
    sheet = workbook.sheet(change.sheet)
    if change.name in sheet.pictures:
        sheet.pictures[change.name].delete()
    with TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        path.write_bytes(change.png)
        sheet.pictures.add(path, name=change.name, anchor=sheet.range((change.row, change.column)))
