"""Steps that report, stop or end a chain."""

import polars as pl
from pydantic import Field

from ..model.problems import ChainsheetError
from ..model.template import Template
from .base import Action, Category, Example, Reach
from .context import Context
from .settings import Text

_MOST_LOGGED = 1_000
_MOST_IN_A_FAILURE = 10


def _messages(message: Template, rows: pl.LazyFrame, context: Context, most: int) -> list[str]:
    """One for each row if the message names a field, else one. None for no rows, unless there is a `When`."""
    text = context.render(message, rows)
    count: int = 0 if context.checking else rows.select(pl.len()).collect().item()
    if context.checking or not (count or context.conditional):
        return []
    rows = rows.head(most if context.fields_in(message) else 1) if count else rows.clear(1)
    texts: list[str] = rows.with_columns(text.alias("text")).collect()["text"].to_list()
    return [*texts, f"and {count - most:,} more"] if len(texts) == most < count else texts


class Log(Action):
    """Put a message in the log, and pass the rows on.

    A message that names a field is logged for each row, up to 1,000 times; any other is logged once.
    With no rows nothing is logged, unless the step has a `When`.
    """

    name = "Log"
    category = Category.CONTROL
    reach = Reach.TABLE
    keeps_rows = keeps_columns = True
    example = Example([("", "Order ${Order} is late")], before=[["Order"], [1041]], after=[["Order"], [1041]])

    message: Text = Field(description="What to log.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        for message in _messages(self.message, rows, context, _MOST_LOGGED):
            context.note(message)
        return rows


class Fail(Action):
    """Fail with a message of your own if any row arrives.

    With a `When`, it fails whenever that holds, even with no rows.
    """

    name = "Fail"
    category = Category.CONTROL
    reach = Reach.TABLE
    keeps_rows = keeps_columns = True
    example = Example(
        [("", "Order ${Order} has no price")], before=[["Order"], [1041]], fails="Order 1041 has no price"
    )

    message: Text = Field(description="Why the step failed.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if messages := _messages(self.message, rows, context, _MOST_IN_A_FAILURE):
            raise ChainsheetError("; ".join(messages), setting="message")
        return rows


class Finish(Action):
    """Mark the rows that are the chain's result.

    Steps below it, such as handlers, still run. If several Finish steps run, their rows are appended.
    """

    name = "Finish"
    category = Category.CONTROL
    fuses = keeps_rows = keeps_columns = True
    example = Example([], before=[["Order"], [1041]], after=[["Order"], [1041]])

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        return rows
