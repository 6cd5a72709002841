"""Parsing files on the workers: small ones in batches, and large text files in stretches of whole lines."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from ...formats.decoding import FIRST_BYTES
from ...formats.options import ReadOptions, Request
from ...formats.reading import _blocks, _reader_of
from ...formats.settling import origin_labels
from ...formats.source import Source, unpack
from ...formats.stacking import Stack
from ...model.names import plural
from ...model.problems import ChainsheetError
from ...values.hidden import ORIGIN_ROW
from . import sizes
from .cluster import Cluster
from .pieces import Piece, Store

_FILES_A_TASK = 50
_LEAST_TASKS = 8


@dataclass(slots=True)
class Parsed:
    stack: Stack
    pieces: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lines: int = 0
    """In a stretch, its own."""
    rows_before: int = 0
    """What to add to its rows' numbers."""


@dataclass(frozen=True, slots=True)
class _Stretch:
    """The lines that start between two bytes. They are read below the top of the file, which shows its layout."""

    source: Source
    start: int
    end: int | None


@dataclass(frozen=True, slots=True)
class Parser:
    store: Store
    options: ReadOptions
    takes_bad_rows: bool
    piece_rows: int = field(default_factory=lambda: sizes.PIECE_ROWS)
    among_others: bool = False
    checking = False

    def tick(self) -> None:
        """Spark stops a cancelled task itself."""

    def parse(self, share: list[Source] | _Stretch) -> Parsed | None:
        """None for a stretch that might have been read differently as part of the whole file."""
        if isinstance(share, list):
            parsed = Parsed(Stack(self.options))
            self._store(parsed, self._frames(parsed, share, self.among_others))
            return parsed
        try:
            return self._parse_stretch(share)
        except ChainsheetError:
            return None

    def _parse_stretch(self, stretch: _Stretch) -> Parsed | None:
        assert stretch.source.path is not None
        top, own = _bytes_of(stretch.source.path, stretch.start, stretch.end)
        above, parsed = top.count(b"\n"), Parsed(Stack(self.options), lines=own.count(b"\n"))
        frames = list(self._frames(parsed, [Source(stretch.source.name, data=top + own)], False))
        numbers = pl.concat(frame[ORIGIN_ROW] for frame in frames)
        # Rows are numbered as lines only if no value spans lines, and nothing at the end was taken for a footer.
        if parsed.stack.flawed or (stretch.end is not None and numbers.max() != above + parsed.lines):
            return None
        parsed.rows_before = -above
        self._store(parsed, (frame.filter(pl.col(ORIGIN_ROW) > above) for frame in frames))
        return parsed

    def _frames(self, parsed: Parsed, sources: list[Source], counted: bool) -> Iterator[pl.DataFrame]:
        files = [found for source in sources for found in unpack(source, self.options.member)]
        readers = [(source.name, _reader_of(source, found, self.options)) for source, found in files]
        if counted:
            # The log counts each file's rows only where there are several.
            readers.append(("", lambda request: iter(())))
        for file, block in _blocks(readers, self, Request(parsed.notes.append)):  # type: ignore[arg-type]
            yield parsed.stack.frame(file, block, origin_labels(self.options))

    def _store(self, parsed: Parsed, frames: Iterator[pl.DataFrame]) -> None:
        held: list[pl.DataFrame] = []

        def put() -> None:
            rows = pl.concat(held, how="diagonal_relaxed")
            parsed.pieces += self.store.keep(rows, self.piece_rows).values() or [self.store.put(rows)]
            held.clear()

        for frame in frames:
            if sum(each.height for each in held) >= self.piece_rows:
                put()
            held.append(frame)
        if held:
            put()


def parse_all(cluster: Cluster, parser: Parser, sources: Sequence[Source]) -> list[Parsed]:
    """A file is read whole after all, unless each of its stretches was plainly regular."""
    parser = replace(parser, among_others=len(sources) > 1)
    plans = _plan(sources, parser.options)
    results = iter(cluster.map(parser.parse, [share for shares in plans for share in shares]))
    tried = [[next(results) for _ in shares] for shares in plans]
    joined = [_joined(shares, parts, parser.among_others) for shares, parts in zip(plans, tried, strict=True)]
    again = [
        [shares[0].source]
        for shares, parts in zip(plans, joined, strict=True)
        if not parts
        if isinstance(shares[0], _Stretch)
    ]
    whole = iter(cluster.map(parser.parse, again))
    return [part for parts in joined for part in parts or [next(whole)] if part]


def _plan(sources: Sequence[Source], options: ReadOptions) -> list[list[list[Source] | _Stretch]]:
    plans: list[list[list[Source] | _Stretch]] = []
    most = min(-(-len(sources) // _LEAST_TASKS), _FILES_A_TASK)
    batch: list[Source] = []
    for source in sources:
        if source.size > 2 * sizes.READ_BYTES and _has_lines(source, options):
            starts = range(0, source.size - sizes.READ_BYTES // 2, sizes.READ_BYTES)
            plans.append([_Stretch(source, *ends) for ends in zip(starts, [*starts[1:], None], strict=True)])
            batch = []
        elif batch and len(batch) < most and sum(each.size for each in (*batch, source)) <= sizes.READ_BYTES:
            batch.append(source)
        else:
            plans.append([batch := [source]])
    return plans


def _has_lines(source: Source, options: ReadOptions) -> bool:
    """Whether it is unpacked text in which a line feed is one byte, and no setting needs the whole of it."""
    if options.keep or options.records or options.skip_last or options.format not in (None, "csv", "json lines"):
        return False
    head = source.head(FIRST_BYTES)
    if b"\0" in head or b"\n" not in head or head.startswith((b"\x1f\x8b", b"PK")):
        return False
    return unpack(source)[0][1] in ("csv", "json lines")


def _bytes_of(path: Path, start: int, end: int | None) -> tuple[bytes, bytes]:
    """The top of the file, as far as it lies before the stretch, and the stretch."""
    with path.open("rb") as file:

        def line_from(place: int) -> int:
            file.seek(max(place - 1, 0))
            return place and place - 1 + len(file.readline())

        first, last = line_from(start), file.seek(0, io.SEEK_END) if end is None else line_from(end)
        top = min(line_from(FIRST_BYTES + 1), first)
        file.seek(0)
        above = file.read(top)
        file.seek(first)
        return above, file.read(last - first)


def _joined(shares: list[list[Source] | _Stretch], tried: list[Parsed | None], counted: bool) -> list[Parsed]:
    """Nothing, if the stretches of a file do not agree on how it is read."""
    parts = [part for part in tried if part]
    if not isinstance(shares[0], _Stretch):
        return parts
    if len(parts) < len(tried):
        return []
    *others, last = parts
    usual = others[0].notes
    added = [note for note in last.notes if note not in usual]
    if (
        any(part.notes != usual for part in others)
        or any("skipped" in note for note in usual)
        or any("read as" in note for note in added)
    ):
        return []
    before = 0
    for part in parts:
        part.rows_before, before = part.rows_before + before, before + part.lines
        part.notes = part.notes if part is last else []
    if counted:
        rows = sum(piece.height for part in parts for piece in part.pieces)
        last.notes.append(f"{shares[0].source.name}: {plural(rows, 'row')}.")
    return parts
