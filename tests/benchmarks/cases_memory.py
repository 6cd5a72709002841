"""Steps that need all their rows, on more rows than the process may hold."""

import json
from functools import partial

import polars as pl
from harness import Case, Race, chainsheet
from inputs import write_sales

from support.chains import make_book

ROWS = 12_000_000
CAP_BYTES = 1_200 * 1024**2
STEPS = {
    "sort": "| Sort | | Customer, Price desc",
    "join": "| Join | with | Others\n| | on | Order\n| | take | Note",
    "group": "| Group | by | Customer, Date\n| | [Lines] | COUNT([Qty])\n| | [Qty] | SUM([Qty])",
    "distinct": "| Distinct | | Customer, Date",
}


def capped_race(folder, scale, *, step):
    rows = max(int(ROWS * scale), 1_000)
    write_sales(folder / "sales.csv", rows)
    others = "Others | Read file | | sales.csv\n" if step == "join" else ""
    chain = f"{others}Sales | Read file | | sales.csv\n{STEPS[step]}\n| Write file | | ${{Name}}.csv"
    make_book(folder / "book.xlsx", {"Chain Main": chain, "ETL Parameters": [["Name", "Value"], ["Name", "out"]]})

    def check(capped, free):
        assert scale < 1 or free.peak_bytes > CAP_BYTES, "the rows would have fitted"
        assert json.loads(capped.output)["steps"][-1]["rows_out"] > rows / 2
        hashes = [
            pl.scan_csv(folder / f"{name}.csv", infer_schema=False)
            .with_row_index()
            .select(pl.struct(pl.all()).hash().sum())
            for name in ("capped", "free")
        ]
        assert len({each.collect(engine="streaming").item() for each in hashes}) == 1

    def run(name, cap):
        return partial(chainsheet, "run", "book.xlsx", "--json", "--set", f"Name={name}", cwd=folder, cap=cap)

    return Race(run("capped", CAP_BYTES), run("free", None), check)


def cases():
    return [
        Case(f"{step} 12M rows under a 1.2 GB cap", "the same with no cap", partial(capped_race, step=step))
        for step in STEPS
    ]
