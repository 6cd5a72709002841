"""The order that a list such as `Region, Sales desc` asks for."""

import re
from collections.abc import Sequence

import polars as pl
from msgspec import Struct

from ...model.names import find, unbracket
from ...values.hidden import scratch_name
from .keys import blank_as_null
from .naming import named_column

_DIRECTION = re.compile(r"(.+?)(?:\s+|(?<=\]))(?:(desc)|asc)(?:ending)?", re.IGNORECASE | re.DOTALL)


class Order(Struct, frozen=True, eq=False):
    values: list[pl.Expr]
    descending: list[bool]

    def sort(self, rows: pl.LazyFrame, *, blanks_last: bool = True) -> pl.LazyFrame:
        """Rows that tie keep their order."""
        if not self.values:
            return rows
        keys = {scratch_name(): value for value in self.values}
        # With several keys, this is faster than polars' own way of keeping the order.
        by = [*keys, place := scratch_name()]
        rows = rows.with_row_index(place).with_columns(**keys)
        return rows.sort(by, descending=[*self.descending, False], nulls_last=blanks_last).drop(by)


def parse_order(entries: Sequence[str], schema: pl.Schema, setting: str, *, ignore_case: bool = True) -> Order:
    values, descending = [], []
    for entry in entries:
        directed = None if find(unbracket(entry), schema) else _DIRECTION.fullmatch(entry)
        name = named_column(directed[1] if directed else entry, schema, setting)
        value = blank_as_null(name, schema[name])
        if ignore_case and schema[name] == pl.String:
            value = value.str.to_lowercase().map_batches(_alphabetical, pl.String, is_elementwise=True)
        values.append(value)
        descending.append(bool(directed and directed[2]))
    return Order(values, descending)


def _alphabetical(text: pl.Series) -> pl.Series:
    """Text that sorts as in a dictionary: an accent counts only between words that are otherwise alike."""
    plain = text.str.len_bytes() == text.str.len_chars()
    if plain.all():
        return text
    unaccented = text.str.normalize("NFD").str.replace_all(r"[\u0300-\u036f]", "")
    return text.zip_with(plain, unaccented + "\0" + text)
