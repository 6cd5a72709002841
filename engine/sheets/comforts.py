"""What makes a chain sheet pleasant. Most of it is conditional formats, so that it follows what is typed."""

from collections.abc import Mapping
from itertools import groupby

from msgspec.structs import replace

from ..model.cells import Area, Grid, column_letters
from ..model.chain import Chain, Header
from ..model.changes import Change, SetColumns, SetHighlights, SetValidation, Style, StyleCells
from ..model.limits import EXCEL_ROWS
from . import look
from .dropdowns import dropdowns, of_step
from .layout import CHAIN_WIDTHS, as_text, description_look, frozen, whole_column
from .marks import COLOURS

_FOLDED = (Header.TIME, Header.COLOUR)
_CENTRED = Style(align="center")
_COLUMN_STYLES = {
    Header.STEP: Style(bold=True),
    Header.NOTE: Style(align="left", indent=1),
    Header.OFF: _CENTRED,
    Header.DEBUG: _CENTRED,
    Header.ICON: _CENTRED,
    Header.STATUS: _CENTRED,
    Header.IN: Style(number_format=look.COUNT.number_format, align="right"),
    Header.OUT: Style(number_format=look.COUNT.number_format, align="right"),
    Header.TIME: Style(number_format=look.SECONDS.number_format, align="right"),
}
_HEADER_TIPS = {
    Header.STEP: "The step's name, for other steps to refer to. It may be left blank.",
    Header.ACTION: "What the step does. A row with an action starts a step. ETL Actions describes them all.",
    Header.SETTING: "Blank for the main setting, one of the action's own, or a [name] of yours. One to a row.",
    Header.VALUE: "The setting's value. Formulas are Excel's, over [Column]. Text takes ${parameter}.",
    Header.FROM: "Where the rows come from: Step or Step.exit. Blank means the step above.",
    Header.WHEN: "Run only after Step.ok, Step.empty, Step.success or Step.failed, or on failed or always.",
    Header.OFF: "Any mark switches off the step or, on a later row, that one setting.",
    Header.DEBUG: "Any mark copies the step's first rows to ETL Debug.",
    Header.STATUS: "Status, In, Out and Time are filled in by each run.",
}


def comforts(chain: Chain, grid: Grid) -> list[Change]:
    """For a chain that has every column, in a workbook that has `ETL Actions`. No value is changed."""
    sheet, header_row = chain.sheet, chain.header_row
    columns = chain.columns
    changes: list[Change] = [
        StyleCells(sheet, [*map(whole_column, columns.values())], Style(vertical="top", wrap=True))
    ]
    changes += [StyleCells(sheet, [whole_column(columns[header])], style) for header, style in _COLUMN_STYLES.items()]
    changes += as_text(grid, columns[Header.VALUE])
    for header, column in columns.items():
        folded = header in _FOLDED or None
        changes.append(SetColumns(sheet, column, column, CHAIN_WIDTHS[header], folded, folded and 1))
    if header_row > 1:
        changes += description_look(sheet, 1, header_row - 1, max(columns.values()))
    changes += [
        StyleCells(
            sheet, [Area(header_row, min(grid.rows[header_row]), header_row, max(grid.rows[header_row]))], look.HEADER
        ),
        frozen(sheet, header_row),
        *_highlights(chain),
        *dropdowns(chain),
    ]
    return changes + [
        SetValidation(sheet, [Area.of_cell(header_row, columns[header])], None, header.value, tip)
        for header, tip in _HEADER_TIPS.items()
    ]


def new_rows_look(chain: Chain, first: int, count: int) -> list[Change]:
    """Inserted rows look like the row above, which may be the header or hold a date."""

    def rows(header: Header, style: Style) -> list[Change]:
        column = chain.columns.get(header)
        return [StyleCells(chain.sheet, [Area(first, column, last, column)], style)] if column else []

    last = first + count - 1
    changes = rows(Header.VALUE, Style(number_format="@"))
    if first == chain.header_row + 1:
        plain = Style(bold=False, colour="", fill="", vertical="top")
        changes.append(StyleCells(chain.sheet, [Area(first, 1, last, max(chain.columns.values()))], plain))
        changes += rows(Header.STEP, _COLUMN_STYLES[Header.STEP])
    return changes


def _highlights(chain: Chain) -> list[Change]:
    """They cover whole columns, so that inserting and moving rows never leaves a gap in them.

    LibreOffice applies only the first rule that holds for a cell, so each rule gives a whole look.
    """
    cell = {header: f"${column_letters(column)}1" for header, column in chain.columns.items()}
    in_body = f"ROW()>ROW(${column_letters(chain.cell.column)}${chain.header_row})"
    starts_step = f'{in_body},{cell[Header.ACTION]}<>""'
    step_off = _marked(of_step(chain, Header.OFF, 1))
    greyed, ruled = Style(colour="A0A6AE", italic=True), Style(top_border=look.RULE)

    def saying(header: Header, looks: Mapping[str, Style]) -> list[tuple[str, Style]]:
        return [(f'TRIM({cell[header]})="{text}"', style) for text, style in looks.items()]

    coloured = saying(Header.COLOUR, {name: Style(fill=fill) for name, fill in COLOURS.items()})
    own = {
        Header.STEP: coloured,
        Header.ACTION: coloured,
        Header.STATUS: saying(Header.STATUS, {status.value: style for status, style in look.STATUS_STYLES.items()}),
        Header.GROUP: [(f'{cell[Header.GROUP]}<>""', Style(fill=look.BAND, colour=look.BRAND))],
        Header.DEBUG: [(_marked(cell[Header.DEBUG]), Style(fill=COLOURS["purple"], bold=True))],
    }
    by_column = {column: own.get(header, []) for header, column in chain.columns.items()}
    changes: list[Change] = []
    for special, run in groupby(range(min(by_column), max(by_column) + 1), lambda at: by_column.get(at, [])):
        rules = [
            (f"=AND({starts_step},{step_off})", replace(greyed, top_border=look.RULE)),
            (f"=AND({in_body},OR({_marked(cell[Header.OFF])},{step_off}))", greyed),
            *((f"=AND({starts_step},{test})", replace(style, top_border=look.RULE)) for test, style in special),
            (f"=AND({starts_step})", ruled),
        ]
        columns = list(run)
        changes.append(SetHighlights(chain.sheet, Area(1, columns[0], EXCEL_ROWS, columns[-1]), rules))
    return changes


def _marked(cell: str) -> str:
    return f'ISERROR(FIND("|"&LOWER(TRIM({cell}))&"|","||false|no|0|"))'
