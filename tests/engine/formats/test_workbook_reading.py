import re
from datetime import date, datetime, time, timedelta

import pandas as pd
import pytest
from openpyxl.worksheet.table import Table

from chainsheet.engine.model.problems import ChainsheetError
from support import needs
from support.reading import read, rewritten, workbook

SHEET = "xl/worksheets/sheet1.xml"
SALES = [["Region", "Qty"], ["North", 1], ["South", 2]]


def with_table(ref, name="Sales"):
    return lambda sheet: sheet.add_table(Table(displayName=name, ref=ref))


def test_cells_keep_their_types():
    row = ["007", 5, 1e-12, True, date(2025, 3, 1), datetime(2025, 3, 1, 17, 45), time(9, 30), timedelta(hours=30)]
    assert repr(read(workbook([list("abcdefgh"), row])).table[1]) == repr(row)


def test_text_among_numbers_is_converted_only_if_all_of_it_fits():
    rows = [["Qty", "SKU", "Day", "Note"], [1, 417, date(2025, 3, 1), 1.5], ["£1,120.50", "00902", "18/03/2025", "n/a"]]
    result = read(workbook(rows))
    assert result.table[1:] == [[1.0, "417", date(2025, 3, 1), "1.5"], [1120.5, "00902", date(2025, 3, 18), "n/a"]]
    assert "[Note] mixes number and text" in result.log


def test_a_wrong_declared_size_is_ignored():
    for size in (b"A1", b"A1:XFD1048576"):
        assert (
            read(rewritten(workbook(SALES), SHEET, lambda xml, size=size: xml.replace(b"A1:B3", size))).table == SALES
        )


def test_a_stray_cell_in_the_far_corner_is_refused_before_memory_runs_out():
    with pytest.raises(ChainsheetError, match="XFD1048576"):
        read(workbook(SALES, edit=lambda sheet: sheet.cell(1048576, 16384, "x")))


def test_a_table_is_read_without_what_lies_around_it():
    rows = [
        [None, "Title", None, None],
        [None, *SALES[0], None, "aside"],
        *([None, *row] for row in SALES[1:]),
        [],
        [None, "x", 9],
    ]
    assert read(workbook(rows, edit=with_table("B2:C4"))).table == SALES
    assert read(workbook(rows, edit=with_table("B2:C3"))).table == SALES
    assert read(workbook(rows, edit=with_table("B2:C3")), table="sales").table == SALES[:2]
    assert read(workbook(rows), table="Data!B2:C4").table == SALES


def test_several_tables_are_not_read_as_one():
    def two(sheet):
        with_table("A1:B3")(sheet)
        with_table("D1:E3", "Costs")(sheet)

    with pytest.raises(ChainsheetError, match="several tables: Sales, Costs"):
        read(workbook([[*row, None, *row] for row in SALES], edit=two))


def test_sheets_are_chosen_by_name_position_or_pattern():
    def months(sheet):
        for name in ("Jan 25", "Feb 25"):
            other = sheet.parent.create_sheet(name)
            for row in (["Region", "Qty"], [name, 1]):
                other.append(row)

    content = workbook([["Read me first"]], edit=months)
    assert read(content).table[1] == ["Jan 25", 1]
    assert read(content, sheet=" feb 25").table == read(content, sheet="3").table
    assert read(content, sheet="* 25", sheet_column="Sheet").frame["Sheet"].to_list() == ["Jan 25", "Feb 25"]
    with pytest.raises(ChainsheetError, match="Did you mean 'Feb 25'"):
        read(content, sheet="Feb 24")


def test_merged_labels_repeat_and_merged_amounts_do_not():
    content = workbook(
        [["Region", "Item", "Fee"], ["North", "a", 5], [None, "b"], [None, "c", 1]], merges=["A2:A3", "C2:C3"]
    )
    assert read(content).table[1:] == [["North", "a", 5], ["North", "b", None], [None, "c", 1]]
    assert read(content, merged="all").table[2] == ["North", "b", 5]
    assert read(content, merged="none").table[2] == [None, "b", None]


def test_a_merged_amount_that_is_stored_as_text_is_not_repeated_but_a_code_is():
    rows = [["Item", "Code", "Fee"], ["a", "1.2", "1200.50"], ["b"], ["c", "1.3", 7]]
    found = read(workbook(rows, merges=["B2:B3", "C2:C3"]))
    assert found.table[1:] == [["a", "1.2", 1200.5], ["b", "1.2", None], ["c", "1.3", 7]]


def test_an_error_cell_is_refused_rejected_or_kept_as_asked():
    content = workbook([*SALES, ["East", "#N/A"]])
    with pytest.raises(ChainsheetError, match="B4 on 'Data' holds #N/A"):
        read(content)
    rejecting = read(content, run={"takes_bad_rows": True})
    assert (rejecting.table, rejecting.bad) == (SALES, [(4, "B4 on 'Data' holds #N/A")])
    assert read(content, declared={"Qty": "text"}).table[-1] == ["East", "#N/A"]
    assert read(workbook([["a"], ["#REF!"]]), types="text").table == [["a"], ["#REF!"]]
    assert read(content, blanks=("#N/A",)).table[-1] == ["East", None]


