from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import fastexcel
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font
from openpyxl.worksheet.filters import AutoFilter, FilterColumn, Filters
from openpyxl.worksheet.table import Table, TableColumn, TableFormula

from chainsheet.engine.model.cells import Area, ErrorValue
from chainsheet.engine.model.changes import ClearSheet, DeleteRows, InsertRows, SetCells, Style, StyleCells, WriteTable
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.xlsx import row_xml
from chainsheet.engine.xlsx import sheet as sheet_module
from support.book_contract import sales, sales_rows, tables, values
from support.workbooks import FIRST_SHEET, assert_sound, blank_book, parts, rewrite_parts, typed_book

STRUCTURED = "Sales[[#This Row],[Qty]]*2"


@pytest.fixture
def path(tmp_path):
    yield tmp_path / "book.xlsx"
    assert_sound(tmp_path / "book.xlsx")


def users_book(path, finish=None, formulas=None, totals=False, others=None):
    """A table of three rows as a user would leave it, with a column of formulas if these are given."""
    rows = sales_rows(3)
    if formulas:
        rows = [[*row, formula] for row, formula in zip(rows, ["Mine", *formulas], strict=True)]
    right = "C" if formulas else "B"

    def add_table(workbook):
        table = Table(displayName="Sales", ref=f"A1:{right}{4 + totals}", totalsRowCount=int(totals) or None)
        table.tableColumns = [TableColumn(id=at * 10, name=name) for at, name in enumerate(rows[0], 1)]
        table.autoFilter = AutoFilter(ref=f"A1:{right}4")
        workbook["Data"].add_table(table)
        if totals:
            workbook["Data"].append(["Total", "=SUBTOTAL(109,Sales[Qty])"])
        if finish:
            finish(workbook["Data"])

    return typed_book(path, {"Data": rows, **(others or {})}, add_table)


def refilled(book):
    """The chain has written Item and Qty, so they are its own to drop."""
    book.apply([WriteTable("Data", sales(3))])
    return book


def opened(path, sheet="Data"):
    return openpyxl.load_workbook(path)[sheet]


def formulas_in(book, column, sheet="Data"):
    rows = book.read_grid(sheet).rows
    return [cells[column].formula for cells in rows.values() if column in cells and cells[column].formula]


def test_a_new_table_is_ready_to_read(path):
    frame = pl.DataFrame({"Day": [date(2025, 1, 2)], "Note": ["a fairly long remark"], "Code": [10**12]})
    blank_book(path).apply([WriteTable("Q1 2025", frame.with_columns(Cost=Decimal("1.50")))])
    sheet = opened(path, "Q1 2025")
    assert (sheet.freeze_panes, sheet.tables.items(), sheet.dimensions) == ("A2", [("Q1_2025", "A1:D2")], "A1:D2")
    assert [cell.number_format for cell in sheet[2]] == ["yyyy-mm-dd", "General", "0", "0.00"]
    assert all(sheet.column_dimensions[letter].width > need for letter, need in zip("ABC", (10, 20, 13), strict=True))
    assert sheet.parent.active.title == "Sheet1"
    assert sheet.parent.calculation.fullCalcOnLoad


