"""One step's work on the cluster, as the driver sees it: the brief that goes out, and the counts that come back."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from ...actions.base import Action
from ...actions.lookups import LookingUp
from ...model.links import ERROR_EXIT, Link
from ...model.names import fold
from ...planning.bad_rows import SETTING
from ...values.hidden import only_visible, visible
from ..context import RunContext
from ..spool import Table
from ..step_run import SAMPLE_ROWS, StepRun
from . import sizes
from .cluster import Cluster, NeedsDriver
from .moving import appended, in_order_again
from .piece_context import Brief, Flow, PieceContext, first_distinct
from .pieces import ORDER, Dealt, SharedTable, in_turn

Assemble = Callable[[int, pl.Schema, list[Dealt]], SharedTable]
"""Makes a table from the number of a flow, its columns, and what each task stored of it."""


class Job:
    def __init__(
        self, cluster: Cluster, step: StepRun, context: RunContext, action: Action, find: Callable[[Link], Table]
    ) -> None:
        self.cluster = cluster
        self.step = step
        self.context = context
        self.action = action
        self.find = find
        wanted = (exit for exit in (ERROR_EXIT, *map(fold, action.side_exits())) if step.is_wanted(exit))
        settings = (name for each in step.planned.settings for name in (fold(each.label), each.spec.field))
        self.brief = Brief(action, visible(step.incoming), frozenset(settings), frozenset(wanted))
        self.links: list[Link] = []
        """The second inputs that the action asked for."""
        self.rehearsed_schemas: list[pl.Schema] = []
        """The columns of each flow."""
        self.rehearsal = PieceContext(self.brief, self._second_input, context)

    def rehearse(self) -> None:
        """Apply the action to no rows, which shows its columns and all that it will ask."""
        flows = self.rehearsal.work(pl.DataFrame(schema=self.step.incoming))
        self.rehearsed_schemas = [flow.rows.schema if flow.rows is not None else pl.Schema() for flow in flows]

    @property
    def rehearsed_schema(self) -> pl.Schema:
        return self.rehearsed_schemas[-1]

    def as_they_are(self, _: int, schema: pl.Schema, stored: list[Dealt]) -> SharedTable:
        return SharedTable(schema, in_turn(stored))

    def reordered(self, _: int, schema: pl.Schema, stored: list[Dealt]) -> SharedTable:
        return in_order_again(self.cluster, schema, stored)

    def conclude(self, results: Sequence[list[Flow]], assemble: Assemble) -> SharedTable:
        """Count the flows, and give the main exit."""
        self.count(results, assemble)
        mains = [flows[-1] for flows in results]
        assert mains[0].schema is not None
        return assemble(len(results[0]) - 1, mains[0].schema, [flow.stored for flow in mains])

    def count(self, results: Sequence[list[Flow]], assemble: Assemble) -> None:
        """Add up the tasks' flows as one run over all the rows would have, and fill the side exits."""
        step, sides = self.step, dict[str, list[SharedTable]]()
        if len({repr([(flow.kind, flow.exit, flow.schema) for flow in flows]) for flows in results}) != 1:
            raise NeedsDriver
        watchers = iter(self.rehearsal.watchers)
        self.rehearsal.notes[:0] = [message for flows in results for message in flows[-1].notes]
        self._pass_on_log()
        for number, flows in enumerate(zip(*(flows[:-1] for flows in results), strict=True)):
            first, count = flows[0], sum(flow.count for flow in flows)
            if first.kind == "watch":
                sample = first_distinct(_samples(flows)).drop(ORDER, strict=False)
                step.afterwards.append(partial(next(watchers), count, sample))
            elif first.kind == "reject":
                self._count_bad_rows(count, flows)
            else:
                step.tally(first.exit, count, taken_away=first.kind == "divert")
            if first.schema is not None:
                sides.setdefault(first.exit, []).append(assemble(number, first.schema, [f.stored for f in flows]))
        step.afterwards.append(self._pass_on_log)
        step.sides |= {exit: [appended(self.cluster, tables)] for exit, tables in sides.items()}

    def _second_input(self, link: Link) -> pl.LazyFrame:
        """A lookup explains its misses from these rows. For other actions, the columns are enough."""
        self.links.append(link)
        table = self.find(link)
        is_studied = isinstance(self.action, LookingUp) and table.height <= sizes.BROADCAST_ROWS
        return only_visible(table.lazy() if is_studied else pl.LazyFrame(schema=table.schema))

    def _count_bad_rows(self, count: int, flows: Sequence[Flow]) -> None:
        step = self.step
        if not count:
            return
        step.tally(ERROR_EXIT, count, taken_away=self.action.on_error != "blank")
        step.first_bad.append((len(step.first_bad), _samples(flows).head(SAMPLE_ROWS).select(_REASONS)))
        if not self.context.takes_bad_rows:
            step.report.rejected = count
            link = Link(step.planned.name, ERROR_EXIT)
            raise step.bad_rows_error(f"Mend the data, send bad rows on with From {link}, or set 'on error'.")

    def _pass_on_log(self) -> None:
        while self.rehearsal.notes:
            self.context.note(self.rehearsal.notes.pop(0))
        for name, value in self.rehearsal.facts.items():
            self.context.set_fact(name, value)


_REASONS = pl.selectors.starts_with("error ") | pl.selectors.by_name(SETTING)


def _samples(flows: Sequence[Flow]) -> pl.DataFrame:
    rows = pl.concat(flow.sample for flow in flows if flow.sample is not None)
    return rows.sort(ORDER, maintain_order=True) if ORDER in rows.columns else rows


def stored(flows: list[Flow], place: Callable[[pl.DataFrame], Dealt]) -> list[Flow]:
    """The flows with their rows put away, so that only counts and samples go back to the driver."""
    for flow in flows:
        if flow.rows is not None:
            flow.schema, flow.stored, flow.rows = flow.rows.schema, place(flow.rows), None
    return flows
