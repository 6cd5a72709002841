"""`Start here`: the sheet on which a template opens and explains itself, and the chart on it."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from textwrap import wrap

import polars as pl
from pydantic import BaseModel, ConfigDict
lazy from openpyxl import Workbook
lazy from openpyxl.chart import BarChart
lazy from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef, StrRef
lazy from openpyxl.chart.series import Series, SeriesLabel
lazy from openpyxl.chart.shapes import GraphicalProperties
lazy from openpyxl.drawing.line import LineProperties
lazy from openpyxl.drawing.text import CharacterProperties, ParagraphProperties

from ..model.cells import Area, CellRef, column_letters, quote_sheet
from ..model.changes import AddSheet, Change, Position, SetCells, SetColumns, SetLinks, Style, StyleCells, WriteTable
from ..xlsx.blank import with_plain_styles
from . import look

WELCOME_SHEET = "Start here"

_RESULT_TAB = "5FA37A"
_WIDTHS = (2.5, 21, 72, 3)
_SERIES_COLOURS = (look.BRAND, "B8CDD6", "E0A030")
# Two rows, because Excel saves a range of one cell as a cell, and only a range follows a table.
_ROWS_AT_FIRST = 2


class Chart(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    title: str
    sheet: str
    series: Sequence[str]
    """Columns of that sheet's table, whose first column labels the bars."""


class About(BaseModel):
    """What a template says of itself."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    title: str
    summary: str
    story: str
    steps: Mapping[str, str]
    """Things to try, each under a short heading."""
    results: Mapping[str, str]
    """The sheets that a run fills, and what each holds."""
    sheets: Mapping[str, str]
    tables: Mapping[str, Mapping[str, str | int]]
    """For each result, its columns: a number format or, for text, a width."""
    chart: Chart | None = None
    tree: bool = False
    """Whether a new workbook starts with its `ETL Tree`."""


def welcome(about: About, workbook: str, linkable: Sequence[str]) -> list[Change]:
    """`{workbook}` in a step stands for the file's name. Sheets are linked to if they will exist."""
    sheet = WELCOME_SHEET
    cells: dict[Position, str] = {(2, 2): about.title}
    cells |= {(row, 2): line for row, line in enumerate(wrap(about.story, 100), 3)}
    story_end = row = max(cells)[0]
    sections, commands, links = [], list[Area](), dict[Position, CellRef]()
    for heading, entries in (("Try it", about.steps), ("Results", about.results), ("How it works", about.sheets)):
        row += 2
        sections.append(row)
        cells[row, 2] = heading
        for name, text in entries.items():
            row += 1
            cells |= {(row, 2): name, (row, 3): text.replace("{workbook}", f'"{workbook}"')}
            commands += [Area.of_cell(row, 3)] if "{workbook}" in text else []
            links |= {(row, 2): CellRef(name, 1, 1)} if name in linkable else {}
    return [
        AddSheet(sheet, gridlines=False),
        *(AddSheet(result, tab_colour=_RESULT_TAB) for result in about.results),
        SetCells(sheet, cells),
        SetLinks(sheet, links),
        *(SetColumns(sheet, column, column, width) for column, width in enumerate(_WIDTHS, 1)),
        StyleCells(sheet, [Area.of_cell(2, 2)], Style(bold=True, size=20, colour=look.BRAND)),
        StyleCells(sheet, [Area(3, 2, story_end, 2)], look.SUBTITLE),
        StyleCells(sheet, [Area(sections[0], 2, row, 3)], Style(vertical="top", wrap=True, colour=look.INK)),
        StyleCells(sheet, [Area(sections[0], 2, row, 2)], Style(bold=True)),
        StyleCells(sheet, [Area(at, 2, at, 3) for at in sections], look.HEADER),
        StyleCells(sheet, [Area.of_cell(*at) for at in links], look.LINKED),
        StyleCells(sheet, commands, Style(fill=look.BAND, colour=look.BRAND, bold=True, indent=1, align="left")),
        *(change for name, columns in about.tables.items() for change in _waiting_table(name, columns)),
    ]


def _waiting_table(sheet: str, columns: Mapping[str, str | int]) -> list[Change]:
    """An empty table: a run keeps its formats, and the chart follows it."""
    changes: list[Change] = [WriteTable(sheet, pl.DataFrame({name: [None] * _ROWS_AT_FIRST for name in columns}))]
    for column, (name, form) in enumerate(columns.items(), 1):
        if isinstance(form, int):
            width, style = form, Style(align="left", indent=1)
        else:
            # The indent keeps a header clear of its filter button.
            width, style = max(len(name) + 7, 14), Style(number_format=form, align="right", indent=2)
        changes += [
            SetColumns(sheet, column, column, width),
            StyleCells(sheet, [Area(1, column, _ROWS_AT_FIRST + 1, column)], style),
        ]
    return [*changes, StyleCells(sheet, [Area(1, 1, 1, len(columns))], look.HEADER)]


def new_workbook_with_chart(path: Path, chart: Chart, columns: Sequence[str]) -> None:
    """A workbook of one sheet, blank but for the chart. The result's sheet must be added next."""

    def cells(name: str) -> str:
        letter = column_letters(columns.index(name) + 1)
        return f"{quote_sheet(chart.sheet)}!${letter}$2:${letter}${_ROWS_AT_FIRST + 1}"

    bars = BarChart(gapWidth=70)
    bars.title, bars.width, bars.height, bars.roundedCorners = chart.title, 15, 9.5, False
    for index, (name, colour) in enumerate(zip(chart.series, _SERIES_COLOURS, strict=False)):
        labels = AxDataSource(strRef=StrRef(f=cells(columns[0])))
        values = NumDataSource(numRef=NumRef(f=cells(name)))
        fill = GraphicalProperties(solidFill=colour)
        bars.series.append(Series(index, index, SeriesLabel(v=name), fill, cat=labels, val=values))
    assert bars.legend and bars.title and bars.y_axis.majorGridlines
    bars.legend.position, bars.legend.overlay, bars.title.overlay = "b", False, False
    assert bars.title.tx and bars.title.tx.rich
    bars.title.tx.rich.p[0].pPr = ParagraphProperties(defRPr=CharacterProperties(sz=1300, b=True, solidFill=look.BRAND))
    bars.x_axis.delete = bars.y_axis.delete = False
    bars.x_axis.tickLblPos, bars.y_axis.number_format = "low", "#,##0"
    bars.y_axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill="E5E7EB"))

    workbook = Workbook()
    workbook.properties.creator = "Chainsheet"
    sheet = workbook.worksheets[0]
    sheet.title, sheet.sheet_view.showGridLines = WELCOME_SHEET, False
    sheet.add_chart(bars, f"{column_letters(len(_WIDTHS) + 1)}3")
    workbook.save(saved := BytesIO())
    with_plain_styles(saved, path)
