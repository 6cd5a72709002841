"""Turning columns into rows."""

import re
from collections.abc import Mapping

import polars as pl
from pydantic import Field

from ..model.names import fold, unbracket
from ..model.problems import ChainsheetError
from ..values.hidden import column, visible
from .base import Action, Category, Example
from .context import Context
from .parts.keys import blank_as_null
from .parts.literals import inferred
from .parts.naming import columns_and_aliases, new_name, new_names
from .parts.text import of_one_type
from .settings import Columns, Names

_BETWEEN = r"[\s_./|:-]+"


class Unpivot(Action):
    """Turn columns into rows: one for each value, with its column's heading beside it.

    Name the columns that stay in `except`, and next month's new columns are turned too. Headings that are all
    dates or numbers get that type. Columns of different types give text.

    Name several `value` columns where the headings come in sets: with Budget, Forecast, the columns
    `Jan Budget` and `Jan Forecast` make one row for Jan.
    """

    name = "Unpivot"
    category = Category.RESHAPE
    fuses = True
    example = Example(
        [("except", "Account"), ("name", "Month"), ("value", "Amount")],
        before=[["Account", "Jan", "Feb"], ["Rent", 20, 21], ["Travel", None, 4]],
        after=[
            ["Account", "Month", "Amount"],
            ["Rent", "Jan", 20],
            ["Rent", "Feb", 21],
            ["Travel", "Jan", None],
            ["Travel", "Feb", 4],
        ],
    )

    columns: Names = Field(default=(), description="The columns to turn. Sales Q1 as Q1 gives one another heading.")
    except_: Columns = Field(default=(), description="Instead: the columns that stay. All the others are turned.")
    name_: str = Field(default="Name", description="The new column for the headings.")
    value: Names = Field(default=("Value",), description="The new column for the values, or several.")
    keep_blanks: bool = Field(default=True, description="With no, a blank value gives no row.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if bool(self.columns) == bool(self.except_):
            raise ChainsheetError("list either the columns to turn, or in 'except' those that stay.", setting="columns")
        schema = rows.collect_schema()
        aliases = columns_and_aliases(self.columns, schema, "columns")
        turned = {name: alias or name for name, alias in aliases.items()}
        turned = turned or {name: name for name in visible(schema) if name not in self.except_}
        if not turned:
            raise ChainsheetError("no column is left to turn. Name fewer in 'except'.", setting="except")
        staying = [name for name in schema if name not in turned]
        heading = new_name(self.name_, staying, "name")
        value_names = new_names(self.value, [*staying, heading], "value")
        sets = self._sets(turned)

        values = []
        for place, value_name in enumerate(value_names):
            names = [members[place] for _, members in sets if place in members]
            typed, dtype = of_one_type(names, schema)
            if dtype == pl.String and any(schema[name] not in (pl.String, pl.Null) for name in names):
                context.note(f"[{value_name}] is text, since the columns that fill it differ in type.")
            by_name = dict(zip(names, typed, strict=True))
            cells = [by_name[members[place]] if place in members else pl.lit(None, dtype) for _, members in sets]
            values.append(pl.concat_arr(cells).alias(value_name))
        places = pl.lit(list(range(len(sets))), pl.Array(pl.UInt16, len(sets))).alias(heading)
        texts = pl.Series([label for label, _ in sets])
        labels = inferred(texts, context.locale)
        # As numbers, the headings 1.1 and 1.10 could not be told apart.
        labels = labels if labels.n_unique() == texts.n_unique() else texts
        rows = (
            rows.select(*map(column, staying), places, *values)
            .explode(pl.selectors.by_name(heading, *value_names))
            .with_columns(column(heading).replace_strict(range(len(sets)), labels, return_dtype=labels.dtype))
        )
        if self.keep_blanks:
            return rows
        schema = rows.collect_schema()
        return rows.filter(pl.any_horizontal(blank_as_null(name, schema[name]).is_not_null() for name in value_names))

    def _sets(self, turned: Mapping[str, str]) -> list[tuple[str, dict[int, str]]]:
        """Each new row's heading, and the column that fills each of its values."""
        if len(self.value) == 1:
            return [(label, {0: name}) for name, label in turned.items()]
        sets: dict[str, tuple[str, dict[int, str]]] = {}
        longest_first = sorted(enumerate(map(unbracket, self.value)), key=lambda entry: -len(entry[1]))
        for name, heading in turned.items():
            for place, word in longest_first:
                forms = f"(.+?)(?:{_BETWEEN}|(?<=\\d)){re.escape(word)}|{re.escape(word)}(?:{_BETWEEN}|(?=\\d))(.+)"
                if parts := re.fullmatch(forms, heading.strip(), re.IGNORECASE | re.DOTALL):
                    label = parts[1] or parts[2]
                    if sets.setdefault(fold(label), (label, {}))[1].setdefault(place, name) != name:
                        raise ChainsheetError(f"two columns hold the {word} of {label}. Drop one.", setting="value")
                    break
            else:
                raise ChainsheetError(
                    f"the heading [{heading}] neither starts nor ends with one of {', '.join(self.value)}. Add it to "
                    "'except', or drop or rename it.",
                    setting="value",
                )
        return list(sets.values())
