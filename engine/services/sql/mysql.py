"""MySQL and MariaDB through PyMySQL."""

import ssl
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, ClassVar

import polars as pl
import sqlalchemy as sa
from pymysql.constants import FIELD_TYPE
from sqlalchemy.dialects import mysql

from ...model.problems import ChainsheetError
from ...values.kinds import Kind, kind_of
from .database import CONNECT_SECONDS, Database, SqlType, is_remote
from .statements import Statement

_KEY_CHARACTERS = 768
"""An InnoDB key has 3,072 bytes, and a character takes four."""
_LOCK_TIMEOUT, _DEADLOCK, _KILLED = 1205, 1213, 1927
_TLS_OPTIONS = (
    *("ssl", "ssl_disabled", "ssl_ca", "ssl_capath", "ssl_cert", "ssl_key", "ssl_key_password", "ssl_cipher"),
    *("ssl_verify_cert", "ssl_verify_identity", "ssl_check_hostname"),
)
_EMPTY_TYPES: dict[int, pl.DataType] = {
    **dict.fromkeys((FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG), pl.Int64()),
    **dict.fromkeys((FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE), pl.Float64()),
    **dict.fromkeys((FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP), pl.Datetime("us")),
    **dict.fromkeys((FIELD_TYPE.VAR_STRING, FIELD_TYPE.STRING, FIELD_TYPE.BLOB), pl.String()),
    **dict.fromkeys((FIELD_TYPE.INT24, FIELD_TYPE.YEAR), pl.Int64()),
    FIELD_TYPE.DATE: pl.Date(),
    FIELD_TYPE.TIME: pl.Duration("us"),
}


