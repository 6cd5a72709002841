"""Adding columns from the one row of another table that belongs to each row."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

import polars as pl
from pydantic import Field

from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import column, scratch_name
from ..values.kinds import kind_of
from .base import Example
from .context import Context
from .parts.keys import Key, Sides
from .parts.literals import typed_value
from .parts.naming import named_column
from .parts.second_input import (
    Combining,
    ignore_case_setting,
    ignore_spaces_setting,
    note_misses,
    shown_keys,
)
from .settings import Names

_ON = "The key: a column of both tables, or Code = SKU where the names differ. Commas separate several."


class LookingUp(Combining):
    """The other table is held, and the main rows stream past it."""

    exits = ("unmatched",)
    facts = ("misses",)
    fuses = keeps_rows = True

    on: Names = Field(description=_ON)
    take: Names = Field(
        default=(),
        description="The columns to add, such as Price or Name as Product. Left blank, all but the key.",
    )
    if_missing: str | None = Field(
        default=None, description="What a row with no match gets, in each added column whose type it fits."
    )
    defaults: dict[str, str] = Field(
        default={}, title="Column", description="What a row with no match gets in this added column."
    )
    must_match: bool = Field(default=False, description="Whether a row with no match is a bad row.")
    duplicates: Literal["error", "first", "last"] = Field(
        default="error", description="Which row to use when the other table has a key more than once."
    )
    ignore_case: bool = ignore_case_setting()
    ignore_spaces: bool = ignore_spaces_setting()

    @abstractmethod
    def attach(
        self, rows: pl.LazyFrame, other: pl.DataFrame, sides: Sides, added: Mapping[str, pl.Expr], context: Context
    ) -> tuple[pl.LazyFrame, list[Key]]:
        """The rows with `added` worked out on each one's partner, and the keys that were used."""

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        other = context.table(self.with_).collect()
        sides = Sides(rows.collect_schema(), other.schema, str(self.with_), self.ignore_case, self.ignore_spaces)
        names = self.added_names(self.take, sides, (key.right for key in sides.keys(self.on, "on")), context)
        found, held = scratch_name(), {name: scratch_name() for name in names}
        added = {found: pl.lit(True), **{held[name]: column(name) for name in names}}
        rows, keys = self.attach(rows, other, sides, added, context)

        missing = pl.col(found).is_null()
        key_names = list(dict.fromkeys(key.left for key in keys))
        rows = context.watch(rows, missing, key_names, partial(self._report, other, keys, context))
        rows = context.divert("unmatched", rows, missing, copy=True)
        if self.must_match:
            reason = f"there is no match in {self.with_}"
            rows = context.reject(rows, [Fault(missing, ", ".join(key_names), "#N/A", reason, "must match")])
        values = {name: pl.col(held[name]) for name in names}
        for name, default in self._defaults(names, other.schema, context).items():
            values[name] = pl.when(missing).then(default).otherwise(values[name])
        return rows.with_columns(value.alias(names[name]) for name, value in values.items())

    def one_for_each_key(
        self, other: pl.DataFrame, keys: Sequence[Key], names: Sequence[str], added: Mapping[str, pl.Expr]
    ) -> pl.DataFrame:
        """The other table as its key values under `names`, and `added`."""
        values = {name: key.right_value for name, key in zip(names, keys, strict=True)}
        usable = other.with_columns(**values).drop_nulls(names)
        if usable.select(names).n_unique() < usable.height:
            if self.duplicates == "error":
                repeats = usable.filter(~pl.struct(names).is_first_distinct())
                repeats = repeats.unique(names, keep="first", maintain_order=True)
                shown = shown_keys(repeats.select(map(column, dict.fromkeys(key.right for key in keys))))
                raise ChainsheetError(
                    f"{self.with_} has more than one row for {plural(repeats.height, 'key')}: {shown}. Remove "
                    "the duplicates, set 'duplicates' to first or last, or use Join to get every match.",
                    setting="on",
                )
            usable = usable.unique(names, keep=self.duplicates)
        return usable.select(*names, **added)

    def _report(
        self, other: pl.DataFrame, keys: Sequence[Key], context: Context, count: int, missed: pl.DataFrame
    ) -> None:
        context.set_fact("misses", count)
        note_misses(count, missed, other, keys, str(self.with_), context)

    def _defaults(self, names: Mapping[str, str], schema: pl.Schema, context: Context) -> dict[str, pl.Expr]:
        values = {}
        if self.if_missing:
            fitted = {name: typed_value(self.if_missing, schema[name], context.locale) for name in names}
            values = {name: value for name, value in fitted.items() if value is not None}
            if names and not values:
                raise _misfit(self.if_missing, next(iter(names)), schema, "if missing")
        by_new_name = {new: name for name, new in names.items()}
        for typed, text in self.defaults.items():
            name = by_new_name[named_column(typed, by_new_name, f"[{typed}]", "the added columns")]
            value = typed_value(text, schema[name], context.locale) if text else pl.lit(None)
            if value is None:
                raise _misfit(text, name, schema, f"[{typed}]")
            values[name] = value
        return values


def _misfit(text: str, name: str, schema: pl.Schema, setting: str) -> ChainsheetError:
    return ChainsheetError(
        f"'{text}' does not fit [{name}], which is {kind_of(schema[name])}. Type a value that does, or convert "
        "that column to text first.",
        setting=setting,
    )


class Lookup(LookingUp):
    """Add columns from the matching row of another table, like XLOOKUP.

    Every row comes out once, in its place. Rows with no match get blanks, are counted in the log, and are
    copied to the `unmatched` exit. A blank key matches nothing. An added column whose name is taken gets the
    other step's name in front.
    """

    name = "Lookup"
    example = Example(
        [("with", "Products"), ("on", "SKU"), ("take", "Category"), ("if missing", "Unmapped")],
        before=[["SKU", "Qty"], ["B2", 1], ["Z9", 4], ["A1", 2]],
        tables={"Products": [["SKU", "Category", "Price"], ["A1", "Tools", 9.5], ["B2", "Paint", 4.0]]},
        after=[["SKU", "Qty", "Category"], ["B2", 1, "Paint"], ["Z9", 4, "Unmapped"], ["A1", 2, "Tools"]],
        exits={"unmatched": [["SKU", "Qty"], ["Z9", 4]]},
    )

    def attach(
        self, rows: pl.LazyFrame, other: pl.DataFrame, sides: Sides, added: Mapping[str, pl.Expr], context: Context
    ) -> tuple[pl.LazyFrame, list[Key]]:
        keys = sides.keys(self.on, "on")
        names = [scratch_name() for _ in keys]
        partners = self.one_for_each_key(other, keys, names, added)
        rows = rows.with_columns(key.left_value.alias(name) for name, key in zip(names, keys, strict=True))
        return rows.join(partners.lazy(), on=names, how="left", maintain_order="left"), keys
