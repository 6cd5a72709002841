"""On real Spark, with separate executor processes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

from chainsheet.engine.actions import registry
from chainsheet.engine.commands.options import Options
from chainsheet.engine.model.report import Monitor
from support.chains import book_with, command_json, run_chain, sheet_rows
from support.databases import new_database, sql
from support.examples import run_example
from support.gate import Gate, wait_until
from support.random_chains import random_chain, write_sources
from support.servers import web_server
from support.spark import assert_same_run, both_ways, finely_cut, on_the_driver, same_as_local

pytestmark = pytest.mark.xdist_group("spark")

ON_THE_DRIVER = {
    *("Promote headers", "Transpose", "Pivot", "Hierarchy", "Compare", "Fuzzy match", "Match", "Parse JSON"),
    *("Python", "SQL", "Call if", "For each", "Repeat until", "Transform", "Load", "Report"),
    *("Write sheet", "Write SQL", "Run SQL", "Compose mail", "Send mail", "Send request"),
}
NUMBERS = pl.DataFrame({"N": range(1, 13)})


@pytest.mark.parametrize("action", registry.all_actions(), ids=lambda action: action.name)
def test_example(action, spark, tmp_path):
    here, away = both_ways(tmp_path, spark, lambda folder, **options: run_example(action, folder, **options))
    assert_same_run(here.ran, away.ran)
    for name, rows in here.kept.items():
        if rows is not None:
            assert_frame_equal(away.kept[name], rows, check_exact=True)
    assert "It" not in on_the_driver(away.ran) or action.name in ON_THE_DRIVER


@pytest.mark.parametrize("seed", range(6))
def test_random_chain(seed, spark, tmp_path):
    def run(folder, **options):
        write_sources(folder, seed)
        return run_chain(folder, random_chain(seed), **options)

    with finely_cut(PIECE_ROWS=30, BROADCAST_ROWS=1000 * (seed % 2)):
        here, away = both_ways(tmp_path, spark, run)
    assert_same_run(here, away)
    assert not on_the_driver(away)


def test_a_late_value_settles_the_types_for_every_worker(spark, tmp_path):
    text = "Day,Qty\n" + "01/02/2025,1\n" * 60_000 + "13/02/2025,1.5\n"
    chain = "| Read file | | in.csv\n| Group | by | Day\n| | [Qty] | SUM([Qty])"
    with finely_cut(PIECE_ROWS=40_000, READ_BYTES=300_000):
        away = same_as_local(tmp_path, spark, chain, {"in.csv": text})
    assert [(row["Day"].isoformat(), row["Qty"]) for row in away.rows] == [("2025-02-01", 60_000), ("2025-02-13", 1.5)]


def test_the_command_line_fills_the_workbook_and_leaves_nothing_behind(spark, tmp_path):
    (tmp_path / "in.csv").write_text("Key,Qty\na,1\nb,2\na,3\n")
    chain = "| Read file | | in.csv\n| Group | by | Key\n| | [Qty] | SUM([Qty])\n| Write sheet | | Out"
    code, report = command_json("run", book := book_with(tmp_path, chain), "--spark", spark)
    assert (code, [step["rows_out"] for step in report["steps"]]) == (0, [3, 2, 2])
    assert sheet_rows(book, "Out") == [("Key", "Qty"), ("a", 4), ("b", 2)]
    assert not list(tmp_path.glob(".chainsheet-spark*"))


def test_spark_has_no_ui_and_listens_only_on_loopback(cluster):
    java = psutil.Process(cluster._gateway.proc.pid)
    sockets = [each for process in (java, *java.children()) for each in process.net_connections()]
    assert cluster.uiWebUrl is None
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@contextmanager
def held_at_a_gate(folder, spark, below, **options):
    """Gives the run's future, and the process of a worker that is in the middle of a task."""
    chain = f"| Calculate | [Twice] | [N] * 2\n| Gate | | {folder}\n{below.strip()}"
    with (
        mock.patch.dict(registry._built_in(), gate=Gate),
        finely_cut(PIECE_ROWS=4),
        ThreadPoolExecutor(1) as pool,
    ):
        run = pool.submit(run_chain, folder, chain, tables={"Rows": NUMBERS}, spark=spark, **options)
        try:
            wait_until(lambda: run.done() or any(folder.glob("*.pid")))
            assert not run.done(), run.result().report.message
            yield run, psutil.Process(int(next(folder.glob("*.pid")).stem))
        finally:
            (folder / "open").touch()


def test_cancel_stops_the_tasks_and_keeps_the_old_file(spark, cluster, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    monitor = Monitor()
    with held_at_a_gate(tmp_path, spark, "| Write file | | out.csv", options=Options(monitor=monitor)) as (run, _):
        monitor.cancel()
        ran = run.result()
        wait_until(lambda: not cluster.statusTracker().getActiveJobsIds())
    assert ran.status == "cancelled"
    assert ran.statuses == {"Rows": "ok", "Calculate": "ok", "Gate": "cancelled"}
    assert (tmp_path / "out.csv").read_text() == "old"
    assert not list(tmp_path.glob(".chainsheet*"))


def test_a_killed_executor_changes_no_row_and_repeats_no_write(spark, tmp_path):
    database = new_database("sqlite", tmp_path)
    with web_server({"*": {}}) as site:
        below = f"""
            | Sort | | N desc
            | Write file | | out.csv
            | Write SQL | | numbers
            | | connection | {database}
            | | mode | append
            | Send request | | {site.url}/${{N}}
        """
        with held_at_a_gate(tmp_path, spark, below) as (run, worker):
            executor = next(each for each in worker.parents() if each.name() == "java")
            assert psutil.Process() in executor.parents()
            assert any("ExecutorBackend" in part for part in executor.cmdline())
            executor.kill()
        ran = run.result()
    expected = [(number, number * 2) for number in range(12, 0, -1)]
    assert ran.status == "ok", ran.report.message
    assert {step.rows_out for step in ran.report.steps} == {12}
    assert pl.read_csv(tmp_path / "out.csv").rows() == sql(database, "SELECT * FROM numbers") == expected
    assert sorted(heard.path for heard in site.heard) == sorted(f"/{number}" for number, _ in expected)
