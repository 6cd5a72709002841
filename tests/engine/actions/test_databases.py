"""Read SQL, Write SQL and Run SQL on SQLite and on real PostgreSQL and MariaDB servers."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from threading import Timer
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from chainsheet.engine.commands.opening import open_book
from chainsheet.engine.commands.options import Options
from chainsheet.engine.commands.preview import preview
from chainsheet.engine.commands.run import run
from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.model.report import Monitor
from chainsheet.engine.services import waiting
from chainsheet.engine.services.sql import postgres
from chainsheet.engine.services.sql.database import Database
from support.actions import Step
from support.chains import book_with, run_chain
from support.databases import new_database, sql
from support.servers import free_port

pytestmark = pytest.mark.xdist_group("databases")

NASTY = "O'Neil \"q\" \\' 100%s :x ?\r\n'); DROP TABLE t; --"
ONE_ROW = [["n"], [1]]


class Db:
    def __init__(self, kind, folder):
        self.kind, self.folder, self.url, self.step = kind, folder, new_database(kind, folder), Step(folder)
        self.connection = f"connection: {self.url}"

    def sql(self, *statements):
        return sql(self.url, *statements)

    def write(self, rows, mode, *settings, table="t"):
        applied = self.step.run("Write SQL", rows, table, self.connection, f"mode: {mode}", *settings)
        assert applied.status in ("ok", "empty"), applied.report.message
        return applied.report.facts

    def refused(self, rows, mode, *settings):
        return self.step.refusal("Write SQL", rows, "t", self.connection, f"mode: {mode}", *settings)

    def reading(self, query):
        return [["", "Read SQL", "", query], ["", "", "connection", self.url]]

    def read(self, query, **more):
        ran = run_chain(self.folder, self.reading(query), **more)
        assert ran.status in ("ok", "empty"), ran.report.message
        return ran.frame

    def preview(self, chain, **more):
        book = book_with(self.folder, chain)
        return preview(open_book(book), "Main", options=Options(trust=True), **more)


@pytest.fixture(params=["sqlite", "postgresql", "mysql"])
def db(request, tmp_path):
    return Db(request.param, tmp_path)


def only(*kinds):
    return pytest.mark.parametrize("db", kinds, indirect=True)


def test_types_blanks_and_odd_names_survive_the_trip(db):
    rows = pl.DataFrame(
        {
            "id": [1, 2, 3],
            'a "b" `c` 100% (d):e': ["", f"\\.\n{NASTY} é 😀", None],
            "select": ["\ufeff007", "\\.", "NULL"],
            "%(x)s.y": [2**63 - 1, -1, None],
            "number": [0.1 + 0.2, 1e300, None],
            "money": [Decimal("1.10"), Decimal("-0.07"), None],
            "long": [Decimal("12345678901234567890.123"), Decimal(0), None],
            "flag": [True, False, None],
            "day": [date(2025, 3, 1), date(1800, 2, 3), None],
            "time": [time(1, 2, 3, 5), time(), None],
            "moment": [datetime(2025, 3, 30, 1, 30, 0, 456), datetime(2025, 1, 1), None],
            "zoned": [datetime(2025, 7, 1, 12, tzinfo=ZoneInfo("Europe/London")), None, None],
            "span": [timedelta(days=2, microseconds=5), timedelta(seconds=-1.5), None],
        }
    )
    assert db.write(rows, "upsert", "key: id", table="Things")["inserted"] == 3
    assert db.write(rows, "upsert", "key: id", table="things")["unchanged"] == 3
    # MySQL has no type with a zone, so it keeps the moment in UTC.
    zoned = pl.col("zoned").dt.convert_time_zone("UTC").dt.replace_time_zone(None if db.kind == "mysql" else "UTC")
    read = db.read("SELECT * FROM Things ORDER BY id")
    assert read.schema == rows.with_columns(zoned).schema
    assert read.rows() == rows.with_columns(zoned).rows()


def test_one_column_of_blanks_and_full_stops(db):
    db.write([["a"], [None], ["\\."], [""], [None]], "append")
    assert db.read("SELECT a FROM t")["a"].to_list() == [None, "\\.", "", None]


def test_append_replace_and_upsert_count_what_they_do(db):
    db.sql("CREATE TABLE t (sku VARCHAR(9), name VARCHAR(9), qty INTEGER, kept INTEGER DEFAULT 7)")
    db.write([["SKU", "Name", "Qty"], ["a", "nail", 1], ["b", "bolt", None], ["c", "nut", 3]], "append")
    changes = [["Qty", "SKU", "Name"], [1, "a", "Nail"], [None, "b", "bolt"], [None, "c", "nut"], [4, "d", None]]
    assert db.write(changes, "upsert", "key: SKU") == {"inserted": 1, "updated": 2, "unchanged": 1, "deleted": 0}
    assert db.sql("SELECT * FROM t ORDER BY sku") == [
        ("a", "Nail", 1, 7),
        ("b", "bolt", None, 7),
        ("c", "nut", None, 7),
        ("d", None, 4, 7),
    ]
    assert db.write([["sku"], ["z"]], "replace")["deleted"] == 4
    assert db.sql("SELECT * FROM t") == [("z", None, None, 7)]


def test_replace_with_no_rows_must_be_meant(db):
    db.write(ONE_ROW, "append")
    nothing = pl.DataFrame(schema={"n": pl.Int64})
    assert "allow empty" in db.refused(nothing, "replace")
    assert db.sql("SELECT * FROM t") == [(1,)]
    db.write(nothing, "replace", "allow empty: yes")
    assert db.read("SELECT * FROM t").schema == {"n": pl.Int64}


@only("sqlite")
def test_a_row_with_no_columns_cannot_empty_a_table(db):
    db.write(ONE_ROW, "append")
    assert "allow empty" in db.refused(None, "replace")


@only("postgresql")
def test_decimals_whose_scales_cannot_be_joined_become_numbers(db, monkeypatch):
    monkeypatch.setattr(postgres, "_CHUNK_BYTES", 10)
    read = db.read("SELECT n, repeat('x', 500000) FROM (VALUES (1 / 3.0), (1e30), (NULL)) AS v (n)")
    assert read["n"].to_list() == [pytest.approx(1 / 3, rel=1e-15), 1e30, None]


def test_a_write_that_fails_late_changes_nothing(db):
    db.sql("CREATE TABLE t (n INTEGER CHECK (n < 50001))", "INSERT INTO t VALUES (-1)")
    assert "the database refused" in db.refused(pl.DataFrame({"n": range(50_002)}), "replace")
    assert db.sql("SELECT * FROM t") == [(-1,)]


@only("sqlite")
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["k", "n"], ["a", 1], ["a", 2]], "more than one row has the key a"),
        ([["k", "n"], [None, 1]], "[k] is blank in 1 row"),
        ([["k", "n"], ["07", 1], ["7", 2]], "several of these rows have the key 7"),
        ([["k", "qtys"], ["1", 1]], "no column [qtys]. Did you mean [qty]?"),
        ([["k", "n"], ["1", Decimal("1.2345678901234567")]], "more than 15 digits"),
        ([["k", "n"], ["12345678901234567890123", 1]], "more than 15 digits"),
    ],
)
def test_what_cannot_be_upserted(db, rows, message):
    db.sql("CREATE TABLE t (k INTEGER, n NUMERIC, qty INTEGER)")
    assert message in db.refused(rows, "upsert", "key: k")


@only("postgresql", "mysql")
def test_nothing_is_rounded_or_cut_in_silence(db):
    db.sql("CREATE TABLE t (price DECIMAL(9, 2), qty INTEGER, day DATE, code VARCHAR(2), r FLOAT4, hour TIME)")
    for name, value, message in [
        ("price", 1.005, "keeps 2 decimal places"),
        ("price", "1.005", "keeps 2 decimal places"),
        ("qty", Decimal("1.5"), "keeps 0 decimal places"),
        ("day", datetime(2025, 1, 1, 9), "keeps only the date"),
        ("day", "03/04/2025", "holds dates"),
        ("code", "abc", "too long"),
        ("r", 1234567.89, "keeps about 7 digits"),
        ("r", 123456789, "keeps about 7 digits"),
        ("r", "1234567.89", "keeps about 7 digits"),
        ("hour", datetime(2025, 1, 1, 9), "keeps only the time of day"),
    ]:
        assert message in db.refused(pl.DataFrame({name: [value]}), "append")
    db.write([["price", "qty", "day", "r"], [0.1 + 0.2, 3.0, datetime(2025, 1, 1), 0.1]], "append")
    assert db.sql("SELECT * FROM t") == [(Decimal("0.30"), 3, date(2025, 1, 1), None, 0.1, None)]


@pytest.mark.parametrize(
    ("db", "declared"), [("postgresql", "money"), ("postgresql", "price"), ("mysql", "DOUBLE(7, 2)")], indirect=["db"]
)
def test_other_types_that_keep_two_places(db, declared):
    if declared == "price":
        db.sql("CREATE DOMAIN price AS numeric(9, 2)")
    db.sql(f"CREATE TABLE t (k INTEGER, n {declared})")
    assert "keeps 2 decimal places" in db.refused([["n"], [1.005]], "append")
    db.write([["k", "n"], [1, 1.25]], "append")
    assert db.write([["k", "n"], [1, 1.5]], "upsert", "key: k")["updated"] == 1


def test_a_double_column_takes_no_value_whose_digits_it_would_change(db):
    db.sql("CREATE TABLE t (n DOUBLE PRECISION)")
    for value in (2**53 + 1, -(2**53) - 1, Decimal("1234567890123456.78"), "12345678901234567891"):
        assert "15 digits" in db.refused(pl.DataFrame({"n": [value]}), "append")
    db.write(pl.DataFrame({"n": [2**53, 10**18, None]}), "append")
    db.write(pl.DataFrame({"n": [Decimal("0.100000000000000000")]}), "append")
    assert db.sql("SELECT n FROM t WHERE n > 0 ORDER BY n") == [(0.1,), (2**53,), (10**18,)]


@only("sqlite")
@pytest.mark.parametrize("batch_rows", [1, 10])
def test_a_long_whole_number_is_not_rounded_by_its_neighbours(db, monkeypatch, batch_rows):
    monkeypatch.setattr("chainsheet.engine.services.sql.database.BATCH_ROWS", batch_rows)
    db.sql("CREATE TABLE t (a, b)", f"INSERT INTO t VALUES ({2**53 + 1}, {2**53 + 1}), (0.5, 2)")
    read = db.read("SELECT * FROM t")
    assert read.rows() == [("9007199254740993", 2**53 + 1), ("0.5", 2)]


@only("postgresql", "mysql")
def test_the_servers_zone_is_never_taken_for_that_of_the_rows(db):
    declared, seconds, option = {
        "postgresql": ("timestamptz", "extract(epoch FROM seen)", "options=-c timezone={}"),
        "mysql": ("TIMESTAMP NULL", "UNIX_TIMESTAMP(seen)", "init_command=SET time_zone = '{}'"),
    }[db.kind]
    db.sql(f"CREATE TABLE t (seen {declared})")
    noon = [["seen"], [datetime(2025, 6, 1, 12)]]

    def stored_hour(*settings):
        db.write(noon, "replace", *settings)
        return datetime.fromtimestamp(int(db.sql(f"SELECT {seconds} FROM t")[0][0]), UTC).hour

    db.connection = f"connection: {db.url}?{option.format('-03:00')}"
    assert "Add the setting zone" in db.refused(noon, "append")
    assert (stored_hour("zone: UTC"), stored_hour("zone: Europe/London")) == (12, 11)
    assert "showed twice" in db.refused([["seen"], [datetime(2025, 10, 26, 1, 30)]], "append", "zone: Europe/London")
    assert "no time zone 'Mars'" in db.refused(noon, "append", "zone: Mars")
    db.connection = f"connection: {db.url}?{option.format('-00:00' if db.kind == 'postgresql' else '%2B00:00')}"
    assert stored_hour() == 12


@only("sqlite")
def test_keys_are_alike_if_the_table_says_so(db):
    db.sql("CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY, n INTEGER)", "INSERT INTO t VALUES ('a', 1)")
    assert "several of these rows have the key" in db.refused([["k", "n"], ["a", 2], ["A", 3]], "upsert", "key: k")


@only("postgresql")
def test_tables_that_copy_cannot_fill(db):
    user = db.url.rpartition("/")[2]
    db.sql(
        "CREATE TABLE t (n INTEGER); CREATE VIEW shown AS SELECT * FROM t",
        "CREATE TABLE ruled (n INTEGER); CREATE RULE r AS ON INSERT TO ruled DO INSTEAD INSERT INTO t VALUES (NEW.n)",
        f"CREATE USER {user}; GRANT ALL ON t, shown, ruled TO {user}",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (true)",
    )
    db.connection = db.connection.replace("test@", f"{user}@")
    for table in ("t", "shown", "ruled"):
        db.write(ONE_ROW, "append", table=table)
    assert db.sql("SELECT * FROM t") == [(1,)] * 3


@only("mysql")
def test_mysql_undoes_a_new_table_and_refuses_one_that_cannot_be_undone(db):
    assert "the database refused" in db.refused([["span"], [timedelta(days=400)]], "append")
    assert db.sql("SHOW TABLES") == []
    db.sql("CREATE TABLE t (n INTEGER) ENGINE = MyISAM")
    assert "cannot undo" in db.refused(ONE_ROW, "append")


@only("postgresql", "mysql")
@pytest.mark.parametrize("retries", [0, 1])
def test_a_connection_lost_in_mid_load(db, monkeypatch, retries):
    db.write(ONE_ROW, "append")
    kind = postgres.Postgres if db.kind == "postgresql" else Database
    insert, batches = kind.insert, []

    def cut_off_at_the_second_batch(database, *arguments):
        batches.append(database)
        if len(batches) == 2 and db.kind == "mysql":
            db.sql(f"KILL CONNECTION {database.driver.thread_id()}")
        elif len(batches) == 2:
            db.sql(f"SELECT pg_terminate_backend({database.driver.info.backend_pid}, 10000)")
        insert(database, *arguments)

    monkeypatch.setattr(kind, "insert", cut_off_at_the_second_batch)
    monkeypatch.setattr(waiting, "FIRST_PAUSE", 0)
    rows = pl.DataFrame({"n": range(50_001)})
    if retries:
        db.write(rows, "append", "retries: 1")
    else:
        assert "Nothing was changed" in db.refused(rows, "append")
    assert db.sql("SELECT COUNT(*) FROM t") == [(50_002 if retries else 1,)]


def test_values_are_bound_wherever_they_are_typed(db):
    script = "CREATE TABLE IF NOT EXISTS t (a TEXT, b TEXT); INSERT INTO t VALUES (${a}, '5% <${a}>') -- ${a}"
    applied = db.step.run("Run SQL", [["a"], [NASTY], ["x"]], script, db.connection)
    assert applied.report.facts == {"changed": 2}
    query = "SELECT b, ${Day} AS d, 5-${Less} AS n FROM t WHERE a = ${Name} AND b LIKE '5%' AND a IN (${Name}, '')"
    read = db.read(
        query,
        options=Options(trust=True, values={"Name": NASTY}),
        parameters={"Name": "", "Day": date(2025, 3, 1), "Less": -3},
    )
    assert [(b, str(d), n) for b, d, n in read.rows()] == [(f"5% <{NASTY}>", "2025-03-01", 8)]


def test_a_bound_moment_equals_the_stored_one(db):
    rows = [["at", "hour"], [datetime(2025, 1, 1, 0, 0, 0, 500_000), time(9, 0, 0, 250_000)]]
    db.write(rows, "append")
    applied = db.step.run("Run SQL", rows, "DELETE FROM t WHERE at = ${at} AND hour = ${hour}", db.connection)
    assert applied.report.facts == {"changed": 1}


@only("mysql")
def test_joined_text_is_not_cut(db):
    query = "SELECT LENGTH(GROUP_CONCAT(REPEAT('x', 600000))) FROM (SELECT 1 UNION SELECT 2) AS two"
    assert db.read(query).item() == 1_200_001


def test_many_rows_run_in_order_and_are_all_counted(db):
    db.sql("CREATE TABLE t (n INTEGER, seen INTEGER, note TEXT)")
    rows = [["n", "note"], *([number, NASTY if number % 2 else None] for number in range(1_200))]
    insert = "INSERT INTO t SELECT ${n}, COUNT(*), ${note} FROM t WHERE '5%' LIKE '5%'"
    assert db.step.run("Run SQL", rows, insert, db.connection).report.facts == {"changed": 1_200}
    assert db.sql("SELECT n, seen, note FROM t ORDER BY n") == [(n, n, note) for n, note in rows[1:]]
    delete = "DELETE FROM t WHERE n IN (${n} * 2, ${n} * 2 + 1)"
    assert db.step.run("Run SQL", rows, delete, db.connection).report.facts == {"changed": 1_200}


def test_run_sql_is_one_transaction(db):
    db.sql("CREATE TABLE t (n INTEGER PRIMARY KEY)")
    assert "refused" in db.step.refusal("Run SQL", [["n"], [1], [1]], "INSERT INTO t VALUES (${n})", db.connection)
    assert db.sql("SELECT * FROM t") == []


@only("sqlite", "postgresql")
def test_run_sql_counts_only_changes(db):
    db.write(ONE_ROW, "append")
    for statement, changed in [("UPDATE t SET n = 2", 1), ("UPDATE t SET n = 3 RETURNING n", 1), ("SELECT 1", 0)]:
        applied = db.step.run("Run SQL", ONE_ROW, f"WITH x AS (SELECT 1) {statement}", db.connection)
        assert applied.report.facts == {"changed": changed}


@only("mysql")
def test_a_procedure_that_fails_after_giving_rows(db):
    db.sql(
        "CREATE TABLE t (n INTEGER)",
        "CREATE PROCEDURE sound() BEGIN SELECT 1 AS n; SELECT 2; END",
        "CREATE PROCEDURE late() BEGIN SELECT 1; SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'out of stock'; END",
    )
    assert db.read("CALL sound()").rows() == [(1,)]
    assert "out of stock" in run_chain(db.folder, db.reading("CALL late()")).report.message
    assert "out of stock" in db.step.refusal("Run SQL", ONE_ROW, "INSERT INTO t VALUES (1); CALL late()", db.connection)
    assert db.sql("SELECT * FROM t") == []


@only("sqlite", "postgresql")
def test_run_sql_outside_a_transaction(db):
    assert db.step("Run SQL", ONE_ROW, "VACUUM", db.connection, "transaction: no") == ONE_ROW


def test_a_preview_cannot_change_a_database(db):
    db.write(ONE_ROW, "append")
    queries = ["DELETE FROM t", "SELECT 1; DELETE FROM t", "DROP TABLE t", "SELECT * INTO u FROM t", "CALL p()"]
    if db.kind == "sqlite":
        queries += ["WITH x AS (SELECT 1) DELETE FROM t RETURNING n", "PRAGMA user_version = 3"]
    elif db.kind == "postgresql":
        db.sql("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM t RETURNING 1' LANGUAGE sql")
        queries += ["WITH x AS (DELETE FROM t RETURNING n) SELECT * FROM x", "EXPLAIN ANALYZE DELETE FROM t"]
    else:
        db.sql("CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END")
    for query in [*queries, "SELECT wipe()"]:
        with pytest.raises(
            ChainsheetError,
            match=r"(?i)only reads|one query|only a real run|read.only|cannot change|no such function|modifying",
        ):
            db.preview(db.reading(query))
    writers = [["", "Run SQL", "", "DELETE FROM t"], ["", "", "connection", db.url]]
    writers += [["", "Write SQL", "", "t"], ["", "", "connection", db.url], ["", "", "mode", "append"]]
    shown = db.preview([*db.reading("SELECT * FROM t"), *writers])
    assert "would append 1 row" in " ".join(shown.notes)
    assert db.sql("SELECT * FROM t") == [(1,)]


def test_a_preview_reads_only_its_limit(db):
    db.write(pl.DataFrame({"n": range(30)}), "append")
    shown = db.preview(db.reading("SELECT n FROM t ORDER BY n DESC; -- last first"), limit=2)
    assert shown.rows["n"].to_list() == [29, 28]
    assert shown.partial


def test_a_large_result_goes_through_files_in_order(db, monkeypatch):
    db.write(pl.DataFrame({"n": range(120)}).with_columns(t=pl.lit("a\nb" * 999)), "append")
    monkeypatch.setattr("chainsheet.engine.formats.stacking.HELD_BYTES", 100)
    monkeypatch.setattr(postgres, "_CHUNK_BYTES", 100)
    monkeypatch.setattr("chainsheet.engine.services.sql.database.BATCH_ROWS", 25)
    read = db.read("SELECT n, t, CASE WHEN n > 100 THEN n END AS n FROM t ORDER BY t.n")
    assert read.columns == ["n", "t", "n_2"]
    assert read.rows() == [(n, "a\nb" * 999, n if n > 100 else None) for n in range(120)]


@only("postgresql")
def test_what_our_types_cannot_hold_stays_as_postgres_wrote_it(db):
    query = (
        "SELECT 'infinity'::date a, '0044-03-15 BC'::date b, interval '1 month' c, ARRAY[1, 2] d, 1e40::numeric e, "
        "interval '-1 day 2 hours' f, '2025-01-01 00:00+00'::timestamptz g, 1 / 3.0 h, "
        "DATE '${run_date}' > '2000-01-01' i"
    )
    assert db.read(query).rows() == [
        (
            *("infinity", "0044-03-15 BC", "1 mon", "{1,2}", 1e40, timedelta(hours=-22)),
            *(datetime(2025, 1, 1, tzinfo=UTC), Decimal("0." + "3" * 20), True),
        )
    ]
    assert "no columns" in run_chain(db.folder, db.reading("SELECT")).report.message
    assert db.read("SHOW server_encoding").rows() == [("UTF8",)]
    failed = run_chain(db.folder, db.reading("SELECT 1 / (5000 - n) FROM generate_series(1, 9000) n"))
    assert "division by zero" in failed.report.message


@only("sqlite")
def test_sqlite_columns_of_mixed_types_lose_nothing(db):
    db.sql(
        "CREATE TABLE t (a, b DECIMAL(9, 2), c DATE)", "INSERT INTO t VALUES (1, 1.005, '2025-01-01'), ('x', 2, 'soon')"
    )
    assert db.read("SELECT * FROM t").rows() == [("1", Decimal("1.005"), "2025-01-01"), ("x", 2, "soon")]
    assert db.read("SELECT value FROM json_each('[1, 2.5]')").rows() == [(1.0,), (2.5,)]


@only("sqlite")
@pytest.mark.parametrize(
    ("declared", "stored", "read"),
    [
        ("DATE", "('2025-01-01'), (45000)", ["2025-01-01", "45000"]),
        ("TIME", "('10:00:00'), (NULL), (5)", ["10:00:00", None, "5"]),
        (
            "DATETIME",
            "(NULL), ('2025-01-01 10:00:00+02:00')",
            [None, datetime(2025, 1, 1, 8, tzinfo=UTC)],
        ),
        ("BOOLEAN", "(1), (2)", [1, 2]),
        ("DATE", "('01-02-03')", ["01-02-03"]),
    ],
)
def test_a_late_value_of_another_type_spoils_no_earlier_one(db, monkeypatch, declared, stored, read):
    monkeypatch.setattr("chainsheet.engine.services.sql.database.BATCH_ROWS", 1)
    db.sql(f"CREATE TABLE t (a {declared})", f"INSERT INTO t VALUES {stored}")
    assert db.read("SELECT * FROM t")["a"].to_list() == read


@only("sqlite")
def test_a_mistyped_name_in_quotes_is_not_text(db):
    db.write(ONE_ROW, "append")
    assert "no such column" in run_chain(db.folder, db.reading('SELECT SUM("nn") FROM t')).report.message


@only("sqlite")
@pytest.mark.parametrize("statement", ["ATTACH '{}' AS other", "ATTACH '{}' || '' AS other", "VACUUM INTO '{}'"])
def test_sqlite_cannot_reach_another_file(db, statement):
    other = db.folder / "other.sqlite"
    message = db.step.refusal("Run SQL", ONE_ROW, statement.format(other), db.connection, "transaction: no")
    assert "authoriz" in message
    assert not other.exists()


def test_a_sqlite_file_is_found_beside_the_workbook(tmp_path):
    chain = """
        | Write SQL | | t
        | | connection | sqlite:///data/${Name}.db
        | | mode | append
        | Read SQL | | SELECT * FROM t
        | | connection | data\\50% #1.db
    """
    ran = run_chain(tmp_path, chain, tables={"Rows": ONE_ROW}, parameters={"Name": "50% #1"}, trust=False)
    assert ran.rows == [{"n": 1}]
    missing = run_chain(tmp_path, "| Read SQL | | SELECT 1\n| | connection | typo.db")
    assert "there is no database at" in missing.report.message
    assert not (tmp_path / "typo.db").exists()


def test_a_package_that_the_sign_in_needs_is_the_connections_fault(tmp_path, monkeypatch):
    def connect(*_, **__):
        raise RuntimeError("'cryptography' package is required for caching_sha2_password auth methods")

    monkeypatch.setattr("pymysql.connect", connect)
    chain = f"| Read SQL | | SELECT 1\n| | connection | mysql://ann@127.0.0.1:{free_port()}/x"
    assert "D3: the database cannot be reached: 'cryptography' package" in run_chain(tmp_path, chain).report.message


@only("mysql")
def test_a_password_is_encoded_and_never_shown(db, monkeypatch):
    password, user = "p@ss/w'ord:#1é€", db.url.rpartition("/")[2]
    db.sql(f"""CREATE USER {user}@localhost IDENTIFIED BY "{password}" """, f"GRANT SELECT ON *.* TO {user}@localhost")
    db.url = db.url.replace("root@", f"{user}:${{secret:DB}}@")
    monkeypatch.setenv("CHAINSHEET_SECRET_DB", password)
    assert db.read("SELECT 1").rows() == [(1,)]
    monkeypatch.setenv("CHAINSHEET_SECRET_DB", "wrong-password")
    message = run_chain(db.folder, db.reading("SELECT 1")).report.message
    assert "Access denied" in message
    assert "wrong-password" not in message
    assert "could come back" in db.step.refusal("Run SQL", ONE_ROW, "SELECT ${secret:DB}", db.connection)


@pytest.mark.parametrize(
    ("connection", "message"),
    [
        ("postgresql://test@127.0.0.1:{}/x", "cannot be reached"),
        ("mysql://test@127.0.0.1:{}/x", "cannot be reached"),
        ("nosuch://127.0.0.1:{}/x", "no such kind of database"),
        ("mssql+pymssql://127.0.0.1:{}/x", 'pip install "pymssql"'),
        ("Server=db;Database=sales", "this is not a URL"),
    ],
)
def test_connections_that_do_not_work(tmp_path, connection, message):
    setting = f"connection: {connection.format(free_port())}"
    assert message in Step(tmp_path).refusal("Run SQL", ONE_ROW, "DELETE FROM t", setting)


@only("postgresql", "mysql")
def test_another_machine_must_offer_verified_encryption(db, monkeypatch):
    monkeypatch.setattr("chainsheet.engine.services.sql.database.is_this_machine", lambda _: False)
    way_out = "?sslmode=prefer" if db.kind == "postgresql" else "?ssl_disabled=true"
    chain = f"| Read SQL | | SELECT 1 AS n\n| | connection | {db.url}"
    assert f"{way_out} to go without" in run_chain(db.folder, chain).report.message
    assert run_chain(db.folder, chain + way_out).rows == [{"n": 1}]


def test_cancel_stops_a_long_query(db):
    class Impatient(Monitor):
        def step_started(self, step):
            Timer(0.3, self.cancel).start()

    endless = {
        "sqlite": "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT MAX(n) FROM c",
        "postgresql": "SELECT pg_sleep(3000)",
        "mysql": "SELECT SLEEP(3000)",
    }
    db.sql("CREATE TABLE t (n INTEGER)")
    book = book_with(db.folder, db.reading(endless[db.kind]))
    assert run(open_book(book), options=Options(trust=True, monitor=Impatient())).status == "cancelled"


@only("postgresql")
def test_the_plain_sqlalchemy_path_for_other_databases(db, monkeypatch):
    monkeypatch.setattr("chainsheet.engine.services.sql.connecting._kind_for", lambda _: Database)
    rows = [["k", "d", "n"], ["a", date(2025, 1, 1), Decimal("1.5")]]
    db.write(rows, "upsert", "key: k")
    assert db.write([*rows[:1], ["a", None, Decimal("2.5")], ["b", None, None]], "upsert", "key: k")["updated"] == 1
    assert db.read("SELECT * FROM t ORDER BY k").rows() == [("a", None, Decimal("2.5")), ("b", None, None)]
    assert db.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("t",)]
