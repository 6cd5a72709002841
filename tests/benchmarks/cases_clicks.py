"""Clicks on a warm resident, against the least that an ordinary xlwings button costs.

With no Excel here, they are on a saved file: Preview also saves ETL Preview into it.
"""

import time
from contextlib import contextmanager
from functools import partial
from itertools import count
from urllib.parse import parse_qs, urlsplit

import polars as pl
from harness import Case, Race, chainsheet, script

from chainsheet.addin.resident.client import ask, connect, panel_address, stop
from chainsheet.engine.model.changes import SetCells, WriteTable
from chainsheet.engine.xlsx.blank import new_workbook
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import make_book

PEER = "import pandas, xlwings"
SHAPING = """
Big | Filter | | [Qty] > 2
Worth | Calculate | [Value] | [Qty] * 1
"""
ENDLESS = """
Rounds | Read file | | rounds.csv
Each | For each | | Round
Out | Write file | | totals.csv
"""
ROUND = """
Rows | Read file | | sales.csv
Sorted | Sort | | Item, Price desc
Totals | Group | by | Qty
 | | [Total] | SUM([Price])
"""


def sales(rows):
    ids = pl.int_range(max(int(rows), 10), eager=True)
    return pl.DataFrame({"Id": ids, "Item": "item " + (ids % 997).cast(pl.String), "Qty": ids % 9, "Price": ids / 8})


def own_sheet(folder, scale):
    path = make_book(folder / "chain.xlsx", {"Chain Sales": "Sales | Read sheet | | Sales" + SHAPING})
    FileBook(path).apply([WriteTable("Sales", sales(200_000 * scale))])
    return path


def other_workbook(folder, scale):
    new_workbook(folder / "sales.xlsx", "Sales")
    FileBook(folder / "sales.xlsx").apply([WriteTable("Sales", sales(200_000 * scale))])
    return make_book(folder / "chain.xlsx", {"Chain Sales": "Sales | Read file | | sales.xlsx" + SHAPING})


@contextmanager
def panel_routes(path):
    """Calls the panel's routes as its page does. The resident ends with the block."""
    (key,) = parse_qs(urlsplit(panel_address(path)).query)["book"]
    contact = connect()
    try:
        yield lambda route, **body: ask(contact, f"/panel/api/{route}?book={key}", {"chain": "Sales", **body})
    finally:
        stop(contact)


def click(control, path):
    """The process that the ribbon starts."""
    names = (str(name).encode("utf-16-be").hex() for name in (path, "Chain Sales"))
    chainsheet("click", ".".join([control, *names, "A4", ""]))


@contextmanager
def ribbon_preview(make, folder, scale):
    path, factors, factor = make(folder, scale), count(2), 1

    def edit_one_step():
        nonlocal factor
        factor = next(factors)
        FileBook(path).apply([SetCells("Chain Sales", {(4, 4): f"[Qty] * {factor}"})])

    def preview():
        click("preview", path)
        return factor

    def check(factor_then, peer):
        last_row = [*FileBook(path).read_grid("ETL Preview").rows.values()][-1]
        *_, qty, _, value = (cell.value for cell in last_row.values())
        assert value == qty * factor_then

    with panel_routes(path):
        preview()
        yield Race(preview, partial(script, PEER), check, edit_one_step)


@contextmanager
def panel_preview(folder, scale):
    """What the page asks for after a pause in typing: the step's errors, and then its rows."""
    factors = count(2)

    def type_and_preview():
        factor = next(factors)
        edits = [{"type": "SetStep", "step": 2, "settings": [{"name": "[Value]", "value": f"[Qty] * {factor}"}]}]
        post("view", edits=edits)
        return factor, post("preview", edits=edits, step=2)["table"]["rows"]

    def check(answer, peer):
        factor, rows = answer
        assert rows and all(int(value) == int(qty) * factor for *_, qty, _, value in rows)

    with panel_routes(own_sheet(folder, scale)) as post:
        type_and_preview()
        yield Race(type_and_preview, partial(script, PEER), check)


@contextmanager
def cancel(folder, scale):
    """From starting the ribbon's process until the workbook is free again, in the middle of heavy work."""
    sales(2_000_000 * scale).write_csv(folder / "sales.csv")
    pl.DataFrame({"Round": range(10_000)}).write_csv(folder / "rounds.csv")
    path = make_book(folder / "chain.xlsx", {"Chain Sales": ENDLESS, "Chain Round": ROUND})

    def stop_run():
        click("cancel", path)
        while post("progress")["active"]:
            time.sleep(0.005)

    def start_run():
        stop_run()
        post("run")
        while not post("progress")["active"]["done"]:
            time.sleep(0.005)
        time.sleep(0.5)

    def check(ours, peer):
        assert "cancelled" in [run["status"] for run in post("runs")["runs"]]
        assert not (folder / "totals.csv").exists()

    with panel_routes(path) as post:
        try:
            yield Race(stop_run, partial(time.sleep, 1), check, start_run)
        finally:
            stop_run()


def cases():
    return [
        Case("warm preview of a sheet", PEER, partial(ribbon_preview, own_sheet), goal=0.25),
        Case("warm preview of another workbook", PEER, partial(ribbon_preview, other_workbook), goal=0.25),
        Case("warm preview in the panel", PEER, panel_preview, goal=0.25),
        Case("cancel", "one second", cancel, goal=1),
    ]
