"""Whole chains, as whole processes with default settings."""

import json
import shutil
from functools import partial

import polars as pl
from harness import Case, Race, chainsheet, script
from inputs import products, sales, write_sales
from polars.testing import assert_frame_equal

from support.chains import make_book

REPORT = """
    | Filter | | AND([Status] <> "Void", [Qty] > 0)
    | Calculate | [Gross] | ROUND([Qty] * [Price], 2)
    | | [Net] | ROUND([Gross] * (1 - [Discount]), 2)
    | Lookup | with | Products
    | | on | SKU
    | Group | by | Region, Category
    | | [Lines] | COUNT([Net])
    | | [Net] | SUM([Net])
    | Write file | | ours.csv
"""
SOURCES = "Products | Read file | | products.csv\nSales | Read file | | sales.csv"
CHECKED = f"""{SOURCES}
    | | [Date] | date
    | | [Qty] | whole number
    | | [Price] | number{REPORT}    | Write file | | our rejects.csv | Sales.error
"""
ROW_WISE = """
    | Read file | | {}
    | Filter | | [Status] <> "Void"
    | Calculate | [Gross] | ROUND([Qty] * [Price], 2)
    | Write file | | ours.csv
"""

PANDAS = """
import pandas as pd
rows = pd.read_csv("sales.csv", parse_dates=["Date"])
rows = rows[(rows.Status != "Void") & (rows.Qty > 0)]
rows["Gross"] = (rows.Qty * rows.Price).round(2)
rows["Net"] = (rows.Gross * (1 - rows.Discount)).round(2)
rows = rows.merge(pd.read_csv("products.csv"), on="SKU", how="left")
rows.groupby(["Region", "Category"], sort=False).agg(Lines=("Net", "count"), Net=("Net", "sum")).to_csv("peer.csv")
"""
POLARS = """
import polars as pl
(pl.scan_csv("sales.csv").filter(pl.col("Status") != "Void", pl.col("Qty") > 0)
 .with_columns(Gross=(pl.col("Qty") * pl.col("Price")).round(2))
 .with_columns(Net=(pl.col("Gross") * (1 - pl.col("Discount"))).round(2))
 .join(pl.scan_csv("products.csv"), on="SKU", how="left")
 .group_by("Region", "Category").agg(Lines=pl.col("Net").count(), Net=pl.col("Net").sum()).sink_csv("peer.csv"))
"""
DUCKDB = """
import duckdb
duckdb.execute('''
CREATE TEMP TABLE typed AS SELECT *, row_number() OVER () + 1 AS line, nullif(concat_ws('; ',
    CASE WHEN d IS NULL AND Date IS NOT NULL THEN Date || ' is not a date' END,
    CASE WHEN q IS NULL AND Qty IS NOT NULL THEN Qty || ' is not a whole number' END,
    CASE WHEN p IS NULL AND Price IS NOT NULL THEN Price || ' is not a number' END), '') AS reason
  FROM (SELECT *, try_cast(Date AS DATE) d, try_cast(Qty AS BIGINT) q, try_cast(Price AS DOUBLE) p
        FROM read_csv('sales.csv', types={'Date': 'VARCHAR', 'Qty': 'VARCHAR', 'Price': 'VARCHAR'}));
COPY (SELECT * EXCLUDE (d, q, p) FROM typed WHERE reason IS NOT NULL) TO 'peer rejects.csv';
COPY (SELECT Region, Category, count(*) AS Lines, sum(round(round(q * p, 2) * (1 - Discount), 2)) AS Net
      FROM typed LEFT JOIN 'products.csv' USING (SKU) WHERE reason IS NULL AND Status <> 'Void' AND q > 0
      GROUP BY ALL) TO 'peer.csv'
''')
"""
PANDAS_SHEET = """
import pandas as pd
rows = pd.read_excel("sales.xlsx", engine="openpyxl")
rows["Gross"] = (rows.Qty * rows.Price).round(2)
rows.to_excel("peer.xlsx", engine="openpyxl", index=False)
"""
FASTEST_SHEET = """
import fastexcel, jetxl, polars as pl
rows = fastexcel.read_excel("sales.xlsx").load_sheet(0).to_polars()
jetxl.write_sheet_arrow(rows.with_columns(Gross=(pl.col("Qty") * pl.col("Price")).round(2)).to_arrow(), "peer.xlsx")
"""
PANDAS_FOLDER = """
import glob, pandas as pd
pd.concat(pd.read_excel(name) for name in sorted(glob.glob("in/*.xlsx"))).to_csv("peer.csv", index=False)
"""


