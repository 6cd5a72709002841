"""Keeping some of the rows, by their place or by chance."""

import re
from typing import ClassVar

import polars as pl
from pydantic import Field

from ..model.problems import ChainsheetError
from ..values.hidden import scratch_name
from .base import Category, Example, Reach
from .context import Context
from .parts.grouped import Grouped
from .parts.keys import within_groups
from .parts.order import parse_order
from .settings import Names

_SIZE = re.compile(r"(?P<count>\d{1,15})|(?P<percent>100|\d{0,2}(?:\.\d+)?(?<=\d)) ?%|(?P<share>0?\.\d+)")


class Picking(Grouped):
    category = Category.ROWS
    exits = ("rest",)
    fuses = keeps_rows = keeps_columns = True

    def keep(self, rows: pl.LazyFrame, where: pl.Expr, context: Context) -> pl.LazyFrame:
        """`where` is worked out within each group."""
        kept = scratch_name()
        rows = rows.with_columns(within_groups(where, self.by, rows.collect_schema()).alias(kept))
        return context.divert("rest", rows, ~pl.col(kept))


class KeepEnd(Picking):
    main = "count"
    from_end: ClassVar[bool]

    count: int = Field(default=1, ge=0, le=10**15, description="How many rows to keep.")
    order: Names = Field(default=(), description="Sort by these columns first, as in Sales desc.")
    skip: int = Field(default=0, ge=0, le=10**15, description="How many rows to pass over before those.")

    def reach_here(self) -> Reach:
        return Reach.TABLE if self.order else super().reach_here()

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        # A blank is neither the largest nor the latest, so it goes to the end that is not kept.
        rows = parse_order(self.order, rows.collect_schema(), "order").sort(rows, blanks_last=not self.from_end)
        place = pl.int_range(pl.len())
        place = place.reverse() if self.from_end else place
        return self.keep(rows, place.is_between(self.skip, self.skip + self.count, closed="left"), context)


class KeepFirst(KeepEnd):
    """Keep the first rows of the table, or of each group. The others leave by the `rest` exit."""

    name = "Keep first"
    from_end = False
    example = Example(
        [("", "2"), ("order", "Sales desc")],
        before=[["Branch", "Sales"], ["York", 5], ["Hull", 2], ["Bath", 9]],
        after=[["Branch", "Sales"], ["Bath", 9], ["York", 5]],
        exits={"rest": [["Branch", "Sales"], ["Hull", 2]]},
    )


class KeepLast(KeepEnd):
    """Keep the last rows of the table, or of each group. The others leave by the `rest` exit."""

    name = "Keep last"
    from_end = True
    example = Example(
        [("", "1"), ("by", "SKU")],
        before=[["SKU", "Price"], ["A1", 5], ["B2", 2], ["A1", 6]],
        after=[["SKU", "Price"], ["B2", 2], ["A1", 6]],
        exits={"rest": [["SKU", "Price"], ["A1", 5]]},
    )


class Sample(Picking):
    """Keep rows picked at random, or every so many. The others leave by the `rest` exit.

    The rows keep their order, and the same table and seed give the same sample.
    """

    name = "Sample"
    main = "size"
    example = Example(
        [("every", "2")],
        before=[["Invoice"], [101], [102], [103], [104], [105]],
        after=[["Invoice"], [101], [103], [105]],
    )

    size: str | None = Field(default=None, description="A number of rows, or a percentage, which is rounded up.")
    every: int | None = Field(default=None, ge=1, le=10**15, description="Instead: the first row of every so many.")
    seed: int = Field(default=1, ge=0, le=10**15, description="Another number gives another sample.")

    def reach_here(self) -> Reach:
        return super().reach_here() if self.every else Reach.TABLE

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if self.every and not self.size:
            return self.keep(rows, pl.int_range(pl.len()) % self.every == 0, context)
        size = _SIZE.fullmatch((self.size or "").strip())
        if self.every or size is None:
            raise ChainsheetError("type a size such as 100 or 5%, or else set 'every'.", setting="size")
        share = float(size["share"] or 0) + float(size["percent"] or 0) / 100
        wanted = int(size["count"]) if size["count"] else (pl.len() * share).round(6).ceil()
        lot = scratch_name()
        rows = rows.with_columns(pl.int_range(pl.len()).shuffle(self.seed).alias(lot))
        drawn = pl.col(lot).rank("ordinal") - 1 if self.by else pl.col(lot)
        return self.keep(rows, drawn < wanted, context)
