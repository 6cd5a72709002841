"""A loader's first step."""

from datetime import datetime
from threading import Lock

import polars as pl
from msgspec import Struct, field
from pydantic import Field

from ...values.hidden import only_visible
from ..base import Category, Example
from ..context import Context, Row
from ..read_url import ReadUrl


class _Tally(Struct):
    """The totals over all the sets of variables, which are read on several threads."""

    counts: dict[str, int] = field(default_factory=lambda: {"count": 0, "requests": 0})
    lock: Lock = field(default_factory=Lock)

    def add(self, fact: str, amount: int, context: Context) -> None:
        with self.lock:
            self.counts[fact] += amount
            context.set_fact(fact, self.counts[fact])


class Extract(ReadUrl):
    """Read a loader's rows from an address or a file: CSV, JSON, XML, a workbook or a web page's table.

    It has the settings of Read URL. The address may hold ${run_date:yyyy-mm-dd} and secrets. With a From,
    each incoming row is a set of variables, and the address is read once for each.
    """

    name = "Extract"
    category = Category.ETL
    facts = ("count", "address", "requests", "started")
    example = Example(
        [("", "https://example.com/spot.csv?day=${run_date:yyyy-mm-dd}")],
        files={"spot.csv": "Code,Close\nB,24.33\n"},
        after=[["Code", "Close"], ["B", 24.33]],
    )

    max_sets: int | None = Field(default=None, ge=1, description="Read only this many of the sets of variables.")

    def choose(self, sets: pl.DataFrame, context: Context) -> pl.DataFrame:
        if self.max_sets and sets.height > self.max_sets:
            context.note(f"only the first {self.max_sets:,} of {sets.height:,} sets of variables were read")
            sets = sets.head(self.max_sets)
        fields = only_visible(sets)
        self._begin(context, fields.row(0, named=True) if fields.width else {})
        context.memory["has sets"] = True
        return sets

    def read(self, context: Context) -> pl.LazyFrame:
        if not context.checking and "has sets" not in context.memory:
            self._begin(context, None)
        rows = super().read(context).collect()
        _tally(context).add("count", rows.height, context)
        return rows.lazy()

    def count_request(self, context: Context) -> None:
        _tally(context).add("requests", 1, context)

    def _begin(self, context: Context, first: Row | None) -> None:
        context.memory["tally"] = _Tally()
        context.set_fact("started", datetime.now().replace(microsecond=0))
        context.set_fact("address", self.shown_address(context, first))


def _tally(context: Context) -> _Tally:
    tally = context.memory["tally"]
    assert isinstance(tally, _Tally)
    return tally
