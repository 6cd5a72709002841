"""Saving events."""

from collections.abc import Iterable

import polars as pl
from pydantic import Field

from ...model.names import find, plural
from ...model.problems import ChainsheetError
from ...model.touch import Touch
from ...values.hidden import column, visible
from ...values.plain_text import plain_text
from ..base import Action, Category, Effect, Example, Reach
from ..context import Context
from ..databases import refuse_bad_keys
from ..settings import Text
from .store import EVENTS, STORE_HELP, store
from .transform import DATA_SET, EVENT_ID
lazy from ...services.sql.loading import load_table

BATCH = 500


class Load(Action):
    """Save events to a list of a record, replacing those with the same id.

    They go 500 at a time, all in one transaction, into the table etl_events, with each event's fields as
    JSON. An event that is repeated exactly is saved once; two that differ cannot share an id.
    """

    name = "Load"
    category = Category.ETL
    effect = Effect.WRITES
    reach = Reach.TABLE
    keeps_rows = keeps_columns = True
    facts = ("count", "target", "inserted", "updated")
    own_common_settings = ("retries",)
    example = Example(
        [("", "OIL"), ("list", "PRICES")],
        before=[[EVENT_ID, DATA_SET, "price"], ["Brent", "EIA.OIL.SPOT", 24.33]],
        after=[[EVENT_ID, DATA_SET, "price"], ["Brent", "EIA.OIL.SPOT", 24.33]],
    )

    record: str = Field(description="The record that the events belong to.")
    list_: str = Field(description="The list within that record.")
    connection: Text | None = Field(default=None, description=STORE_HELP)

    def touches(self, context: Context) -> Iterable[Touch]:
        return [store(self.connection, context).touch(EVENTS, writes=True)]

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        names = visible(schema)
        event_id, data_set = find(EVENT_ID, names), find(DATA_SET, names)
        if event_id is None:
            raise ChainsheetError(f"the rows have no [{EVENT_ID}], so they are not events. Put Transform above.")
        if context.checking:
            return rows
        fields = {name: schema[name] for name in names if name not in (event_id, data_set)}
        events = rows.with_columns(
            record=pl.lit(self.record.strip()),
            list=pl.lit(self.list_.strip()),
            id=column(event_id).cast(pl.String),
            dsid=(column(data_set) if data_set else pl.lit(None)).cast(pl.String),
            event=plain_text(pl.struct(map(column, fields)), pl.Struct(fields)) if fields else pl.lit("{}"),
        )
        distinct = events.select("record", "list", "id", "dsid", "event").unique(maintain_order=True).collect()
        refuse_bad_keys(distinct.select("id"), "record")
        target = f"{self.record.strip()}:{self.list_.strip()}"
        context.set_fact("target", target)
        if context.publishes:
            self._save(distinct, target, context)
        else:
            context.note(f"would save {plural(distinct.height, 'event')} to {target}")
        context.set_fact("count", distinct.height)
        return rows

    def _save(self, events: pl.DataFrame, target: str, context: Context) -> None:
        connection = store(self.connection, context)
        loaded = connection.transact(
            lambda database: load_table(database, EVENTS, events, "upsert", ("record", "list", "id"), BATCH),
            writes=True,
            retries=self.retries,
        )
        counts = f"{loaded.inserted:,} new, {loaded.updated:,} replaced, {loaded.unchanged:,} unchanged"
        summary = f"{plural(events.height, 'event')} saved to {target}: {counts}"
        if events.height:
            context.was_published(f"{connection.shown}: {summary}")
        context.note(summary)
        context.set_fact("inserted", loaded.inserted)
        context.set_fact("updated", loaded.updated)
