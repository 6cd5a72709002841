"""Adding columns from the one row of another table that belongs to each row."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import Literal

import polars as pl
from pydantic import Field

from ..formulas.precision import EPSILON
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import column, scratch_name
from .base import Example
from .context import Context
from .parts.keys import Key, Sides
from .parts.literals import fitting_value, misfit, typed_value
from .parts.naming import named_column
from .parts.second_input import (
    Combining,
    ignore_case_setting,
    ignore_spaces_setting,
    note_misses,
    shown_keys,
    take_setting,
)
from .parts.tolerance import Tolerance, expect_measurable, measure
from .settings import Names

_ON = "The key: a column of both tables, or Code = SKU where the names differ. Commas separate several."
_STRATEGIES: dict[str, Literal["backward", "forward"]] = {"before": "backward", "after": "forward"}


class LookingUp(Combining):
    """The other table is held, and the main rows stream past it."""

    exits = ("unmatched",)
    facts = ("misses",)
    fuses = keeps_rows = True

    on: Names = Field(description=_ON)
    take: Names = take_setting()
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
        self, rows: pl.LazyFrame, other: pl.DataFrame, sides: Sides, added: Mapping[str, pl.Expr]
    ) -> tuple[pl.LazyFrame, list[Key]]:
        """The rows with `added` worked out on each one's partner, and the keys that were used."""

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        other = context.table(self.with_).collect()
        sides = Sides(rows.collect_schema(), other.schema, str(self.with_), self.ignore_case, self.ignore_spaces)
        names = self.added_names(self.take, sides, (key.right for key in sides.keys(self.on, "on")), context)
        found, held = scratch_name(), {name: scratch_name() for name in names}
        added = {found: pl.lit(True), **{held[name]: column(name) for name in names}}
        rows, keys = self.attach(rows, other, sides, added)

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
            fitted = {name: fitting_value(self.if_missing, schema[name], context.locale) for name in names}
            values = {name: value for name, value in fitted.items() if value is not None}
            if names and not values:
                first = next(iter(names))
                raise misfit(self.if_missing, first, schema[first], "if missing")
        by_new_name = {new: name for name, new in names.items()}
        for typed, text in self.defaults.items():
            name = by_new_name[named_column(typed, by_new_name, f"[{typed}]", "the added columns")]
            values[name] = typed_value(text, name, schema[name], context.locale, f"[{typed}]")
        return values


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
        self, rows: pl.LazyFrame, other: pl.DataFrame, sides: Sides, added: Mapping[str, pl.Expr]
    ) -> tuple[pl.LazyFrame, list[Key]]:
        keys = sides.keys(self.on, "on")
        names = [scratch_name() for _ in keys]
        partners = self.one_for_each_key(other, keys, names, added)
        rows = rows.with_columns(key.left_value.alias(name) for name, key in zip(names, keys, strict=True))
        return rows.join(partners.lazy(), on=names, how="left", maintain_order="left"), keys


class LookupNearest(LookingUp):
    """Add columns from the row of another table with the nearest date or number.

    By default that is the latest one that is not after the row's own, such as the price in force on a day. Neither
    table needs sorting. In all else it is like Lookup.
    """

    name = "Lookup nearest"
    example = Example(
        [("with", "Rates"), ("on", "Currency"), ("nearest", "Date = From"), ("take", "Rate")],
        before=[["Currency", "Date"], ["EUR", date(2025, 3, 9)], ["EUR", date(2025, 2, 20)]],
        tables={
            "Rates": [["Currency", "From", "Rate"], ["EUR", date(2025, 3, 1), 1.2], ["EUR", date(2025, 2, 1), 1.1]]
        },
        after=[["Currency", "Date", "Rate"], ["EUR", date(2025, 3, 9), 1.2], ["EUR", date(2025, 2, 20), 1.1]],
    )

    on: Names = Field(default=(), description="Keys that must be equal, if any: Currency, or Code = SKU.")
    nearest: str = Field(description="The date or number: a column of both tables, or Date = From.")
    direction: Literal["before", "after", "either"] = Field(
        default="before", description="Where to look if no value is equal. With either, a tie goes to the one before."
    )
    within: str | None = Field(default=None, description="How far away it may be, such as 7 days, 0.5 or 2%.")

    def attach(
        self, rows: pl.LazyFrame, other: pl.DataFrame, sides: Sides, added: Mapping[str, pl.Expr]
    ) -> tuple[pl.LazyFrame, list[Key]]:
        typed = sides.keys([self.nearest.strip()], "nearest")[0]
        near = sides.key(typed.left, "=", typed.right, "nearest", measured=True)
        if sides.left[near.left] == pl.Datetime and sides.right[near.right] == pl.Date:
            near = sides.key(near.left, "<=", near.right, "nearest")
        expect_measurable(near, "nearest")
        keys = [*sides.keys(self.on, "on"), near]
        names, place, theirs = [scratch_name() for _ in keys], scratch_name(), scratch_name()
        partners = self.one_for_each_key(other, keys, names, added).sort(names[-1]).with_row_index(place)
        partners = partners.with_columns(measure(pl.col(names[-1]), near.dtype).alias(theirs))
        ours = measure(near.left_value, near.dtype)
        equal = (key.left_value.alias(name) for name, key in zip(names[:-1], keys, strict=False))
        sought = pl.struct(*equal, ours.alias(theirs))
        tolerance = Tolerance.parse(self.within, near, "within") if self.within else None
        search = partial(_nearest_places, partners.select(*names[:-1], theirs, place), self.direction, tolerance)
        rows = rows.with_columns(sought.map_batches(search, pl.get_index_type(), is_elementwise=True).alias(place))
        return rows.join(partners.lazy().select(place, *added), on=place, how="left", maintain_order="left"), keys


def _nearest_places(
    partners: pl.DataFrame, direction: str, tolerance: Tolerance | None, sought: pl.Series
) -> pl.Series:
    """For one batch of rows. `partners` has the equal keys, then the sorted value, then the place."""
    *equal, value, place = partners.columns
    rows = sought.struct.unnest().with_row_index("row").drop_nulls().sort(value)
    distances = {}
    for side, strategy in _STRATEGIES.items():
        if direction in (side, "either"):
            candidates = partners.select(*equal, value, pl.col(value).alias(f"{side} value"), pl.col(place).alias(side))
            rows = rows.join_asof(candidates, on=value, by=equal or None, strategy=strategy, check_sortedness=False)
            distances[side] = (pl.col(f"{side} value") - pl.col(value)).abs()
    least = pl.min_horizontal(distances.values())
    # 0.2 is as near to 0.1 as to 0.3, though the two differences are not stored alike.
    noise = (pl.col(value).abs() + least) * 2 * EPSILON if rows[value].dtype.is_float() else 0
    chosen = pl.coalesce(
        pl.when(distance.is_finite() & (distance <= least + noise)).then(side) for side, distance in distances.items()
    )
    if tolerance:
        chosen = pl.when(least <= tolerance.around(pl.col(value))).then(chosen)
    places = pl.repeat(None, sought.len(), dtype=pl.get_index_type(), eager=True)
    return places.scatter(rows["row"], rows.select(chosen).to_series())
