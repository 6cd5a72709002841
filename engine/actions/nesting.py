"""Lists and records inside cells: reading them from JSON, opening them out, and making them."""

import polars as pl
from pydantic import Field

from ..model.problems import ChainsheetError, Unavailable
from ..values.faults import Fault
from ..values.hidden import column, scratch_name, visible
from ..values.json_values import parse_json, records_to_frame
from ..values.kinds import Kind, kind_of
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.keys import group_keys
from .parts.lists import flattened, one_row_for_each_item
from .parts.naming import in_place_of, new_name, new_names, numbered_apart
from .parts.text import or_blank, text_of
from .settings import Column, Columns

_PREFIX = "Whether new columns are named like Address.Town rather than Town."
_FITS = r'"(?:[^"\\]|\\.)*"|(?:-[0-9]{1,18}|[0-9]{1,19})(?:[^0-9.eE]|$)'
_TOO_LONG = r"-?(?:[0-9]{19}|(?:0\.0*)?[1-9](?:\.?[0-9]){16,}\.?[1-9])[0-9.eE+-]*"


class ParseJson(Action):
    """Turn a column of JSON text into columns.

    Every field becomes a column, and a list stays a list for Expand lists. Or pick single values, as text,
    by their paths. Text that is not JSON makes a bad row.
    """

    name = "Parse JSON"
    category = Category.NESTED
    reach = Reach.TABLE
    keeps_rows = True
    example = Example(
        [("", "Details")],
        before=[["Order", "Details"], [1, '{"qty": 2, "to": {"town": "York"}}'], [2, None]],
        after=[["Order", "Details.qty", "Details.to.town"], [1, 2, "York"], [2, None, None]],
    )

    column: Column = Field(description="The column that holds JSON.")
    paths: dict[str, str] = Field(
        default={}, title="Column", description="The path to this new column's value, such as items[0].sku."
    )
    prefix: bool = Field(default=True, description=_PREFIX)
    keep_original: bool = Field(default=False, description="Whether the JSON text stays too.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        held = scratch_name()
        text = pl.col(held)
        rows = rows.with_columns(or_blank(text_of(self.column, schema).str.strip_chars()).alias(held))
        rows = rows.with_columns(
            pl.when(text != "null").then(text), text.str.json_path_match("$").is_null().alias(broken := scratch_name())
        )
        bad = text.is_not_null() & pl.col(broken)
        message = pl.format("'{}' is not valid JSON", text.str.head(60))
        rows = context.reject(rows.collect().lazy(), [Fault(bad, self.column, "#VALUE!", message, "column")])
        rows = rows.with_columns(pl.when(~bad).then(text))
        staying = [name for name in schema if self.keep_original or name != self.column]
        if self.paths:
            names = new_names(self.paths, staying, f"[{next(iter(self.paths))}]")
            rows = rows.with_columns(_long_numbers_quoted(text))
            picked = [text.str.json_path_match(_json_path(*entry)) for entry in self.paths.items()]
            added = [value.alias(name) for value, name in zip(picked, names, strict=True)]
            return in_place_of(rows, [self.column], added, self.keep_original)
        if context.checking:
            raise Unavailable("the columns depend on the JSON, so they are known only when the step runs.")
        table = rows.collect()
        if table[held].null_count() == table.height:
            return table.lazy()
        # One document for the whole column lets the parser run without a call for each row.
        document = table.select(pl.concat_str(pl.lit('{"v":'), text.fill_null("null"), pl.lit("}")).str.join(","))
        fields = records_to_frame(parse_json(f"[{document.item()}]"))
        if not fields.width:
            return table.lazy()
        fields = fields.drop("v") if fields.width > 1 and fields.schema.get("v") == pl.Null else fields
        wanted = [self.column + name[1:] if self.prefix or name == "v" else name[2:] for name in fields.columns]
        names = numbered_apart(wanted, staying)
        added = [pl.lit(values).alias(name) for values, name in zip(fields, names, strict=True)]
        return in_place_of(table.lazy(), [self.column], added, self.keep_original)


def _long_numbers_quoted(text: pl.Expr) -> pl.Expr:
    """The search by path holds each number in 64 bits, so one that needs more must reach it as text."""
    suspect = pl.when(text.str.contains("[0-9.]{19}")).then(text)
    # Valid JSON holds no control character. A pair with no long number between them is taken out again.
    marked = suspect.str.replace_all(f"({_FITS})|({_TOO_LONG})|([0-9.]+)", "${1}${3}\x01${2}\x01")
    quoted = marked.str.replace_all("\x01\x01", "", literal=True).str.replace_all("\x01", '"', literal=True)
    return quoted.fill_null(text)


def _json_path(name: str, typed: str) -> str:
    path = typed if typed.startswith("$") else f"${'' if typed.startswith('[') else '.'}{typed}"
    try:
        pl.Series(["{}"]).str.json_path_match(path)
    except pl.exceptions.PolarsError as error:
        raise ChainsheetError(
            f"'{typed}' is not a path. Type one like to.town, items[0].sku or ['unit price'].", setting=f"[{name}]"
        ) from error
    return path


class Flatten(Action):
    """Give each field of a record a column of its own, however deep it lies."""

    name = "Flatten"
    category = Category.NESTED
    fuses = keeps_rows = True
    example = Example(
        [("", "To")],
        before=[["Order", "To"], [1, {"town": "York", "postcode": "YO1"}]],
        after=[["Order", "To.town", "To.postcode"], [1, "York", "YO1"]],
    )

    columns: Columns = Field(default=(), description="The columns that hold records. Left blank, all that do.")
    prefix: bool = Field(default=True, description=_PREFIX)

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        _expect(Kind.RECORD, self.columns, schema, "Use Parse JSON for JSON text, and Expand lists for a list.")
        return flattened(rows, self.columns or visible(schema), prefix=self.prefix)


class ExpandLists(Action):
    """Give each item of a list a row of its own.

    The other columns are repeated, and a row with an empty list stays, with a blank. Several lists are taken
    side by side. Items that are records become columns.
    """

    name = "Expand lists"
    category = Category.NESTED
    fuses = True
    example = Example(
        [("", "Lines")],
        before=[["Order", "Lines"], [1, [{"sku": "A1", "qty": 2}, {"sku": "B2", "qty": 1}]], [2, []]],
        after=[["Order", "Lines.sku", "Lines.qty"], [1, "A1", 2], [1, "B2", 1], [2, None, None]],
    )

    columns: Columns = Field(description="The columns that hold lists.")
    position: str | None = Field(default=None, description="A new column for the item's number, from 1.")
    flatten: bool = Field(default=True, description="Whether items that are records become columns.")
    prefix: bool = Field(default=True, description=_PREFIX)

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        _expect(Kind.LIST, self.columns, schema, "Use Split to rows for text, and Flatten for a record.")
        rows = rows.with_columns(
            column(name).cast(pl.List(getattr(schema[name], "inner", pl.Null))) for name in self.columns
        )
        rows = one_row_for_each_item(rows, self.columns, self.position)
        return flattened(rows, self.columns, prefix=self.prefix) if self.flatten else rows


def _expect(kind: Kind, names: tuple[str, ...], schema: pl.Schema, fix: str) -> None:
    for name in names:
        if (found := kind_of(schema[name])) not in (kind, Kind.BLANK):
            raise ChainsheetError(f"[{name}] is {found}, not a {kind}. {fix}", setting="columns")


class Nest(Action):
    """Gather columns into a record, or the rows of each group into a list, ready to write as JSON or XML.

    With `by`, there is one row for each group, and it has only those columns and the list. A list made from
    one column holds plain values.
    """

    name = "Nest"
    category = Category.NESTED
    fuses = True
    example = Example(
        [("", "SKU, Qty"), ("into", "Lines"), ("by", "Order")],
        before=[["Order", "SKU", "Qty"], [1, "A1", 2], [1, "B2", 1]],
        after=[["Order", "Lines"], [1, [{"SKU": "A1", "Qty": 2}, {"SKU": "B2", "Qty": 1}]]],
    )

    columns: Columns = Field(default=(), description="The columns to gather. Left blank, all but those in by.")
    into: str = Field(description="The new column.")
    by: Columns = Field(default=(), description="The columns that make a group.")

    def reach_here(self) -> Reach:
        return Reach.KEYED if self.by else Reach.ROW

    def keys(self) -> tuple[str, ...]:
        return self.by

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        names = self.columns or [name for name in visible(schema) if name not in self.by]
        if not names:
            raise ChainsheetError("no column is left to gather. Name fewer in 'by'.", setting="by")
        record = pl.struct(map(column, names))
        if not self.by:
            into = new_name(self.into, (name for name in schema if name not in names), "into")
            return in_place_of(rows, names, [record.alias(into)], keep=False)
        item = record if len(names) > 1 else column(names[0])
        groups = rows.group_by(group_keys(self.by, schema), maintain_order=True)
        return groups.agg(item.alias(new_name(self.into, self.by, "into")))
