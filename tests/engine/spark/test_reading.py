"""Files that the workers read in parts give the rows, types, row numbers and log of a local run."""

import gzip
import json
from datetime import date

import polars as pl
import pytest

from chainsheet.engine.running.spark import file_shares
from support.chains import make_book, run_chain
from support.spark import finely_cut, same_as_local

ROWS = 9_000
PART_BYTES = 150_000
PAD = "x" * 50
LINES = [f"{number},2025-03-{number % 28 + 1:02},{number % 7},{PAD}" for number in range(ROWS)]
READ = "It | Read file | | {}\n| | row column | Line"
WITH_ERRORS = "\n| Write file | | out.csv | It.error\n| Finish | | | It"


def csv(changed=None, top="", end=""):
    lines = [(changed or {}).get(number, line) for number, line in enumerate(LINES)]
    return top + "\n".join(["Id,Day,Qty,Note", *lines]) + "\n" + end


@pytest.fixture
def read(stand_in, tmp_path, monkeypatch):
    """Gives the run, and whether the workers ended by reading the large file in parts."""
    parted, readers = [], file_shares.FileShare.readers

    def noting(share, options):
        parted.append(share.part is not None)
        return readers(share, options)

    def read(files, chain):
        with finely_cut(PIECE_ROWS=3_000, READ_BYTES=PART_BYTES):
            return same_as_local(tmp_path, stand_in.address, chain, files), parted[-1]

    monkeypatch.setattr(file_shares.FileShare, "readers", noting)
    return read


@pytest.mark.parametrize(
    ("text", "rows", "in_parts"),
    [
        pytest.param(csv(), ROWS, True, id="plain"),
        pytest.param("\ufeff" + csv().replace("\n", "\r\n").rstrip(), ROWS, True, id="from Excel"),
        pytest.param(csv(top="Sales\n\n", end="Total,,26995,\n\nPrinted by: Ash\n"), ROWS, True, id="title and total"),
        pytest.param(csv({8_000: "007,2025-03-01,1.5,é"}), ROWS, True, id="late types"),
        pytest.param(csv({6_000: "1,2", 8_999: "1,2,3,4,5"}), ROWS - 2, True, id="bad lines"),
        pytest.param(csv({6_000: '1,2025-03-01,1,5" nail'}), ROWS, True, id="stray quote"),
        pytest.param(csv({3_000: "", 6_000: "Id,Day,Qty,Note"}), ROWS - 2, False, id="gap and repeated header"),
        pytest.param(csv({3_000: '1,2025-03-01,1,"a\nb"'}), ROWS, False, id="line break in a value"),
        pytest.param(
            csv({4_000: f'1,2025-03-01,1,"{LINES[0]}', 7_000: 'end"'}), ROWS - 3_000, False, id="cut in a value"
        ),
        pytest.param(csv({6_000: "1,2025-03-01,1,café £"}).encode("cp1252"), ROWS, False, id="old encoding"),
        pytest.param(gzip.compress(csv().encode()), ROWS, False, id="packed"),
    ],
)
def test_large_csv(text, rows, in_parts, read):
    away, parted = read({"in.csv": text}, READ.format("in.csv") + WITH_ERRORS)
    assert (away.frame.height, parted) == (rows, in_parts)


def test_a_bad_line_fails_the_step_by_its_number_in_the_whole_file(read):
    away, _ = read({"in.csv": csv({6_000: "1,2"})}, READ.format("in.csv"))
    assert "line 6002 has 2 values" in away.report.message


def test_a_misfit_is_rejected_with_its_row_in_the_whole_file(read):
    chain = READ.format("in.csv") + "\n| | [Qty] | whole number\n| | on error | skip"
    away, parted = read({"in.csv": csv({6_000: "1,2025-03-01,many,x"})}, chain)
    assert parted and "Row 6002 of in.csv, [Qty]" in away.step("It").message


def test_json_lines_may_gain_a_field_in_any_part(read):
    records = [{"Id": number, "Note": PAD, **({"Late": True} if number == 7_000 else {})} for number in range(ROWS)]
    away, parted = read({"in.jsonl": "\n".join(map(json.dumps, records))}, READ.format("in.jsonl"))
    assert parted and away.frame.filter("Late")["Line"].to_list() == [7_001]


def test_large_parquet(read):
    rows = pl.DataFrame({"Id": range(ROWS)}).with_columns(Day=date(2025, 3, 1), Text=pl.col("Id").hash().cast(str))
    away, parted = read({"in.parquet": rows.write_parquet}, READ.format("in.parquet"))
    assert parted and away.frame.drop("Line").equals(rows)


def test_each_file_of_a_folder_is_counted_in_the_log(read):
    away, parted = read({"in/a.csv": csv()[:3_000].rpartition("\n")[0], "in/b.csv": csv()}, READ.format("in"))
    assert parted and "b.csv: 9,000 rows." in away.step("It").notes


def test_one_file_of_a_mixed_folder_holds_the_proof_for_all(read):
    files = {
        "in/1.csv": "Day,Qty\n01/02/2025,1\n",
        "in/2.xlsx": lambda path: make_book(path, {"Sales": [["qty", "Day"], [2.5, date(2025, 2, 2)]]}),
        "in/3.csv": "Day,Qty,More\n13/02/2025,3,x\n",
    }
    away, _ = read(files, READ.format("in"))
    assert away.frame["Day"].to_list() == [date(2025, 2, day) for day in (1, 2, 13)]


def test_a_worker_that_sees_another_file_says_so(stand_in, tmp_path, monkeypatch):
    (path := tmp_path / "in.csv").write_text("A\n1\n")
    parallelize = stand_in.parallelize

    def changing(shares, count):
        if isinstance(shares[0], file_shares.FileShare):
            path.write_text(path.read_text() + "2\n")
        return parallelize(shares, count)

    monkeypatch.setattr(stand_in, "parallelize", changing)
    assert "does not see" in run_chain(tmp_path, "| Read file | | in.csv", spark=stand_in.address).report.message
