"""What validation says of a chain, and what keeps a run on Spark from starting or going on."""

import os
from types import SimpleNamespace

import pytest

from chainsheet.engine.actions.parts import pairs
from chainsheet.engine.model import limits
from chainsheet.engine.running.spark import cluster, moving, sizes
from support import needs
from support.chains import book_with, command_json, command_line, run_chain
from support.servers import free_port
from support.spark import finely_cut, on_the_driver, same_as_local

SALES = "Key,Qty\n" + "a,1\nb,2\n" * 3
READ = "Sales | Read file | | in.csv\n"
TURNED = f"{READ}| Transpose"
SUMMED = "\n| Group | [All] | SUM([Qty])"
NEEDING_SIX_ROWS = {
    "step": TURNED,
    "source": "| Sequence | | 6",
    "sheet": f"{READ}| Write sheet | | Out",
    "second input with no equal key": f"{READ}| Join | with | Sales | Sales\n| | on | Qty > Qty{SUMMED}",
    "column of a step": f"{READ}| Calculate | [Share] | [Qty] / SUM(Sales[Qty]){SUMMED}",
    "a file for each row": f"{READ}| Row number | | N\n| Write file | | out ${{N}}.csv{SUMMED}",
}


@pytest.fixture(autouse=True)
def sales(tmp_path):
    (tmp_path / "in.csv").write_text(SALES)


def test_validation_names_the_steps_that_cannot_be_distributed(tmp_path):
    chain = """
        | Read file | | in.csv
        | Filter | | [Qty] > 0
        Share | Calculate | [Share] | [Qty] / SUM([Qty])
        Reading | Calculate | [Month] | MONTH([Key])
        | Sort | | Key
        | Write file | | out.csv
        Book | Write file | | out.xlsx
        | Transpose
    """
    book = book_with(tmp_path, chain)
    code, found = command_json("validate", book, "--spark")
    notes = {each["cell"]: each["message"] for each in found["problems"] if "Spark" in each["message"]}
    assert (code, list(notes)) == (0, ["B4", "B5", "B8", "B9"])
    assert "one worker holds" in notes["B4"] and "set locale" in notes["B5"]
    assert notes["B9"] == (
        "Transpose cannot be distributed on Spark. It runs on the driver, and is refused above 5,000,000 rows."
    )
    assert "Spark" not in command_line("validate", book)[1]


@pytest.mark.parametrize("chain", NEEDING_SIX_ROWS.values(), ids=NEEDING_SIX_ROWS)
def test_the_driver_takes_rows_up_to_the_limit(chain, stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SPARK_DRIVER_ROWS", 6)
    assert run_chain(tmp_path, chain, spark=stand_in.address).status == "ok"


@pytest.mark.parametrize("chain", NEEDING_SIX_ROWS.values(), ids=NEEDING_SIX_ROWS)
def test_it_is_refused_above_the_limit(chain, stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SPARK_DRIVER_ROWS", 5)
    ran = run_chain(tmp_path, chain, spark=stand_in.address)
    assert ran.status == "failed"
    assert "this needs 6 rows on the driver, and on Spark the limit for that is 5." in ran.report.message
    assert not list(tmp_path.glob("out*"))


def test_rows_that_stay_with_the_workers_may_pass_the_limit(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SPARK_DRIVER_ROWS", 1)
    chain = f"{READ}| Join | with | Sales | Sales\n| | on | Key\n| Sort | | Qty\n| Write file | | out.csv{SUMMED}"
    with finely_cut(BROADCAST_ROWS=0):
        assert run_chain(tmp_path, chain, spark=stand_in.address).rows == [{"All": 27}]


@pytest.mark.parametrize(("least", "noted"), [(6, ["Transpose"]), (7, [])])
def test_only_a_table_for_the_workers_is_said_to_have_run_on_the_driver(least, noted, stand_in, tmp_path):
    with finely_cut(SPREAD_FROM_ROWS=least):
        assert on_the_driver(run_chain(tmp_path, TURNED, spark=stand_in.address)) == noted


def test_beyond_the_most_buckets_it_is_the_buckets_that_grow(stand_in, tmp_path):
    assert moving.bucket_count(SimpleNamespace(height=10**12)) == sizes.MOST_BUCKETS
    with finely_cut(PIECE_ROWS=1, MOST_BUCKETS=2):
        away = same_as_local(tmp_path, stand_in.address, f"{READ}| Sort | | Qty\n| Distinct", {"in.csv": SALES})
    assert away.rows == [{"Key": "a", "Qty": 1}, {"Key": "b", "Qty": 2}]


@pytest.mark.parametrize(("piece_rows", "status"), [(2, "ok"), (6, "failed")])
def test_the_limit_on_a_join_holds_for_each_task(piece_rows, status, stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "JOIN_ROWS", 12)
    chain = f"{READ}| Join | with | Sales | Sales\n| | kind | cross"
    with finely_cut(PIECE_ROWS=piece_rows):
        ran = run_chain(tmp_path, chain, spark=stand_in.address)
    assert (ran.status, "the limit is 12" in ran.report.message) == (status, status == "failed")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("sc://127.0.0.1", "is for Spark Connect"),
        ("book.xlsx", "is not a cluster"),
        ("spark://127.0.0.1", "needs a host and a port"),
        ("spark://127.0.0.1:{closed}", "cannot reach Spark"),
    ],
)
def test_a_wrong_address_runs_nothing(address, cause, tmp_path):
    needs.program("java")
    needs.module("pyspark")
    code, _, errors = command_line("run", book_with(tmp_path, TURNED), "--spark", address.format(closed=free_port()))
    assert code == 2 and cause in " ".join(errors.split())


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    code, _, errors = command_line("run", book_with(tmp_path, TURNED), "--spark", "local")
    assert code == 2 and "chainsheet[spark]" in errors


def test_a_work_folder_that_cannot_be_made_is_named(stand_in, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, cluster.FOLDER_VARIABLE, str(tmp_path / "absent"))
    code, _, errors = command_line("run", book_with(tmp_path, TURNED), "--spark", stand_in.address)
    assert code == 2 and "cannot make a work folder" in " ".join(errors.split())
