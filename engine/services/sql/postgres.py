"""PostgreSQL through psycopg. Rows travel as CSV over COPY, which polars reads and writes in bulk."""

import os
import re
import time
from collections.abc import Iterator
from io import BytesIO
from itertools import repeat
from select import select
from typing import Any, ClassVar

import certifi
import polars as pl
import psycopg
import sqlalchemy as sa
from psycopg import pq, sql
from psycopg.conninfo import make_conninfo
from sqlalchemy.dialects.postgresql import DOMAIN, MONEY

from ...model.problems import ChainsheetError
from ...values.hidden import column
from ...values.kinds import Kind, kind_of
from .columns import bindable, decimals_of, frame_of, if_all_fit
from .database import CONNECT_SECONDS, Database, Named, SqlType, is_remote
from .statements import Statement

_CHUNK_BYTES = 4 * 1024**2
"""Small enough that the server can go on sending while one is parsed."""
_GATHER_SECONDS = 0.005
_NAME_BYTES = 63
_NUMBERS = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), pl.Int64),
    **dict.fromkeys(("float4", "float8"), pl.Float64),
}
_INTERVAL = r"^(?:(?<days>-?\d+) days? ?)?(?:(?<sign>[+-]?)(?<h>\d+):(?<m>\d\d):(?<s>[\d.]+))?$"


