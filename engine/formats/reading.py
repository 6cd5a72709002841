"""Reading files of any format as one table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Protocol

import polars as pl
from msgspec.structs import replace

from ..model.names import plural
from ..model.problems import ChainsheetError, Unavailable
from ..values.faults import Fault
from ..values.hidden import column
from ..values.inference import Clues
from .blocks import Block
from .options import Reader, ReadOptions, Request
from .remembered import REMEMBERED_BYTES, read_once, two_at_a_time
from .settling import origin_labels, settle
from .source import Source, unpack
from .stacking import FLAW_COLUMNS, Stack, gathered
from .streaming import streamed

STREAMED_BYTES = 8 * 1024**2
_SAMPLED_FILES = 20
_NAMED_FILES = 10
_WHOLE_WORKBOOK_BYTES = 8 * 1024**2
"""Validation reads only the top of a larger one's sheets."""
# By module, so that a reader's libraries load only when its format is met.
_READERS = {
    "csv": ("delimited", "read_delimited"),
    "fixed width": ("delimited", "read_delimited"),
    "json lines": ("json_records", "read_json_lines"),
    "parquet": ("parquet", "read_parquet"),
    "json": ("json_records", "read_json"),
    "xml": ("xml_records", "read_xml"),
    "html": ("html_tables", "read_html"),
    "xml spreadsheet": ("xml_spreadsheets", "read_xml_spreadsheet"),
    "workbook": ("workbooks", "read_workbook"),
}
STREAMED = ("csv", "fixed width", "json lines", "parquet")


class Run(Protocol):
    """What reading needs of an action's context."""

    @property
    def checking(self) -> bool: ...
    @property
    def limit(self) -> int | None: ...
    @property
    def exact(self) -> bool: ...
    @property
    def takes_bad_rows(self) -> bool: ...
    @property
    def locale(self) -> str | None: ...
    @property
    def temp_folder(self) -> Path: ...
    def reject(self, rows: pl.LazyFrame, faults: Sequence[Fault]) -> pl.LazyFrame: ...
    def note(self, message: str) -> None: ...
    def was_partial(self) -> None: ...
    def tick(self) -> None: ...


def read_sources(sources: Sequence[Source], options: ReadOptions, run: Run) -> pl.LazyFrame:
    files = [found for source in sources for found in unpack(source, options.member)]
    readers = []
    for source, found in files:
        reader = reader_of(source, found, options)
        if found not in STREAMED and source.size <= (
            _WHOLE_WORKBOOK_BYTES if found == "workbook" else REMEMBERED_BYTES
        ):
            reader = partial(read_once, reader, source, repr(options), run.checking)
        readers.append((source.name, reader))
    large = sum(source.size for source, _ in files) > STREAMED_BYTES
    streams = large and all(found in STREAMED for _, found in files)
    paired = len(files) > 1 and all(found == "workbook" and each.size <= _WHOLE_WORKBOOK_BYTES for each, found in files)
    return read_table(readers, options, run, streams=streams, paired=paired)


def count_rows(source: Source, options: ReadOptions) -> int:
    readers = (reader_of(file, found, options) for file, found in unpack(source, options.member))
    return sum(len(block) for reader in readers for block in reader(Request()))


def reader_of(source: Source, found: str, options: ReadOptions) -> Reader:
    chosen = found if found in ("workbook", "parquet") else options.format or ("csv" if options.widths else found)
    module, function = _READERS[chosen]
    return partial(getattr(import_module(f".{module}", __package__), function), source, options)


def read_table(
    readers: Sequence[tuple[str, Reader]],
    options: ReadOptions,
    run: Run,
    *,
    streams: bool = False,
    paired: bool = False,
) -> pl.LazyFrame:
    """The rows of all these files, typed, less the bad ones."""
    head = 0 if run.checking else run.limit
    # A locale in the step is about this file. The workbook's is not about files written for programs.
    clues = Clues(options.locale or run.locale, points=not options.locale)
    try:
        if (
            streams
            and head is None
            and not run.exact
            and (rows := in_one_pass(readers, options, run, clues)) is not None
        ):
            return rows
        return _held(readers, options, run, clues, head, paired)
    except ChainsheetError as error:
        # The file may be mended or replaced before the run, so its contents do not make a chain invalid.
        if run.checking and not error.setting:
            raise Unavailable(error.message) from error
        raise


