"""Steps that are applied to each piece as it lies."""

from collections.abc import Callable, Mapping
from functools import partial

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ...actions.filling import RowNumber
from ...model.links import Link
from ...values.hidden import only_visible
from .cluster import NeedsDriver
from .job import Job, stored
from .moving import keeping
from .piece_context import Brief, Flow
from .pieces import Dealt, Piece, SharedTable, read_all, refuse_on_driver

Rows = tuple[list[Piece], pl.Schema]


class Turn(Struct, frozen=True):
    """A step, with the rows that it gets as second inputs."""

    brief: Brief
    seconds: Mapping[Link, Rows]

    @classmethod
    def of(cls, job: Job) -> Turn:
        """With all of each second input."""
        whole = {link: job.cluster.share(job.find(link)) for link in job.links}
        for other in whole.values():
            refuse_on_driver(other.height)
        return cls(job.brief, {link: (other.parts, other.schema) for link, other in whole.items()})

    def apply(self, rows: pl.DataFrame) -> list[Flow]:
        return self.brief.apply(rows, {link: only_visible(read_all(*other)) for link, other in self.seconds.items()})


def by_rows(job: Job, table: SharedTable) -> SharedTable:
    task = partial(_apply_to_piece, keeping(job.cluster.store), Turn.of(job))
    return job.conclude(job.cluster.map(task, [([part], table.schema) for part in table.parts]), job.as_they_are)


def numbering(job: Job, table: SharedTable) -> SharedTable:
    action = job.action
    assert isinstance(action, RowNumber)
    starts = ((part, {"start": action.start + before * action.step}) for part, before in table.placed)
    briefs = ((part, replace(job.brief, action=action.model_copy(update=start))) for part, start in starts)
    return _apply_to_each(job, [(Turn(brief, {}), ([part], table.schema)) for part, brief in briefs])


def appending(job: Job, table: SharedTable) -> SharedTable:
    """Each piece is appended to the other tables' columns, with none of their rows."""
    others = {link: job.cluster.share(job.find(link)) for link in job.links}
    if len(others) < len(job.links):
        raise NeedsDriver
    none: dict[Link, Rows] = {link: ([], other.schema) for link, other in others.items()}
    shares = [(Turn(job.brief, none), ([part], table.schema)) for part in table.parts]
    for link, other in others.items():
        turns = (Turn(job.brief, none | {link: ([part], other.schema)}) for part in other.parts)
        shares += [(turn, ([], table.schema)) for turn in turns]
    return _apply_to_each(job, shares)


def _apply_to_each(job: Job, shares: list[tuple[Turn, Rows]]) -> SharedTable:
    return job.conclude(job.cluster.map(partial(_apply_to_share, keeping(job.cluster.store)), shares), job.as_they_are)


def _apply_to_share(keep: Callable[[pl.DataFrame], Dealt], share: tuple[Turn, Rows]) -> list[Flow]:
    return _apply_to_piece(keep, *share)


def _apply_to_piece(keep: Callable[[pl.DataFrame], Dealt], turn: Turn, rows: Rows) -> list[Flow]:
    return stored(turn.apply(read_all(*rows)), keep)
