"""Putting rows into a table: append, replace or upsert, all within the caller's one transaction."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import polars as pl
import sqlalchemy as sa
from msgspec import Struct

from ...model.limits import EXCEL_DIGITS
from ...model.names import find, split_outside_brackets, suggest, unbracket
from ...model.problems import ChainsheetError
from ...values.hidden import column
from .columns import storable
from .database import BATCH_ROWS, Database

Mode = Literal["append", "replace", "upsert"]
_SINGLE_DIGITS = 7
_FEW_DIGITS = "keeps about {} digits. Round it first, or widen that column"


class Loaded(Struct, frozen=True):
    inserted: int
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    created: bool = False


def load_table(
    database: Database,
    name: str,
    rows: pl.DataFrame,
    mode: Mode,
    keys: Sequence[str] = (),
    batch_rows: int = BATCH_ROWS,
    zone: str | None = None,
) -> Loaded:
    """A missing table is made, with `keys` as its primary key. `zone` is that of date-times that have none."""
    table, created = table_for(database, name, rows, keys)
    try:
        names = _matched(rows.columns, table)
        rows = _fitted(database, table, _zoned(database, table, storable(rows).rename(names), zone))
        if mode == "upsert" and not created:
            return _upsert(database, table, rows, [names[key] for key in keys], batch_rows)
        deleted = database.connection.execute(table.delete()).rowcount if mode == "replace" else 0
        _insert(database, table, rows, batch_rows)
        return Loaded(rows.height, deleted=deleted, created=created)
    except BaseException:
        if created and not database.undoes_create:
            with suppress(sa.exc.SQLAlchemyError):
                database.connection.rollback()
                table.drop(database.connection)
        raise


def table_for(database: Database, typed: str, rows: pl.DataFrame, keys: Sequence[str]) -> tuple[sa.Table, bool]:
    """The table, and whether it had to be made."""
    *schemas, name = (unbracket(part).strip('"`') for part in split_outside_brackets(typed, "."))
    inspector = sa.inspect(database.connection)
    schema = ".".join(schemas) or None
    if schema:
        known = inspector.get_schema_names()
        if not (schema := find(schemas[-1], known)):
            raise ChainsheetError(
                f"the database has no schema {schemas[-1]}.{suggest(schemas[-1], known)} "
                "If the dot is part of the table's name, put the name in [brackets].",
                setting="table",
            )
    metadata = sa.MetaData(schema=schema)
    if found := find(name, [*inspector.get_table_names(schema), *inspector.get_view_names(schema)]):
        return database.existing_table(found, metadata), False
    columns = (
        sa.Column(
            values.name,
            database.column_type(values, len(keys) if values.name in keys else 0),
            autoincrement=False,
        )
        for values in rows
    )
    table = sa.Table(database.new_table_name(name), metadata, *columns, sa.PrimaryKeyConstraint(*keys))
    table.create(database.connection)
    return table, True


def _matched(names: Sequence[str], table: sa.Table) -> dict[str, str]:
    known = table.c.keys()
    matched = {}
    for name in names:
        found = find(name, known)
        if not found or (found != name and found in names):
            raise ChainsheetError(
                f"the table {table.name} has no column [{name}].{suggest(name, known, '[{}]')} "
                "Rename or drop the column before this step."
            )
        matched[name] = found
    return matched


def _zoned(database: Database, table: sa.Table, rows: pl.DataFrame, zone: str | None) -> pl.DataFrame:
    """The server would take them in its own zone, though times that were read with an offset are in UTC."""
    for values in rows.select(pl.selectors.datetime(time_zone=None) | pl.selectors.date()):
        if not values.count() or not database.keeps_zone(table.c[values.name].type):
            continue
        if zone is None and not database.is_in_utc():
            raise ChainsheetError(
                f"[{values.name}] has no time zone, but that column of {table.name} keeps one. Add the setting "
                "zone: UTC for times that were read with an offset, or else a name such as Europe/London."
            )
        moments = values.cast(pl.Datetime("us")).dt.replace_time_zone(
            zone or "UTC", ambiguous="null", non_existent="null"
        )
        if len(bad := values.filter(moments.is_null()).drop_nulls()):
            raise ChainsheetError(
                f"[{values.name}] holds {bad[0]}, which the clocks of {zone} skipped or showed twice. "
                "Give the times in UTC.",
                setting="zone",
            )
        rows = rows.with_columns(moments.dt.convert_time_zone("UTC"))
    return rows


def _fitted(database: Database, table: sa.Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Databases round numbers and drop times of day without a word, so that is refused here."""
    database.check_target(table, rows)
    changed = []
    for name, dtype in rows.schema.items():
        target, values = table.c[name].type, column(name)
        places = database.places(target)
        if isinstance(target, sa.Float) and (dtype.is_integer() or dtype in (pl.Decimal, pl.String)):
            _refuse_lost_digits(rows[name], table, single=database.is_single_precision(target))
        if places is not None and (dtype.is_float() or dtype.is_decimal()):
            rounded = values.round(places)
            lost = _beyond_noise(values, rounded) if dtype.is_float() else values != rounded
            fix = f"keeps {places} decimal places. Round it first, or widen that column"
            if isinstance(target, sa.Integer):
                changed.append(rounded.cast(pl.Int128, strict=False))
                lost |= values.is_not_null() & changed[-1].is_null()
        elif dtype.is_float() and database.is_single_precision(target):
            number = values.cast(pl.Float64)
            kept = number.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
            lost, fix = _beyond_noise(number, kept), _FEW_DIGITS.format(_SINGLE_DIGITS)
        elif dtype in (pl.Datetime, pl.Date) and isinstance(target, sa.Time):
            lost, fix = values.is_not_null(), "keeps only the time of day. Convert it to a time first"
        elif dtype == pl.Datetime and isinstance(target, sa.Date):
            lost, fix = values != values.dt.truncate("1d"), "keeps only the date. Convert it to a date first"
            changed.append(values.dt.date())
        elif dtype == pl.String and not isinstance(target, sa.String | sa.types.NullType):
            if isinstance(target, sa.Date | sa.DateTime):
                # The server would take 03/04/2025 by its own habit.
                lost = ~values.str.contains(r"^(\d{4}-\d\d-\d\d|-?infinity$|$)")
                fix = "holds dates. Convert it to a date first"
            elif places is not None:
                lost = values.str.contains(rf"\.\d{{{places}}}0*[1-9]")
                fix = f"keeps {places} decimal places. Convert and round it first"
            else:
                continue
        else:
            if dtype == pl.Boolean and isinstance(target, sa.Integer):
                changed.append(values.cast(pl.Int64))
            continue
        _refuse_any(rows.select(values.filter(lost).head(1)).to_series(), table, fix)
    return rows.with_columns(changed)