def _held(
    readers: Sequence[tuple[str, Reader]], options: ReadOptions, run: Run, clues: Clues, head: int | None, paired: bool
) -> pl.LazyFrame:
    stack, labels, cut_short = Stack(options), origin_labels(options), False

    def frames() -> Iterator[pl.DataFrame]:
        nonlocal cut_short
        for file, block in blocks_of(readers, run, Request(run.note, head), paired=paired):
            cut_short = cut_short or (head is not None and block.more)
            yield stack.frame(file, block, labels)

    rows = gathered(frames(), run.temp_folder)
    settlement = settle(rows, stack, options, replace(clues, provisional=cut_short), run.note)
    rows = rows.with_columns(**settlement.values).select(map(column, settlement.values))
    if head is not None:
        rows = rows.head(head + (not run.checking))
        if cut_short and not run.checking:
            run.was_partial()
    return settlement.finish(rows, run.reject)


def in_one_pass(
    readers: Sequence[tuple[str, Reader]], options: ReadOptions, run: Run, clues: Clues
) -> pl.LazyFrame | None:
    """None if the first rows do not settle the types."""
    stack, notes = Stack(options), list[str]()
    try:
        firsts = [(file, next(reader(Request(head=0)))) for file, reader in readers[:_SAMPLED_FILES]]
        sample = pl.concat([stack.frame(*first, origin_labels(options)) for first in firsts], how="diagonal_relaxed")
        stack.flawed = run.takes_bad_rows
        lanes = sample.lazy().with_columns(pl.lit(None, pl.String).alias(name) for name in FLAW_COLUMNS)
        settlement = settle(lanes, stack, options, replace(clues, must_prove=True), notes.append)
        rows = streamed(
            lambda wants: blocks_of(readers, run, Request(run.note, wants=wants)),
            lanes,
            stack,
            settlement,
            options,
            clues,
        )
    except ChainsheetError:
        return None
    for message in notes:
        run.note(message)
    return settlement.finish(rows, run.reject)


def blocks_of(
    readers: Sequence[tuple[str, Reader]], run: Run, request: Request, *, paired: bool = False
) -> Iterator[tuple[str, Block]]:
    """With a `head`, each file gives at least one block, so that every column is known."""
    seen, said, request = 0, Counter[str](), replace(request, tick=run.tick)
    for file, reader in two_at_a_time(readers, request) if paired else readers:
        prefix = f"{file}: " if file else ""
        counts = Counter[str]()
        try:
            for block in reader(replace(request, note=partial(_note, request, prefix, said))):
                run.tick()
                if block.flaws and not run.takes_bad_rows and not run.checking:
                    _refuse_flaws(block, None if request.head is None else request.head - seen)
                yield file, block
                seen += len(block)
                counts[block.sheet] += len(block)
                if block.more and request.head is not None and seen > request.head:
                    break
            else:
                for sheet, count in counts.items() if len(readers) > 1 or len(counts) > 1 else ():
                    where = f" on '{sheet}'" if len(counts) > 1 else ""
                    request.note(f"{prefix}{plural(count, 'row') if count else 'no rows'}{where}.")
        except ChainsheetError as error:
            if isinstance(error, Unavailable):
                raise
            message = error.message if file in error.message else f"in {file}, {error.message}"
            raise ChainsheetError(message, setting=error.setting) from error
    for message, count in said.items():
        if count > _NAMED_FILES:
            request.note(f"in {plural(count - _NAMED_FILES, 'more file')}: {message}")


def _note(request: Request, prefix: str, said: Counter[str], message: str) -> None:
    """What is so of many files is said of the first few, and then counted."""
    said[message] += 1
    if said[message] <= _NAMED_FILES:
        request.note(prefix + message)


def _refuse_flaws(block: Block, before: int | None) -> None:
    flaws = [flaw for place, flaw in sorted(block.flaws.items()) if before is None or place < before]
    if flaws:
        more = f" (and {len(flaws) - 1:,} more like it)" if len(flaws) > 1 else ""
        raise ChainsheetError(f"{flaws[0].message}{more}. {flaws[0].fix}, or set on error to treat it as a bad row.")
