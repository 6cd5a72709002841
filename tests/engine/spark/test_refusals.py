"""What validation says of a chain, and what keeps a run on Spark from starting or going on."""

import os

import pytest

from chainsheet.engine.model import limits
from chainsheet.engine.running.spark import cluster
from support import needs
from support.chains import book_with, command_json, command_line, run_chain
from support.servers import free_port
from support.spark import on_the_driver

SALES = "Key,Qty\n" + "a,1\nb,2\n" * 3
TURNED = "| Read file | | in.csv\n| Transpose"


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


def test_such_a_step_runs_on_the_driver_up_to_the_limit(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SPARK_DRIVER_ROWS", 6)
    ran = run_chain(tmp_path, TURNED, spark=stand_in.address)
    assert (ran.status, on_the_driver(ran)) == ("ok", ["Transpose"])


@pytest.mark.parametrize("chain", [TURNED, "| Sequence | | 6"])
def test_it_is_refused_above_the_limit(chain, stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SPARK_DRIVER_ROWS", 5)
    ran = run_chain(tmp_path, chain, spark=stand_in.address)
    assert ran.status == "failed"
    assert "this needs 6 rows on the driver, and on Spark the limit for that is 5." in ran.report.message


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
