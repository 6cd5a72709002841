"""Parts of one large file, each of which the ordinary reader takes as if it were a file."""

import io
import re
from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ...formats.blocks import Block
from ...formats.decoding import FIRST_BYTES
from ...formats.options import ReadOptions, Request
from ...formats.reading import reader_of
from ...formats.source import Source
from ...model.names import plural
from ...model.problems import ChainsheetError
from . import sizes
from .cluster import Cluster

_PLACE = re.compile(r"^(line|row) ([0-9]+)")


class Part(Struct, frozen=True):
    before: int
    """The file's lines or rows above it."""
    count: int | None
    """Its own. None for the last part, which alone may end in a footer, and alone speaks in the log."""

    @abstractmethod
    def cut(self, path: Path) -> tuple[bytes, int]:
        """A file that ends with the part, and how many of its lines are not the part's own."""

    def read(
        self, source: Source, found: str, options: ReadOptions, counted: bool, request: Request
    ) -> Iterator[Block]:
        """Raises if it might have been read differently within the whole file. `counted` logs the file's rows."""
        assert source.path is not None
        data, above = self.cut(source.path)
        shift, total, places = self.before - above, self.before - above, list[pl.Series]()
        if self.count is not None:
            options = replace(options, skip_last=0, total_row="keep")

        def note(message: str) -> None:
            if self.count is None:
                request.note(_renumbered(message, shift))

        for block in reader_of(Source(source.name, data=data), found, options)(
            replace(request, note=note, part_of=source)
        ):
            if any(flaw.code == "quote" for flaw in block.flaws.values()):
                raise ChainsheetError("a value runs on into the next part.")
            total += len(block)
            own = _below(block, above, shift)
            places.append(own.rows)
            yield own
        if not self._is_one_row_a_line(pl.concat(places)):
            raise ChainsheetError("its rows are not one to a line.")
        if counted:
            note(f"{plural(total, 'row')}.")

    def _is_one_row_a_line(self, places: pl.Series) -> bool:
        """Only then are the later parts' rows numbered rightly."""
        if self.count is None or places.is_empty():
            return self.count is None
        first = self.before + 1 if self.before else places[0]
        return bool(places[-1] == self.before + self.count == first + len(places) - 1)


class Lines(Part, frozen=True):
    """Read below the top of the file, which shows its layout."""

    start: int
    end: int

    def cut(self, path: Path) -> tuple[bytes, int]:
        with path.open("rb") as file:
            top = (file.read(FIRST_BYTES) + file.readline())[: self.start]
            file.seek(self.start)
            return top + file.read(self.end - self.start), top.count(b"\n")


class ParquetRows(Part, frozen=True):
    def cut(self, path: Path) -> tuple[bytes, int]:
        file = io.BytesIO()
        rows = _parquet(path).slice(self.before, self.count).collect()
        rows.write_parquet(file, compression="uncompressed", statistics=False)
        return file.getvalue(), 0


def parquet_parts(path: Path) -> list[Part]:
    try:
        height: int = _parquet(path).select(pl.len()).collect().item()
    except pl.exceptions.PolarsError:
        # The reader will say what is wrong with it.
        return []
    span = sizes.PIECE_ROWS
    return [ParquetRows(start, span if start + span < height else None) for start in range(0, height, span)]


def text_parts(cluster: Cluster, paths: list[Path], options: ReadOptions) -> dict[Path, list[Part]]:
    """The workers count the lines first. Text whose encoding has to be guessed is left whole."""
    span = sizes.READ_BYTES
    starts = {path: range(0, path.stat().st_size - span // 2, span) for path in paths}
    shares = [
        (path, start, None if start == own[-1] else start + span) for path, own in starts.items() for start in own
    ]
    counted = iter(cluster.map(partial(_count_lines, bool(options.encoding)), shares))
    parts: dict[Path, list[Part]] = {}
    for path, own in starts.items():
        found = [next(counted) for _ in own]
        if len(known := [each for each in found if each]) == len(found):
            befores = accumulate((each.count or 0 for each in known), initial=0)
            parts[path] = [replace(each, before=before) for each, before in zip(known, befores, strict=False)]
    return parts


def _count_lines(has_encoding: bool, share: tuple[Path, int, int | None]) -> Lines | None:
    """The lines that start between two bytes."""
    path, start, end = share
    try:
        with path.open("rb") as file:
            file.seek(max(start - 1, 0))
            start = start and start - 1 + len(file.readline())
            data = file.read() if end is None else file.read(max(end - 1 - start, 0)) + file.readline()
        if not has_encoding and not data.isascii():
            data.decode()
    except OSError, UnicodeError:
        return None
    if end is None:
        return Lines(0, None, start, start + len(data))
    # One very long line may hold all of it.
    return Lines(0, data.count(b"\n"), start, start + len(data)) if start < end else None


def _parquet(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _below(block: Block, above: int, shift: int) -> Block:
    """Its rows after the first `above` lines, numbered as in the whole file."""
    skipped = int((block.rows <= above).sum())
    columns = {name: {sort: lane[skipped:] for sort, lane in lanes.items()} for name, lanes in block.columns.items()}
    flaws = {
        place - skipped: replace(flaw, message=_renumbered(flaw.message, shift))
        for place, flaw in block.flaws.items()
        if place >= skipped
    }
    return replace(block, columns=columns, rows=block.rows[skipped:] + shift, flaws=flaws)


def _renumbered(message: str, shift: int) -> str:
    return _PLACE.sub(lambda place: f"{place[1]} {int(place[2]) + shift}", message)
