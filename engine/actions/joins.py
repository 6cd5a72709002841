"""Pairing each row with all the rows of another table that match it."""

from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl
from pydantic import Field

from ..formulas import compute
from ..model.names import fold
from ..model.problems import ChainsheetError
from ..values.hidden import column
from ..values.kinds import Kind
from .base import Example, Reach
from .context import Context
from .parts.equal_join import EqualJoin
from .parts.keys import Key, Sides
from .parts.pairs import LEFT, RIGHT, matching_pairs, refuse_too_many, side_by_side, unpaired, with_lone_left_rows
from .parts.second_input import Combining, ignore_case_setting, ignore_spaces_setting, note_misses, take_setting
from .settings import Formula, Names

Outcome = tuple[pl.LazyFrame, pl.LazyFrame, pl.LazyFrame]
"""The left rows that the kind keeps, beside their partners; then the left and the right rows with no partner."""

_FILTERS = ("semi", "anti")
_MOST_MISSES_STUDIED = 10_000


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
    where: Formula | None = Field(
        default=None,
        description="A formula over both tables' columns that must hold too. It is tried on every pair that on "
        "allows, so put keys and ranges there.",
    )
    take: Names = take_setting()
    ignore_case: bool = ignore_case_setting()
    ignore_spaces: bool = ignore_spaces_setting()

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if self.kind == "cross" and self.on:
            raise ChainsheetError("a cross join has no key. Remove 'on', or choose another kind.", setting="on")
        if self.kind != "cross" and not self.on and not self.where:
            raise ChainsheetError("nothing says which rows match. Add the setting 'on'.", setting="on")
        other = context.table(self.with_)
        sides = Sides(
            rows.collect_schema(), other.collect_schema(), str(self.with_), self.ignore_case, self.ignore_spaces
        )
        keys = sides.keys(self.on, "on", ranges=True)
        shared = {key.left: key.right for key in keys if key.operator == "=" and fold(key.left) == fold(key.right)}
        names = {} if self.kind in _FILTERS else self.added_names(self.take, sides, shared.values(), context)
        if keys and not self.where and all(key.operator == "=" for key in keys):
            outcome = self._by_equal_keys(rows, other, keys, names, context)
        else:
            seen = self.added_names((), sides, shared.values(), None) | names
            outcome = self._by_pairs(rows.collect(), other.collect(), keys, names, seen, context)
        paired, left_only, right_only = outcome
        context.emit("left only", left_only)
        context.emit("right only", right_only)
        if self.kind not in ("right", "full"):
            return left_only if self.kind == "anti" else paired
        # Rows that only the right table has get their keys from it.
        own = shared | {new: name for name, new in names.items()}
        last = right_only.select(column(name).alias(new) for new, name in own.items())
        return pl.concat([paired, last], how="diagonal_relaxed")

    def _by_equal_keys(
        self, left: pl.LazyFrame, right: pl.LazyFrame, keys: Sequence[Key], names: Mapping[str, str], context: Context
    ) -> Outcome:
        join = EqualJoin(left, right, keys)
        if self.kind in _FILTERS:
            paired = join.left_with_partners()
        else:
            refuse_too_many(join.pair_count)
            paired = join.side_by_side(names, "left" if self.kind in ("left", "full") else "inner")
        if join.lone_left_count:
            missed = join.left_only().select(map(column, dict.fromkeys(key.left for key in keys)))
            studied = missed.head(_MOST_MISSES_STUDIED).collect().unique(maintain_order=True)
            known = right.select(map(column, dict.fromkeys(key.right for key in keys))).collect()
            note_misses(join.lone_left_count, studied, known, keys, str(self.with_), context)
        return paired, join.left_only(), join.right_only()

    def _by_pairs(
        self,
        left: pl.DataFrame,
        right: pl.DataFrame,
        keys: Sequence[Key],
        names: Mapping[str, str],
        seen: Mapping[str, str],
        context: Context,
    ) -> Outcome:
        """`seen` is what the formula calls each right column."""
        batches = matching_pairs(left, right, keys)
        if self.where:
            batches = (_holding(self.where, left, right, batch, seen, context) for batch in batches)
        pairs = pl.concat(batches)
        left_only, right_only = unpaired(left, pairs[LEFT]), unpaired(right, pairs[RIGHT])
        if self.kind in ("left", "full"):
            pairs = with_lone_left_rows(pairs, left_only)
        paired = left.filter(~left_only) if self.kind in _FILTERS else side_by_side(left, right, pairs, names)
        return paired.lazy(), left.lazy().filter(left_only), right.lazy().filter(right_only)


def _holding(
    condition: Formula,
    left: pl.DataFrame,
    right: pl.DataFrame,
    pairs: pl.DataFrame,
    names: Mapping[str, str],
    context: Context,
) -> pl.DataFrame:
    """The pairs for which the condition is true."""
    context.tick()
    if condition.whole_table:
        raise ChainsheetError(
            "this must depend on the pair of rows alone. Work totals out in an earlier step.", setting="where"
        )
    both = pl.concat(
        [
            left.lazy().gather(pairs[LEFT]),
            right.lazy().select(column(name).alias(new) for name, new in names.items()).gather(pairs[RIGHT]),
        ],
        how="horizontal",
    )
    try:
        computed = compute(both, condition, context, want=Kind.BOOLEAN)
    except ChainsheetError as error:
        raise ChainsheetError(error.message, setting="where") from error
    failures = [pl.when(fault.where).then(fault.message) for fault in computed.faults("")]
    outcome = computed.rows.select(holds=computed.value, failure=pl.coalesce(*failures, None)).collect()
    if outcome["failure"].count():
        raise ChainsheetError(
            f"this cannot be worked out for a pair of rows: {outcome['failure'].drop_nulls()[0]}. Correct the "
            "values, or put IFERROR around it.",
            setting="where",
        )
    return pairs.filter(outcome["holds"])