def run(folder, *more, book="book.xlsx"):
    return partial(chainsheet, "run", book, "--json", *more, cwd=folder)


def rows_out(finished, step=-1):
    return json.loads(finished.output)["steps"][step]["rows_out"]


def report_race(folder, scale, *, rows, peer, shape="plain"):
    write_sales(folder / "sales.csv", max(int(rows * scale), 100), shape)
    products().write_csv(folder / "products.csv")
    make_book(folder / "book.xlsx", {"Chain Main": CHECKED if shape == "dirty" else SOURCES + REPORT})

    def check(*_):
        ours, theirs = (pl.read_csv(folder / name).sort("Region", "Category") for name in ("ours.csv", "peer.csv"))
        # The peers round halves in binary, so they are a cent out on some lines.
        assert_frame_equal(ours, theirs, rel_tol=1e-4, abs_tol=0.05)
        if shape == "dirty":
            assert_frame_equal(
                *(pl.read_csv(folder / f"{who} rejects.csv", columns=["Order"]) for who in ("our", "peer"))
            )

    return Race(run(folder), partial(script, peer, cwd=folder), check)


def write_workbook(path, rows):
    import jetxl

    jetxl.write_sheet_arrow(rows.to_arrow(), str(path))


def sheet_race(folder, scale, *, peer, refill=False):
    write_workbook(folder / "sales.xlsx", sales(max(int(200_000 * scale), 100)))
    chain = "| Read file | | sales.xlsx\n| Calculate | [Gross] | ROUND([Qty] * [Price], 2)\n| Write sheet | | Result"
    make_book(folder / "fresh.xlsx", {"Chain Main": chain})
    if refill:
        run(folder, book="fresh.xlsx")()

    def check(*_):
        run(folder)()
        ours, theirs = pl.read_excel(folder / "book.xlsx", sheet_name="Result"), pl.read_excel(folder / "peer.xlsx")
        assert_frame_equal(ours.drop("Date"), theirs.drop("Date"), check_dtypes=False, abs_tol=0.011)

    return Race(
        run(folder),
        partial(script, peer, cwd=folder),
        check,
        partial(shutil.copy, folder / "fresh.xlsx", folder / "book.xlsx"),
    )


def folder_race(folder, scale):
    (folder / "in").mkdir()
    for number in range(max(int(200 * scale), 2)):
        write_workbook(folder / "in" / f"{number:03}.xlsx", sales(250, number, number * 250))
    make_book(folder / "book.xlsx", {"Chain Main": "| Read file | | in/*.xlsx\n| Write file | | ours.csv"})

    def check(*_):
        assert_frame_equal(*(pl.read_csv(folder / name).drop("Date") for name in ("ours.csv", "peer.csv")))

    return Race(run(folder), partial(script, PANDAS_FOLDER, cwd=folder), check)


def cold_race(folder, scale, *, command, data_rows=0):
    from chainsheet.engine.model.changes import WriteTable
    from chainsheet.engine.xlsx.file_book import FileBook

    write_sales(folder / "sales.csv", 500)
    products().write_csv(folder / "products.csv")
    book = make_book(folder / "book.xlsx", {"Chain Main": SOURCES + REPORT})
    if data_rows:
        FileBook(book).apply([WriteTable("Data", sales(max(int(data_rows * scale), 100)))])
        assert scale < 1 or book.stat().st_size > 50e6

    def check(ours, _):
        shown = json.loads(ours.output)
        assert shown.get("ok") or shown["rows"]

    ours = partial(chainsheet, command, book, "Main", "--json")
    forget = partial(shutil.rmtree, folder.parent / "home", ignore_errors=True)
    return Race(ours, partial(script, "import pandas, xlwings"), check, forget)


def preview_race(folder, scale):
    write_sales(folder / "small.csv", 27_000)
    head, body = (folder / "small.csv").read_bytes().split(b"\n", 1)
    with (folder / "large.csv").open("wb") as file:
        file.writelines([head, b"\n", *[body] * max(int(1_050 * scale), 2)])
    books = [
        make_book(folder / f"{size}.xlsx", {"Chain Main": ROW_WISE.format(f"{size}.csv")})
        for size in ("large", "small")
    ]

    def check(large, small):
        assert json.loads(large.output)["rows"] == json.loads(small.output)["rows"] != []

    forget = partial(shutil.rmtree, folder.parent / "home", ignore_errors=True)
    return Race(*(partial(chainsheet, "preview", book, "Main", "--json") for book in books), check, forget)


