"""Reconciling two tables row against row."""

from typing import Literal

import polars as pl
from pydantic import Field

from ..model.names import fold, plural
from .base import Example, Reach
from .context import Context
from .parts.keys import Sides
from .parts.naming import named_column
from .parts.one_to_one import one_to_one
from .parts.pairs import LEFT, RIGHT, side_by_side, unpaired
from .parts.second_input import Combining, ignore_case_setting, ignore_spaces_setting, take_setting
from .parts.tolerance import Tolerance
from .settings import Names


class Match(Combining):
    """Reconcile two tables: pair rows one to one, with tolerances.

    Each incoming row in turn takes the first row of the other table that fits and is not yet used, so three
    equal payments against two entries leave one over. The pairs come out side by side. What is left over is at
    the exits `left only` and `right only`, ready for another Match with looser rules. A blank matches nothing.
    """

    name = "Match"
    main_exit = "matched"
    exits = ("left only", "right only")
    reach = Reach.TABLE
    example = Example(
        [("with", "Ledger"), ("on", "Amount, Day"), ("[Day]", "2")],
        before=[["Day", "Amount"], [10, 12], [11, 12], [12, 12]],
        tables={"Ledger": [["Entry", "Day", "Amount"], ["J1", 9, 12], ["J2", 12, 12], ["J3", 20, 12]]},
        after=[["Day", "Amount", "Entry", "Ledger Day"], [10, 12, "J1", 9], [11, 12, "J2", 12]],
        exits={
            "left only": [["Day", "Amount"], [12, 12]],
            "right only": [["Entry", "Day", "Amount"], ["J3", 20, 12]],
        },
    )

    on: Names = Field(description="What must agree: a column of both tables, or Paid = Amount where names differ.")
    tolerances: dict[str, str] = Field(
        default={}, title="Column", description="How far this column of on may be out: 0.05, 2%, 3 days, 15 minutes."
    )
    prefer: Literal["first", "closest"] = Field(
        default="first", description="Which of the rows that fit is taken. closest goes by the tolerances, in order."
    )
    take: Names = take_setting()
    ignore_case: bool = ignore_case_setting()
    ignore_spaces: bool = ignore_spaces_setting()

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        left, right = rows.collect(), context.table(self.with_).collect()
        sides = Sides(left.schema, right.schema, str(self.with_), self.ignore_case, self.ignore_spaces)
        equal = sides.keys(self.on, "on")
        near = []
        for typed, text in self.tolerances.items():
            setting = f"[{typed}]"
            name = named_column(typed, {name for key in equal for name in (key.left, key.right)}, setting, "'on'")
            key = next(key for key in equal if name in (key.left, key.right))
            equal.remove(key)
            key = sides.key(key.left, "<=", key.right, setting)
            near.append((key, Tolerance.parse(text, key, setting)))
        shared = (key.right for key in equal if fold(key.left) == fold(key.right))
        names = self.added_names(self.take, sides, shared, context)

        pairs = one_to_one(left, right, equal, near, closest=self.prefer == "closest", tick=context.tick)
        context.divert("left only", left.lazy(), pl.lit(unpaired(left, pairs[LEFT])))
        context.emit("right only", right.lazy().filter(unpaired(right, pairs[RIGHT])))
        if not context.checking:
            context.note(
                f"{plural(pairs.height, 'pair')} matched, leaving {plural(left.height - pairs.height, 'row')} here "
                f"and {right.height - pairs.height:,} in {self.with_}."
            )
        return side_by_side(left, right, pairs, names).lazy()
