"""Reading and changing databases."""

from collections.abc import Iterable, Iterator
from typing import Literal

import polars as pl
from pydantic import Field

from ..model.names import plural
from ..model.problems import ChainsheetError, Unavailable
from ..model.template import Template
from ..model.touch import Touch
from ..services.sql.statements import Statement, Value, only_query, split_statements
from ..values.hidden import column, only_visible
from .base import Action, Category, Effect, Example, Reach, Source
from .context import Context, Row
from .parts.connection import CONNECTION_HELP, Connection
from .settings import Columns, Text
lazy from ..formats.stacking import gathered
lazy from ..services.sql.batches import as_one_table
lazy from ..services.sql.database import Database
lazy from ..services.sql.loading import load_table

_TRANSACTION_WORDS = ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT")


class ReadSql(Source):
    """Read the rows of an SQL query.

    A ${name} is bound as a value, with or without quotes round it, and a list fills IN (${name}). Inside a
    quoted name, such as "sales ${Year}", it is part of that name. The query cannot change the database.
    """

    name = "Read SQL"
    category = Category.INPUT_SERVICES
    own_common_settings = ("retries",)
    example = Example(
        [("", "SELECT 'A1' AS SKU, 2 + 3 AS Qty"), ("connection", ":memory:")],
        after=[["SKU", "Qty"], ["A1", 5]],
    )

    query: Text = Field(description="One SELECT statement.")
    connection: Text = Field(description=CONNECTION_HELP)

    def touches(self, context: Context) -> Iterable[Touch]:
        return [Connection(self.connection, context).touch()]

    def read(self, context: Context) -> pl.LazyFrame:
        connection = Connection(self.connection, context)
        statements = _statements(self.query, "query", connection.backend, context)
        if context.checking:
            if statements:
                with context.blaming("query"):
                    only_query(statements, guarded=True, may_call=True)
            raise Unavailable("the query's columns are known only when it runs.")

        def fetch(database: Database) -> pl.LazyFrame:
            query = only_query(statements, guarded=database.guarded, may_call=context.publishes)
            limit = None if context.limit is None else context.limit + 1
            rows = as_one_table(database.batches(query, limit), lambda each: gathered(each, context.temp_folder))
            return database.settled(rows)

        with context.blaming("query"):
            return connection.transact(fetch, writes=False, retries=self.retries)


class WriteSql(Action):
    """Write the rows to a database table, all of them or none.

    A missing table is made. append adds the rows. replace deletes the table's rows first. upsert updates the
    rows whose key is there and adds the rest. A value that the table would round or cut is refused.
    """

    name = "Write SQL"
    category = Category.OUTPUT_SERVICES
    effect = Effect.WRITES
    reach = Reach.TABLE
    keeps_rows = True
    facts = ("inserted", "updated", "unchanged", "deleted")
    own_common_settings = ("retries",)
    example = Example(
        [("", "stock"), ("connection", "shop.sqlite"), ("mode", "upsert"), ("key", "SKU")],
        before=[["SKU", "Qty"], ["A1", 2]],
        after=[["SKU", "Qty"], ["A1", 2]],
    )

    table: str = Field(description="The table, or schema.table.")
    connection: Text = Field(description=CONNECTION_HELP)
    mode: Literal["append", "replace", "upsert"] = Field(description="What becomes of the rows that are there.")
    key: Columns = Field(default=(), description="The columns that identify a row; a new table's primary key.")
    allow_empty: bool = Field(default=False, description="Let replace empty the table when no rows come.")
    zone: str | None = Field(
        default=None, description="The time zone of the rows' date-times, such as UTC, for columns that keep one."
    )

    def touches(self, context: Context) -> Iterable[Touch]:
        connection = Connection(self.connection, context)
        return [connection.touch(self.table, writes=True, replaces=self.mode == "replace")]

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        connection = Connection(self.connection, context)
        if not self.table.strip():
            raise ChainsheetError("the table has no name. Type one.", setting="table")
        if self.mode == "upsert" and not self.key:
            raise ChainsheetError("upsert needs a key. Add the setting key, with its columns.", setting="mode")
        self._check_zone()
        if context.checking:
            return rows
        data = only_visible(rows).collect()
        self._check(data, context)
        target = connection.touch(self.table)
        if not context.publishes:
            context.note(f"would {self.mode} {plural(data.height, 'row')} in {target}")
            return rows
        if not data.width:
            if self.mode != "replace":
                return rows
            data = data.clear()

        loaded = connection.transact(
            lambda database: load_table(database, self.table, data, self.mode, self.key, zone=self.zone),
            writes=True,
            retries=self.retries,
        )
        counts = {fact: getattr(loaded, fact) for fact in self.facts}
        shown = {"append": ["inserted"], "replace": ["deleted", "inserted"]}.get(self.mode, self.facts[:3])
        summary = "table made, " * loaded.created + ", ".join(f"{counts[fact]:,} {fact}" for fact in shown)
        context.was_published(f"{target}: {summary}")
        context.note(summary)
        for fact, count in counts.items():
            context.set_fact(fact, count)
        return rows

    def _check_zone(self) -> None:
        try:
            pl.Series(dtype=pl.Datetime).dt.replace_time_zone(self.zone)
        except pl.exceptions.PolarsError:
            raise ChainsheetError(
                f"there is no time zone '{self.zone}'. Type UTC, or a name such as Europe/London.", setting="zone"
            ) from None

    def _check(self, data: pl.DataFrame, context: Context) -> None:
        if self.mode == "replace" and not (data.height and data.width) and not (self.allow_empty or context.partial):
            raise ChainsheetError(
                f"no rows came, and replace would empty {self.table}. If that is meant, set allow empty to yes."
            )
        if self.key:
            refuse_bad_keys(data.select(map(column, self.key)), "key")


