"""The runs and alerts of loaders, in the store."""

from collections.abc import Mapping

import polars as pl
import sqlalchemy as sa

from .columns import series_of
from .database import Database
from .loading import load_table, table_for

RUNS, ALERTS = "etl_runs", "etl_alerts"
RUN_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("report", "loader"), pl.String()),
        "started": pl.Datetime("us"),
        **dict.fromkeys(("status", "stage"), pl.String()),
        **dict.fromkeys(("extracted", "events", "left_out", "problems", "loaded"), pl.Int64()),
        **dict.fromkeys(("target", "address", "message"), pl.String()),
    }
)
_ALERT_COLUMNS = pl.Schema(
    {"loader": pl.String(), "raised": pl.Datetime("us"), "closed": pl.Datetime("us"), "message": pl.String()}
)
_SHOWN_RUNS = 1_000


def add_run(database: Database, run: Mapping[str, object]) -> pl.DataFrame:
    """Save the run, raise or close its loader's alert, and give the latest runs, each with its `alert`."""
    # Both tables are made before any row is written, since MySQL commits when it makes one.
    runs, _ = table_for(database, RUNS, RUN_COLUMNS.to_frame(), ())
    alerts, _ = table_for(database, ALERTS, _ALERT_COLUMNS.to_frame(), ())
    load_table(database, RUNS, pl.DataFrame([run], RUN_COLUMNS), "append")
    is_open = sa.and_(alerts.c.loader == run["loader"], alerts.c.closed.is_(None))
    execute = database.connection.execute
    if run["status"] != "failed":
        execute(alerts.update().where(is_open).values(closed=run["started"]))
    elif not execute(alerts.update().where(is_open).values(message=run["message"])).rowcount:
        execute(alerts.insert().values(loader=run["loader"], raised=run["started"], message=run["message"]))
    latest = _frame(database, sa.select(runs).order_by(runs.c.started.desc()).limit(_SHOWN_RUNS), RUN_COLUMNS)
    return _with_alerts(latest, _frame(database, sa.select(alerts), _ALERT_COLUMNS))


def _frame(database: Database, query: sa.Select[*tuple[object, ...]], schema: pl.Schema) -> pl.DataFrame:
    rows = database.connection.execute(query).mappings().all()
    return pl.DataFrame({name: series_of([row[name] for row in rows]).cast(dtype) for name, dtype in schema.items()})


def _with_alerts(runs: pl.DataFrame, alerts: pl.DataFrame) -> pl.DataFrame:
    """A failed run shows what has become of the alert that it raised or kept open."""
    spans = alerts.select("loader", "raised", "closed").sort("raised")
    joined = runs.sort("started", maintain_order=True).join_asof(
        spans, left_on="started", right_on="raised", by="loader", check_sortedness=False
    )
    state = ("closed " + pl.col("closed").dt.to_string("%Y-%m-%d %H:%M")).fill_null("open")
    return joined.select(*runs.columns, alert=pl.when(pl.col("status") == "failed").then(state)).reverse()
