"""Read file on the workers: parse the files as text, settle the types once for all of them, and convert each piece."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from ...actions.context import Context
from ...actions.reading_files import ReadFile
from ...formats.options import ReadOptions
from ...formats.settling import Settlement, settle
from ...formats.source import Source
from ...formats.stacking import Stack
from ...model.links import MAIN_EXIT
from ...values.appending import match_names
from ...values.hidden import ORIGIN_ROW, column
from ...values.inference import Clues
from ..step_run import without_scratch
from .job import Job, stored
from .moving import keeping
from .parsing import Parsed, Parser, parse_all
from .piece_context import Brief, Flow, PieceContext
from .pieces import Dealt, Piece, SharedTable


@dataclass(frozen=True, slots=True)
class _Lanes:
    """A parsed piece, and how it fits into the whole."""

    piece: Piece
    names: dict[str, str]
    rows_before: int

    def scan(self) -> pl.LazyFrame:
        rows = pl.scan_ipc(self.piece.path, glob=False).rename(self.names, strict=False)
        return rows.with_columns(column(ORIGIN_ROW) + self.rows_before) if self.rows_before else rows


@dataclass(slots=True)
class _Found:
    sources: list[Source] = field(default_factory=list)


class _Finding(ReadFile):
    """Finds and logs the files as Read file does, and leaves them unread."""

    found: _Found

    def read_sources(self, sources: Sequence[Source], context: Context, declared: object = None) -> pl.LazyFrame:
        self.found.sources += sources
        return pl.LazyFrame()


def reading(job: Job) -> SharedTable:
    action, context, cluster = job.action, job.context, job.cluster
    assert isinstance(action, ReadFile)
    finding = _Finding.model_construct(**dict(action), found=_Found())
    finding.read(context)
    options = action.read_options(context, action.declared)
    parsed = parse_all(cluster, Parser(cluster.store, options, context.takes_bad_rows), finding.found.sources)
    stack = Stack(options)
    lanes = [each for part in parsed for each in _stacked(stack, part)]
    clues = Clues(options.locale or context.locale, points=not options.locale)
    for message in (message for part in parsed for message in part.notes):
        context.note(message)
    ((settlement, schema, notes),) = cluster.map(partial(_settle, stack, options, clues), [lanes])
    for message in notes:
        context.note(message)
    job.brief.answers["step"] = context.step
    task = partial(_convert, keeping(cluster.store), job.brief, settlement, schema)
    return job.conclude(cluster.map(task, [each for each in lanes if each.piece.height] or lanes[:1]), job.as_they_are)


def _stacked(stack: Stack, part: Parsed) -> list[_Lanes]:
    """Add one task's columns to those of the whole input, matching their names as for files read in turn."""
    own, names = part.stack, {}
    stack.origins |= own.origins
    stack.flawed |= own.flawed
    for name, sorts in zip(match_names([list(stack.columns), list(own.columns)])[1], own.columns.values(), strict=True):
        known = stack.columns.setdefault(name, {})
        names |= {lane: known.setdefault(sort, f"{sort}:{name}") for sort, lane in sorts.items()}
    changed = {old: new for old, new in names.items() if old != new}
    return [_Lanes(piece, changed, part.rows_before) for piece in part.pieces]


def _settle(
    stack: Stack, options: ReadOptions, clues: Clues, lanes: list[_Lanes]
) -> tuple[bytes, pl.Schema, list[str]]:
    """The settlement is pickled here, since the driver has no use for what is in it."""
    import cloudpickle

    rows, notes = pl.concat([each.scan() for each in lanes], how="diagonal_relaxed"), list[str]()
    return cloudpickle.dumps(settle(rows, stack, options, clues, notes.append)), rows.collect_schema(), notes


def _convert(
    keep: Callable[[pl.DataFrame], Dealt], brief: Brief, pickled: bytes, schema: pl.Schema, lanes: _Lanes
) -> list[Flow]:
    import cloudpickle

    settlement: Settlement = cloudpickle.loads(pickled)
    context = PieceContext(brief, lambda link: pl.LazyFrame())
    rows = pl.concat([pl.LazyFrame(schema=schema), lanes.scan()], how="diagonal_relaxed")
    rows = rows.with_columns(**settlement.values).select(map(column, settlement.values))
    main = without_scratch(settlement.finish(rows, context.reject)).collect()
    return stored([*context.flows, Flow("main", MAIN_EXIT, main.height, main)], keep)
