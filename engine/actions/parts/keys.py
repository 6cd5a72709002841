"""When two values count as the same key, in one table or across two."""

import re
from collections.abc import Sequence

import polars as pl
from msgspec import Struct

from ...formulas.precision import at_excel_digits
from ...model.names import find, unbracket
from ...model.problems import ChainsheetError
from ...values.hidden import column
from ...values.kinds import DTYPES, NUMERIC, Kind, kind_of
from .naming import named_column

_NAME = r"\[.+?\]|[^\[\]<>=]+?"
_COMPARISON = re.compile(rf"({_NAME})\s*(<>|<=|>=|=|<|>)\s*({_NAME})", re.DOTALL)
_MIRRORED = str.maketrans("<>", "><")


def blank_as_null(name: str, dtype: pl.DataType) -> pl.Expr:
    """A column in which empty text, which looks blank and is meant as blank, is blank."""
    value = column(name)
    return pl.when(value != "").then(value) if dtype == pl.String else value


def group_keys(names: Sequence[str], schema: pl.Schema, ignore_case: bool = False) -> list[pl.Expr]:
    """What makes rows of one table a group. Blanks are one group."""
    keys = []
    for name in names:
        key = blank_as_null(name, schema[name])
        if ignore_case and schema[name] == pl.String:
            key = key.str.to_lowercase()
        keys.append(at_excel_digits(key) if schema[name].is_float() else key)
    return keys


def within_groups(value: pl.Expr, names: Sequence[str], schema: pl.Schema) -> pl.Expr:
    return value.over(group_keys(names, schema)) if names else value


def single_spaced(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()


class Key(Struct, frozen=True, eq=False):
    """A column of the main rows, a column of the second input, and how they must compare."""

    left: str
    operator: str
    right: str
    left_value: pl.Expr
    right_value: pl.Expr
    dtype: pl.DataType
    """The type of both values."""


class Sides(Struct, frozen=True):
    """The columns of the main rows and of a second input, and how loosely their text is matched."""

    left: pl.Schema
    right: pl.Schema
    right_name: str
    ignore_case: bool = False
    ignore_spaces: bool = False

    def keys(self, entries: Sequence[str], setting: str, *, ranges: bool = False) -> list[Key]:
        """From entries such as `SKU`, `Code = SKU` or, with `ranges`, `Date >= Start`."""
        keys = [self.key(*self.parse(entry, setting), setting) for entry in entries]
        if not ranges and (ranged := [key for key in keys if key.operator != "="]):
            raise ChainsheetError(
                f"'{ranged[0].operator}' cannot be used here. Type a column, or two with = between them. "
                "Join takes ranges, and Lookup nearest finds the closest value.",
                setting=setting,
            )
        return keys

    def parse(self, entry: str, setting: str) -> tuple[str, str, str]:
        parts = None if find(unbracket(entry), self.left) else _COMPARISON.fullmatch(entry)
        left, operator, right = parts.groups() if parts else (entry, "=", entry)
        if operator == "<>":
            raise ChainsheetError("<> is not a key. In a Join, put it in the formula 'where'.", setting=setting)
        if not self._has(left, right) and self._has(right, left):
            left, operator, right = right, operator.translate(_MIRRORED), left
        return (
            named_column(left, self.left, setting),
            operator,
            named_column(right, self.right, setting, self.right_name),
        )

    def comparable(self, left: str, right: str) -> bool:
        return _common_type(self.left[left], self.right[right], exact=False, by_day=False) is not None

    def _has(self, left: str, right: str) -> bool:
        return bool(find(unbracket(left), self.left) and find(unbracket(right), self.right))

    def key(self, left: str, operator: str, right: str, setting: str, *, measured: bool = False) -> Key:
        """`measured` is for values that will be subtracted rather than matched."""
        types = self.left[left], self.right[right]
        dtype = _common_type(*types, exact=operator == "=" and not measured, by_day=operator != "=")
        if dtype is None:
            left_kind, right_kind = map(kind_of, types)
            raise ChainsheetError(
                f"[{left}] is {left_kind} but [{right}] of {self.right_name} is {right_kind}, so they cannot be "
                "compared. Give both the same type, with Convert or in the step that reads them.",
                setting=setting,
            )
        values = self._value(left, types[0], dtype), self._value(right, types[1], dtype)
        return Key(left, operator, right, *values, dtype)

    def _value(self, name: str, own: pl.DataType, common: pl.DataType) -> pl.Expr:
        value = column(name)
        if common == pl.String:
            text = value.cast(pl.String)
            text = text.str.to_lowercase() if self.ignore_case else text
            text = single_spaced(text) if self.ignore_spaces else text
            return pl.when(text != "").then(text)
        if common.is_float():
            return at_excel_digits(value).fill_nan(None)
        if own.is_float():
            # A fraction equals no whole number, and long whole numbers must not be rounded to meet it.
            number = at_excel_digits(value)
            return pl.when(number == number.floor()).then(number.cast(common, strict=False))
        return value.cast(common, strict=False)


def _common_type(left: pl.DataType, right: pl.DataType, *, exact: bool, by_day: bool) -> pl.DataType | None:
    known = [dtype for dtype in (left, right) if dtype != pl.Null]
    kinds = set(map(kind_of, known)) or {Kind.WHOLE}
    if kinds <= NUMERIC:
        if Kind.NUMBER in kinds:
            return pl.Int64() if exact and Kind.WHOLE in kinds else pl.Float64()
        scales = [dtype.scale for dtype in known if isinstance(dtype, pl.Decimal)]
        if scales:
            return pl.Decimal(38, max(scales))
        return pl.Int128() if pl.UInt64 in known or pl.Int128 in known else pl.Int64()
    if kinds == {Kind.DATE, Kind.DATETIME}:
        # A range that ends on the 31st includes the afternoon of the 31st.
        return DTYPES[Kind.DATE if by_day else Kind.DATETIME]
    if len(kinds) > 1:
        return None
    return DTYPES.get(kinds.pop(), known[0] if known[0] == known[-1] else None)