class MySQL(Database):
    guarded = temporary = True
    encryption_fix = (
        "Add ?ssl_ca= and its issuer's file to the connection, with &ssl_check_hostname=false if the certificate "
        "names another host, or ?ssl_disabled=true to go without."
    )
    types: ClassVar[dict[Kind, SqlType]] = {
        **Database.types,
        Kind.TIME: mysql.TIME(fsp=6),
        Kind.DURATION: mysql.TIME(fsp=6),
        Kind.DATETIME: mysql.DATETIME(fsp=6),
        Kind.TEXT: mysql.LONGTEXT(charset="utf8mb4"),
    }

    @classmethod
    def engine(cls, url: sa.URL, *, writes: bool) -> sa.Engine:
        options: dict[str, object] = {} if "connect_timeout" in url.query else {"connect_timeout": CONNECT_SECONDS}
        tls = {name: values[-1] for name, values in url.normalized_query.items() if name in _TLS_OPTIONS}
        if sa.util.asbool(tls.pop("ssl_disabled", False)):
            options["ssl_disabled"] = True
        elif tls or is_remote(url):
            options["ssl"] = _tls_context(tls)
        if url.password:
            # PyMySQL would send it as Latin-1, which is not how the server was given it.
            options["password"] = url.password.encode()
        url = url.difference_update_query(_TLS_OPTIONS)
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)

    @property
    def _is_mariadb(self) -> bool:
        return bool(getattr(self.connection.dialect, "is_mariadb", False))

    def begin(self, *, writes: bool) -> None:
        run = self.connection.exec_driver_sql
        # GROUP_CONCAT cuts its text with no error, in MySQL at 1,024 bytes.
        run("SET SESSION group_concat_max_len = 1073741824")
        if not writes:
            # For the session, as a statement that commits by itself would slip out of one transaction.
            run("SET SESSION TRANSACTION READ ONLY")
            return
        # Unless it is strict, the server cuts and alters values that do not fit.
        run("SET SESSION sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')")
        if self._is_mariadb:
            # Allows hash joins, without which an upsert on columns with no index takes quadratic time.
            run("SET SESSION join_cache_level = 4, join_buffer_size = 67108864, join_buffer_space_limit = 134217728")

    def interrupt(self) -> None:
        with self.connection.engine.connect() as other:
            other.exec_driver_sql(f"KILL QUERY {int(self.driver.thread_id())}")

    def is_passing(self, error: BaseException) -> bool:
        return error.args[:1] in ((_LOCK_TIMEOUT,), (_DEADLOCK,), (_KILLED,)) or super().is_passing(error)

    def execute(self, statement: Statement, **options: Any) -> sa.CursorResult[Any]:
        if statement.words[0] != "CALL":
            return super().execute(statement, **options)
        result = super().execute(statement)
        # A procedure's fault can follow its rows. The next statement raises it; closing the result would not.
        self.connection.exec_driver_sql("DO 0")
        return result

    def batches(self, query: Statement, limit: int | None) -> Iterator[pl.DataFrame]:
        if limit is not None and query.words[0] != "CALL":
            # The protocol has no way to stop a result halfway.
            self.connection.exec_driver_sql(f"SET SESSION sql_select_limit = {limit}")
        return super().batches(query, limit)

    def typed(self, values: pl.Series, description: Sequence[Any]) -> pl.Series:
        _, code, _, width, _, scale, _ = description
        if values.dtype == pl.Null:
            decimal = pl.Decimal(38, min(scale, 38)) if code == FIELD_TYPE.NEWDECIMAL else pl.Null()
            values = values.cast(_EMPTY_TYPES.get(code, decimal))
        if code == FIELD_TYPE.TINY and width == 1 and values.is_between(0, 1).all():
            return values.cast(pl.Boolean)
        if code == FIELD_TYPE.BIT and values.dtype == pl.String and width < 64:
            bits = values.str.to_integer(base=16)
            return bits.cast(pl.Boolean) if width == 1 else bits
        return values

    def settled(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """TIME serves for times and durations alike; it is a time of day if every value could be."""
        durations = pl.selectors.duration()
        if not rows.select(durations).collect_schema():
            return rows
        within = rows.select(durations.is_between(timedelta(), timedelta(days=1), "left").all()).collect()
        times = pl.selectors.by_name([fits.name for fits in within if fits.item()])
        return rows.with_columns(times.dt.total_nanoseconds().cast(pl.Time))

    def existing_table(self, name: str, metadata: sa.MetaData) -> sa.Table:
        # SQLAlchemy reads the names from SHOW CREATE TABLE, and leaves their backticks doubled.
        def undouble(_inspector: object, _table: object, column: dict[str, Any]) -> None:
            column["name"] = column["name"].replace("``", "`")

        sa.event.listen(metadata, "column_reflect", undouble)
        return super().existing_table(name, metadata)

    def column_type(self, values: pl.Series, keys: int) -> SqlType:
        kind = kind_of(values.dtype)
        if keys and kind in (Kind.TEXT, Kind.BLANK):
            # The usual collation would take "a", "A" and "a " for one key.
            exact = "utf8mb4_nopad_bin" if self._is_mariadb else "utf8mb4_0900_bin"
            return mysql.VARCHAR(min(255, _KEY_CHARACTERS // keys - 1), charset="utf8mb4", collation=exact)
        return self.types[kind] if kind is Kind.DATETIME else super().column_type(values, 0)

    def places(self, target: SqlType) -> int | None:
        return target.scale if isinstance(target, mysql.FLOAT | mysql.DOUBLE) else super().places(target)

    def is_single_precision(self, target: SqlType) -> bool:
        return isinstance(target, mysql.FLOAT)

    def keeps_zone(self, target: SqlType) -> bool:
        return isinstance(target, mysql.TIMESTAMP)

    def is_in_utc(self) -> bool:
        query = "SELECT UNIX_TIMESTAMP('2025-01-01') % 86400 = 0 AND UNIX_TIMESTAMP('2025-07-01') % 86400 = 0"
        return bool(self.connection.scalar(sa.text(query)))

    def check_target(self, table: sa.Table, rows: pl.DataFrame) -> None:
        engine = self.connection.exec_driver_sql(
            "SELECT t.engine FROM information_schema.tables t JOIN information_schema.engines e USING (engine) "
            "WHERE t.table_schema = COALESCE(%s, DATABASE()) AND t.table_name = %s AND e.transactions <> 'YES'",
            (table.schema, table.name),
        ).scalar()
        if engine:
            raise ChainsheetError(
                f"the table {table.name} is kept by {engine}, which cannot undo a write that fails halfway. "
                f"Change it with ALTER TABLE {table.name} ENGINE = InnoDB."
            )
        if any(isinstance(dtype, pl.Datetime) and dtype.time_zone for dtype in rows.dtypes):
            self.connection.exec_driver_sql("SET SESSION time_zone = '+00:00'")

    def staging_index(self, table: sa.Table, keys: Sequence[str]) -> str:
        def part(name: str) -> str:
            kind, longest = table.c[name].type, min(255, _KEY_CHARACTERS // len(keys) - 1)
            long = isinstance(kind, sa.String) and (kind.length or longest + 1) > longest
            return self.quote(name) + f"({longest})" * long

        return f"(INDEX ({', '.join(map(part, keys))}))"

    def differs(self, old: sa.Column[Any], new: sa.Column[Any]) -> sa.ColumnElement[bool]:
        if isinstance(old.type, sa.String):
            return sa.cast(old, sa.BINARY).is_distinct_from(sa.cast(new, sa.BINARY))
        return old.is_distinct_from(new)


def _tls_context(options: dict[str, str]) -> ssl.SSLContext:
    """It verifies unless told not to. PyMySQL's own needs ssl_ca, and drops that beside ssl_verify_cert."""

    def is_on(*names: str) -> bool:
        return all(sa.util.asbool(options.get(name, True)) for name in names)

    try:
        context = ssl.create_default_context(cafile=options.get("ssl_ca"), capath=options.get("ssl_capath"))
        if "ssl_cert" in options:
            context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"), options.get("ssl_key_password", ""))
        if "ssl_cipher" in options:
            context.set_ciphers(options["ssl_cipher"])
    except OSError as error:
        raise ChainsheetError(
            f"the connection's ssl options cannot be used: {error.strerror}. Give the whole path of each PEM file.",
            setting="connection",
        ) from None
    # The certificates that MySQL makes for itself fail the strict checks of form.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = is_on("ssl_verify_cert", "ssl_verify_identity", "ssl_check_hostname")
    context.verify_mode = ssl.CERT_REQUIRED if is_on("ssl_verify_cert") else ssl.CERT_NONE
    return context
