"""New columns from text and from formulas."""

import re

import polars as pl
from pydantic import Field

from ..formulas import summarise
from ..model.names import find
from ..model.problems import ChainsheetError
from ..model.template import Template, parse_template
from ..values.hidden import HIDDEN, column
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.formulas import calculated, reach_of
from .parts.keys import group_keys
from .settings import Columns, Formula, Text
lazy from ..values.json_text import parse_json
lazy from ..values.json_values import records_to_frame

_ESCAPE = re.compile(r"\\.")


class SetFields(Action):
    """Add the same fields to every row, or fields of text made from others.

    The JSON object gives typed values. A `[Column]` setting gives text, and later ones can use earlier ones.
    A field that is already there is replaced.
    """

    name = "Set fields"
    category = Category.COLUMNS
    fuses = keeps_rows = sees_own_columns = True
    example = Example(
        [("", '{"Currency": "GBP", "Rate": 0.2}'), ("[Label]", "${SKU} in ${Currency}")],
        before=[["SKU"], ["A1"]],
        after=[["SKU", "Currency", "Rate", "Label"], ["A1", "GBP", 0.2, "A1 in GBP"]],
    )

    fields: Text | None = Field(default=None, description="A JSON object whose fields are added to every row.")
    texts: dict[str, Text] = Field(default={}, description="The column's text, in which `${name}` is filled in.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if self.fields:
            with context.blaming("fields"):
                rows = _set(rows, _json_fields(self.fields, rows, context))
        for name, template in self.texts.items():
            text = pl.lit(None, pl.String)
            with context.blaming(f"[{name}]"):
                text = context.render(parse_template(template.text.strip() or template.text), rows).replace("", None)
            rows = _set(rows, {name: text})
        return rows


def _json_fields(template: Template, rows: pl.LazyFrame, context: Context) -> dict[str, pl.Expr]:
    """The JSON is parsed with marks where its `${names}` stand, so that no value can change its shape."""
    text, in_string = "", False
    for number, part in enumerate(template.parts):
        if isinstance(part, str):
            text += part
            in_string ^= _ESCAPE.sub("", part).count('"') % 2 == 1
        else:
            text += f"{HIDDEN}{number}{HIDDEN}" if in_string else f'"{HIDDEN}={number}{HIDDEN}"'
    record = parse_json(text)
    if not isinstance(record, dict):
        raise ChainsheetError('this must be one JSON object, such as {"Currency": "GBP"}.')
    values = {}
    for field in records_to_frame(record):
        value = field.to_list()[0]
        if HIDDEN in field.name or (not isinstance(value, str) and ascii(HIDDEN)[1:-1] in ascii(value)):
            raise ChainsheetError("${name} can stand only in a field's value, not in its name or in a list.")
        if not isinstance(value, str) or HIDDEN not in value:
            values[field.name] = pl.lit(field).first()
            continue
        pieces = value.split(HIDDEN)
        parts = (template.parts[int(each.lstrip("="))] if at % 2 else each for at, each in enumerate(pieces) if each)
        filled = Template(value, tuple(parts))
        values[field.name] = _typed(filled, rows, context) if pieces[1][0] == "=" else context.render(filled, rows)
    return values


def _typed(lone: Template, rows: pl.LazyFrame, context: Context) -> pl.Expr:
    if lone.placeholders[0].format or lone.placeholders[0].kind == "secret":
        return context.render(lone, rows)
    fields = context.fields_in(lone)
    return column(fields[0]) if fields else pl.lit(pl.Series([context.pieces(lone)[0].value])).first()


class Calculate(Action):
    """Work out columns with Excel's formulas.

    Later formulas see the results of earlier ones. A column that is already there is replaced in its place.
    A row whose formula gives an error value is a bad row, unless `IFERROR` catches it.
    """

    name = "Calculate"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("[Value]", "ROUND([Qty] * [Price], 2)"), ("[Size]", 'IF([Value] > 5, "large", "small")')],
        before=[["Qty", "Price"], [1, 2.675], [4, 1.5]],
        after=[["Qty", "Price", "Value", "Size"], [1, 2.675, 2.68, "small"], [4, 1.5, 6.0, "large"]],
    )

    formulas: dict[str, Formula] = Field(description="The column's formula.")

    def reach_here(self) -> Reach:
        return reach_of(*self.formulas.values())

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        return calculated(rows, self.formulas, context)


class Group(Action):
    """Sum up the rows of each group in one row.

    Groups come out in the order in which they first appear, and blank keys form one group. With no `by`,
    the whole table is one group.
    """

    name = "Group"
    category = Category.RESHAPE
    reach = Reach.KEYED
    fuses = True
    example = Example(
        [("by", "Branch"), ("[Sales]", "SUM([Value])"), ("[Lines]", "COUNT([Value])")],
        before=[["Branch", "Value"], ["York", 10], ["Hull", 4], ["York", 5]],
        after=[["Branch", "Sales", "Lines"], ["York", 15, 2], ["Hull", 4, 1]],
    )

    by: Columns = Field(default=(), description="The columns whose values make a group.")
    formulas: dict[str, Formula] = Field(default={}, description="A formula over SUM, AVERAGE, COUNT and the like.")

    def keys(self) -> tuple[str, ...]:
        return self.by

    def reach_here(self) -> Reach:
        return Reach.KEYED if self.by else Reach.TABLE

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if not self.by and not self.formulas:
            raise ChainsheetError("Group needs 'by', a [Column] formula, or both. Add one on a row below.")
        rows = rows.with_columns(group_keys(self.by, rows.collect_schema()))
        if not context.checking:
            return summarise(rows, self.by, self.formulas, context, context.reject)
        sound: dict[str, Formula] = {}
        for name, formula in self.formulas.items():
            with context.blaming(f"[{name}]"):
                summarise(rows, self.by, {**sound, name: formula}, context, lambda rows, _: rows)
                sound[name] = formula
        grouped = summarise(rows, self.by, sound, context, context.reject)
        return grouped.with_columns(pl.lit(None).alias(name) for name in self.formulas if name not in sound)


def _set(rows: pl.LazyFrame, values: dict[str, pl.Expr]) -> pl.LazyFrame:
    names = rows.collect_schema().names()
    return rows.with_columns(value.alias(find(name, names) or name) for name, value in values.items())
