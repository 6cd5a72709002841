"""Records, as JSON and XML hold them, as columns."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Any

import polars as pl

from ..model.limits import EXCEL_COLUMNS, XML_NESTING
from ..model.problems import ChainsheetError
from .inference import Clues, Note, ignore
from .json_text import parse_json
from .kinds import Kind
from .lanes import QUOTED, Lanes, settle_lanes, split_lanes

__all__ = ["parse_json", "record_lanes", "records_to_frame", "unique_names"]

VALUE = "value"
"""The column for what is in a list of records without being a record."""
_MACHINE = Clues(points=True)


def records_to_frame(value: object, note: Note = ignore) -> pl.DataFrame:
    """An object is one row, and a list one row for each entry. Nested objects become dotted columns."""
    if not isinstance(value, dict | list):
        raise ChainsheetError('this is not a JSON object or a list of them. Write it like [{"Name": "Ann"}].')
    records = value if isinstance(value, list) else [value]
    return _frame(record_lanes(records, QUOTED), len(records), note)


def record_lanes(records: Sequence[Any], text_sort: str) -> dict[str, Lanes]:
    return _named(_columns(records, "", text_sort, 0))


def unique_names(names: Sequence[str]) -> list[str]:
    """Repeats are numbered from `_2`, passing over any name that is already there."""
    taken, last_number = set(names), dict[str, int]()
    unique = []
    for name in names:
        if name in last_number:
            while (numbered := f"{name}_{last_number[name] + 1}") in taken:
                last_number[name] += 1
            taken.add(numbered)
            unique.append(numbered)
        else:
            last_number[name] = 1
            unique.append(name)
    return unique


def _named(columns: Iterable[tuple[str, Lanes]]) -> dict[str, Lanes]:
    found = list(columns)
    names = unique_names([name or VALUE for name, _ in found])
    return {name: lanes for name, (_, lanes) in zip(names, found, strict=True)}


def _frame(columns: dict[str, Lanes], height: int, note: Note) -> pl.DataFrame:
    series = [settle_lanes(lanes, height, name, _MACHINE, note) for name, lanes in columns.items()]
    return pl.DataFrame(series) if series else pl.DataFrame(height=height)


def _columns(values: Sequence[Any], name: str, text_sort: str, depth: int) -> Iterable[tuple[str, Lanes]]:
    if depth > XML_NESTING:
        raise ChainsheetError(f"the records are nested more than {XML_NESTING} levels deep. Flatten them first.")
    types = set(map(type, values))
    if list in types:
        yield name, {Kind.LIST: _lists(values, text_sort, depth)}
        return
    if dict not in types:
        if values:
            yield name, split_lanes(values, text_sort, types)
    else:
        # A plain value among records goes under the empty name, which is the column's own.
        records = values if len(types) == 1 else list(map(_as_record, values))
        keys = dict.fromkeys(chain.from_iterable(records))
        if len(keys) > EXCEL_COLUMNS:
            raise ChainsheetError(
                f"the records have more than {EXCEL_COLUMNS:,} different fields. If those are really rows, "
                f"set records to a path that ends in .* ({name or '$'}.*)."
            )
        for key in keys:
            inner = list(map(dict.get, records, repeat(key)))
            yield from _columns(inner, f"{name}.{key}" if name and key else name or key, text_sort, depth + 1)


def _as_record(value: Any) -> Any:
    return value if type(value) is dict else {} if value is None else {"": value}


def _lists(values: Sequence[Any], text_sort: str, depth: int) -> pl.Series:
    """Where some records have a list, a lone value in another is a list of one."""
    lists = [value if value is None or type(value) is list else [value] for value in values]
    entries = list(chain.from_iterable(filter(None, lists)))
    found = list(_columns(entries, "", text_sort, depth + 1))
    frame = _frame(_named(found), len(entries), ignore)
    if not found:
        flat = pl.repeat(None, len(entries), eager=True)
    else:
        flat = frame.to_series() if [name for name, _ in found] == [""] else frame.to_struct()
    sizes = pl.Series([None if value is None else len(value) for value in lists], dtype=pl.Int64)
    ends = sizes.fill_null(0).cum_sum()
    places = pl.select(pl.int_ranges(ends - sizes, ends).alias("place")).with_row_index("row")
    grouped = (
        places.filter(pl.col("place").list.len() > 0)
        .explode("place", empty_as_null=False)
        .with_columns(flat.alias("entry"))
        .group_by("row")
        .agg("entry")
    )
    entry = places.join(grouped, on="row", how="left", maintain_order="left")["entry"]
    empty = pl.lit([], dtype=entry.dtype)
    return pl.select(pl.when(sizes == 0).then(empty).otherwise(entry)).to_series()
