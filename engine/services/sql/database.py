"""One connection and its one transaction, as plain SQLAlchemy has them. Subclasses know a database better."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, groupby
from operator import attrgetter
from typing import Any, ClassVar
from uuid import uuid4

import polars as pl
import sqlalchemy as sa

from ...model.problems import ChainsheetError
from ...values.kinds import Kind, kind_of
from ..places import is_this_machine
from ..waiting import Caller
from .columns import bindable, frame_of, series_of
from .statements import Statement

BATCH_ROWS = 50_000
CONNECT_SECONDS = 15
_UNDONE_EVERYWHERE = ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE")
_ROW_CHANGES = {"INSERT", "UPDATE", "DELETE"}
_STATEMENTS_AT_ONCE = 1_000
SqlType = sa.types.TypeEngine[Any]


def is_remote(url: sa.URL, usual_host: str = "", address: str = "") -> bool:
    """No host, or a path, means a socket on this machine. An `address` is dialled whatever the host's name."""
    lists = [*(url.normalized_query.get("host") or [url.host or usual_host]), address]
    hosts = (host for each in lists for host in each.split(","))
    return any(host and not host.startswith("/") and not is_this_machine(host) for host in hosts)


class Named(sa.types.UserDefinedType[Any]):
    """A column type by the database's own name for it."""

    cache_ok = True

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def get_col_spec(self, **_: object) -> str:
        return self.spelling


