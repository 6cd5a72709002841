"""The ways of reading that only large files take, on small ones with the thresholds lowered."""

import io
import json
import random
from datetime import date, datetime, time

import polars as pl
import pytest
from openpyxl.worksheet.table import Table
from polars.testing import assert_frame_equal

from chainsheet.engine.formats import decoding, reading, sheet_columns, spreadsheet, stacking
from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.xlsx import package
from support.chains import run_chain
from support.reading import read, workbook

ONE_PASS = {"exact": False}
LINES = [f"{n},name {n % 7},{n / 4},2025-03-{n % 28 + 1:02}" for n in range(1, 1500)]


@pytest.fixture
def small_pieces(monkeypatch):
    for name, size in {"SMALL_BYTES": 0, "FIRST_BYTES": 8000, "PIECE_BYTES": 3000, "_TAIL_BYTES": 1000}.items():
        monkeypatch.setattr(decoding, name, size)
    monkeypatch.setattr(reading, "STREAMED_BYTES", 0)


def csv_with(line, at=1200):
    return "\n".join(["id,name,price,day", *LINES[:at], line, *LINES[at:]]) + "\n"


@pytest.mark.usefixtures("small_pieces")
class TestText:
    def test_one_pass_gives_what_a_full_look_does(self, monkeypatch):
        content = csv_with('5,"a,\nb",,') + "Total,,281062.5,\n"
        exact = read(content, row_column="Row")
        monkeypatch.setattr(reading, "gathered", None)
        assert_frame_equal(read(content, row_column="Row", run=ONE_PASS).frame, exact.frame)
        assert exact.frame["Row"].to_list() == list(range(2, 1502))

    @pytest.mark.parametrize(
        "line",
        ["007,x,1,", "1234567890123456,x,1,", "1.5,x,1,", "1,x,1E3,", "1,x,1,2025-02-30", "1,x,1,,5", "1,x", '1,"x,1,'],
    )
    def test_one_pass_raises_on_a_late_misfit(self, line):
        with pytest.raises((ChainsheetError, pl.exceptions.PolarsError), match=r"later values|line 1202"):
            read(csv_with(line), run=ONE_PASS)

    def test_unused_columns_are_not_parsed_but_their_lines_are_checked(self):
        assert read(csv_with("007,x,1,"), run=ONE_PASS, columns=["price"]).frame.height == 1500
        with pytest.raises((ChainsheetError, pl.exceptions.PolarsError), match="line 1202"):
            read(csv_with("1,x,1,2025-01-01,extra"), run=ONE_PASS, columns=["id"])

    def test_a_long_line_cannot_hide_behind_a_short_one(self):
        with pytest.raises(ChainsheetError, match="line 1202"):
            read(csv_with("1,x,1,2025-01-01,extra\n2,x,1"))

    def test_a_doubtful_sample_waits_for_proof(self):
        content = "k,day\n" + "x,01/01/2025\n" * 2000 + "x,01/02/2025\n"
        with pytest.raises(ChainsheetError, match="Set locale"):
            read(content, run=ONE_PASS)
        assert read(content + "x,01/13/2025\n", run=ONE_PASS).frame["day"][-2] == date(2025, 1, 2)

    def test_bad_rows_in_one_pass(self):
        result = read(csv_with("x,y,1,\n1,2"), declared={"id": "whole"}, run={**ONE_PASS, "takes_bad_rows": True})
        assert sorted(row for row, _ in result.bad) == [1202, 1203]
        assert result.frame["id"].to_list() == list(range(1, 1500))

    def test_a_late_accent_settles_the_encoding(self):
        assert read(csv_with("1,Bäckerei Größe,1,").encode("cp1252")).frame["name"][1200] == "Bäckerei Größe"

    @pytest.mark.parametrize("run", [{}, ONE_PASS])
    @pytest.mark.parametrize(("figure", "is_kept"), [("281063,5", False), ("15,5", True)])
    def test_a_last_total_is_checked_against_every_row(self, run, figure, is_kept):
        rows = "".join(f"firm {n};{n / 4}\n".replace(".", ",") for n in [4, *range(1, 1500)])
        found = read(f"name;price\n{rows}Total;{figure}\n", run=run, columns=["name"])
        assert (found.frame.height, found.frame["name"][-1] == "Total") == (1500 + is_kept, is_kept)

    @pytest.mark.parametrize("run", [{}, ONE_PASS])
    @pytest.mark.parametrize("at", [700, 1490])
    def test_a_late_second_table_is_found_whichever_columns_are_used(self, run, at):
        content = csv_with("\nshop,town,rent,opened", at)
        with pytest.raises((ChainsheetError, pl.exceptions.PolarsError), match=f"row {at + 3}.*other tables"):
            read(content, run=run, columns=["name"])
        assert read(content, run=run, columns=["id"], other_tables="skip").frame["id"].to_list() == [*range(1, at + 1)]

    def test_a_preview_reads_only_the_start(self):
        result = read(csv_with('1,"never closed'), run={"limit": 10})
        assert (result.frame.height, result.partial) == (11, True)

    def test_rows_beyond_the_memory_budget_are_settled_on_disk(self, monkeypatch):
        content = csv_with("007,x,1,")
        held = read(content).frame
        monkeypatch.setattr(stacking, "HELD_BYTES", 50_000)
        assert_frame_equal(read(content).frame, held)

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
    def test_records_may_straddle_pieces(self, encoding):
        chance = random.Random(1)
        texts = ["".join(chance.choices('aé,"\n ', k=chance.randrange(1, 40))) + "z" for _ in range(1500)]
        rows = pl.DataFrame({"n": range(1500), "text": texts})
        assert_frame_equal(read(rows.write_csv().encode(encoding), run=ONE_PASS).frame, rows)

    def test_a_late_json_key_is_not_lost(self):
        content = "".join(json.dumps({"n": n} | ({"late": 1} if n == 1900 else {})) + "\n" for n in range(2000))
        with pytest.raises((ChainsheetError, pl.exceptions.PolarsError), match="other columns"):
            read(content, run=ONE_PASS)
        assert read(content).frame["late"].sum() == 1

    def test_parquet_streams(self):
        rows, content = pl.DataFrame({"a": range(3000), "b": "x"}), io.BytesIO()
        rows.write_parquet(content)
        assert_frame_equal(read(content.getvalue(), run=ONE_PASS, columns=["b"]).frame, rows.select("b"))

    @pytest.mark.parametrize(("line", "ids"), [("5,x,1,", pl.Int64), ("007,x,1,", pl.String)])
    def test_a_run_reads_again_when_the_sample_misled(self, tmp_path, line, ids):
        (tmp_path / "big.csv").write_text(csv_with(line))
        ran = run_chain(tmp_path, " | Read file | | big.csv\n | Filter | | [price] = 1", fused=True)
        assert ran.frame.schema["id"] == ids
        assert (ran.frame.height, ran.step("Read file").rows_out) == (2, 1500)


