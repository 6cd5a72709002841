"""A join on equal keys as lazy plans, so that neither table need fit in memory."""

from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl

from ...values.hidden import column, scratch_name
from .keys import Key
from .pairs import LEFT, RIGHT

# An ordered join holds the right table in memory. Beyond this many rows, sorting afterwards lets both spill to disk.
HELD_ROWS = 2_000_000


class EqualJoin:
    """One pass over the keys counts the rows of each outcome, and saves looking for any that there are none of."""

    def __init__(self, left: pl.LazyFrame, right: pl.LazyFrame, keys: Sequence[Key]) -> None:
        named = {scratch_name(): key for key in keys}
        self._on = list(named)
        self._left = left.with_columns(key.left_value.alias(name) for name, key in named.items())
        self._right = right.with_columns(key.right_value.alias(name) for name, key in named.items())
        ours, theirs = self._left.group_by(self._on).len(LEFT), self._right.group_by(self._on).len(RIGHT)
        counts = ours.join(theirs, on=self._on, how="full").select(
            pairs=(pl.col(LEFT).cast(pl.Int64) * pl.col(RIGHT)).sum(),
            left=pl.when(pl.col(RIGHT).is_null()).then(LEFT).sum(),
            right=pl.when(pl.col(LEFT).is_null()).then(RIGHT).sum(),
            height=pl.sum(RIGHT),
        )
        self.pair_count, self.lone_left_count, self._lone_right_count, height = map(int, counts.collect().row(0))
        self._right_is_held = height <= HELD_ROWS

    def left_only(self) -> pl.LazyFrame:
        return self._sifted(self._left, self._right, "anti") if self.lone_left_count else self._left.clear()

    def right_only(self) -> pl.LazyFrame:
        return self._sifted(self._right, self._left, "anti") if self._lone_right_count else self._right.clear()

    def left_with_partners(self) -> pl.LazyFrame:
        return self._sifted(self._left, self._right, "semi") if self.lone_left_count else self._left

    def side_by_side(self, names: Mapping[str, str], how: Literal["left", "inner"]) -> pl.LazyFrame:
        """The left rows, and beside them these columns of the right rows under their new names."""
        added = self._right.select(*self._on, *(column(name).alias(new) for name, new in names.items()))
        if self._right_is_held:
            return self._left.join(added, on=self._on, how=how, maintain_order="left_right")
        ours, theirs = scratch_name(), scratch_name()
        joined = self._left.with_row_index(ours).join(added.with_row_index(theirs), on=self._on, how=how)
        return joined.sort(ours, theirs)

    def _sifted(self, rows: pl.LazyFrame, other: pl.LazyFrame, how: Literal["semi", "anti"]) -> pl.LazyFrame:
        return rows.join(other.select(self._on), on=self._on, how=how, maintain_order="left")