class Database:
    guarded: ClassVar[bool] = False
    """Whether `begin` can make the database itself refuse changes."""
    undoes_create: ClassVar[bool] = False
    """Whether a rollback removes a table that was made in the transaction."""
    temporary: ClassVar[bool] = False
    """Whether it has CREATE TEMPORARY TABLE ... AS SELECT."""
    changes_in_bulk = False
    """Whether the driver runs a statement for many sets of values, unaltered, and adds up the rows changed."""
    encryption_fix: ClassVar[str] = ""
    """What to do when the server's certificate cannot be verified."""
    types: ClassVar[dict[Kind, SqlType]] = {
        Kind.WHOLE: sa.BigInteger(),
        Kind.NUMBER: sa.Double(),
        Kind.BOOLEAN: sa.Boolean(),
        Kind.DATE: sa.Date(),
        Kind.TIME: sa.Time(),
        Kind.DATETIME: sa.DateTime(),
        Kind.DURATION: sa.Interval(),
        Kind.TEXT: sa.UnicodeText(),
    }

    def __init__(self, connection: sa.Connection, caller: Caller) -> None:
        self.connection = connection
        self.caller = caller
        self.driver: Any = connection.connection.driver_connection
        self.saved_some = False
        """Whether a rollback would now leave some change behind."""
        self.quote = connection.dialect.identifier_preparer.quote

    @classmethod
    def engine(cls, url: sa.URL, *, writes: bool) -> sa.Engine:
        return sa.create_engine(url, poolclass=sa.NullPool)

    def begin(self, *, writes: bool) -> None:
        self.connection.begin()

    def interrupt(self) -> None:
        """From another thread, stop the statement that is running, where the driver can."""

    def is_passing(self, error: BaseException) -> bool:
        """Whether the connection was lost or the transaction clashed with another."""
        cause: Any = error
        return self.connection.dialect.is_disconnect(cause, None, None)

    def execute(self, statement: Statement, **options: Any) -> sa.CursorResult[Any]:
        return self.connection.exec_driver_sql(self._marked(statement), self._values(statement), options)

    def _marked(self, statement: Statement) -> str:
        style = self.connection.dialect.paramstyle
        texts = [text.replace("%", "%%") if "format" in style else text for text in statement.texts]
        return "".join(text + self.marker(position) for position, text in enumerate(texts[:-1])) + texts[-1]

    def _values(self, statement: Statement) -> tuple[object, ...]:
        return tuple(map(self.adapted, map(bindable, statement.values)))

    def change_all(self, statements: Iterable[Statement]) -> int:
        """In order. Those in a row that differ only in their values go together, where the driver can count them."""
        changed = 0
        for _, alike in groupby(statements, attrgetter("texts")):
            for batch in batched(alike, _STATEMENTS_AT_ONCE, strict=False):
                first = batch[0]
                is_plain = first.values and first.words[0] in _ROW_CHANGES and "RETURNING" not in first.words
                if self.changes_in_bulk and is_plain and len(batch) > 1:
                    changed += self.connection.exec_driver_sql(
                        self._marked(first), [*map(self._values, batch)]
                    ).rowcount
                else:
                    changed += sum(map(self.change, batch))
        return changed

    def change(self, statement: Statement) -> int:
        """Run a statement, and give the number of rows that it changed."""
        self.caller.tick()
        self.saved_some |= not self.undoes_create and statement.words[0] not in _UNDONE_EVERYWHERE
        with self.execute(statement) as result:
            if not result.returns_rows:
                return max(self.rows_changed(result, statement), 0)
            # SQLite counts the rows of a RETURNING only as they are fetched.
            count = len(result.all())
        return count if {"RETURNING", "OUTPUT"}.intersection(statement.words) else 0

    def rows_changed(self, result: sa.CursorResult[Any], statement: Statement) -> int:
        return result.rowcount

    def leave_transaction(self) -> None:
        """From now on each statement is saved by itself."""
        self.changes_in_bulk = False
        self.connection.commit()
        self.connection.execution_options(isolation_level="AUTOCOMMIT")
        self.saved_some = True

    def marker(self, position: int) -> str:
        style = self.connection.dialect.paramstyle
        return "?" if style == "qmark" else "%s" if "format" in style else f":{position + 1}"

    def adapted(self, value: object) -> object:
        return value

    # Reading

    def batches(self, query: Statement, limit: int | None) -> Iterator[pl.DataFrame]:
        """At least one, so that the columns are known."""
        with self.execute(query, stream_results=True) as result:
            if not result.returns_rows:
                raise ChainsheetError("this SQL gives no rows. Use Run SQL for it.")
            names, description = list(result.keys()), result.cursor.description
            count = 0
            while True:
                self.caller.tick()
                size = BATCH_ROWS if limit is None else min(BATCH_ROWS, limit - count)
                rows = result.fetchmany(size) if size else []
                if rows or not count:
                    columns = zip(*rows, strict=True) if rows else [()] * len(names)
                    yield frame_of(names, map(self.typed, map(series_of, columns), description, strict=True))
                if not rows:
                    return
                count += len(rows)

    def typed(self, values: pl.Series, description: Sequence[Any]) -> pl.Series:
        """The column with what the driver's description adds to its values' own types."""
        return values

    def settled(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """All the rows that were read, with the types that only the whole of a column can show."""
        return rows

    # Writing

    def existing_table(self, name: str, metadata: sa.MetaData) -> sa.Table:
        return sa.Table(name, metadata, autoload_with=self.connection, resolve_fks=False)

    def new_table_name(self, name: str) -> str:
        return name

    def column_type(self, values: pl.Series, keys: int) -> SqlType:
        """For a new table. `keys` is the number of columns in its key, if this is one of them."""
        dtype, kind = values.dtype, kind_of(values.dtype)
        if isinstance(dtype, pl.Decimal):
            return sa.Numeric(38, dtype.scale)
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            return sa.DateTime(timezone=True)
        if keys and kind not in self.types.keys() - {Kind.TEXT}:
            return sa.Unicode(255)
        return self.types.get(kind, self.types[Kind.TEXT])

    def places(self, target: SqlType) -> int | None:
        """How many decimal places a column keeps, if it rounds."""
        if isinstance(target, sa.Integer):
            return 0
        return target.scale if isinstance(target, sa.Numeric) and not isinstance(target, sa.Float) else None

    def is_single_precision(self, target: SqlType) -> bool:
        return isinstance(target, sa.REAL)

    def keeps_zone(self, target: SqlType) -> bool:
        """Whether the column holds moments, and takes a date-time with no zone in the session's."""
        return False

    def is_in_utc(self) -> bool:
        """Whether the session's clock is UTC, in winter and in summer."""
        return True

    def check_target(self, table: sa.Table, rows: pl.DataFrame) -> None:
        """Raise if this database would not keep these rows faithfully."""

    def insert(self, table: sa.Table, rows: pl.DataFrame) -> None:
        target = self.connection.dialect.identifier_preparer.format_table(table)
        names = ", ".join(map(self.quote, rows.columns))
        markers = ", ".join(map(self.marker, range(rows.width)))
        self.connection.exec_driver_sql(f"INSERT INTO {target} ({names}) VALUES ({markers})", rows.rows())

    def staging_table(self, table: sa.Table, names: Sequence[str], keys: Sequence[str]) -> sa.Table:
        """An empty table whose columns are just like these, so that values compare as they will be stored."""
        prefix = "#" if self.connection.dialect.name == "mssql" else ""
        columns = [sa.Column(name, table.c[name].type) for name in names]
        staging = sa.Table(f"{prefix}chainsheet_{uuid4().hex[:12]}", sa.MetaData(), *columns)
        if self.temporary:
            source = self.connection.dialect.identifier_preparer.format_table(table)
            self.connection.exec_driver_sql(
                f"CREATE TEMPORARY TABLE {staging.name} {self.staging_index(table, keys)} "
                f"AS SELECT {', '.join(map(self.quote, names))} FROM {source} WHERE 1 = 0"
            )
        else:
            staging.create(self.connection)
        return staging

    def staging_index(self, table: sa.Table, keys: Sequence[str]) -> str:
        return ""

    def staged(self, staging: sa.Table) -> None:
        """The staging table is full, and is about to be joined."""

    def staged_keys(self, staging: sa.Table, table: sa.Table, keys: Sequence[str]) -> sa.FromClause:
        """The keys that wait in the staging table, comparing as the table's own do."""
        return staging

    def differs(self, old: sa.Column[Any], new: sa.Column[Any]) -> sa.ColumnElement[bool]:
        return old.is_distinct_from(new)
