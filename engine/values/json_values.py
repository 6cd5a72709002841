"""Records, as JSON and XML hold them, as columns."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from types import NoneType
from typing import Any

import polars as pl

from ..model.limits import EXCEL_COLUMNS
from ..model.problems import ChainsheetError
from .bulk import are, as_lists, as_records, where
from .column_names import unique_names
from .inference import Clues, Note, ignore
from .json_text import parse_json
from .kinds import Kind
from .lanes import QUOTED, Lanes, settle_lanes, split_lanes, whole_characters
from .nested import entry_rows

__all__ = [
    "VALUE",
    "Columns",
    "check_width",
    "dotted",
    "list_lanes",
    "named",
    "parse_json",
    "record_lanes",
    "records_to_frame",
]

type Columns = Iterable[tuple[str, Lanes]]

VALUE = "value"
"""The column for what is in a list of records without being a record."""
_MACHINE = Clues(points=True)


def records_to_frame(value: object, note: Note = ignore) -> pl.DataFrame:
    """An object is one row, and a list one row for each entry. Nested objects become dotted columns."""
    if not isinstance(value, dict | list):
        raise ChainsheetError('this is not a JSON object or a list of them. Write it like [{"Name": "Ann"}].')
    records = value if isinstance(value, list) else [value]
    return _frame(record_lanes(records), len(records), note)


def record_lanes(records: Sequence[Any]) -> dict[str, Lanes]:
    return named(_columns(records, ""))


def named(columns: Columns) -> dict[str, Lanes]:
    found = list(columns)
    names = unique_names([whole_characters(name) or VALUE for name, _ in found])
    return {name: lanes for name, (_, lanes) in zip(names, found, strict=True)}


def dotted(name: str, key: str) -> str:
    return f"{name}.{key}" if name and key else name or key


def check_width(name: str, fields: int) -> None:
    if fields > EXCEL_COLUMNS:
        raise ChainsheetError(
            f"the records have more than {EXCEL_COLUMNS:,} different fields. If those are really rows, "
            f"set records to a path that ends in .* ({name or '$'}.*)."
        )


def list_lanes(entries: Columns, sizes: pl.Series) -> Lanes:
    """The entries, in order, as lists of these sizes. A blank size makes a blank."""
    found, count = list(entries), int(sizes.sum())
    frame = _frame(named(found), count, ignore)
    if not found:
        flat = pl.repeat(None, count, eager=True)
    else:
        flat = frame.to_series() if [name for name, _ in found] == [""] else frame.to_struct()
    rows = sizes.to_frame("size").with_row_index("row")
    owners = entry_rows(sizes.fill_null(0)).to_frame()
    grouped = owners.with_columns(entry=flat).group_by("row").agg("entry")
    entry = rows.join(grouped, on="row", how="left", maintain_order="left")["entry"]
    empty = pl.lit([], dtype=entry.dtype)
    return {Kind.LIST: pl.select(pl.when(sizes == 0).then(empty).otherwise(entry)).to_series()}


def _frame(columns: dict[str, Lanes], height: int, note: Note) -> pl.DataFrame:
    series = [settle_lanes(lanes, height, name, _MACHINE, note) for name, lanes in columns.items()]
    return pl.DataFrame(series) if series else pl.DataFrame(height=height)


def _columns(values: Sequence[Any], name: str) -> Columns:
    types = set(map(type, values))
    if list in types:
        # Where some records have a list, a lone value in another is a list of one.
        lists = as_lists(values)
        sizes = pl.Series(where(are(NoneType, values), values, map(len, lists)), dtype=pl.Int64)
        yield name, list_lanes(_columns(list(chain.from_iterable(lists)), ""), sizes)
    elif dict in types:
        # A plain value among records goes under the empty name, which is the column's own.
        records = as_records(where(are(NoneType, values), repeat({}), values), "") if len(types) > 1 else values
        keys = dict.fromkeys(chain.from_iterable(records))
        check_width(name, len(keys))
        for key in keys:
            yield from _columns(list(map(dict.get, records, repeat(key))), dotted(name, key))
    elif values:
        yield name, split_lanes(values, QUOTED, types)