class RunSql(Action):
    """Run SQL statements that change a database, in one transaction.

    They run once for each row if they name a field, else once. A ${name} is bound as in Read SQL. The rows
    pass on. MySQL and MariaDB cannot undo CREATE, ALTER or DROP, nor what came before one.
    """

    name = "Run SQL"
    category = Category.OUTPUT_SERVICES
    effect = Effect.WRITES
    reach = Reach.TABLE
    keeps_rows = True
    facts = ("changed",)
    own_common_settings = ("retries",)
    example = Example(
        [
            ("", "CREATE TABLE IF NOT EXISTS sold (sku TEXT); INSERT INTO sold VALUES (${SKU})"),
            ("connection", "shop.sqlite"),
        ],
        before=[["SKU"], ["A1"]],
        after=[["SKU"], ["A1"]],
    )

    sql: Text = Field(description="The statements, separated by semicolons.")
    connection: Text = Field(description=CONNECTION_HELP)
    transaction: bool = Field(
        default=True, description="Set to no for statements that cannot run in one, such as VACUUM."
    )

    def touches(self, context: Context) -> Iterable[Touch]:
        return [Connection(self.connection, context).touch(writes=True)]

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        connection = Connection(self.connection, context)
        backend = connection.backend
        fields = context.fields_in(self.sql)
        statements = _statements(self.sql, "sql", backend, context, dict.fromkeys(fields))
        if self.transaction and any(each.words[0] in _TRANSACTION_WORDS for each in statements):
            raise ChainsheetError(
                "the statements already run in one transaction. Remove BEGIN and COMMIT.", setting="sql"
            )
        if context.checking:
            return rows
        data = rows.select(map(column, fields)).collect() if fields else pl.DataFrame(height=1)
        if not context.publishes:
            context.note(f"would run the SQL {plural(data.height, 'time')} on {connection.shown}")
            return rows

        def for_each_row() -> Iterator[Statement]:
            for row in data.iter_rows(named=True) if fields else [{}]:
                context.tick()
                yield from _statements(self.sql, "sql", backend, context, row)

        def run(database: Database) -> int:
            if not self.transaction:
                database.leave_transaction()
            return database.change_all(for_each_row())

        with context.blaming("sql"):
            changed = connection.transact(run, writes=True, retries=self.retries) if data.height else 0
        if data.height:
            context.was_published(f"{connection.shown}: {plural(changed, 'row')} changed by SQL")
        context.note(f"{plural(changed, 'row')} changed")
        context.set_fact("changed", changed)
        return rows


def refuse_bad_keys(keys: pl.DataFrame, setting: str) -> None:
    for values in keys:
        if values.has_nulls():
            raise ChainsheetError(
                f"the key [{values.name}] is blank in {plural(values.null_count(), 'row')}. "
                "Fill it in, or filter those rows out first.",
                setting=setting,
            )
    if keys.n_unique() < keys.height:
        repeated = keys.filter(keys.is_duplicated()).row(0)
        raise ChainsheetError(
            f"more than one row has the key {', '.join(map(str, repeated))}. "
            "Keep one row for each key, with Distinct or Group.",
            setting=setting,
        )


def _statements(
    template: Template, setting: str, backend: str, context: Context, row: Row | None = None
) -> list[Statement]:
    """None while checking, if the kind of database, and so its way of quoting, is not known yet."""
    pieces = context.pieces(template, row)
    if any(piece.secret for piece in pieces):
        raise ChainsheetError(
            "a secret in SQL could come back in the rows. Use secrets only in the connection.", setting=setting
        )
    if not any(piece.literal and piece.text.strip() for piece in pieces):
        raise ChainsheetError(
            "a ${name} is a value, never SQL. Type the statement here, or build it with an Excel formula.",
            setting=setting,
        )
    if backend or not context.checking:
        with context.blaming(setting):
            parts = [piece.text if piece.literal else Value(piece.value, piece.text) for piece in pieces]
            return split_statements(parts, backend)
    return []
