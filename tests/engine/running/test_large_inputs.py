"""What only shows when rows stream in many batches."""

import threading

import polars as pl
import pytest

from chainsheet.engine.commands.options import Options
from chainsheet.engine.model.report import Monitor
from chainsheet.engine.running import spool
from support.chains import run_chain

ROWS = 400_000


@pytest.fixture
def big_csv(tmp_path):
    def write(last_line=""):
        rows = pl.select(
            Id=pl.int_range(ROWS),
            Code=pl.int_range(ROWS) % 90 + 10,
            Qty=pl.int_range(ROWS) % 1000,
            Pad=pl.lit("x" * 20),
        )
        (tmp_path / "big.csv").write_text(rows.write_csv() + last_line)

    return write


@pytest.mark.parametrize("memory", [spool.MEMORY_BYTES, 0], ids=["in memory", "spilled"])
def test_side_exits_keep_their_order_and_counts_are_exact(tmp_path, big_csv, monkeypatch, memory):
    monkeypatch.setattr(spool, "MEMORY_BYTES", memory)
    big_csv()
    chain = "| Read file | | big.csv\nC | Calculate | [N] | 1 / [Qty]\nF | Filter | | [Qty] > 499\n| Finish | | | C.error, F.false"
    ran = run_chain(tmp_path, chain + "\n| Write sheet | | None | | F.empty")
    expected = [*range(0, ROWS, 1000), *(each for each in range(ROWS) if 0 < each % 1000 < 500)]
    assert ran.frame["Id"].to_list() == expected
    assert (ran.step("C").rejected, ran.step("F").rows_out, ran.step("F").filtered) == (400, 200_000, 199_600)
    assert "one pass from Read file" in ran.step("F").notes[-1]


def test_a_late_value_changes_the_type_before_anything_is_written(tmp_path, big_csv):
    big_csv("0,007,1,x\n")
    ran = run_chain(tmp_path, "| Read file | | big.csv\n| Group | by | Code\n| Write file | | out.csv")
    assert ran.frame["Code"].to_list() == [*map(str, range(10, 100)), "007"]
    assert len(ran.report.published) == 1


def test_a_late_bad_row_is_blamed_on_its_step_and_stops_the_steps_below(tmp_path, big_csv):
    big_csv("0,10,-1,x\n")
    chain = '| Read file | | big.csv\nC | Calculate | [N] | SQRT([Qty])\nOther | Records | | {"a": 1}\n| Write file | | out.csv'
    ran = run_chain(tmp_path, chain)
    assert ran.statuses == {"Read file": "ok", "C": "failed", "Other": "skipped", "Write file": "skipped"}
    assert f"Row {ROWS + 2} of big.csv" in ran.report.message


def test_profile_times_each_step_by_itself(tmp_path, big_csv):
    big_csv()
    ran = run_chain(tmp_path, "| Read file | | big.csv\n| Group | by | Code", profile=True)
    assert not any("one pass" in note for step in ran.report.steps for note in step.notes)


def test_cancelling_in_mid_stream_publishes_nothing_and_is_logged(tmp_path, big_csv):
    class Impatient(Monitor):
        def rows_seen(self, step, rows):
            assert threading.current_thread() is not threading.main_thread()
            self.cancel()

    big_csv()
    chain = "| Read file | | big.csv\n| Write file | | out.csv\n| Write sheet | | Out"
    ran = run_chain(tmp_path, chain, options=Options(monitor=Impatient()))
    assert (ran.status, ran.statuses["Read file"]) == ("cancelled", "cancelled")
    assert ran.sheet("ETL Log")[1][3] == "cancelled"
    assert [path.name for path in tmp_path.iterdir() if "out" in path.name] == []


@pytest.mark.parametrize("read", ["in", "in/*.CSV"])
def test_a_large_folder_is_read_in_one_pass_however_it_is_named(tmp_path, big_csv, read):
    big_csv()
    (folder := tmp_path / "Sales [2025]" / "in").mkdir(parents=True)
    (tmp_path / "big.csv").rename(folder / "big.csv")
    ran = run_chain(folder.parent, f"| Read file | | {read}\nF | Filter | | [Qty] > 499")
    assert "one pass from Read file" in ran.step("F").notes[-1]