class Postgres(Database):
    guarded = undoes_create = temporary = changes_in_bulk = True
    encryption_fix = "Add ?sslrootcert= and its issuer's file to the connection, or ?sslmode=prefer to go without."
    types: ClassVar[dict[Kind, SqlType]] = {
        **Database.types,
        Kind.LIST: Named("jsonb"),
        Kind.RECORD: Named("jsonb"),
    }

    @classmethod
    def engine(cls, url: sa.URL, *, writes: bool) -> sa.Engine:
        usual = {"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 60, "application_name": "chainsheet"}
        usual |= _verifying(url)
        options: dict[str, object] = {name: value for name, value in usual.items() if name not in url.query}
        # COPY and DDL take no parameters on the server, so the driver quotes the values.
        options |= {"cursor_factory": psycopg.ClientCursor, "client_encoding": "utf8"}
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options, use_native_hstore=False)

    def begin(self, *, writes: bool) -> None:
        self.driver.read_only = None if writes else True
        self.connection.exec_driver_sql(
            "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; "
            "SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on"
        )

    def interrupt(self) -> None:
        self.driver.cancel_safe()

    def is_passing(self, error: BaseException) -> bool:
        state = getattr(error, "sqlstate", None) or ""
        return bool(self.driver.broken) or state.startswith(("08", "40", "57P"))

    def batches(self, query: Statement, limit: int | None) -> Iterator[pl.DataFrame]:
        values = [sql.Literal(bindable(value)).as_string(self.driver) for value in query.values]
        text = "".join(a + b for a, b in zip(query.texts, [*values, ""], strict=True))
        described = self._described(text)
        if query.words[0] not in ("SELECT", "WITH", "VALUES", "TABLE"):
            yield from self._fetched(query)
            return
        if not described.nfields:
            raise ChainsheetError("this query has no columns. Name some after SELECT.")
        places = range(described.nfields)
        names = [(described.fname(place) or b"").decode() for place in places]
        known = [self.driver.adapters.types.get(described.ftype(place)) for place in places]
        types = [each.name if each and each.oid == described.ftype(place) else "" for place, each in enumerate(known)]
        # A numeric's modifier is its precision and scale packed together, plus 4; or -1 for none.
        scales = [max(described.fmod(place) - 4, 0) & 0x7FF for place in places]
        schema = {str(place): _NUMBERS.get(types[place], pl.String) for place in places}
        if limit is not None:
            text = f"SELECT * FROM ({text}\n) AS rows LIMIT {limit}"
        for chunk in self._copied(text, ",".join(schema).encode() + b"\n"):
            texts = pl.read_csv(chunk, schema=schema, quote_char='"' if b'"' in chunk else None)
            yield frame_of(names, map(_typed, texts, types, scales, strict=True))

    def _fetched(self, query: Statement) -> Iterator[pl.DataFrame]:
        """SHOW, EXPLAIN and CALL fit in neither COPY nor a cursor on the server."""
        self.connection.dialect.supports_server_side_cursors = False
        return super().batches(query, None)

    def _described(self, text: str) -> Any:
        """Preparing runs nothing, and proves that the text is one whole statement."""
        result = self.driver.pgconn.prepare(b"", text.encode())
        return _checked(_checked(result) and self.driver.pgconn.describe_prepared(b""))

    def _copied(self, text: str, header: bytes) -> Iterator[bytes]:
        """Whole rows of CSV. libpq gives one at a time, and psycopg's own loop costs several times more."""
        pgconn = self.driver.pgconn
        with self.driver.cursor().copy(f"COPY ({text}\n) TO STDOUT (FORMAT csv)"):
            chunk = bytearray(header)
            for size, row in map(pgconn.get_copy_data, repeat(1)):
                if size > 0:
                    chunk += row
                    continue
                if size < 0:
                    break
                self.caller.tick()
                if len(chunk) > _CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk = bytearray(header)
                if not select([pgconn.socket], [], [], 0)[0]:
                    # The server is the slower side, and waking this one for each packet would slow it further.
                    time.sleep(_GATHER_SECONDS)
                    select([pgconn.socket], [], [], 1)
                pgconn.consume_input()
            for result in list(iter(pgconn.get_result, None)):
                _checked(result)
        yield bytes(chunk)

    def new_table_name(self, name: str) -> str:
        """As PostgreSQL would spell it unquoted, so that SELECT * FROM Sales finds it."""
        return name.lower() if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else name

    def column_type(self, values: pl.Series, keys: int) -> SqlType:
        if len(values.name.encode()) > _NAME_BYTES:
            raise ChainsheetError(
                f"PostgreSQL would cut the name [{values.name}] at {_NAME_BYTES} bytes. Rename the column."
            )
        # With no scale of its own, the column keeps each value's.
        return sa.Numeric() if kind_of(values.dtype) is Kind.DECIMAL else super().column_type(values, 0)

    def existing_table(self, name: str, metadata: sa.MetaData) -> sa.Table:
        table = super().existing_table(name, metadata)
        for each in table.c:
            if isinstance(each.type, DOMAIN | MONEY):
                each.type = self._underlying(each.type)
        return table

    def _underlying(self, target: SqlType) -> SqlType:
        """The plain type whose rounding a domain, or money, has."""
        plain = target
        while isinstance(plain, DOMAIN):
            plain = plain.data_type
        if isinstance(plain, MONEY):
            return sa.Numeric(scale=self.driver.execute("SELECT scale(0::money::numeric)").fetchone()[0])
        if isinstance(plain, sa.NUMERIC):
            # SQLAlchemy leaves out a domain's scale, but the description of a result has it.
            with self.connection.execute(sa.select(sa.cast(sa.null(), target)).where(sa.false())) as result:
                return sa.Numeric(scale=result.cursor.description[0][5])
        return plain

    def keeps_zone(self, target: SqlType) -> bool:
        return isinstance(target, sa.DateTime) and target.timezone

    def is_in_utc(self) -> bool:
        query = (
            "SELECT timestamptz '2025-01-01' = '2025-01-01 00:00Z' AND timestamptz '2025-07-01' = '2025-07-01 00:00Z'"
        )
        return bool(self.driver.execute(query).fetchone()[0])

    def check_target(self, table: sa.Table, rows: pl.DataFrame) -> None:
        # COPY refuses a view and row-level security, and ignores rules. A view is a table with a rule.
        query = "SELECT relhasrules OR row_security_active(oid) FROM pg_class WHERE oid = %s::regclass"
        name = _identifier(table).as_string(self.driver)
        table.info["refuses copy"] = self.driver.execute(query, [name]).fetchone()[0]

    def insert(self, table: sa.Table, rows: pl.DataFrame) -> None:
        if table.info.get("refuses copy"):
            super().insert(table, rows)
            return
        statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
            _identifier(table), sql.SQL(", ").join(map(sql.Identifier, rows.columns))
        )
        durations = [name for name, dtype in rows.schema.items() if dtype == pl.Duration]
        rows = rows.with_columns(
            column(name).dt.total_microseconds().cast(pl.String) + " microseconds" for name in durations
        )
        buffer = BytesIO()
        # Text is always quoted: a bare \. would end the data, and a bare empty text would be a blank.
        rows.write_csv(buffer, include_header=False, quote_style="non_numeric", time_format="%H:%M:%S%.6f")
        with self.driver.cursor().copy(statement) as copy:
            copy.write(buffer.getbuffer())

    def staged(self, staging: sa.Table) -> None:
        self.connection.exec_driver_sql(f"ANALYZE {staging.name}")

    def differs(self, old: sa.Column[Any], new: sa.Column[Any]) -> sa.ColumnElement[bool]:
        if isinstance(old.type, sa.Numeric | sa.Integer | sa.Date | sa.DateTime | sa.Interval | sa.Boolean):
            return old.is_distinct_from(new)
        # Some types, such as json, have no equality.
        return sa.cast(old, sa.Text).is_distinct_from(sa.cast(new, sa.Text))


