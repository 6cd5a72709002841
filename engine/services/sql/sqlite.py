"""SQLite, which has few types: a column's declared type says what its text and numbers mean."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

import polars as pl
import sqlalchemy as sa

from ...model.limits import EXCEL_DIGITS
from ...model.problems import ChainsheetError, Unavailable
from ...values.kinds import Kind
from .columns import decimals_of, frame_of, if_all_fit, most
from .database import Database, Named, SqlType
from .statements import Statement

_BUSY_SECONDS = 30
_DATETIME = "%Y-%m-%d %H:%M:%S%.f"


class SQLite(Database):
    guarded = undoes_create = temporary = changes_in_bulk = True
    types: ClassVar[dict[Kind, SqlType]] = {
        **Database.types,
        Kind.WHOLE: sa.Integer(),
        Kind.DURATION: Named("SECONDS"),
    }

    @classmethod
    def engine(cls, url: sa.URL, *, writes: bool) -> sa.Engine:
        path = Path(url.database or "")
        if writes:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise Unavailable(f"there is no database at {path}. Check the path.", setting="connection")

        def connect() -> sqlite3.Connection:
            # Not opened read-only, since a reader may have to roll back the journal of a killed writer.
            driver = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
            # SQLite would take a mistyped "name" for text, and SUM("Qtty") for 0.
            driver.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
            driver.execute(f"PRAGMA foreign_keys = {int(writes)}")
            return driver

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)

    def begin(self, *, writes: bool) -> None:
        self.driver.set_authorizer(_authorize_writer if writes else _authorize_reader)
        self.connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def interrupt(self) -> None:
        self.driver.interrupt()

    def is_passing(self, error: BaseException) -> bool:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY

    def rows_changed(self, result: sa.CursorResult[Any], statement: Statement) -> int:
        # The driver counts only for a statement that starts with its verb.
        if statement.words[0] == "WITH":
            return int(self.driver.execute("SELECT changes()").fetchone()[0])
        return result.rowcount

    def adapted(self, value: object) -> object:
        match value:
            case datetime() | time():
                # Spelt as `_stored` spells it, since the two are compared as text.
                digits = "milliseconds" if value.microsecond and not value.microsecond % 1000 else "auto"
                return value.isoformat(timespec=digits).replace("T", " ")
            case date():
                return value.isoformat()
            case timedelta():
                return value.total_seconds()
            case Decimal():
                return float(value) if Decimal(str(float(value))) == value else str(value)
        return value

    def batches(self, query: Statement, limit: int | None) -> Iterator[pl.DataFrame]:
        declared = self._declared_types(query)
        for batch in super().batches(query, limit):
            yield frame_of(batch.columns, map(_as_declared, batch, declared, strict=True)) if declared else batch

    def _declared_types(self, query: Statement) -> list[str]:
        """The driver does not give these for a query, but SQLite does for a view."""
        try:
            self.driver.execute(f"CREATE TEMP VIEW chainsheet_query AS {' NULL '.join(query.texts)}")
            return [row[2].upper() for row in self.driver.execute("PRAGMA temp.table_info(chainsheet_query)")]
        except sqlite3.DatabaseError:
            return []

    def column_type(self, values: pl.Series, keys: int) -> SqlType:
        if isinstance(values.dtype, pl.Decimal):
            # A declared type with TEXT in it keeps every digit, but compares and sorts as text.
            scale = values.dtype.scale
            return Named(f"DECIMAL_TEXT(38, {scale})") if _too_long(values) else sa.DECIMAL(38, scale)
        if values.dtype == pl.Null:
            return Named("")
        return super().column_type(values, 0)

    def places(self, target: SqlType) -> int | None:
        return None

    def is_single_precision(self, target: SqlType) -> bool:
        return False

    def check_target(self, table: sa.Table, rows: pl.DataFrame) -> None:
        for values in rows:
            if _would_be_rounded(values, table.c[values.name].type):
                raise ChainsheetError(
                    f"[{values.name}] has more than {EXCEL_DIGITS} digits, which this SQLite column would "
                    "round. Round it first, or store it in a TEXT column."
                )

    def insert(self, table: sa.Table, rows: pl.DataFrame) -> None:
        super().insert(table, pl.DataFrame(_stored(values, table.c[values.name].type) for values in rows))

    def staged_keys(self, staging: sa.Table, table: sa.Table, keys: Sequence[str]) -> sa.FromClause:
        # CREATE TABLE AS drops a collation such as NOCASE, but a union has those of its first part.
        none = sa.select(*(table.c[name] for name in keys)).where(sa.false())
        return none.union_all(sa.select(*(staging.c[name] for name in keys))).subquery()

    def differs(self, old: sa.Column[Any], new: sa.Column[Any]) -> sa.ColumnElement[bool]:
        return old.is_distinct_from(sa.collate(sa.type_coerce(new, sa.Text), "BINARY"))


def _authorize_writer(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    """Approval was for one file, so no statement may reach another. VACUUM INTO counts as an ATTACH."""
    other_file = action == sqlite3.SQLITE_ATTACH and first not in ("", ":memory:")
    other_folder = action == sqlite3.SQLITE_PRAGMA and (first or "").lower().endswith("_directory")
    return sqlite3.SQLITE_DENY if other_file or other_folder else sqlite3.SQLITE_OK


def _authorize_reader(action: int, first: str | None, second: str | None, schema: str | None, _: object) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        name = (first or "").lower()
        allowed = name.endswith(("info", "_list")) or (second is None and name.endswith(("_version", "_check")))
    else:
        allowed = (
            action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
            or action in (sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_TRANSACTION)
            or schema == "temp"
            # Asked, but never done, when a table-valued function such as json_each is first used.
            or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
        )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _would_be_rounded(values: pl.Series, target: SqlType) -> bool:
    if values.dtype == pl.String and isinstance(target, sa.Integer | sa.Numeric | sa.Float):
        # Such a column turns text that spells a number into one, which is exact only as a 64-bit integer.
        numbers = values.filter(values.str.contains(r"^-?[0-9]*\.?[0-9]+$"))
        exact = numbers.cast(pl.Int64, strict=False).is_not_null() & (not isinstance(target, sa.Float))
        return _too_long(numbers.filter(~exact))
    return values.dtype == pl.Decimal and not isinstance(target, sa.String | Named) and _too_long(values)


def _too_long(decimals: pl.Series) -> bool:
    digits = decimals.cast(pl.String).str.replace(".", "", literal=True).str.strip_chars("-0")
    return most(digits.str.len_bytes()) > EXCEL_DIGITS


def _stored(values: pl.Series, target: SqlType) -> pl.Series:
    dtype = values.dtype
    if isinstance(dtype, pl.Datetime):
        return values.dt.to_string(_DATETIME + "%:z" * bool(dtype.time_zone))
    if dtype == pl.Time:
        return values.dt.to_string("%H:%M:%S%.f")
    if dtype == pl.Duration:
        return values.dt.total_microseconds() / 1e6
    if dtype == pl.Decimal and not _too_long(values) and not isinstance(target, sa.String | Named):
        # SQLite's own reading of a number in text can be off in the last bit.
        return values.cast(pl.String).cast(pl.Float64)
    return values.cast(pl.String) if dtype in (pl.Date, pl.Decimal) else values


def _as_declared(values: pl.Series, declared: str) -> pl.Series:
    name = declared.partition("(")[0].strip()
    return if_all_fit(values, lambda values: _converted(values, name, re.findall(r"\d+", declared)))


def _converted(values: pl.Series, name: str, sizes: Sequence[str]) -> pl.Series:
    blank = values.dtype == pl.Null
    if name in ("DECIMAL", "DECIMAL_TEXT", "NUMERIC") and len(sizes) == 2:
        if values.dtype == pl.Float64:
            rounded = values.cast(pl.Decimal(38, int(sizes[1])))
            if rounded.cast(pl.String).cast(pl.Float64).equals(values):
                return rounded
        return decimals_of(values.cast(pl.String), int(sizes[1]))
    if blank or values.dtype == pl.String:
        texts = values.cast(pl.String)
        if name in ("DATE", "DATETIME", "TIMESTAMP") and not texts.str.contains(r"^\d{4}-").all():
            # %Y would read 01-02-03 as a day of the year 1.
            return values
        if name == "DATE":
            return texts.str.to_date("%Y-%m-%d")
        if name == "TIME":
            return texts.str.to_time("%H:%M:%S%.f")
        if name in ("DATETIME", "TIMESTAMP"):
            zone = "%#z" if texts.str.contains(r":\d\d(\.\d+)?(Z|[+-]\d)").any() else ""
            return texts.str.replace("T", " ").str.to_datetime(_DATETIME + zone, time_unit="us")
    if name == "BOOLEAN" and (blank or (values.dtype == pl.Int64 and values.is_between(0, 1).all())):
        return values.cast(pl.Boolean)
    if name == "SECONDS" and values.dtype != pl.String:
        return (values.cast(pl.Float64) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    affinities = {"INT": pl.Int64, "CHAR|TEXT|CLOB": pl.String, "REAL|FLOA|DOUB": pl.Float64}
    fitting = [dtype for pattern, dtype in affinities.items() if re.search(pattern, name)]
    return values.cast(fitting[0]) if blank and fitting else values
