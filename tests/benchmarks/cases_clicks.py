"""A ribbon click on a warm resident, against the least that an ordinary xlwings button costs."""

from contextlib import contextmanager
from itertools import count

import polars as pl
from harness import Case, Race, chainsheet, script

from chainsheet.addin.resident.client import stop
from chainsheet.addin.resident.contact import read_contact
from chainsheet.engine.model.changes import SetCells, WriteTable
from chainsheet.engine.xlsx.blank import new_workbook
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import make_book

CHAIN = """
Sales | Read file | | sales.xlsx
Big | Filter | | [Qty] > 2
Worth | Calculate | [Value] | [Qty] * 1
"""


@contextmanager
def warm_preview(folder, scale):
    """With no Excel here, the click is on the saved file, and saves ETL Preview into it."""
    ids = pl.int_range(max(int(200_000 * scale), 10), eager=True)
    rows = pl.DataFrame({"Id": ids, "Item": "item " + (ids % 997).cast(pl.String), "Qty": ids % 9, "Price": ids / 8})
    new_workbook(folder / "sales.xlsx", "Sales")
    FileBook(folder / "sales.xlsx").apply([WriteTable("Sales", rows)])
    path = make_book(folder / "chain.xlsx", {"Chain Sales": CHAIN})
    names = (str(name).encode("utf-16-be").hex() for name in (path, "Chain Sales"))
    request = ".".join(["preview", *names, "A4", ""])
    factors, factor = count(2), 1

    def edit_one_step():
        nonlocal factor
        factor = next(factors)
        FileBook(path).apply([SetCells("Chain Sales", {(4, 4): f"[Qty] * {factor}"})])

    def click():
        chainsheet("click", request)
        return factor

    def check(factor_then, peer):
        *_, qty, _, value = (
            cell.value for cell in [*FileBook(path).read_grid("ETL Preview").rows.values()][-1].values()
        )
        assert value == qty * factor_then

    try:
        click()
        yield Race(click, lambda: script("import pandas, xlwings"), check, edit_one_step)
    finally:
        if contact := read_contact():
            stop(contact)


def cases():
    return [Case("warm preview", "import pandas, xlwings", warm_preview, goal=0.25)]