def test_names_are_made_fit_for_a_table(path):
    book = blank_book(path)
    frame = pl.DataFrame({"a": [1], "A": [2], "": [3], "A 2": [4], "x\r\ny": [5], "^.*$": [6]})
    book.apply([WriteTable("ETL1", frame), WriteTable("ETL1", frame, 5), WriteTable("2025", frame)])
    assert values(book, "ETL1")[0] == ["a", "A 3", "Column 3", "A 2", "x\r\ny", "^.*$"]
    assert [named.name for named in book.named_areas()] == ["Table_ETL1", "Table_ETL1_2", "Table_2025"]
    with pytest.raises(Refused, match="255"):
        book.apply([WriteTable("Long", pl.DataFrame({"x" * 256: [1]}))])


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (pl.Series([1e-300, float("inf"), float("nan"), None]), [1e-300, *[ErrorValue("#NUM!")] * 2, None]),
        (pl.Series([[1.5, float("inf")]]), ['[1.5,"Infinity"]']),
        (pl.Series([0.1], dtype=pl.Float32), [0.1]),
        (pl.Series([1, -(2**63)]), ["1", "-9223372036854775808"]),
        (pl.Series([None, None], dtype=pl.Int64), [None, None]),
        (pl.Series([Decimal("1234567890123456.78"), Decimal("1.00")]), ["1234567890123456.78", "1.00"]),
        (pl.Series([Decimal("0.1").quantize(Decimal("1e-20"))]), [0.1]),
        (pl.Series([date(1900, 2, 28), date(1900, 3, 1), None]), ["1900-02-28", date(1900, 3, 1), None]),
        (pl.Series([datetime(1899, 1, 1, 6)]), ["1899-01-01 06:00:00"]),
        (
            pl.Series([datetime(2025, 1, 2, 3, 4, 5, 678000)], dtype=pl.Datetime("ns")),
            [datetime(2025, 1, 2, 3, 4, 5, 678000)],
        ),
        (
            pl.Series([datetime(2025, 7, 1, 12, tzinfo=UTC)]).dt.convert_time_zone("Europe/Paris"),
            [datetime(2025, 7, 1, 14)],
        ),
        (pl.Series([timedelta(hours=-2)]), [timedelta(hours=-2)]),
        (pl.Series(["a", None], dtype=pl.Categorical), ["a", None]),
        (
            pl.Series(["", "\x00\x1b", "_x0041_x0042_", "_x0041\x01", "a\r\nb"]),
            [None, "\x00\x1b", "_x0041_x0042_", "_x0041\x01", "a\r\nb"],
        ),
        (pl.Series([[{"on": date(2025, 1, 2)}], None]), ['[{"on":"2025-01-02"}]', None]),
    ],
)
def test_awkward_values(path, series, expected):
    book = blank_book(path)
    book.apply([WriteTable("Data", pl.DataFrame({"Value": series}).with_row_index("Row"))])
    assert [row[1] for row in values(book, "Data")[1:]] == expected


@settings(max_examples=25)
@given(st.lists(st.text(min_size=1) | st.text("_x0A<&\r\n \x01", min_size=1), min_size=1, max_size=20))
def test_any_text_comes_back(tmp_path_factory, texts):
    book = blank_book(tmp_path_factory.mktemp("text") / "book.xlsx")
    cells = {(row, 3): text for row, text in enumerate(texts, 2)}
    book.apply([WriteTable("Data", pl.DataFrame({"Text": texts})), SetCells("Data", cells)])
    assert values(book, "Data")[1:] == [[text, None, text] for text in texts]


def test_length_is_counted_as_excel_counts(path):
    book = blank_book(path)
    book.apply([WriteTable("Data", pl.DataFrame({"Text": ["é" * 32_767]}))])
    with pytest.raises(Refused, match="A3"):
        book.apply([WriteTable("Data", pl.DataFrame({"Text": ["", "🙂" * 16_384]}))])


@pytest.mark.parametrize("counts", [(50, 23), (23, 50), (50, 0)])
def test_slices_join_up_around_a_neighbour(path, monkeypatch, counts):
    monkeypatch.setattr(row_xml, "_CELLS_PER_SLICE", 14)
    book = blank_book(path)
    book.apply(
        [WriteTable("Data", sales(40)), WriteTable("Data", sales(counts[0]), 1, 4), WriteTable("Data", sales(30), 1, 7)]
    )
    book.apply([WriteTable("Data", sales(counts[1]), 1, 4)])
    read = fastexcel.read_excel(path).load_sheet("Data", header_row=None, skip_rows=1).to_polars()
    assert [read[:, at].drop_nulls().len() for at in (0, 3, 6)] == [40, counts[1], 30]
    assert read[:, 4].drop_nulls().to_list() == list(range(1, counts[1] + 1))


def test_reruns_change_nothing_more(path):
    book = blank_book(path)
    frame = sales(2).with_columns(Day=date(2025, 1, 2))
    look = Style(bold=True, fill="EEEEEE", colour="112233", top_border="000000", indent=1)
    batch = [WriteTable("Sheet1", frame), ClearSheet("Sheet1"), WriteTable("Sheet1", frame), WriteTable("Data", frame)]
    batch.append(StyleCells("Data", [Area(1, 1, 3, 3)], look))
    book.apply(batch)
    book.apply(batch)
    first = parts(path)
    book.apply(batch)
    assert parts(path) == first


