"""Opening out lists into rows, and records into columns."""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from ...values.hidden import column
from .naming import new_name, numbered_apart


def one_row_for_each_item(rows: pl.LazyFrame, names: Sequence[str], position: str | None) -> pl.LazyFrame:
    """Several lists are taken side by side, the shorter padded with blanks. A row with no item stays."""
    longest = pl.max_horizontal(column(name).list.len() for name in names).fill_null(0)
    lists = {name: column(name) for name in names}
    if len(names) > 1:
        places = pl.int_ranges(longest)
        lists = {name: items.fill_null([]).list.gather(places, null_on_oob=True) for name, items in lists.items()}
    if position:
        lists[new_name(position, rows.collect_schema(), "position")] = pl.int_ranges(1, longest + 1)
    rows = rows.with_columns(items.alias(name) for name, items in lists.items())
    return rows.explode(pl.selectors.by_name(list(lists)), empty_as_null=True)


def flattened(rows: pl.LazyFrame, names: Collection[str], *, prefix: bool) -> pl.LazyFrame:
    """Each of these columns that holds records gives way to a column for every field, however deep."""
    schema = rows.collect_schema()
    opened = {
        name: list(_fields(column(name), dtype, f"{name}." if prefix else ""))
        for name, dtype in schema.items()
        if name in names and isinstance(dtype, pl.Struct) and dtype.fields
    }
    wanted = (name for fields in opened.values() for name, _ in fields)
    free = iter(numbered_apart(wanted, (name for name in schema if name not in opened)))
    return rows.select(
        value
        for name in schema
        for value in ([field.alias(next(free)) for _, field in opened[name]] if name in opened else [column(name)])
    )


def _fields(record: pl.Expr, dtype: pl.Struct, prefix: str) -> Iterator[tuple[str, pl.Expr]]:
    for place, field in enumerate(dtype.fields):
        if isinstance(field.dtype, pl.Struct) and field.dtype.fields:
            yield from _fields(record.struct[place], field.dtype, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, record.struct[place]
