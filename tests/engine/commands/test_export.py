from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.workbook.defined_name import DefinedName

from chainsheet.engine.commands.export import export, write_export
from chainsheet.engine.commands.init import init
from chainsheet.engine.model.cells import Cell, ErrorValue, Grid
from chainsheet.engine.model.problems import ChainsheetError, Refused
from chainsheet.engine.sheets.exported import Exported, ExportedSheet, from_text, to_text
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import command_line, make_book
from support.editing import HEADER, Editable, chain

VALUES = st.one_of(
    st.text(min_size=1),
    st.text("'\"\\\nn \r", min_size=1),
    st.integers(-(10**9), 10**9),
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from(
        [True, date(2025, 3, 1), datetime(2025, 3, 1, 9, 30), time(9, 30), timedelta(hours=30), ErrorValue("#N/A")]
    ),
)


@settings(max_examples=150)
@given(VALUES, st.text(min_size=1).filter(lambda title: title != "Action"))
def test_any_cell_under_any_header_comes_back(value, title):
    cell = Cell(value, None, "General" if isinstance(value, str) else "0.00")
    grid = Grid("Chain A", {1: {3: cell}, 2: {1: Cell("Action"), 2: Cell(title)}, 4: {2: cell, 4: cell}})
    (sheet,) = from_text(to_text(Exported([ExportedSheet(grid, 2)]))).sheets
    assert (sheet.grid, sheet.header_row) == (grid, 2)


def test_one_changed_cell_changes_one_line_and_a_run_changes_none(tmp_path):
    book = chain(tmp_path, "a | Sort | | x\n | Drop | | y", header=HEADER + " | Status", Data="secret")
    before = export(book.book)
    book.type("Chain A", "G2", "ok")
    assert export(book.book) == before
    book.type("Chain A", "D3", "z")
    assert set(export(book.book).splitlines()) - set(before.splitlines()) == {"  {Action = 'Drop', Value = 'z'},"}
    assert "secret" not in before


def test_a_workbook_is_rebuilt_from_its_export(tmp_path):
    rows = [
        ["Rate", 0.2],
        ["Value", "Action", "Owner"],
        ["=B1", "Log", "Ann"],
        [],
        [date(2025, 3, 1), "Log"],
        ["=Data!A2", "Log"],
    ]
    tests = [["Chain", "Test", "Input"], ["A", "t", "Sample"]]
    book = Editable(
        tmp_path / "old.xlsx", {"Chain A": rows, "ETL Tests": tests, "Rows": [["Id"], ["007"]], "Data": [[1]]}
    )
    workbook = openpyxl.load_workbook(book.path)
    workbook.defined_names["Sample"] = DefinedName("Sample", attr_text="Rows!$A:$A")
    workbook.save(book.path)
    write_export(export(book.book), tmp_path / "old.toml")

    (note,) = init(tmp_path / "new.xlsx", export=tmp_path / "old.toml").notes
    new = openpyxl.load_workbook(tmp_path / "new.xlsx")
    assert [row[:3] for row in new["Chain A"].values] == [
        ("Rate", 0.2, None),
        ("Value", "Action", "Owner"),
        ("=B1", "Log", "Ann"),
        (None, None, None),
        (datetime(2025, 3, 1), "Log", None),
        (None, "Log", None),
    ]
    assert note.startswith("'Chain A'!A6: =Data!A2 reads a sheet that is not here")
    assert (list(new["Rows"].values), new.defined_names["Sample"].attr_text) == (
        [("Id",), ("007",)],
        "'Rows'!$A$1:$A$2",
    )
    assert "['007']" in export(FileBook(tmp_path / "new.xlsx"))


def test_only_an_earlier_export_is_overwritten(tmp_path):
    book = chain(tmp_path, "| Finish")
    text = export(book.book)
    write_export(text, tmp_path / "a.toml")
    write_export(text, tmp_path / "a.toml")
    with pytest.raises(Refused, match="not an earlier export"):
        write_export(text, book.path)
    assert book.body() == ["|Finish"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[sheets", "Expected ']'"),
        ("", "must hold columns and rows"),
        ("[project]", "neither sheets nor ranges"),
        ("[sheets.'Chain A']\ncolumns = ['Action']\nrows = [{Acton = 'Sort'}]", "'Acton' is not among the columns"),
        ("[sheets.'Chain A']\ncolumns = ['Action']\nrows = [{Action = [1]}]", "each cell a value"),
        ("[sheets.'Chain A']\ncolumns = ['Step']\nrows = []", "no Action header"),
        ("[sheets.'Chain A/B']\ncolumns = ['Action']\nrows = []", "Chain A/B"),
    ],
)
def test_a_faulty_export_makes_no_workbook(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(ChainsheetError, match=message):
        init(tmp_path / "new.xlsx", export=tmp_path / "a.toml")
    assert [file.name for file in tmp_path.iterdir()] == ["a.toml"]


def test_test_rows_given_by_sheet_or_address_come_back(tmp_path):
    sheets = {
        "Chain A": "| Calculate | [N] | [N] * 2",
        "ETL Tests": [
            ["Chain", "Test", "Input", "Expected"],
            ["A", "sheet", "my rows", "Wanted!B2:B3"],
            ["A", "rows", '{"$steps": {"Input": "=Other!2:3"}}', "Wanted!B2:B3"],
        ],
        "My rows": [[], ["N"], [2]],
        "Other": [["secret"], ["N"], [2]],
        "Wanted": [["secret"], [None, "N"], [None, 4]],
    }
    text = export(FileBook(make_book(tmp_path / "old.xlsx", sheets)))
    write_export(text, tmp_path / "old.toml")
    new = init(tmp_path / "new.xlsx", export=tmp_path / "old.toml").path
    assert (command_line("test", new)[0], export(FileBook(new)).partition("[ranges")[2]) == (
        0,
        text.partition("[ranges")[2],
    )
    assert ("secret" in text, len(text) < 1_000, list(openpyxl.load_workbook(new).defined_names)) == (False, True, [])