def test_a_format_that_would_mislead_gives_way(path):
    book = blank_book(path)
    book.apply([WriteTable("Data", pl.DataFrame({"a": [date(2025, 1, 2)], "b": [5]}))])
    book.apply([WriteTable("Data", pl.DataFrame({"a": [5], "b": [date(2025, 1, 2)]}))])
    assert values(book, "Data")[1] == [5, date(2025, 1, 2)]


def test_a_singled_out_cell_and_row_keep_their_looks(path):
    def finish(sheet):
        sheet["B3"].font, sheet["A1"].font, sheet.row_dimensions[2].height = Font(bold=True), Font(italic=True), 40
        sheet.column_dimensions["A"].width = 5

    users_book(path, finish).apply([WriteTable("Data", sales(5))])
    sheet = opened(path)
    assert [bool(cell.font.b) for cell in sheet["B"]] == [False, False, True, False, False, False]
    assert (sheet["A1"].font.i, sheet.row_dimensions[2].height, sheet.column_dimensions["A"].width) == (True, 40, 5)
    assert sheet.freeze_panes is None


def test_columns_keep_their_ids_and_formats_when_they_move(path):
    def finish(sheet):
        for cell in sheet["B"][1:]:
            cell.number_format = "0.0"

    users_book(path, finish).apply([WriteTable("Data", sales(4).select("Qty", pl.lit(1).alias("New"), "Item"))])
    sheet = opened(path)
    assert [(column.name, column.id) for column in sheet.tables["Sales"].tableColumns] == [
        ("Qty", 20),
        ("New", 21),
        ("Item", 10),
    ]
    assert [cell.number_format for cell in sheet[5]] == ["0.0", "General", "General"]


def test_a_formula_column_outlives_a_run_with_no_rows(path):
    book = users_book(path, formulas=[f"={STRUCTURED}"] * 3)
    book.apply([WriteTable("Data", sales(0))])
    assert values(book, "Data") == [["Item", "Qty", "Mine"]]
    book.apply([WriteTable("Data", sales(2))])
    book.apply([WriteTable("Data", sales(1), append=True)])
    assert formulas_in(book, 3) == [f"={STRUCTURED}"] * 3


def test_a_running_total_keeps_its_first_formula(path):
    book = users_book(path, formulas=["=B2", "=C2+B3", "=C3+B4"])
    book.apply([WriteTable("Data", sales(4))])
    assert formulas_in(book, 3) == ["=B2", "=C2+B3", "=C3+B4", "=C4+B5"]


def test_formulas_follow_the_rows_and_columns_that_they_read(path):
    book = users_book(path, formulas=[f"=SUM($B$2:B{row})/SUM($B$2:$B$4)" for row in (2, 3, 4)])
    book.apply([WriteTable("Data", sales(4).select("Item", pl.lit(0).alias("New"), "Qty"))])
    assert values(book, "Data")[0] == ["Item", "New", "Qty", "Mine"]
    assert formulas_in(book, 4) == [f"=SUM($C$2:C{row})/SUM($C$2:$C$5)" for row in (2, 3, 4, 5)]


def test_shared_formulas_that_leave_the_table_survive(path):
    users_book(path, formulas=["=B2*2", "=B3*2", "=B4*2"], finish=lambda sheet: sheet.cell(9, 3, "=B9*2"))

    def share(text):
        text = text.replace("<f>B2*2</f>", '<f t="shared" ref="C2:C9" si="0">B2*2</f>')
        for row in (3, 4, 9):
            text = text.replace(f"<f>B{row}*2</f>", '<f t="shared" si="0"/>')
        return text

    book = rewrite_parts(path, {FIRST_SHEET: share})
    book.apply([WriteTable("Data", sales(2))])
    assert formulas_in(book, 3) == ["=B2*2", "=B3*2", "=B9*2"]


def test_the_users_formula_wins_over_a_column_of_its_name_and_says_so(path):
    book = users_book(path, formulas=[f"={STRUCTURED}"] * 3)
    saved = book.apply([WriteTable("Data", sales(1).with_columns(Mine=7))])
    assert (formulas_in(book, 3), "[Mine]" in saved.note) == ([f"={STRUCTURED}"], True)


def test_a_formula_that_was_pasted_over_is_forgotten(path):
    def finish(sheet):
        sheet.tables["Sales"].tableColumns[1].calculatedColumnFormula = TableFormula(attr_text="1+1")
        sheet["B2"] = "=5"

    book = users_book(path, finish)
    book.apply([WriteTable("Data", sales(2))])
    assert values(book, "Data") == sales_rows(2)
    assert opened(path).tables["Sales"].tableColumns[1].calculatedColumnFormula is None


