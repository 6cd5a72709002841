import atexit
import subprocess
import sys
from datetime import date, datetime
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest

from chainsheet.addin.launcher.icons import draw_swatch
from chainsheet.addin.live import book as live_book
from chainsheet.addin.live import thread, writing
from chainsheet.addin.live.book import LiveBook
from chainsheet.addin.live.faults import ExcelBusy, ExcelGone
from chainsheet.addin.live.native import native
from chainsheet.engine.model import changes as c
from chainsheet.engine.model.cells import Area, Cell, CellRef, ErrorValue
from chainsheet.engine.model.problems import ChainsheetError, Refused
from chainsheet.engine.xlsx.blank import new_workbook
from chainsheet.engine.xlsx.file_book import FileBook
from support import excel_extras as extras
from support.book_contract import sales, sales_rows, tables, values
from support.excel import refusal

SETTINGS = ("ScreenUpdating", "EnableEvents", "DisplayAlerts", "Calculation", "Interactive")


@pytest.fixture
def book(excel, tmp_path):
    new_workbook(tmp_path / "Book.xlsx", "S")
    return excel.open(tmp_path / "Book.xlsx")


def settings(excel):
    return [excel.get(f"Application.{name}") for name in SETTINGS]


def sheet_of(excel, book):
    return excel.workbook(book).sheet_named("S")


@pytest.mark.parametrize("call", ["Range.Value2=", "Application.Calculation=", "ListObjects.Add"])
def test_settings_are_restored_whatever_fails(excel, book, call):
    excel.do("Application.EnableEvents = False")
    before = settings(excel)

    def fail(made):
        if made == call:
            raise refusal("Out of memory.")

    excel.before_call = fail
    with pytest.raises(ChainsheetError, match="Excel refused a request: Out of memory"):
        book.apply([c.WriteTable("S", sales(2))])
    assert settings(excel) == before


def test_it_gives_up_while_a_cell_is_being_edited_and_backs_off(excel, book, monkeypatch):
    monkeypatch.setattr(thread, "PATIENCE_SECONDS", 0.2)
    excel.editing = True
    with pytest.raises(ExcelBusy, match="Press Enter or Esc"):
        book.apply([c.SetCells("S", {(1, 1): "x"})])
    assert excel.calls < 20
    excel.editing = False
    assert values(book, "S") == []


def test_it_waits_for_a_brief_edit(excel, book):
    excel.before_call = lambda call: setattr(excel, "editing", excel.calls < 4)
    assert book.sheet_names() == ["S"]


def test_a_closed_workbook_is_named(excel, book):
    excel.do("ActiveWorkbook.Close False")
    with pytest.raises(ExcelGone, match=r"Book\.xlsx is no longer open"):
        book.sheet_names()


