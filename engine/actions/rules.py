"""Rules that rows and tables must meet."""

from typing import Literal

import polars as pl
from msgspec.structs import replace
from pydantic import Field

from ..formulas import compute, show, summarise
from ..formulas.syntax import Operation
from ..model.names import find, plural
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import column, scratch_name, visible
from ..values.kinds import Kind
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.formulas import condition, reach_of
from .settings import Formula


class Validate(Action):
    """Pass on the rows that meet every rule. The others are bad rows, with all their reasons.

    Every rule is tried, and the reasons are joined with `; `. A rule that cannot be worked out for a row
    counts only if no earlier rule failed. To test against a list, use `COUNTIF(Step[Column], [Value]) > 0`.
    With `on error: blank`, the columns that a broken rule reads are blanked.
    """

    name = "Validate"
    category = Category.QUALITY
    fuses = keeps_rows = keeps_columns = True
    example = Example(
        [("[No SKU]", "NOT(ISBLANK([SKU]))"), ("[Bad quantity]", "[Qty] > 0")],
        before=[["SKU", "Qty"], ["A1", 2], [None, 0]],
        after=[["SKU", "Qty"], ["A1", 2]],
        exits={"error": [["SKU", "Qty", "error message"], [None, 0, "No SKU; Bad quantity"]]},
    )

    rules: dict[str, Formula] = Field(title="Reason", description="What must hold for a row.")
    each: Literal["row", "rule"] = Field(
        default="row", description="One error row for each bad row, or for each rule that it breaks."
    )

    def reach_here(self) -> Reach:
        return reach_of(*self.rules.values())

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        names = visible(rows.collect_schema())
        faults: list[Fault] = []
        blanked: dict[str, list[pl.Expr]] = {}
        for reason, formula in self.rules.items():
            rows, broken, code = _broken(rows, formula, context, reason, faults)
            read = [find(name, names) or name for name in formula.columns]
            faults.append(Fault(broken, ", ".join(dict.fromkeys(read)), code, reason, f"[{reason}]"))
            for name in set(read).intersection(names):
                blanked.setdefault(name, []).append(broken)
        rows = context.reject(rows, faults, separately=self.each == "rule")
        if self.on_error != "blank":
            return rows
        return rows.with_columns(
            pl.when(~pl.any_horizontal(where)).then(column(name)) for name, where in blanked.items()
        )


def _broken(
    rows: pl.LazyFrame, formula: Formula, context: Context, reason: str, earlier: list[Fault]
) -> tuple[pl.LazyFrame, pl.Expr, pl.Expr]:
    """The rows with working columns added, where the rule counts as broken, and the error code there."""
    rows, holds, faults = condition(rows, formula, context, f"[{reason}]")
    broken, code = ~holds, pl.lit(reason)
    if faults:
        unworkable = pl.any_horizontal(fault.where for fault in faults).fill_null(False)
        already_bad = pl.any_horizontal(fault.where for fault in earlier) if earlier else pl.lit(False)
        broken = pl.when(unworkable).then(~already_bad).otherwise(broken)
        codes = (fault.code if isinstance(fault.code, pl.Expr) else pl.lit(fault.code) for fault in faults)
        code = pl.coalesce(*(pl.when(fault.where).then(each) for fault, each in zip(faults, codes, strict=True)), code)
    name = scratch_name()
    return rows.with_columns(broken.alias(name)), pl.col(name), code


class Check(Action):
    """Fail unless every rule holds for the table as a whole. The rows pass on.

    A rule that speaks of single rows must hold for each of them. In a partial preview, a rule that does not
    hold is only a note.
    """

    name = "Check"
    category = Category.QUALITY
    reach = Reach.TABLE
    keeps_rows = keeps_columns = True
    example = Example(
        [("[Debits and credits differ]", "SUM([Debit]) = SUM([Credit])")],
        before=[["Debit", "Credit"], [10, None], [None, 9]],
        fails="Debits and credits differ",
    )

    rules: dict[str, Formula] = Field(title="Reason", description="What must hold for the table.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        broken = {}
        for reason, formula in self.rules.items():
            with context.blaming(f"[{reason}]"):
                if why := _why_not(rows, formula, context):
                    broken[reason] = f"{reason} ({why})"
        if broken and context.partial:
            context.note(f"With only some of the rows, this does not hold: {'; '.join(broken.values())}.")
        elif broken:
            raise ChainsheetError("; ".join(broken.values()) + ".", setting=f"[{next(iter(broken))}]")
        return rows


def _why_not(rows: pl.LazyFrame, formula: Formula, context: Context) -> str | None:
    computed = compute(rows, formula, context, want=Kind.BOOLEAN)
    if context.checking:
        return None
    count: int = rows.select(pl.len()).collect().item()
    if not count:
        return _why_not_when_empty(rows, formula, context)
    for fault in computed.faults("", None):
        message = fault.message if isinstance(fault.message, pl.Expr) else pl.lit(fault.message)
        first = computed.rows.filter(fault.where).head(1).with_columns(message.alias("why")).collect()
        if first.height:
            return f"it cannot be worked out: {first['why'][0].rstrip('.')}"
    failing: int = computed.rows.filter(~computed.value).select(pl.len()).collect().item()
    if not failing:
        return None
    detail = f" for {plural(failing, 'row')}" if failing < count else _sides(rows, formula, context)
    return f"{formula.text} does not hold{detail}"


def _sides(rows: pl.LazyFrame, formula: Formula, context: Context) -> str:
    """The two totals that a rule compares, since whoever sees it fail next asks by how much."""
    root = formula.root
    if not isinstance(root, Operation) or root.rest[1:] or root.rest[0][0][0] not in "<=>":
        return ""
    sides = (compute(rows, replace(formula, root=side), context) for side in (root.first, root.rest[0][1]))
    left, right = (side.rows.with_columns(side=side.value).select("side").unique().head(2).collect() for side in sides)
    if left.height > 1 or right.height > 1:
        return ""
    return f": the sides are {show(left.item()) or 'blank'} and {show(right.item()) or 'blank'}"


def _why_not_when_empty(rows: pl.LazyFrame, formula: Formula, context: Context) -> str | None:
    """A rule about totals still has an answer with no rows, while one about single rows holds."""
    if formula.columns and not formula.whole_table:
        return None

    def unworkable(frame: pl.LazyFrame, faults: object) -> pl.LazyFrame:
        return frame

    try:
        answer = summarise(rows, (), {"holds": formula}, context, unworkable)
    except ChainsheetError:
        return None
    return None if answer.collect()["holds"][0] else f"{formula.text} does not hold with no rows"