def _verifying(url: sa.URL) -> dict[str, str]:
    """The options that verify another machine. libpq would verify nothing, and fall back to no encryption."""
    defaults = _defaults(url)
    # A service file's sslmode=prefer cannot be told from libpq's own.
    if "sslmode" in url.query or "PGSSLMODE" in os.environ or defaults.get("sslmode", "prefer") != "prefer":
        return {}
    # psycopg dials what the environment names, even where a service names another.
    host = f"{defaults.get('host', '')},{os.environ.get('PGHOST', '')}"
    address = f"{defaults.get('hostaddr', '')},{os.environ.get('PGHOSTADDR', '')}"
    if "sslrootcert" in url.query or is_remote(url, host, ",".join(url.normalized_query.get("hostaddr", [address]))):
        return {"sslmode": "verify-full", "sslrootcert": defaults.get("sslrootcert", certifi.where())}
    return {}


def _defaults(url: sa.URL) -> dict[str, str]:
    """What libpq takes from a service file and the environment. One invalid option stops it before it dials."""
    service = url.normalized_query.get("service", [None])[-1]
    unusable = pq.PGconn.connect_start(make_conninfo(service=service, target_session_attrs="invalid").encode())
    return {option.keyword.decode(): os.fsdecode(option.val) for option in unusable.info if option.val}


def _identifier(table: sa.Table) -> sql.Identifier:
    return sql.Identifier(*filter(None, [table.schema, table.name]))


def _checked(result: Any) -> Any:
    if result.status != pq.ExecStatus.COMMAND_OK:
        raise psycopg.errors.error_from_result(result)
    return result


def _typed(values: pl.Series, type_name: str, scale: int) -> pl.Series:
    """A column stays text if it holds what ours cannot: infinite or BC dates, or intervals in months."""
    match type_name:
        case "numeric":
            return decimals_of(values, scale if scale <= 38 else 0)
        case "bool":
            return values == "t"
        case "date":
            return if_all_fit(values, lambda texts: texts.str.to_date("%Y-%m-%d", cache=False))
        case "time":
            return if_all_fit(values, lambda texts: texts.str.to_time("%H:%M:%S%.f"))
        case "timestamp" | "timestamptz":
            layout = "%Y-%m-%d %H:%M:%S%.f" + "%#z" * (type_name == "timestamptz")
            return if_all_fit(values, lambda texts: texts.str.to_datetime(layout, time_unit="us"))
        case "interval":
            return if_all_fit(values, _durations)
        case "bytea":
            return values.str.strip_prefix("\\x")
    return values


def _durations(texts: pl.Series) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    seconds = (pl.col("s").cast(pl.Float64).fill_null(0) * 1e6).round().cast(pl.Int64)
    clock = (number("h") * 60 + number("m")) * 60_000_000 + seconds
    total = number("days") * 86_400_000_000 + pl.when(pl.col("sign") == "-").then(-clock).otherwise(clock)
    matched = pl.col("days").is_not_null() | pl.col("h").is_not_null()
    parts = texts.str.extract_groups(_INTERVAL).struct.unnest()
    return parts.select(pl.when(matched).then(total).cast(pl.Duration("us"))).to_series()