def growth_race(folder, scale):
    for size, rows in (("large", 20_000_000), ("small", 2_000_000)):
        write_sales(folder / f"{size}.csv", int(rows * scale))
        make_book(folder / f"{size}.xlsx", {"Chain Main": ROW_WISE.format(f"{size}.csv")})

    def check(large, small):
        assert 9.8 < rows_out(large) / rows_out(small) < 10.2

    return Race(run(folder, book="large.xlsx"), run(folder, book="small.xlsx"), check)


def many_chains_race(folder, scale, *, command):
    def book(name, count):
        steps = "\n".join(f"S{at} | Calculate | [C{at % 8}] | [N] * {at} + 1" for at in range(47))
        sheets = {
            f"Chain C{at}": f'| Records | | {{"N": {at}}}\n{steps}\n| Write file | | {at}.csv\n'
            + (f"| Call | | C{at + 1}" if at % 10 < 9 else "| Finish")
            for at in range(count)
        }
        return make_book(folder / name, sheets)

    def check(large, small):
        assert json.loads(large.output).get("ok") or len(large.output) > 8 * len(small.output)

    books = book("large.xlsx", 100), book("small.xlsx", 10)
    return Race(*(partial(chainsheet, command, each, "--json") for each in books), check)


def for_each_race(folder, scale):
    called = "| Calculate | [Gross] | ROUND(Qty * Price, 2)\n| Filter | | [Gross] >= 0\n| Select | | Order, Gross"
    for name, rows in (("large", 1_000), ("small", 100)):
        write_sales(folder / f"{name}.csv", max(int(rows * scale), rows // 100))
        chain = f"| Read file | | {name}.csv\n| For each | | One\n| Write sheet | | Out"
        make_book(folder / f"{name}.xlsx", {"Chain Main": chain, "Chain One": called})

    def check(large, small):
        assert rows_out(large) == 10 * rows_out(small)

    return Race(run(folder, book="large.xlsx"), run(folder, book="small.xlsx"), check)


def cases():
    report = partial(report_race, rows=2_000_000)
    imports = "import pandas, xlwings"
    return [
        Case("2M x 10 CSV report", "pandas", partial(report, peer=PANDAS), 0.5),
        Case("2M x 10 CSV report, against polars", "polars with no checks", partial(report, peer=POLARS), 2),
        Case("2M x 10 CSV report, dirty rows to a file", "DuckDB", partial(report, peer=DUCKDB, shape="dirty"), 0.5),
        Case("2M x 10 CSV report, quoted", "pandas", partial(report, peer=PANDAS, shape="quoted"), 0.5),
        Case(
            "500,000 x 10 CSV report, long text",
            "pandas",
            partial(report, peer=PANDAS, shape="long text", rows=500_000),
            0.5,
        ),
        Case("300,000 x 100 CSV report", "pandas", partial(report, peer=PANDAS, shape="wide", rows=300_000), 0.5),
        Case("1,000 x 10 CSV report", "pandas", partial(report, peer=PANDAS, rows=1_000)),
        Case("200,000 x 10 cells into a sheet", "pandas with openpyxl", partial(sheet_race, peer=PANDAS_SHEET), 0.04),
        Case(
            "200,000 x 10 cells, against jetxl", "fastexcel, polars, jetxl", partial(sheet_race, peer=FASTEST_SHEET), 1
        ),
        Case(
            "200,000 x 10 cells, refilling a table",
            "fastexcel, polars, jetxl",
            partial(sheet_race, peer=FASTEST_SHEET, refill=True),
        ),
        Case("200 small workbooks combined", "a pandas loop", folder_race, 0.2),
        Case("cold preview", imports, partial(cold_race, command="preview"), 1),
        Case("cold validate", imports, partial(cold_race, command="validate"), 1),
        Case("cold preview in a 50 MB workbook", imports, partial(cold_race, command="preview", data_rows=900_000), 1),
        Case(
            "cold validate in a 50 MB workbook", imports, partial(cold_race, command="validate", data_rows=900_000), 1
        ),
        Case("preview of a 2 GB CSV", "the same on 2 MB", preview_race, 1.5),
        Case("row-wise chain on 20M rows", "the same on 2M", growth_race, 11, memory_goal=1.5),
        Case("validate 100 chains of 50 steps", "the same on 10", partial(many_chains_race, command="validate"), 10),
        Case("tree of 100 chains of 50 steps", "the same on 10", partial(many_chains_race, command="tree"), 10),
        Case("For each over 1,000 rows", "the same over 100", for_each_race, 10),
    ]
