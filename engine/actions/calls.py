"""Steps that run other chains."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
from pydantic import Field

from ..formulas import compute, show
from ..model.limits import REPEATS
from ..model.names import plural
from ..model.problems import ChainsheetError, Refused, Unavailable
from ..model.template import Template, parse_template
from ..model.touch import Place, Touch
from ..values.appending import append_by_name
from ..values.faults import Fault
from ..values.hidden import HIDDEN, column, only_visible, visible
from ..values.kinds import Kind
from .base import Action, Category, Effect, Example, Reach
from .context import Context, Piece, Row
from .parts.formulas import condition
from .parts.keys import group_keys
from .settings import ChainName, Columns, FilePath, Formula, Text

_BRACKETED = re.compile(r"\[\w[^\[\]]*\]")
_ADD_TAX = {"Chain Add tax": [["Action", "Setting", "Value"], ["Calculate", "[Gross]", "[Net] * (1 + Rate)"]]}


class Calls(Action):
    """What the steps that call share."""

    category = Category.CALLS
    effect = Effect.WRITES
    reach = Reach.TABLE
    main = "chain"

    chain: ChainName = Field(description="The chain to run. A field may name it, row by row.")
    workbook: FilePath | None = Field(default=None, description="The workbook that it is in, if not this one.")
    parameters: dict[str, Text] = Field(
        default={}, title="Parameter", description="The parameter's value in the called chain and those that it calls."
    )

    def touches(self, context: Context) -> Iterable[Touch]:
        workbook = str(context.path(self.workbook)) if self.workbook else ""
        return [Touch(Place.CHAIN, context.text(self.chain).strip(), workbook)]

    def fields_used(self, context: Context) -> list[str]:
        templates = [self.chain, *filter(None, [self.workbook]), *self.parameters.values()]
        return list(dict.fromkeys(name for template in templates for name in context.fields_in(template)))

    def call(self, rows: pl.LazyFrame, context: Context, row: Row | None, given: Row | None = None) -> pl.LazyFrame:
        """`row` holds the fields that the settings name, and `given` more parameters."""
        context.tick()
        pieces = [*context.pieces(self.chain, row), *(context.pieces(self.workbook, row) if self.workbook else ())]
        if not all(piece.known for piece in pieces):
            raise Unavailable("which chain this calls is known only when it runs.", setting="chain")
        for name, text in self.parameters.items() if context.checking else ():
            _refuse_column(name, text, context)
        values = {**(given or {}), **{name: _value(text, context, row) for name, text in self.parameters.items()}}
        with context.blaming("chain"):
            return context.call(context.text(self.chain, row), rows, values, self._workbook(context, row))
        raise Unavailable("the called chain cannot be checked.", setting="chain")

    def call_on_all(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        """One call, or where the settings name fields, one for each set of their values."""
        fields = self.fields_used(context)
        if context.checking or not fields:
            return self.call(rows, context, None)
        results = [self.call(group.lazy(), context, row) for row, group in _groups(rows, fields)]
        return append_by_name(results) if results else self.columns_only(rows, context, fields)

    def columns_only(self, rows: pl.LazyFrame, context: Context, given: Iterable[str]) -> pl.LazyFrame:
        """The result of calling for no rows: nothing runs, and the columns are the called chain's if known."""
        blank = dict.fromkeys(visible(rows.collect_schema()))
        if any(map(context.fields_in, filter(None, (self.chain, self.workbook)))):
            return rows.clear()
        values = dict.fromkeys((*given, *self.parameters), _UNKNOWN)
        chain, workbook = context.text(self.chain, blank), self._workbook(context, blank)
        return context.call(chain, rows, values, workbook, rehearse=True)

    def _workbook(self, context: Context, row: Row | None) -> Path | None:
        return context.path(self.workbook, row) if self.workbook else None


_UNKNOWN = Piece("", literal=False, known=False)


def _refuse_column(name: str, template: Template, context: Context) -> None:
    text = template.text.strip()
    if _BRACKETED.fullmatch(text) and (fields := context.fields_in(parse_template(f"${{{text}}}"))):
        raise ChainsheetError(f"{text} is only text here. For the field, type ${{{fields[0]}}}.", setting=f"[{name}]")


def _value(template: Template, context: Context, row: Row | None) -> object:
    """A lone `${name}` passes its value on, type and all. Other text takes the type that it looks like."""
    pieces = context.pieces(template, row)
    text = context.text(template, row)
    if not all(piece.known for piece in pieces):
        return _UNKNOWN
    return pieces[0].value if len(pieces) == 1 and not pieces[0].literal else Piece(text, literal=True)


def _groups(rows: pl.LazyFrame, by: Iterable[str]) -> Iterator[tuple[Row, pl.DataFrame]]:
    names = list(by)
    for values, group in rows.collect().group_by(group_keys(names, rows.collect_schema()), maintain_order=True):
        yield dict(zip(names, values, strict=True)), group


class Call(Calls):
    """Run another chain on these rows, as if its steps stood here. Its result comes out.

    Where a setting names a field, the chain is called once for each of that field's values.
    """

    name = "Call"
    example = Example(
        [("", "Add tax"), ("[Rate]", "0.5")],
        sheets=_ADD_TAX,
        before=[["Net"], [10]],
        after=[["Net", "Gross"], [10, 15.0]],
    )

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        return self.call_on_all(rows, context)


