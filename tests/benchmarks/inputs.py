"""Seeded inputs for the benchmarks."""

from datetime import date

import numpy as np
import polars as pl

REGIONS = ["North", "South", "East", "West", "Central", "Islands", "Online", "Export"]
PRODUCTS = 2_000
SLICE_ROWS = 500_000


def sales(rows, seed=0, first_id=1):
    chance = np.random.default_rng(seed)
    pick = lambda choices: pl.Series(choices).gather(chance.integers(len(choices), size=rows))  # noqa: E731
    return pl.DataFrame(
        {
            "Order": np.arange(first_id, first_id + rows),
            "Date": pick(pl.date_range(date(2024, 1, 1), date(2025, 12, 31), eager=True)),
            "Region": pick(REGIONS),
            "SKU": pick(products()["SKU"]),
            "Customer": pick([f"Customer {number}" for number in range(50_000)]),
            "Qty": chance.integers(0, 50, size=rows),
            "Price": chance.integers(50, 50_000, size=rows) / 100,
            "Discount": chance.integers(0, 7, size=rows) / 20,
            "Status": pick(["Paid", "Paid", "Paid", "Open", "Void"]),
            "Note": pick(["", "gift", "call first", "leave with neighbour", "fragile"]).replace("", None),
        }
    )


def products():
    numbers = range(PRODUCTS)
    return pl.DataFrame(
        {"SKU": [f"P{each:05}" for each in numbers], "Category": [f"Range {each % 25}" for each in numbers]}
    )


def dirty(rows):
    """One row in fifty has a quantity, a price or a date that is not one."""

    def spoil(name, rest, text):
        return (
            pl.when(pl.col("Order") % 150 == rest)
            .then(pl.lit(text))
            .otherwise(pl.col(name).cast(pl.String))
            .alias(name)
        )

    return rows.with_columns(spoil("Qty", 7, "n/a"), spoil("Price", 57, "12.5O"), spoil("Date", 107, "2025-02-30"))


SHAPES = {
    "plain": lambda rows: rows,
    "dirty": dirty,
    "quoted": lambda rows: rows.with_columns(
        Note=pl.format('{}, "urgent"\nsee {}', pl.col("Note").fill_null("none"), "Order")
    ),
    "long text": lambda rows: rows.with_columns(Note=pl.concat_str([pl.col("Customer")] * 20, separator=" and ")),
    "wide": lambda rows: rows.with_columns(
        (pl.col("Order") * each % 9973).alias(f"Extra {each}") for each in range(90)
    ),
}


def write_sales(path, rows, shape="plain"):
    with path.open("wb") as file:
        for first in range(0, rows, SLICE_ROWS):
            SHAPES[shape](sales(min(SLICE_ROWS, rows - first), first, first + 1)).write_csv(
                file, include_header=not first
            )