@pytest.mark.parametrize("saved", [b"", b"<v/>", b"<v></v>", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused(saved):
    content = workbook([*SALES, [None, "=B2+B3"]])
    with pytest.raises(ChainsheetError, match="B4 on 'Data' has no saved result"):
        read(rewritten(content, SHEET, lambda xml: re.sub(rb"</f><v ?(/>|></v>)", b"</f>" + saved, xml)))


def test_a_formula_that_gives_no_text_is_a_blank():
    content = rewritten(
        workbook([*SALES, ["East", '=""']]), SHEET, lambda xml: xml.replace(b'r="B4"', b'r="B4" t="str"')
    )
    assert read(content).table[-1] == ["East", None]


def test_a_column_declared_as_text_is_what_excel_shows():
    def formats(sheet):
        sheet["A2"].number_format, sheet["B2"].number_format = "0.00", "dd/mm/yyyy"

    content = workbook([["Code", "Day"], [1.1, date(2025, 3, 1)], [7, "soon"]], edit=formats)
    assert read(content, declared={"Code": "text", "Day": "text"}).table[1:] == [["1.10", "01/03/2025"], ["7", "soon"]]


def test_a_total_row_is_left_out_and_can_be_kept_as_a_value():
    result = read(workbook([["Sales"], [], *SALES, ["Total", 3]]), keep={"Title": "A1", "Check": "Total[Qty]"})
    assert result.table[1:] == [["North", 1, "Sales", 3], ["South", 2, "Sales", 3]]


def test_a_damaged_workbook_is_named():
    for content in (workbook(SALES)[:900], b"\xd0\xcf\x11\xe0" + bytes(600)):
        with pytest.raises(ChainsheetError, match="file 1 is damaged"):
            read(content)


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_other_workbook_formats_read_alike(tmp_path, ending):
    rows = [
        ["Region", "Day", "Qty"],
        ["North", date(2025, 3, 1), 1.5],
        [None, date(2025, 3, 2), 2],
        ["x", None, "=1/0"],
    ]
    (tmp_path / "in.xlsx").write_bytes(workbook([["Title"], *rows], merges=["A3:A4"]))
    (path,) = needs.convert_with_libreoffice([tmp_path / "in.xlsx"], ending, tmp_path)
    result = read(path, run={"takes_bad_rows": True})
    assert result.table == [*rows[:2], ["North", date(2025, 3, 2), 2.0]]
    assert [message[:18] for _, message in result.bad] == ["C5 on 'Data' holds"]


def test_excels_xml_format_of_2003():
    content = """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
    xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="Data"><Table>
    <Row ss:Index="2"><Cell><Data ss:Type="String">SKU</Data></Cell><Cell><Data ss:Type="String">Day</Data></Cell></Row>
    <Row><Cell ss:MergeDown="1"><Data ss:Type="String">007</Data></Cell></Row>
    <Row><Cell ss:Index="2"><Data ss:Type="DateTime">2025-03-01T00:00:00.000</Data></Cell></Row>
    </Table></Worksheet></Workbook>"""
    assert read(content, row_column="Row").table == [
        ["SKU", "Day", "Row"],
        ["007", None, 3],
        ["007", date(2025, 3, 1), 4],
    ]
    with pytest.raises(ChainsheetError, match="'Sales' is not a range"):
        read(content, table="Sales")


def test_numbers_stored_as_text_stay_text_with_a_note():
    result = read(workbook([["Item", "Qty"], ["Bolts", "12"]]))
    assert result.table[1] == ["Bolts", "12"]
    assert result.notes == ["[Qty] is stored as text, such as '12', and stays so unless you declare its type."]


@pytest.mark.parametrize("index", [["Region"], ["Region", "Town"]])
def test_the_name_of_a_pandas_index_under_two_levels_is_no_record(tmp_path, index):
    labels = pd.DataFrame({"Region": ["North", "South"], "Town": ["York", "Bath"]}).set_index(index).index
    levels = pd.MultiIndex.from_product([["Q1", "Q2"], ["Plan", "Sold"]])
    pd.DataFrame([[1, 2, 3, 4], [5, 6, 7, 8]], labels, levels).to_excel(tmp_path / "in.xlsx")
    rows = read(tmp_path / "in.xlsx").frame
    assert (rows.columns, rows["Q2 Sold"].to_list()) == ([*index, "Q1 Plan", "Q1 Sold", "Q2 Plan", "Q2 Sold"], [4, 8])


def test_headings_of_sections_under_two_levels_stay_rows():
    header = [[None, "Q1", None, "Q2", None], [None, "Plan", "Sold", "Plan", "Sold"]]
    body = [["Income"], ["Fees", 1, 2, 3, 4], ["Costs"], ["Rent", 5, 6, 7, 8]]
    assert read(workbook(header + body)).frame["Column 1"].to_list() == ["Income", "Fees", "Costs", "Rent"]
