"""The types that a column can have, by the names that users see."""

from enum import StrEnum

import polars as pl

from ..model.names import fold, suggest
from ..model.problems import ChainsheetError


class Kind(StrEnum):
    TEXT = "text"
    WHOLE = "whole number"
    NUMBER = "number"
    DECIMAL = "decimal"
    BOOLEAN = "true/false"
    DATE = "date"
    TIME = "time"
    DATETIME = "date-time"
    DURATION = "duration"
    LIST = "list"
    RECORD = "record"
    BLANK = "blank"
    """A column with no value in it yet, which fits any type."""


NUMERIC = frozenset({Kind.WHOLE, Kind.NUMBER, Kind.DECIMAL})
TEMPORAL = frozenset({Kind.DATE, Kind.TIME, Kind.DATETIME, Kind.DURATION})

DTYPES: dict[Kind, pl.DataType] = {
    Kind.TEXT: pl.String(),
    Kind.WHOLE: pl.Int64(),
    Kind.NUMBER: pl.Float64(),
    Kind.BOOLEAN: pl.Boolean(),
    Kind.DATE: pl.Date(),
    Kind.TIME: pl.Time(),
    Kind.DATETIME: pl.Datetime("us"),
    Kind.DURATION: pl.Duration("us"),
    Kind.BLANK: pl.Null(),
}
"""The polars type of each kind that has only one. A decimal has 38 digits and the scale its values need."""

_KINDS: dict[type[pl.DataType], Kind] = {
    **{type(dtype): kind for kind, dtype in DTYPES.items()},
    pl.Decimal: Kind.DECIMAL,
    pl.List: Kind.LIST,
    pl.Array: Kind.LIST,
    pl.Struct: Kind.RECORD,
}

KIND_NAMES: dict[str, Kind] = {
    **{kind.value: kind for kind in Kind if kind is not Kind.BLANK},
    "string": Kind.TEXT,
    "whole": Kind.WHOLE,
    "integer": Kind.WHOLE,
    "int": Kind.WHOLE,
    "float": Kind.NUMBER,
    "boolean": Kind.BOOLEAN,
    "logical": Kind.BOOLEAN,
    "datetime": Kind.DATETIME,
    "date time": Kind.DATETIME,
    "date/time": Kind.DATETIME,
}


def kind_of(dtype: pl.DataType) -> Kind:
    if dtype.is_integer():
        return Kind.WHOLE
    if dtype.is_float():
        return Kind.NUMBER
    return _KINDS.get(dtype.base_type(), Kind.TEXT)


def parse_kind(name: str) -> Kind:
    if kind := KIND_NAMES.get(fold(name)):
        return kind
    offered = [kind.value for kind in Kind if kind is not Kind.BLANK]
    raise ChainsheetError(f"'{name}' is not a type.{suggest(name, offered)}")