ROWS = [
    [n, f"name {n}", n / 4, date(2025, 3, n % 28 + 1), datetime(2025, 3, 1, n % 24), n % 2 == 0] for n in range(260)
]
TOP = [["Title"], [], ["id", "name", "price", "day", "at", "even"]]


@pytest.mark.parametrize(
    ("last", "by_columns"),
    [
        ([1, "NA", 2.5], True),
        ([1, "x", "NA"], False),
        ([1, "x", "late text"], False),
        ([True, "x"], False),
        ([1, "x", 1, None, time(5)], False),
        (["Total", None, 8417.5], False),
        ([1, "x", 1, None, None, None, "beyond"], True),
    ],
)
def test_a_large_sheet_reads_as_a_small_one(monkeypatch, last, by_columns):
    content = workbook([*TOP, *ROWS[:9], [], *ROWS[9:], last])
    expected = read(content, row_column="Row").frame
    monkeypatch.setattr(spreadsheet, "LARGE_SHEET_BYTES", 0)
    if by_columns:
        monkeypatch.setattr(spreadsheet.Spreadsheet, "raw_cells", None)
    assert_frame_equal(read(content, row_column="Row").frame, expected)


@pytest.mark.parametrize("merges", [["B250:B253", "A20:A22", "C30:C31"], ["A1:F1"]])
def test_merges_and_errors_of_a_large_sheet_are_read_by_columns(monkeypatch, merges):
    rows = [*TOP, *ROWS, [1, "x", "#DIV/0!"], [None, "#N/A"], [2, "y", 1.5]]
    content, run = workbook(rows, merges=merges), {"takes_bad_rows": True}
    expected = read(content, run=run)
    monkeypatch.setattr(spreadsheet, "LARGE_SHEET_BYTES", 0)
    monkeypatch.setattr(spreadsheet.Spreadsheet, "raw_cells", None)
    found = read(content, run=run)
    assert_frame_equal(found.frame, expected.frame)
    assert found.bad == expected.bad == [(264, "C264 on 'Data' holds #DIV/0!"), (265, "B265 on 'Data' holds #N/A")]


@pytest.mark.parametrize(("late", "by_columns"), [("late", True), ("NA", False), (5, False)])
def test_a_large_sheet_is_read_in_stretches(monkeypatch, late, by_columns):
    rows = [[n, "early" if n < 250 else late if n == 900 else None, n / 4] for n in range(1000)]
    content = workbook([["id", "note", "price"], *rows[:500], [], [], *rows[500:], [1, None, 2, "beyond"]])
    expected = read(content, row_column="Row").frame
    monkeypatch.setattr(spreadsheet, "LARGE_SHEET_BYTES", 0)
    monkeypatch.setattr(sheet_columns, "PIECE_BYTES", 1)
    monkeypatch.setattr(package, "_CHUNK_BYTES", 1000)
    if by_columns:
        monkeypatch.setattr(spreadsheet.Spreadsheet, "raw_cells", None)
    assert_frame_equal(read(content, row_column="Row").frame, expected)


def test_a_large_table_is_read_by_columns(monkeypatch):
    content = workbook([*TOP, *ROWS], edit=lambda sheet: sheet.add_table(Table(displayName="T", ref="A3:F263")))
    monkeypatch.setattr(spreadsheet, "LARGE_SHEET_BYTES", 0)
    monkeypatch.setattr(spreadsheet.Spreadsheet, "raw_cells", None)
    assert read(content, table="t").table == [TOP[2], *ROWS]


@pytest.mark.parametrize(("cell", "words"), [("#N/A", "C264.*#N/A"), ("=1+1", "C264.*no saved result")])
def test_a_large_sheet_hides_no_error_but_its_preview_reads_only_the_top(monkeypatch, cell, words):
    monkeypatch.setattr(spreadsheet, "LARGE_SHEET_BYTES", 0)
    content = workbook([*TOP, *ROWS, [1, "x", cell]])
    with pytest.raises(ChainsheetError, match=words):
        read(content)
    monkeypatch.setattr(spreadsheet.Spreadsheet, "raw_cells", None)
    assert read(content, run={"limit": 5}).table == [TOP[2], *ROWS[:6]]
