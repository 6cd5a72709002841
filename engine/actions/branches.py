"""Steps that send rows different ways."""

import polars as pl
from msgspec.structs import replace
from pydantic import Field

from ..model.limits import DISTRIBUTE_EXITS
from ..model.links import ERROR_EXIT, OUTCOMES
from ..model.names import fold
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import scratch_name
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.formulas import condition, reach_of
from .settings import Formula

_OTHER = "other"


class Filter(Action):
    """Keep the rows for which a formula holds. The others leave by `false`."""

    name = "Filter"
    category = Category.ROWS
    exits = ("false",)
    main_exit = "true"
    fuses = keeps_rows = keeps_columns = True
    example = Example(
        [("", 'AND([Qty] > 0, [Branch] = "york")')],
        before=[["Branch", "Qty"], ["York", 2], ["York", 0], ["Hull", 5]],
        after=[["Branch", "Qty"], ["York", 2]],
        exits={"false": [["Branch", "Qty"], ["York", 0], ["Hull", 5]]},
    )

    formula: Formula = Field(description="What must hold for a row to be kept.")

    def reach_here(self) -> Reach:
        return reach_of(self.formula)

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        rows, holds, faults = condition(rows, self.formula, context, "formula")
        return context.divert("false", context.reject(rows, faults), ~holds)


class Switch(Action):
    """Send each row to the first exit whose formula holds, or else to `other`."""

    name = "Switch"
    category = Category.BRANCHES
    routes = fuses = keeps_rows = keeps_columns = True
    example = Example(
        [("[Large]", "[Value] >= 100"), ("[Refund]", "[Value] < 0")],
        before=[["Value"], [250], [-5], [40]],
        exits={"Large": [["Value"], [250]], "Refund": [["Value"], [-5]], "other": [["Value"], [40]]},
    )

    cases: dict[str, Formula] = Field(title="Exit", description="What must hold for a row to leave by this exit.")

    def side_exits(self) -> tuple[str, ...]:
        return (*self.cases, _OTHER)

    def reach_here(self) -> Reach:
        return reach_of(*self.cases.values())

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        taken = scratch_name()
        rows = rows.with_columns(pl.lit(None, pl.Int32).alias(taken))
        faults: list[Fault] = []
        for number, (exit, formula) in enumerate(self.cases.items()):
            if fold(exit) in (_OTHER, ERROR_EXIT, *OUTCOMES):
                with context.blaming(f"[{exit}]"):
                    raise ChainsheetError(f"'{exit}' already has a meaning after a step's name. Choose another.")
            rows, holds, own_faults = condition(rows, formula, context, f"[{exit}]")
            undecided, taken = pl.col(taken), scratch_name()
            faults += [replace(fault, where=fault.where & undecided.is_null()) for fault in own_faults]
            rows = rows.with_columns(pl.coalesce(undecided, pl.when(holds).then(number)).alias(taken))
        rows = context.reject(rows, faults)
        for number, exit in enumerate(self.cases):
            rows = context.divert(exit, rows, pl.col(taken) == number)
        return context.divert(_OTHER, rows, pl.col(taken).is_null())


class Distribute(Action):
    """Deal the rows in turn to the exits `1`, `2` and so on."""

    name = "Distribute"
    category = Category.BRANCHES
    reach = Reach.TABLE
    routes = fuses = keeps_rows = keeps_columns = True
    example = Example(
        [("", "2")],
        before=[["Case"], ["A"], ["B"], ["C"]],
        exits={"1": [["Case"], ["A"], ["C"]], "2": [["Case"], ["B"]]},
    )

    count: int = Field(ge=1, le=DISTRIBUTE_EXITS, description="The number of exits.")

    def side_exits(self) -> tuple[str, ...]:
        return tuple(str(number + 1) for number in range(self.count))

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        position = scratch_name()
        rows = rows.with_row_index(position)
        for number, exit in enumerate(self.side_exits()):
            rows = context.divert(exit, rows, pl.col(position) % self.count == number)
        return rows