@pytest.mark.parametrize(("count", "append", "last"), [(6, False, 8), (1, False, 3), (0, False, 3), (2, True, 7)])
def test_the_totals_row_stays_below(path, count, append, last):
    def finish(sheet):
        sheet["B5"].font = Font(bold=True)

    book = users_book(path, finish, totals=True, others={"Summary": [["=Data!B5"]]})
    book.apply([WriteTable("Data", sales(count), append=append)])
    sheet = opened(path)
    assert [cell.value for cell in sheet[last]] == ["Total", "=SUBTOTAL(109,Sales[Qty])"]
    assert [cell.row for cell in sheet["B"] if cell.font.b] == [last]
    assert (tables(book, "Data"), formulas_in(book, 1, "Summary")) == ([f"A1:B{last}"], [f"=Data!B{last}"])


def test_a_filter_is_kept_but_hides_no_new_row(path):
    def finish(sheet):
        sheet.tables["Sales"].autoFilter.filterColumn = [FilterColumn(colId=1, filters=Filters(filter=["1"]))]
        sheet.row_dimensions[3].hidden = sheet.row_dimensions[4].hidden = True

    users_book(path, finish).apply([WriteTable("Data", sales(2).select("Qty", "Item"))])
    sheet = opened(path)
    assert [criteria.colId for criteria in sheet.tables["Sales"].autoFilter.filterColumn] == [0]
    assert not any(row.hidden for row in sheet.row_dimensions.values())


def test_what_spans_the_table_goes_on_spanning_it(path):
    def finish(sheet):
        chart = BarChart()
        chart.add_data(Reference(sheet, 2, 1, 2, 4), titles_from_data=True)
        sheet.add_chart(chart, "F1")
        sheet.conditional_formatting.add("B2:B4", CellIsRule(operator="lessThan", formula=["0"]))
        sheet["D1"] = "=SUM(B2:B4)+SUM(B2:B3)+B4"

    others = {"Summary": [["=SUM(Data!$B$1:$B$4)+SUM(B2:B4)"]], "Apart": [["=SUM(Data!B:B)"]]}
    book = users_book(path, finish, others=others)
    apart = parts(path)["xl/worksheets/sheet3.xml"]
    book.apply([WriteTable("Data", sales(0))])
    book.apply([WriteTable("Data", sales(8))])
    assert formulas_in(book, 4) == ["=SUM(B2:B9)+SUM(B2:B3)+B4"]
    assert formulas_in(book, 1, "Summary") == ["=SUM(Data!$B$1:$B$9)+SUM(B2:B4)"]
    assert [str(rule.sqref) for rule in opened(path).conditional_formatting] == ["B2:B9"]
    assert b"!$B$2:$B$9<" in parts(path)["xl/charts/chart1.xml"]
    assert parts(path)["xl/worksheets/sheet3.xml"] == apart


@pytest.mark.parametrize("formula", ["=SUM(Sales[Qty])", "=SUM(sales[[#Data],[qty]])", "=SUM(Data!B:B)"])
def test_a_column_that_a_formula_uses_is_not_dropped(path, formula):
    book = refilled(users_book(path, others={"Summary": [[formula]]}))
    with pytest.raises(Refused, match=r"no column \[Qty\]"):
        book.apply([WriteTable("Data", sales(2).drop("Qty"))])


def test_an_unused_column_goes_with_its_total(path):
    book = users_book(path, totals=True, others={"Summary": [["=SUM(Other[Qty])+SUM(Other[[#All],[Qty]])"]]})
    assert "[Qty]" in refilled(book).apply([WriteTable("Data", sales(1).drop("Qty"))]).note
    assert values(book, "Data") == [["Item"], ["item 1"], ["Total"]]


def test_a_narrower_longer_table_spares_the_cells_beside_its_new_rows(path):
    book = refilled(users_book(path, lambda sheet: sheet.cell(6, 2, "mine")))
    book.apply([WriteTable("Data", sales(6).drop("Qty"))])
    assert [row[1] for row in values(book, "Data")] == [None] * 5 + ["mine", None]


