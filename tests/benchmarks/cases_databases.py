"""Loading and reading a million rows on PostgreSQL, against pandas with the same driver."""

import numpy as np
import pandas as pd
import polars as pl
import sqlalchemy as sa
from harness import Case, Race, step_runner
from polars.testing import assert_frame_equal

from support.databases import new_database, sql

GOAL = 0.333


def sales(scale):
    count, random = max(int(1_000_000 * scale), 1), np.random.default_rng(7)
    return pl.DataFrame(
        {
            "id": np.arange(count),
            "day": pl.Series(random.integers(19_000, 20_000, count)).cast(pl.Date),
            "branch": "Branch " + pl.Series(random.integers(0, 50, count)).cast(pl.String),
            "sku": "SKU-" + pl.Series(random.integers(0, 10_000, count)).cast(pl.String),
            "qty": random.integers(1, 100, count),
            "price": random.integers(1, 100_000, count) / 100,
        }
    )


def writer(folder, url, table, rows):
    return step_runner(folder, "Write SQL", [("", table), ("connection", url), ("mode", "append")], rows)


def loading(folder, scale):
    url, rows = new_database("postgresql", folder), sales(scale)
    frame, engine = rows.to_pandas(date_as_object=True), sa.create_engine(url)
    ours, totals = writer(folder, url, "ours", rows), "SELECT COUNT(*), SUM(qty * id), MAX(day), MIN(sku) FROM "

    def check(*_):
        # A reset has dropped one of the tables, so both are loaded again.
        reset()
        ours(), peer()
        assert sql(url, totals + "ours") == sql(url, totals + "peer")
        assert sql(url, totals + "ours")[0][0] == rows.height

    def peer():
        frame.to_sql("peer", engine, index=False)

    def reset():
        sql(url, "DROP TABLE IF EXISTS ours, peer")

    return Race(ours, peer, check, reset)


def reading(folder, scale):
    url, query = new_database("postgresql", folder), "SELECT * FROM sales"
    writer(folder, url, "sales", sales(scale))()
    engine = sa.create_engine(url)
    return Race(
        step_runner(folder, "Read SQL", [("", query), ("connection", url)], None),
        lambda: pd.read_sql(query, engine),
        lambda ours, peer: assert_frame_equal(ours.sort("id"), pl.from_pandas(peer).sort("id")),
    )


def cases():
    return [
        Case("PostgreSQL load", "pandas to_sql", loading, GOAL),
        Case("PostgreSQL read", "pandas read_sql", reading, GOAL),
    ]
