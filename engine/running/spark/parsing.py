"""Reading files in two passes: parse them all as text, settle the types once, and convert each piece."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import cast

import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from ...formats.options import ReadOptions, Request
from ...formats.reading import Run, blocks_of
from ...formats.settling import Settlement, origin_labels, settle
from ...formats.stacking import Stack
from ...model.problems import ChainsheetError
from ...values.appending import match_names
from ...values.hidden import column
from ...values.inference import Clues
from . import sizes
from .file_shares import FileShare
from .job import Job, stored
from .moving import keeping
from .piece_context import Brief, Flow, PieceContext
from .pieces import Dealt, Piece, SharedTable, Store, discard


class _Parsed(Struct):
    stack: Stack
    notes: list[str]
    pieces: list[Piece] = field(default_factory=list)


class _Lanes(Struct, frozen=True):
    """A parsed piece, and the names that its lanes have in the whole."""

    piece: Piece
    names: dict[str, str]

    def scan(self) -> pl.LazyFrame:
        return pl.scan_ipc(self.piece.path, glob=False).rename(self.names, strict=False)


def read_in_two_passes(job: Job, options: ReadOptions, clues: Clues, shares: list[list[FileShare]]) -> SharedTable:
    cluster, stack = job.cluster, Stack(options)
    parsed = _parse_all(job, options, shares)
    lanes = [each for part in parsed for each in _stacked(stack, part)]
    for message in (message for part in parsed for message in part.notes):
        job.context.note(message)
    ((settlement, schema, notes),) = cluster.map(partial(_settle, stack, options, clues), [lanes])
    for message in notes:
        job.context.note(message)
    task = partial(_convert, keeping(cluster.store), job.brief, settlement, schema)
    results = cluster.map(task, [each for each in lanes if each.piece.height] or lanes[:1])
    discard(each.piece for each in lanes)
    return job.conclude(results, job.as_they_are)


def _parse_all(job: Job, options: ReadOptions, shares: list[list[FileShare]]) -> list[_Parsed]:
    """A file is read whole after all, unless each of its parts was plainly regular."""
    parse = partial(_parse, job.cluster.store, sizes.PIECE_ROWS, job.brief, options)
    results = iter(job.cluster.map(parse, [share for together in shares for share in together]))
    tried = [[next(results) for _ in together] for together in shares]
    again = [replace(own[0], part=None) for own, parts in zip(shares, tried, strict=True) if not all(parts)]
    whole = iter(job.cluster.map(parse, again))
    return [part for parts in tried for part in (parts if all(parts) else [next(whole)]) if part]


def _parse(store: Store, most: int, brief: Brief, options: ReadOptions, share: FileShare) -> _Parsed | None:
    context = PieceContext(brief)
    parsed = _Parsed(Stack(options), context.notes)
    blocks = blocks_of(share.readers(options), cast(Run, context), Request(context.note))
    try:
        for rows in _gathered((parsed.stack.frame(*each, origin_labels(options)) for each in blocks), most):
            parsed.pieces += store.keep(rows, most).values() or [store.put(rows)]
    except ChainsheetError:
        if share.part:
            return None
        raise
    return parsed


def _gathered(frames: Iterator[pl.DataFrame], most: int) -> Iterator[pl.DataFrame]:
    held: list[pl.DataFrame] = []
    for frame in frames:
        if sum(each.height for each in held) >= most:
            yield pl.concat(held, how="diagonal_relaxed")
            held = []
        held.append(frame)
    if held:
        yield pl.concat(held, how="diagonal_relaxed")


def _stacked(stack: Stack, part: _Parsed) -> list[_Lanes]:
    """Add one task's columns to those of the whole input, matching their names as for files read in turn."""
    own, names = part.stack, dict[str, str]()
    stack.origins |= own.origins
    stack.flawed |= own.flawed
    for name, sorts in zip(match_names([list(stack.columns), list(own.columns)])[1], own.columns.values(), strict=True):
        known = stack.columns.setdefault(name, {})
        names |= {lane: known.setdefault(sort, f"{sort}:{name}") for sort, lane in sorts.items()}
    changed = {old: new for old, new in names.items() if old != new}
    return [_Lanes(piece, changed) for piece in part.pieces]


def _settle(
    stack: Stack, options: ReadOptions, clues: Clues, lanes: list[_Lanes]
) -> tuple[Settlement, pl.Schema, list[str]]:
    rows, notes = pl.concat([each.scan() for each in lanes], how="diagonal_relaxed"), list[str]()
    return settle(rows, stack, options, clues, notes.append), rows.collect_schema(), notes


def _convert(
    keep: Callable[[pl.DataFrame], Dealt], brief: Brief, settlement: Settlement, schema: pl.Schema, lanes: _Lanes
) -> list[Flow]:
    context = PieceContext(brief)
    rows = pl.concat([pl.LazyFrame(schema=schema), lanes.scan()], how="diagonal_relaxed")
    rows = rows.with_columns(**settlement.values).select(map(column, settlement.values))
    return stored(context.end(settlement.finish(rows, context.reject)), keep)