def _refuse_lost_digits(exact: pl.Series, table: sa.Table, *, single: bool) -> None:
    """Whole numbers, decimals and text must come back from a floating-point column with the same digits."""
    dtype, digits = (pl.Float32, _SINGLE_DIGITS) if single else (pl.Float64, EXCEL_DIGITS)
    texts = exact.cast(pl.String).str.strip_chars()
    texts = texts.filter(texts.str.len_bytes() >= digits)
    kept = texts.cast(dtype, strict=False).cast(pl.String)
    _refuse_any(texts.filter(_digits(texts) != _digits(kept)), table, _FEW_DIGITS.format(digits))


def _digits(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace_all(r"[eE].*|\D", "").str.strip_chars("0")


def _refuse_any(bad: pl.Series, table: sa.Table, fix: str) -> None:
    if len(bad):
        raise ChainsheetError(f"[{bad.name}] holds {bad[0]}, but that column of {table.name} {fix}.")


def _beyond_noise(numbers: pl.Expr, kept: pl.Expr) -> pl.Expr:
    """A number's last binary digits are noise, as they are in Excel."""
    return (numbers - kept).abs() > numbers.abs() * 1e-15


def _insert(database: Database, table: sa.Table, rows: pl.DataFrame, batch_rows: int) -> None:
    for batch in rows.iter_slices(batch_rows):
        database.caller.tick()
        database.insert(table, batch)


def _upsert(database: Database, table: sa.Table, rows: pl.DataFrame, keys: Sequence[str], batch_rows: int) -> Loaded:
    """Through a staging table, so that the key needs no constraint and equal rows are left untouched."""
    run = database.connection.execute
    staging = database.staging_table(table, rows.columns, keys)
    _insert(database, staging, rows, batch_rows)
    database.staged(staging)
    waiting = database.staged_keys(staging, table, keys)
    key = [waiting.c[name] for name in keys]
    as_text = [sa.cast(part, sa.Text) for part in key]
    if twice := run(sa.select(*as_text).group_by(*key).having(sa.func.count() > 1).limit(1)).first():
        raise ChainsheetError(
            f"to the table {table.name}, several of these rows have the key {', '.join(twice)}: it may "
            "ignore letter case, spaces or leading zeros. Keep one row for each key.",
            setting="key",
        )
    same_key = sa.and_(*(table.c[name] == staging.c[name] for name in keys))
    updated = 0
    if others := [name for name in rows.columns if name not in keys]:
        # A flat list, as SQLite limits how deep a run of ORs may be.
        changed = sa.case(*((database.differs(table.c[name], staging.c[name]), 1) for name in others)) == 1
        new_values = {table.c[name]: staging.c[name] for name in others}
        updated = run(table.update().where(same_key, changed).values(new_values)).rowcount
    new = sa.select(staging).outerjoin(table, same_key).where(table.c[keys[0]].is_(None))
    insert = table.insert().from_select(rows.columns, new, include_defaults=False)
    inserted = run(insert.execution_options(preserve_rowcount=True)).rowcount
    if not database.temporary:
        staging.drop(database.connection)
    return Loaded(inserted, updated, max(rows.height - inserted - updated, 0))
