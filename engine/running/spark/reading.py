"""Read file on the workers.

As in a local run, the first rows suggest the types and every task checks its own rows against them. If any does not
fit, the files are read again, in two passes.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import cast

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ...actions.context import Context
from ...actions.reading_files import ReadFile
from ...formats.blocks import Block
from ...formats.options import Reader, ReadOptions, Request
from ...formats.reading import Run, in_one_pass
from ...formats.source import Source
from ...model.problems import ChainsheetError
from ...values.inference import Clues
from . import sizes
from .cluster import NeedsDriver
from .file_shares import FileShare, file_shares
from .job import Job
from .parsing import read_in_two_passes
from .piece_context import Brief, Flow, PieceContext
from .pieces import SharedTable
from .stage import SharedStage


class _Found(Exception):
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources


class _Finding(ReadFile):
    """Finds and logs the files as Read file does, and stops short of reading them."""

    def read_sources(self, sources: Sequence[Source], context: Context, declared: object = None) -> pl.LazyFrame:
        raise _Found(sources)


class _Guess(Struct, frozen=True):
    """Every task draws the same types from the same first rows."""

    brief: Brief
    options: ReadOptions
    clues: Clues
    first_rows: Block
    notes_on_types: int = 0

    def read(self, share: FileShare) -> list[Flow]:
        context = PieceContext(self.brief)
        flows = self.flows(share.readers(self.options), context)
        flows[-1].notes = context.notes[self.notes_on_types :]
        return flows

    def flows(self, readers: list[tuple[str, Reader]], context: PieceContext) -> list[Flow]:
        led = [(name, partial(self._after_first_rows, reader)) for name, reader in readers]
        rows = in_one_pass(led, self.options, cast(Run, context), self.clues)
        if rows is None:
            raise ChainsheetError("the first rows do not settle the types.")
        return context.end(rows)

    def _after_first_rows(self, reader: Reader, request: Request) -> Iterator[Block]:
        return reader(request) if request.head is None else iter([self.first_rows])


def reading(job: Job, *, may_guess: bool) -> SharedTable | SharedStage:
    action, context = job.action, job.context
    assert isinstance(action, ReadFile)
    sources = _sources(action, context)
    if sum(source.size for source in sources) < sizes.SPREAD_FROM_BYTES:
        raise NeedsDriver
    options = action.read_options(context, action.declared)
    clues = Clues(options.locale or context.locale, points=not options.locale)
    shares = file_shares(job.cluster, sources, options)
    job.brief.answers |= {"step": context.step, "takes bad rows": context.takes_bad_rows}
    stage = _guessing(job, options, clues, [each for own in shares for each in own]) if may_guess else None
    return stage or read_in_two_passes(job, options, clues, shares)


def _sources(action: ReadFile, context: Context) -> Sequence[Source]:
    try:
        _Finding.model_construct(**vars(action)).read(context)
    except _Found as found:
        return found.sources
    raise NeedsDriver


def _guessing(job: Job, options: ReadOptions, clues: Clues, shares: list[FileShare]) -> SharedStage | None:
    if not all(share.is_quick for share in shares):
        return None
    name, reader = replace(shares[0], part=None).readers(options)[0]
    try:
        guess = _Guess(job.brief, options, clues, next(reader(Request(head=0))))
        columns = guess.flows([(name, lambda request: iter(()))], job.rehearsal)[-1].rows
    except ChainsheetError:
        job.rehearsal.notes.clear()
        return None
    assert columns is not None
    guess = replace(guess, notes_on_types=len(job.rehearsal.notes))
    return SharedStage.of_source(job, guess.read, shares, columns.schema)