class CallIf(Calls):
    """Run another chain on the rows for which a formula holds. The other rows pass by unchanged.

    The rows keep their places, and any that the called chain makes afresh, such as totals, come first. If a step
    reads `false`, the other rows go only there. If the formula holds for no row, the chain is not run.
    """

    name = "Call if"
    exits = ("false",)
    example = Example(
        [("", "Add tax"), ("if", "[Net] > 5"), ("[Rate]", "0.5")],
        sheets=_ADD_TAX,
        before=[["Net"], [10], [4]],
        after=[["Net", "Gross"], [10, 15.0], [4, None]],
    )

    if_: Formula = Field(description="What must hold for a row to go to the chain.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        place = f"{HIDDEN}place in {context.chain} {context.step}"
        rows = rows.with_row_index(place)
        names = [column(name) for name in rows.collect_schema()]
        rows, holds, faults = condition(rows, self.if_, context, "if")
        rows = context.reject(rows, faults)
        chosen, others = rows.filter(holds).select(names), rows.filter(~holds).select(names)
        if context.checking or chosen.head(1).collect().height:
            result = self.call_on_all(chosen, context)
        else:
            result = self.columns_only(chosen, context, ())
        if context.is_read("false"):
            context.emit("false", others.drop(place))
            return result.drop(place, strict=False)
        if place in result.collect_schema():
            # The called chain may have sorted its rows, which then fill their places in that order.
            result = result.with_columns(pl.col(place).sort())
        return append_by_name([result, others]).sort(place, maintain_order=True).drop(place)


class ForEach(Calls):
    """Run another chain once for each row, or for each group of rows, and append the results.

    The chain gets the row or group as its `Input`, and the row's fields or the `by` columns as parameters.
    With `on error` or a step that reads `error`, rows whose call fails are bad rows, and the rest go on.
    """

    name = "For each"
    example = Example(
        [("", "Add tax")],
        sheets=_ADD_TAX,
        before=[["Net", "Rate"], [10, 0.5], [8, 0.25]],
        after=[["Net", "Rate", "Gross"], [10, 0.5, 15.0], [8, 0.25, 10.0]],
    )

    by: Columns = Field(default=(), description="The columns whose values make a group. Without it, each row is one.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        given = self.by or visible(rows.collect_schema())
        if stray := [name for name in self.fields_used(context) if name not in given]:
            raise ChainsheetError(f"[{stray[0]}] can differ within a group. Add it to 'by'.", setting="by")
        if context.checking:
            return self.call(rows, context, None, dict.fromkeys(given, _UNKNOWN))
        results = []
        for row, group in self._turns(rows):
            try:
                results.append(self.call(group.lazy(), context, row, row))
            except Refused:
                raise
            except ChainsheetError as error:
                if not context.takes_bad_rows:
                    which = ", ".join(f"{name} = {show(value)}" for name, value in list(row.items())[:3])
                    raise ChainsheetError(f"for {which or 'a row'}: {error}", setting="chain") from error
                kept = context.reject(group.lazy(), [Fault(pl.lit(True), "", "call failed", str(error), "chain")])
                results += [kept] if self.on_error == "blank" else []
        return append_by_name(results) if results else self.columns_only(rows, context, given)

    def _turns(self, rows: pl.LazyFrame) -> Iterator[tuple[Row, pl.DataFrame]]:
        if self.by:
            yield from _groups(rows, self.by)
            return
        for single in rows.collect().iter_slices(1):
            fields = only_visible(single)
            yield fields.row(0, named=True) if fields.width else {}, single


class RepeatUntil(Calls):
    """Run another chain again and again, each time on its own last result, until a formula holds.

    It ends when the formula holds for every row of the result, or the result has no rows. The called chain
    gets the turn's number, from 1, as the parameter `turn`.
    """

    name = "Repeat until"
    example = Example(
        [("", "Double"), ("until", "[Size] > 20")],
        sheets={"Chain Double": [["Action", "Setting", "Value"], ["Calculate", "[Size]", "[Size] * 2"]]},
        before=[["Size"], [3]],
        after=[["Size"], [24]],
    )
    facts = ("turns",)

    until: Formula = Field(description="What must hold for the result, for the loop to end.")
    max_turns: int = Field(default=100, ge=1, le=REPEATS, description="Fail if it has not ended after so many turns.")
    keep_all: bool = Field(default=False, description="Append every turn's result, and not only give the last.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        results: list[pl.LazyFrame] = []
        for turn in range(1, self.max_turns + 1):
            first = None if context.checking else only_visible(rows).head(1).collect()
            row = first.row(0, named=True) if first is not None and first.height and first.width else None
            rows = self.call(rows, context, row, {"turn": _UNKNOWN if context.checking else turn})
            results = [*results, rows] if self.keep_all else [rows]
            context.set_fact("turns", turn)
            if self._has_ended(rows, context):
                return append_by_name(results)
        raise ChainsheetError(
            f"{self.until.text} still does not hold after {plural(self.max_turns, 'turn')}. "
            "Check the formula, or raise 'max turns'.",
            setting="until",
        )

    def _has_ended(self, rows: pl.LazyFrame, context: Context) -> bool:
        with context.blaming("until"):
            computed = compute(rows, self.until, context, want=Kind.BOOLEAN)
            if context.checking:
                return True
            for fault in computed.faults("", None):
                if computed.rows.filter(fault.where).head(1).collect().height:
                    raise ChainsheetError("this formula gives an error value for the result. Catch it with IFERROR.")
            return not computed.rows.filter(~computed.value).head(1).collect().height
        return True