def test_a_result_with_no_columns_empties_the_table(path):
    book = refilled(users_book(path))
    book.apply([WriteTable("Data", pl.DataFrame()), WriteTable("Other", pl.DataFrame())])
    assert (values(book, "Data"), values(book, "Other")) == ([["Item", "Qty"]], [])


@pytest.mark.parametrize(
    ("finish", "change", "message"),
    [
        (None, WriteTable("Data", sales(1), 2, 1), "write to 'Data'!A1"),
        (lambda sheet: sheet.merge_cells("B6:C6"), WriteTable("Data", sales(9)), "B6: this cell is merged"),
        (lambda sheet: sheet.cell(3, 3, "=1"), WriteTable("Data", sales(3).with_columns(x=1)), "C3"),
        (lambda sheet: sheet.cell(3, 3, 0), WriteTable("Data", sales(1).with_columns(x=1), append=True), "C3"),
        (lambda sheet: sheet.cell(1, 5, "Item"), WriteTable("Data", sales(1), 1, 5), "E1"),
        (None, SetCells("Data", {(1, 2): "Other"}), "names a column"),
    ],
)
def test_refusals_name_the_cell(path, finish, change, message):
    with pytest.raises(Refused, match=message):
        users_book(path, finish).check([change])


def test_no_tree_is_made_of_a_tables_rows(path, monkeypatch):
    book = blank_book(path)
    book.apply([WriteTable("Data", sales(100))])
    monkeypatch.setattr(sheet_module, "_regular", None)
    for sample_bytes in range(700, 760):
        monkeypatch.setattr(sheet_module, "_SAMPLE_BYTES", sample_bytes)
        book.check([SetCells("Data", {(1, 9): 1})])
    book.apply([WriteTable("Data", sales(90))])
    assert values(book, "Data") == sales_rows(90)


def test_a_sum_of_the_rows_still_to_come_reaches_the_new_end(path):
    book = users_book(path, formulas=[f"=SUM(B{row}:B$4)" for row in (2, 3, 4)])
    book.apply([WriteTable("Data", sales(4))])
    assert formulas_in(book, 3) == [f"=SUM(B{row}:B$5)" for row in (2, 3, 4, 5)]


@pytest.mark.parametrize("result", [sales(3), sales(0), sales(3).with_columns(Other=1), pl.DataFrame()])
@pytest.mark.parametrize("notes", [["call Ann", None, None], [None, None, 0], ['=HYPERLINK("x")', "paid", "late"]])
def test_a_column_that_the_user_typed_is_never_lost(path, notes, result):
    book = users_book(path, formulas=notes)
    book.apply([WriteTable("Data", sales(1), append=True)])
    before = path.read_bytes()
    with pytest.raises(Refused, match=r"'Data'!C[24]: the column \[Mine\] .* Lookup"):
        book.apply([WriteTable("Data", result)])
    assert path.read_bytes() == before


def test_a_note_is_found_however_far_down(path):
    book = users_book(path, formulas=[None] * 3)
    book.apply([WriteTable("Data", sales(500), append=True), SetCells("Data", {(400, 3): "mine"})])
    with pytest.raises(Refused, match="C400"):
        book.check([WriteTable("Data", sales(0))])


@pytest.mark.parametrize("width", [3, 100, 1_300])
def test_the_chains_own_columns_come_and_go(path, width):
    book = blank_book(path)
    book.apply([WriteTable("Data", pl.DataFrame({f"Day {at}": [at] for at in range(width)}))])
    book.apply([WriteTable("Data", sales(1), append=True)])
    book.apply([WriteTable("Data", sales(2))])
    assert values(book, "Data") == sales_rows(2)


def test_a_header_can_be_styled_in_the_batch_that_writes_it(path):
    style = StyleCells("Data", [Area(1, 1, 1, 2)], Style(italic=True))
    blank_book(path).apply([WriteTable("Data", sales(2)), style])
    assert [cell.font.i for cell in opened(path)[1]] == [True, True]


def test_what_points_at_the_top_of_the_log_goes_on_meaning_the_latest_run(path):
    book = typed_book(path, {"ETL Log": [["Status"], ["ok"]], "Front": [["='ETL Log'!A2"]]})
    book.apply([InsertRows("ETL Log", 2, 3), DeleteRows("ETL Log", 5, 1)])
    assert formulas_in(book, 1, "Front") == ["='ETL Log'!A2"]
