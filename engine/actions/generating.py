"""Sources that count: runs of numbers and of dates."""

from datetime import date
from decimal import Decimal
from typing import Literal, cast

import polars as pl
from pydantic import Field

from ..model.limits import GENERATED_ROWS
from ..model.problems import ChainsheetError
from ..values.converting import convert_value
from ..values.kinds import Kind
from .base import Category, Effect, Example, Source
from .context import Context
from .parts.naming import new_name

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_LARGEST = 2**62


def _places(count: int, context: Context) -> pl.LazyFrame:
    """The numbers from 0, in the column `place`."""
    return pl.select(place=pl.int_range(0 if context.checking else max(count, 0))).lazy()


def _read(text: str, kind: Kind, setting: str, context: Context) -> object:
    try:
        value = convert_value(text, kind, context.locale)
    except ChainsheetError as error:
        raise ChainsheetError(error.message, setting=setting) from error
    if value is None:
        raise ChainsheetError(f"'{setting}' is blank. Type a value.", setting=setting)
    return value


class Sequence(Source):
    """Make a column of numbers, from one up to another.

    Given a `From`, it counts once for each incoming row, so `${Qty}` repeats each row that many times.
    """

    name = "Sequence"
    category = Category.INPUT_TYPED
    effect = Effect.PURE
    example = Example([("", "30"), ("from", "10"), ("step", "10")], after=[["Number"], [10], [20], [30]])

    to: str = Field(description="The last number.")
    from_: str = Field(default="1", description="The first number.")
    step: str = Field(default="1", description="What is added each time. Below 0, it counts down.")
    into: str = Field(default="Number", description="The column's name.")

    def read(self, context: Context) -> pl.LazyFrame:
        typed = {"from": self.from_, "to": self.to, "step": self.step}
        numbers = [cast(Decimal, _read(text, Kind.DECIMAL, setting, context)) for setting, text in typed.items()]
        # Counting in whole units of the last decimal place keeps 0.1 + 0.1 + 0.1 from missing 0.3.
        scale = 10 ** max(0, *(-int(number.normalize().as_tuple().exponent) for number in numbers))
        first, last, step = (int(number * scale) for number in numbers)
        if not step:
            raise ChainsheetError("a step of 0 never gets there. Type another.", setting="step")
        if max(abs(first), abs(last), abs(step), scale) >= _LARGEST:
            raise ChainsheetError("these numbers have too many digits. Use 18 at most.", setting="to")
        units = pl.col("place") * step + first
        value = units // scale if first % scale == step % scale == 0 else (units / scale).round(len(str(scale)) - 1)
        count = (last - first) // step + 1
        if count > GENERATED_ROWS:
            raise ChainsheetError(
                f"this would make {count:,} rows, and the limit is {GENERATED_ROWS:,}. Make the range shorter.",
                setting="to",
            )
        count = count if context.limit is None else min(count, context.limit + 1)
        return _places(count, context).select(value.alias(new_name(self.into, (), "into")))


class Calendar(Source):
    """Make a column of dates, from one up to another.

    Join a table to it to see the days or months that have no rows. Months counted from the 31st fall on the
    last day of shorter ones.
    """

    name = "Calendar"
    category = Category.INPUT_TYPED
    effect = Effect.PURE
    example = Example(
        [("from", "2025-01-31"), ("to", "2025-03-31"), ("every", "month")],
        after=[["Date"], [date(2025, 1, 31)], [date(2025, 2, 28)], [date(2025, 3, 31)]],
    )

    from_: str = Field(description="The first date.")
    to: str = Field(description="The last date.")
    every: Literal["day", "weekday", "week", "month", "quarter", "year"] = Field(
        default="day", description="The distance between dates. weekday is Monday to Friday."
    )
    into: str = Field(default="Date", description="The column's name.")
    date_parts: bool = Field(
        default=False,
        description="Whether to add Year, Quarter, Month, Month name, ISO week, Day and Day name.",
    )

    def read(self, context: Context) -> pl.LazyFrame:
        first = cast(date, _read(self.from_, Kind.DATE, "from", context))
        last = cast(date, _read(self.to, Kind.DATE, "to", context))
        if months := _MONTHS.get(self.every):
            count = ((last.year - first.year) * 12 + last.month - first.month) // months + 1
            day = pl.lit(first).dt.offset_by(pl.format("{}mo", pl.col("place") * months))
        else:
            days = 7 if self.every == "week" else 1
            count = (last - first).days // days + 1
            day = (pl.lit(first).cast(pl.Int64) + pl.col("place") * days).cast(pl.Date)
        wanted = day <= last
        if self.every == "weekday":
            wanted &= day.dt.weekday() <= 5
        details = _details(day) if self.date_parts else {}
        dates = _places(count, context).filter(wanted)
        dates = dates.select(day.alias(new_name(self.into, details, "into")), **details)
        return dates if context.limit is None else dates.head(context.limit + 1)


def _details(day: pl.Expr) -> dict[str, pl.Expr]:
    return {
        "Year": day.dt.year().cast(pl.Int64),
        "Quarter": day.dt.quarter().cast(pl.Int64),
        "Month": day.dt.month().cast(pl.Int64),
        "Month name": day.dt.to_string("%B"),
        "ISO week": day.dt.week().cast(pl.Int64),
        "Day": day.dt.day().cast(pl.Int64),
        "Day name": day.dt.to_string("%A"),
    }
