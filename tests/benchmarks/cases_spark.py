"""Chains on two one-core executors against hand-written PySpark, as whole processes, and the driver's memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial

import polars as pl
import psutil
from cases_chains import REPORT, ROW_WISE, SOURCES
from harness import Case, Finished, Race, chainsheet, script
from inputs import products, write_sales
from polars.testing import assert_frame_equal

from support.chains import make_book

ADDRESS = "local-cluster[2,1,1024]"
RUN = ("run", "book.xlsx", "--spark", ADDRESS)
GOAL = 1.5
FLAT = 1.25

LATEST = """
    | Read file | | sales.csv
    | Distinct | | Customer, SKU
    | Sort | | Date, Price desc
    | Write file | | ours.parquet
"""

# The peer is told the types, keeps no row order unless the job needs one, and has as many partitions as suit it.
PEER = f"""
from pyspark.sql import SparkSession, Window, functions as F
spark = (SparkSession.builder.master("{ADDRESS}").config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1").config("spark.sql.shuffle.partitions", 8).getOrCreate())
rows = spark.read.csv("sales.csv", header=True, schema="`Order` long, Date date, Region string, SKU string, "
    "Customer string, Qty long, Price double, Discount double, Status string, Note string")
"""
PEER_REPORT = """
(rows.filter((rows.Status != "Void") & (rows.Qty > 0)).withColumn("Gross", F.round(rows.Qty * rows.Price, 2))
 .withColumn("Net", F.round(F.col("Gross") * (1 - rows.Discount), 2))
 .join(F.broadcast(spark.read.csv("products.csv", header=True)), "SKU", "left")
 .groupBy("Region", "Category").agg(F.count("Net").alias("Lines"), F.sum("Net").alias("Net"))
 .coalesce(1).write.csv("peer", header=True, mode="overwrite"))
"""
PEER_ROW_WISE = """
(rows.filter(rows.Status != "Void").withColumn("Gross", F.round(rows.Qty * rows.Price, 2))
 .write.csv("peer", header=True, mode="overwrite"))
"""
PEER_LATEST = """
(rows.withColumn("n", F.row_number().over(Window.partitionBy("Customer", "SKU").orderBy("Order")))
 .filter("n = 1").drop("n").orderBy("Date", F.desc("Price"), "Order").write.parquet("peer", mode="overwrite"))
"""


def prepare(folder, chain, rows):
    folder.mkdir(exist_ok=True)
    write_sales(folder / "sales.csv", max(int(rows), 20_000))
    products().write_csv(folder / "products.csv")
    make_book(folder / "book.xlsx", {"Chain Main": chain})


def overhead(folder, scale, *, chain, peer, rows, ending="csv", order=()):
    prepare(folder, chain, rows * scale)

    def check(*_):
        read = pl.read_csv if ending == "csv" else pl.read_parquet
        tables = read(folder / f"ours.{ending}"), read(folder / f"peer/*.{ending}")
        # The peer rounds halves in binary, so it is a cent out on some lines.
        assert_frame_equal(*(each.sort(order) if order else each for each in tables), rel_tol=1e-4, abs_tol=0.05)

    on_loopback = {"SPARK_LOCAL_IP": "127.0.0.1"}
    # Only the output is given back, since one process's peak memory says nothing of a cluster's.
    return Race(
        lambda: chainsheet(*RUN, cwd=folder).output,
        lambda: script(PEER + peer, cwd=folder, env=on_loopback).output,
        check,
    )


def watching_the_driver(folder):
    """The driver is our process and its own Java. The executors are that one's children, and do not count."""
    with tempfile.TemporaryFile("w+") as output:
        run = psutil.Popen(
            [sys.executable, "-m", "chainsheet", *RUN], cwd=folder, stdout=output, stderr=subprocess.STDOUT
        )
        peak = 0
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (run, *run.children())))
            time.sleep(0.1)
        output.seek(0)
        assert run.returncode == 0, output.read()
        return Finished(output.read(), peak)


def driver_memory(folder, scale):
    large, small = folder / "large", folder / "small"
    prepare(large, SOURCES + REPORT, 20_000_000 * scale)
    prepare(small, SOURCES + REPORT, 2_000_000 * scale)

    def check(*_):
        counted = (pl.col("Status") != "Void") & (pl.col("Qty") > 0)
        for each in (large, small):
            lines = pl.scan_csv(each / "sales.csv").select(counted.sum()).collect().item()
            assert pl.read_csv(each / "ours.csv")["Lines"].sum() == lines

    return Race(partial(watching_the_driver, large), partial(watching_the_driver, small), check)


def cases():
    report = partial(overhead, chain=SOURCES + REPORT, peer=PEER_REPORT, rows=20_000_000, order=("Region", "Category"))
    row_wise = partial(overhead, chain=ROW_WISE.format("sales.csv"), peer=PEER_ROW_WISE, rows=5_000_000, order="Order")
    latest = partial(overhead, chain=LATEST, peer=PEER_LATEST, rows=5_000_000, ending="parquet")
    return [
        Case("report, 20M rows", "PySpark", report, GOAL),
        Case("CSV to CSV, 5M rows", "PySpark", row_wise, GOAL),
        Case("distinct and sort, 5M rows", "PySpark", latest, GOAL),
        Case("driver's memory, 20M rows", "the same on 2M rows", driver_memory, memory_goal=FLAT),
    ]
