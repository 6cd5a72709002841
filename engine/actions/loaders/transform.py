"""From rows to events."""

import polars as pl
from pydantic import Field

from ...formulas import compute
from ...model.names import find, plural, unbracket
from ...model.problems import ChainsheetError
from ...values.faults import Fault
from ...values.hidden import carried, column, scratch_name, visible
from ...values.kinds import Kind
from ...values.plain_text import plain_text
from ..base import Action, Category, Example, Reach
from ..context import Context
from ..parts.naming import named_column, new_names
from ..settings import Formula, Names, Text
from .mapping import mapped

EVENT_ID, DATA_SET = "_id", "_dsid"
KEPT_PROBLEMS = 20


class Transform(Action):
    """Turn rows into events by a mapping.

    Each [Field] is a [Column], a constant or a template, and then any of these after semicolons: trim,
    upper, lower, remove TEXT, map OLD = NEW, default VALUE, a type with its format, and required. Rows for
    which where does not hold are left out. Rows with problems are bad rows, and the first 20 are logged.
    """

    name = "Transform"
    category = Category.ETL
    reach = Reach.TABLE
    exits = ("left out",)
    facts = ("events", "left out", "problems", "first problems")
    example = Example(
        [
            ("[series]", "[Code]; trim; map B = Brent, W = WTI"),
            ("[price]", "[Close]; number; required"),
            ("where", '[Code] <> "X"'),
            ("id", "series"),
            ("dsid", "EIA.OIL.SPOT"),
        ],
        before=[["Code", "Close"], [" B", "24.33"], ["X", "1"]],
        after=[[EVENT_ID, DATA_SET, "series", "price"], ["Brent", "EIA.OIL.SPOT", "Brent", 24.33]],
        exits={"left out": [["Code", "Close"], ["X", "1"]]},
    )

    fields: dict[str, Text] = Field(title="Field", description="A field of the event, such as [Close]; number.")
    id: Names = Field(description="The fields or columns that together identify an event.")
    dsid: Text | None = Field(
        default=None, description="The data set's id, such as PROVIDER.FEED.${Product}. Else the loader's code."
    )
    where: Formula | None = Field(default=None, description="The condition for a row to become an event.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        total = rows.select(pl.len()).collect().item()
        if not total and not visible(rows.collect_schema()):
            return self._no_events(rows, context)
        try:
            return self._events(rows, total, context)
        except ChainsheetError:
            if total or context.checking:
                raise
            # An empty feed that was read for sets of variables has only their columns.
            return self._no_events(rows, context)

    def _events(self, rows: pl.LazyFrame, total: int, context: Context) -> pl.LazyFrame:
        incoming = visible(rows.collect_schema())
        rows, faults = self._wanted(rows, context)
        values = {DATA_SET: scratch_name()}
        data_set = context.render(self.dsid, rows) if self.dsid else pl.lit(context.chain)
        rows = rows.with_columns(data_set.alias(values[DATA_SET]))
        for name, (typed, line) in zip(
            new_names(self.fields, [EVENT_ID, DATA_SET], "id"), self.fields.items(), strict=True
        ):
            values[name] = values[DATA_SET]
            with context.blaming(f"[{typed}]"):
                field = mapped(rows, name, line.text, context)
                rows, values[name] = field.rows, field.value
                faults += field.faults
        if self.dsid:
            faults += [_blank(column(name), name, "dsid", faults) for name in context.fields_in(self.dsid)]
        event_id = self._event_id(rows, values, incoming, faults)
        held = rows.collect()
        self._count(held, total, faults, context)
        good = context.reject(held.lazy(), faults)
        return good.select(
            event_id.alias(EVENT_ID), *(column(held).alias(name) for name, held in values.items()), *carried(good)
        )

    def _no_events(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        """A feed with no records, such as [], has no columns for the mapping to name."""
        context.emit("left out", rows)
        if not context.checking:
            _tell({"events": 0, "left out": 0, "problems": 0}, [], context)
        names = new_names(self.fields, [EVENT_ID, DATA_SET], "id")
        return pl.LazyFrame(schema={EVENT_ID: pl.String, DATA_SET: pl.String, **dict.fromkeys(names, pl.Null)})

    def _wanted(self, rows: pl.LazyFrame, context: Context) -> tuple[pl.LazyFrame, list[Fault]]:
        faults: list[Fault] = []
        left_out = pl.lit(False)
        if self.where:
            with context.blaming("where"):
                computed = compute(rows, self.where, context, want=Kind.BOOLEAN)
                rows, faults = computed.rows, list(computed.faults("", "where"))
                left_out = ~computed.value & ~_any(faults)
        return context.divert("left out", rows, left_out), faults

    def _event_id(
        self, rows: pl.LazyFrame, values: dict[str, str], incoming: list[str], faults: list[Fault]
    ) -> pl.Expr:
        schema, parts = rows.collect_schema(), []
        for typed in self.id:
            name = find(unbracket(typed), values) or named_column(typed, dict.fromkeys([*values, *incoming]), "id")
            source = values.get(name, name)
            text = plain_text(column(source), schema[source])
            if schema[source] == pl.Decimal:
                # The scale depends on the day's other values, and must not change an id.
                text = text.str.replace(r"(\.\d*?)0*$", "$1").str.strip_suffix(".")
            faults.append(_blank(text, name, "id", faults))
            parts.append(text.str.replace_all(r"[|\\]", r"\$0") if len(self.id) > 1 else text)
        if not parts:
            raise ChainsheetError("id names no field. List those that identify an event.", setting="id")
        return pl.concat_str(parts, separator="|")

    def _count(self, rows: pl.DataFrame, total: int, faults: list[Fault], context: Context) -> None:
        if context.checking:
            return
        reasons = (pl.when(fault.where).then(_told(fault)) for fault in faults)
        bad = rows.lazy().filter(_any(faults))
        problems = bad.select(pl.len()).collect().item()
        first = bad.head(KEPT_PROBLEMS).with_columns(
            pl.concat_str(reasons, separator="; ", ignore_nulls=True).alias(told := scratch_name())
        )
        lines = [
            f"{row[told]} (in {', '.join(str(row[name]) for name in visible(row)[:4] if row[name] is not None)})"
            for row in first.collect().iter_rows(named=True)
        ]
        counts = {"events": rows.height - problems, "left out": total - rows.height, "problems": problems}
        _tell(counts, lines, context)


def _tell(counts: dict[str, int], problems: list[str], context: Context) -> None:
    for fact, value in (*counts.items(), ("first problems", "\n".join(problems) or None)):
        context.set_fact(fact, value)
    context.note(
        f"{plural(counts['events'], 'event')}, {counts['left out']:,} left out, {counts['problems']:,} with problems"
    )
    for line in problems:
        context.note(line)


def _any(faults: list[Fault]) -> pl.Expr:
    return pl.any_horizontal(pl.lit(False), *(fault.where.fill_null(False) for fault in faults))


def _blank(value: pl.Expr, name: str, setting: str, earlier: list[Fault]) -> Fault:
    """A value that an earlier fault has blanked is not a second problem."""
    blank = value.cast(pl.String).fill_null("") == ""
    explained = _any([fault for fault in earlier if isinstance(fault.column, str) and fault.column == name])
    return Fault(blank & ~explained, name, "required", f"{name} is blank, and the {setting} needs it", setting)


def _told(fault: Fault) -> pl.Expr:
    if isinstance(fault.message, str):
        return pl.lit(fault.message)
    return pl.lit(f"{fault.column}: " if isinstance(fault.column, str) and fault.column else "") + fault.message
