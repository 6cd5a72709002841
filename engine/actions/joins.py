"""Pairing each row with all the rows of another table that match it."""

from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl
from pydantic import Field

from ..model.names import fold
from ..model.problems import ChainsheetError
from ..values.hidden import column
from .base import Example, Reach
from .context import Context
from .parts.keys import Key, Sides
from .parts.pairs import LEFT, RIGHT, key_tables, matching_pairs, positions, side_by_side, unpaired
from .parts.second_input import Combining, ignore_case_setting, ignore_spaces_setting, note_misses
from .settings import Names

_MOST_MISSES_STUDIED = 1_000


class Join(Combining):
    """Pair each row with every matching row of another table, by equal keys, a range or a condition.

    The incoming rows are the left table. `left` keeps all of them, `right` all of the other table's, `full`
    both and `inner` only the pairs. `semi` keeps the left rows that have a match and `anti` those that have
    none, adding no columns. `cross` pairs every row with every row. Whatever the kind, the rows with no partner
    are at the exits `left only` and `right only`.

    Rows keep the left table's order, and right rows with no partner come last. A blank key matches nothing.
    A key with the same name in both tables becomes one column; any other column whose name is taken gets the
    other step's name in front. In a range, a date stands for its whole day.
    """

    name = "Join"
    exits = ("left only", "right only")
    reach = Reach.TABLE
    example = Example(
        [("with", "Orders"), ("on", "Customer")],
        before=[["Customer", "Town"], ["Ash", "York"], ["Birch", "Hull"]],
        tables={"Orders": [["Order", "Customer"], [1, "Ash"], [2, "Cedar"], [3, "Ash"]]},
        after=[["Customer", "Town", "Order"], ["Ash", "York", 1], ["Ash", "York", 3], ["Birch", "Hull", None]],
        exits={
            "left only": [["Customer", "Town"], ["Birch", "Hull"]],
            "right only": [["Order", "Customer"], [2, "Cedar"]],
        },
    )

    on: Names = Field(
        default=(),
        description="What must hold, with the left column first: SKU, or Code = SKU, or a range such as "
        "Date >= Start, Date <= End.",
    )
    kind: Literal["left", "inner", "right", "full", "anti", "semi", "cross"] = Field(
        default="left", description="Which rows come out."
    )
    take: Names = Field(
        default=(), description="The columns to add, such as Price or Name as Product. Left blank, all of them."
    )
    ignore_case: bool = ignore_case_setting()
    ignore_spaces: bool = ignore_spaces_setting()

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if self.kind == "cross" and self.on:
            raise ChainsheetError("a cross join has no key. Remove 'on', or choose another kind.", setting="on")
        if self.kind != "cross" and not self.on:
            raise ChainsheetError("nothing says which rows match. Add the setting 'on'.", setting="on")
        left, right = rows.collect(), context.table(self.with_).collect()
        sides = Sides(left.schema, right.schema, str(self.with_), self.ignore_case, self.ignore_spaces)
        keys = sides.keys(self.on, "on", ranges=True)
        shared = [key for key in keys if key.operator == "=" and fold(key.left) == fold(key.right)]
        filters = self.kind in ("semi", "anti")
        names = {} if filters else self.added_names(self.take, sides, (key.right for key in shared), context)

        all_equal = bool(keys) and all(key.operator == "=" for key in keys)
        if filters and all_equal:
            paired = _having_partners(left, right, keys)
        else:
            pairs = pl.concat(matching_pairs(left, right, keys))
            paired = pairs[LEFT], pairs[RIGHT]
        left_only, right_only = unpaired(left, paired[0]), unpaired(right, paired[1])
        context.emit("left only", left.lazy().filter(left_only))
        context.emit("right only", right.lazy().filter(right_only))
        if all_equal and left_only.any():
            missed = left.select(map(column, dict.fromkeys(key.left for key in keys))).filter(left_only)
            studied = missed.unique(maintain_order=True).head(_MOST_MISSES_STUDIED)
            note_misses(missed.height, studied, right, keys, str(self.with_), context)

        if filters:
            return left.lazy().filter(left_only if self.kind == "anti" else ~left_only)
        if self.kind in ("left", "full") and left_only.any():
            alone = positions(left, LEFT).filter(left_only).with_columns(pl.lit(None, pairs[RIGHT].dtype).alias(RIGHT))
            pairs = pairs.merge_sorted(alone, LEFT)
        if self.kind not in ("right", "full"):
            return side_by_side(left, right, pairs, names).lazy()
        pairs = pl.concat([pairs, positions(right, RIGHT).filter(right_only)], how="diagonal")
        return with_either_key(side_by_side(left, right, pairs, names), right, pairs, shared).lazy()


def with_either_key(
    joined: pl.DataFrame, right: pl.DataFrame, pairs: pl.DataFrame, shared: Sequence[Key]
) -> pl.DataFrame:
    """Rows that only the right table has get their keys from it."""
    theirs: Mapping[str, pl.Series] = {key.left: right[key.right].gather(pairs[RIGHT]) for key in shared}
    return joined.with_columns(pl.coalesce(column(name), values) for name, values in theirs.items())


def _having_partners(left: pl.DataFrame, right: pl.DataFrame, keys: Sequence[Key]) -> tuple[pl.Series, pl.Series]:
    """The positions of each table's rows that have a partner, however many pairs they would make."""
    ours, theirs = key_tables(left, right, keys)
    names = ours.columns[1:]
    return ours.join(theirs, on=names, how="semi")[LEFT], theirs.join(ours, on=names, how="semi")[RIGHT]