def test_the_hook_that_kills_excel_is_removed_and_the_paid_part_never_loaded(excel, monkeypatch):
    removed = []
    monkeypatch.setattr(atexit, "unregister", removed.append)
    xlwings = native.import_xlwings()
    assert removed == [xlwings._xlwindows.cleanup]
    script = """
import sys
from chainsheet.addin.live.thread import on_excel_thread
try:
    on_excel_thread(print)
except Exception as error:
    print(error, [name for name, module in sys.modules.items() if name.startswith("xlwings.pro") and module])
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.endswith("It needs Windows with pywin32, or macOS. []\n")


def test_rows_cost_one_call_a_block(excel, book, monkeypatch):
    monkeypatch.setattr(writing, "BLOCK_CELLS", 100)
    calls = []
    for rows in (50, 200):
        book.apply([c.ClearSheet("S")])
        before = excel.calls
        book.apply([c.WriteTable("S", sales(rows))])
        calls.append(excel.log[before:])
    assert calls[1].count("Range.Value2=") - calls[0].count("Range.Value2=") == 3
    assert values(book, "S") == sales_rows(200)


def test_scattered_cells_go_in_one_block_unless_that_would_overwrite_others(excel, book):
    book.apply([c.SetCells("S", {(row, 1): "a" for row in range(1, 40, 2)})])
    assert excel.log.count("Range.Value2=") == 1
    book.apply([c.SetCells("S", {(row, 1): "b" for row in range(2, 41, 2)})])
    assert values(book, "S") == [["a"], ["b"]] * 20


def test_a_stray_format_far_away_does_not_make_reading_endless(excel, book):
    excel.do('Range("A1").Value = 1\nRange("XFD1048576").Font.Bold = True')
    assert values(book, "S") == [[1]]


def test_values_that_excel_lacks_are_written_as_the_file_has_them(excel, book, tmp_path):
    rows = pl.DataFrame(
        {
            "n": [float("nan"), 1.5, None],
            "d": [date(1850, 1, 2), date(2025, 1, 2), None],
            "t": [datetime(1850, 1, 2, 3, 4), datetime(2025, 1, 2, 3, 4, 5), None],
            "s": ["", "x", "y"],
        }
    )
    new_workbook(tmp_path / "File.xlsx", "S")
    file = FileBook(tmp_path / "File.xlsx")
    for each in (book, file):
        each.apply([c.WriteTable("S", rows)])
    assert values(book, "S") == values(file, "S")
    assert values(book, "S")[1][:2] == [ErrorValue("#NUM!"), "1850-01-02"]


def test_dates_count_from_1904_where_the_workbook_does(excel, book):
    excel.workbook(book).extra_date1904 = True
    day = date(1904, 1, 11)
    book.apply([c.SetCells("S", {(1, 5): day}), c.WriteTable("S", pl.DataFrame({"d": [day]}))])
    assert [excel.get(f'Range("{cell}").Value2') for cell in ("E1", "A2")] == [10, 10]
    assert book.read_grid("S").cell(1, 5).value == day


def test_manual_calculation_gives_no_stale_result(excel, book):
    excel.do('Range("B1").Formula = "=A1*2"\nApplication.Calculation = -4135\nRange("A1").Value = 4')
    assert values(book, "S") == [[4, 8]]
    assert excel.get("Application.Calculation") == -4135


def test_a_totals_row_moves_with_its_table(excel, book):
    book.apply([c.WriteTable("S", sales(2))])
    excel.do('Sheets("S").ListObjects(1).ShowTotals = True\nRange("A9").Value = "below"')
    for rows, total in ((4, 10), (1, 1)):
        book.apply([c.WriteTable("S", sales(rows))])
        assert values(book, "S")[: rows + 2] == [*sales_rows(rows), ["Total", total]]
        assert book.read_grid("S").cell(9, 1).value == "below"


@pytest.mark.parametrize("formula", ["=S!B4*2", "=SUM(S!$B$2:$B$4)/2"])
def test_a_totals_row_is_not_moved_from_under_a_plain_address(excel, book, formula):
    book.apply([c.WriteTable("S", sales(2)), c.AddSheet("Other")])
    excel.do('Sheets("S").ListObjects(1).ShowTotals = True')
    book.apply([c.SetCells("Other", {(1, 1): Cell(None, formula)}), c.WriteTable("S", sales(2))])
    with pytest.raises(Refused, match="reads this totals row by its address"):
        book.apply([c.WriteTable("S", sales(3))])
    book.apply([c.SetCells("Other", {(1, 1): Cell(None, "=B4+SUM(S!B2:B3)")})])
    book.apply([c.WriteTable("S", sales(3))])
    assert values(book, "S")[-1] == ["Total", 6]


def test_a_range_over_a_tables_rows_grows_with_it(excel, book):
    book.apply([c.WriteTable("S", sales(2)), c.SetCells("S", {(1, 5): Cell(None, "=SUM(B2:B3)")})])
    book.apply([c.WriteTable("S", sales(4))])
    assert book.read_grid("S").cell(1, 5).value == 10


def test_a_value_typed_over_a_formula_is_not_carried_down(excel, book):
    cells = {(2, 3): Cell(None, "=B2*2"), (3, 3): Cell(None, "=B3*2"), (4, 3): 99}
    book.apply([c.WriteTable("S", sales(3).with_columns(Double=None)), c.SetCells("S", cells)])
    book.apply([c.WriteTable("S", sales(1), append=True)])
    assert [row[2] for row in values(book, "S")] == ["Double", 2, 4, 99, 2]


@pytest.mark.parametrize("formula", ["=SUM(Report[Qty])", "=SUM(Report[qty])", "=Report!B2"])
def test_a_column_that_a_formula_reads_is_not_dropped(excel, book, formula):
    book.apply([c.WriteTable("Report", sales(2)), c.SetCells("S", {(1, 1): Cell(None, formula)})])
    with pytest.raises(Refused, match=r"no column \[Qty\], which is still used"):
        book.apply([c.WriteTable("Report", sales(2).drop("Qty"))])
    assert values(book, "Report") == sales_rows(2)


@pytest.mark.parametrize("names", ["cab", "xab", "axc", "bx", "cxya", "x"])
def test_columns_end_up_in_the_results_order(book, names):
    def frame(letters):
        return pl.DataFrame({letter: [letter.upper()] for letter in letters})

    book.apply([c.WriteTable("S", frame("abc"))])
    book.apply([c.WriteTable("S", frame(names))])
    assert values(book, "S") == [list(names), list(names.upper())]
    assert tables(book, "S") == [str(Area(1, 1, 2, len(names)))]


@pytest.mark.parametrize("given", [sales(1), pl.DataFrame()], ids=["rows", "no columns"])
def test_a_column_that_the_user_typed_is_never_lost(book, given):
    book.apply([c.WriteTable("S", sales(3).with_columns(Mine=None)), c.WriteTable("S", sales(3))])
    book.with_workbook(lambda workbook: workbook.sheet("S").tables[0].resize(workbook.cells("S", Area(1, 1, 4, 3))))
    book.apply([c.SetCells("S", {(2, 3): "late", (3, 3): Cell(None, "=1+1"), (4, 3): "paid"})])
    before = everything(book)
    with pytest.raises(Refused, match=r"C2: the column .* does not come from the chain"):
        book.apply([c.AddSheet("New"), c.WriteTable("S", given)])
    assert everything(book) == before


def test_a_saved_table_may_lose_a_column_that_the_chain_wrote_in_excel(excel, book, tmp_path):
    book.apply([c.WriteTable("S", sales(2))])
    saved = FileBook(excel.save_copy(book, tmp_path / "Saved.xlsx"))
    saved.apply([c.WriteTable("S", sales(1).drop("Qty"))])
    assert values(saved, "S") == [["Item"], ["item 1"]]


def test_merged_cells_are_told(excel, book):
    book.apply([c.SetCells("S", {(1, 1): "a", (2, 2): "b", (5, 3): "c"})])
    excel.do('Range("B2:B4").Merge')
    assert book.read_grid("S").merges == (Area(2, 2, 4, 2),)


def test_a_batch_is_refused_whole_for_a_clash_within_it(book):
    for first in (c.SetCells("S", {(3, 2): "mine"}), c.WriteTable("S", sales(1), 3, 2)):
        with pytest.raises(Refused, match="B3"):
            book.apply([first, c.WriteTable("S", sales(4))])
        assert values(book, "S") == []


def test_protection_is_heeded_before_anything_changes(excel, book):
    excel.do('Range("A1").Locked = False\nActiveSheet.Protect')
    with pytest.raises(Refused, match="'S' is protected"):
        book.apply([c.AddSheet("New"), c.SetCells("S", {(2, 1): "x"})])
    book.apply([c.SetCells("S", {(1, 1): "free"})])
    assert (book.sheet_names(), values(book, "S")) == (["S"], [["free"]])
    excel.do("ActiveWorkbook.Protect , True")
    with pytest.raises(Refused, match="structure"):
        book.check([c.AddSheet("New")])


def test_a_filter_is_cleared_before_rows_are_deleted_and_the_user_is_told(excel, book):
    book.apply([c.SetCells("S", {(row, 1): text for row, text in enumerate("habab", 1)})])
    excel.do('Range("A1:A5").AutoFilter 1, "a"')
    assert "filter on 'S' was cleared" in book.apply([c.DeleteRows("S", 2, 2)]).note
    assert values(book, "S") == [["h"], ["a"], ["b"]]


def shown_rows(excel, last):
    return [row for row in range(2, last + 1) if not excel.get(f"Rows({row}).Hidden")]


@pytest.mark.parametrize(
    ("criteria", "shown", "note"),
    [('2, ">1"', [3, 4, 5], ""), ('1, "item 2"', [3], ""), ('1, "=*2"', [2, 3, 4, 5], "was cleared")],
)
def test_a_tables_filter_is_set_again_on_its_new_rows_or_the_user_is_told(excel, book, criteria, shown, note):
    book.apply([c.WriteTable("S", sales(4).reverse())])
    excel.do(f'Range("A1:B5").AutoFilter {criteria}')
    told = book.apply([c.WriteTable("S", sales(4))]).note
    assert (values(book, "S"), shown_rows(excel, 5)) == (sales_rows(4), shown)
    assert note in told and bool(told) == bool(note)


def test_the_pivots_that_a_table_feeds_are_refreshed_and_may_ask_before_overwriting(excel, book):
    book.apply([c.WriteTable("Bob's list", sales(2))])
    (table,) = book.named_areas()
    sources = {"Named": table.name, "Ranged": "'Bob''s list'!R1C1:R3C2", "Other": "S!R1C1:R3C2", "Locked": table.name}
    pivots = [extras.Pivot(sheet_of(excel, book), *each) for each in sources.items()]
    saved = book.apply([c.WriteTable("Bob's list", sales(3))])
    assert [pivot.refreshes for pivot in pivots] == [["asking"], ["asking"], [], []]
    assert saved.note == "The PivotTable Locked could not be refreshed. Refresh it yourself."


def everything(book):
    return book.named_areas(), [book.read_grid(sheet) for sheet in book.sheet_names()]


@pytest.mark.parametrize(
    "batch",
    [
        [c.WriteTable("S", sales(5).with_columns(Item=pl.lit(date(2025, 1, 2))))],
        [c.WriteTable("S", sales(1).select("Qty", New=pl.lit("n")))],
        [c.WriteTable("S", sales(2), append=True), c.WriteTable("S", sales(1), 1, 8), c.WriteTable("New", sales(1))],
        [c.SetCells("Steps", {(1, 1): 5, (9, 2): "x"}), c.MoveRows("Steps", 3, 1, 1), c.DeleteRows("Steps", 3, 1)],
    ],
    ids=["grow", "columns", "several", "rows"],
)
def test_a_batch_is_taken_back_wherever_excel_stops_it(excel, book, batch):
    old = pl.DataFrame({"Item": ["007", "=1+1", None], "Qty": [1.0, float("nan"), 3.0], "Double": None})
    formulas = {(row, 3): Cell(None, f"=B{row}*2") for row in (2, 3, 4)}
    steps = {(1, 1): "007", (2, 1): date(2025, 3, 1), (3, 1): Cell(None, "=A1")}
    book.apply([c.WriteTable("S", old), c.SetCells("S", formulas), c.AddSheet("Steps"), c.SetCells("Steps", steps)])
    before = everything(book)
    writes = ("Range.Value2=", "Range.Insert", "Range.Cut", "Range.Delete", "ListObject.Resize", "ListObjects.Add")
    left = 0

    def fail_once(call):
        nonlocal left
        left -= call in writes
        if call in writes and left == 0:
            raise refusal("Out of memory.")

    excel.before_call = fail_once
    for place in count(1):
        left = place
        try:
            book.apply(batch)
            break
        except ChainsheetError as error:
            assert "put back as they were" in str(error)
        assert everything(book) == before, place
    assert place > 2 and everything(book) != before


def test_a_batch_that_cannot_be_taken_back_says_so(excel, book):
    book.apply([c.WriteTable("S", sales(2))])

    def fail(call):
        if call == "Range.Value2=":
            raise refusal("Out of memory.")

    excel.before_call = fail
    with pytest.raises(ChainsheetError, match="could not be taken back"):
        book.apply([c.WriteTable("S", sales(3))])


def test_the_user_stays_where_they_were(excel, book, tmp_path):
    excel.do('Range("C7").Select')
    new_workbook(tmp_path / "Other.xlsx", "Front")
    excel.open(tmp_path / "Other.xlsx")
    rule = c.SetHighlights("S", Area(2, 2, 5, 2), [("=B2>1", c.Style(fill="FF0000"))])
    book.apply([c.AddSheet("New", "112233", hidden=True, gridlines=False), c.FreezeRows("New", 1), rule])
    assert excel.get("ActiveSheet.Name") == "Front"
    excel.do('Workbooks("Book.xlsx").Activate')
    assert excel.get("ActiveSheet.Name & Selection.Address & Sheets(2).Visible") == "S$C$70"


def test_looks_reach_the_cells(excel, book):
    area = Area(2, 2, 3, 2)
    style = c.Style(bold=True, underline=True, colour="0000FF", fill="FF0000", top_border="000000", indent=2)
    book.apply(
        [
            c.StyleCells("S", [area], style),
            c.SetLinks("S", {(2, 2): CellRef("S", 9, 1)}),
            c.SetValidation("S", [area], ["x", "y"], "Pick", "Any"),
            c.SetColumns("S", 4, 5, width=20, outline=1),
            c.OutlineRows("S", {2: 1, 3: 1, 4: 2}),
            c.FreezeRows("S", 2),
        ]
    )
    expected = {
        'Range("B3").Font.Color': 0xFF0000,
        'Range("B3").Interior.Color': 0xFF,
        'Range("B3").IndentLevel': 2,
        'Range("B3").Borders(8).LineStyle': 1,
        'Range("B2").Hyperlinks(1).SubAddress': "'S'!A9",
        'Range("B2").Text': "",
        'Range("B3").Validation.Formula1': "x,y",
        'Range("B3").Validation.ShowError': False,
        'Range("E1").ColumnWidth': 20,
        "ActiveWindow.SplitRow": 2,
    }
    assert {asked: excel.get(asked) for asked in expected} == expected
    assert extras.outline(sheet_of(excel, book)) == {"$D:$E": 2, "$2:$3": 2, "$4:$4": 3}


def test_highlights_and_pictures_replace_their_like(excel, book):
    area, red = Area(2, 2, 5, 2), c.Style(fill="FF0000")
    picture = c.PlacePicture("S", "Diagram", draw_swatch("FFFFFF"), 1, 1)
    book.apply([c.SetHighlights("S", Area(1, 1, 9, 9), [("=TRUE", red)])])
    for _ in range(2):
        book.apply([c.SetHighlights("S", area, [("=B2>1", red), ("=B2>2", red)]), picture])
    rules = extras.highlights(sheet_of(excel, book))
    assert [(rule.properties["Formula1"][-4:], rule.active_cell) for rule in rules] == [
        ("B2>1", "$B$2"),
        ("B2>2", "$B$2"),
        ("TRUE", "$A$1"),
    ]
    assert (len(extras.pictures(sheet_of(excel, book))), excel.get("Names.Count")) == (1, 0)


def test_a_workbook_that_was_never_saved_is_read_through_a_copy_of_the_sheet(excel):
    excel.app.add_workbook()
    excel.do('Range("A1").Value = "new"')
    book = LiveBook("Book1")
    assert book.path == Path("Book1")
    assert values(FileBook(book.data_file("sheet1")), "Sheet1") == [["new"]]
    assert excel.get("Workbooks.Count") == 1


def test_copies_go_with_their_book(excel, book):
    other = LiveBook(str(book.path))
    path = other.data_file("S")
    assert ZipFile(path).testzip() is None
    del other
    assert not path.exists()


def test_a_web_address_gives_the_synced_file_or_else_a_bare_name(excel, tmp_path, monkeypatch):
    monkeypatch.setenv("OneDriveConsumer", str(tmp_path))
    (tmp_path / "Synced book.xlsx").touch()
    live_book._local_path.cache_clear()
    assert LiveBook("https://d.docs.live.net/0a/Synced book.xlsx").path == tmp_path / "Synced book.xlsx"
    assert LiveBook("https://d.docs.live.net/0a/Sales/Online.xlsx").path == Path("Online.xlsx")


def test_a_number_is_not_shown_as_a_date_where_dates_were_appended(book):
    book.apply([c.WriteTable("S", pl.DataFrame({"A": ["soon"]}))])
    book.apply([c.WriteTable("S", pl.DataFrame({"A": [date(2025, 3, 1)]}), append=True)])
    book.apply([c.WriteTable("S", pl.DataFrame({"A": [100, 200]}))])
    assert values(book, "S") == [["A"], [100], [200]]
