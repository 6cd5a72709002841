"""Blocks from any number of files as one table, with columns matched by name."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
lazy from uuid import uuid4

import polars as pl

from ..model.memory import held_bytes
from ..values.appending import match_names
from ..values.hidden import HIDDEN, ORIGIN_FILE, ORIGIN_ROW
from ..values.lanes import Held
from .blocks import Block
from .options import ReadOptions

FILE, SHEET = f"{HIDDEN}~file", f"{HIDDEN}~sheet"
FLAW_CODE, FLAW_COLUMN, FLAW_MESSAGE = (f"{HIDDEN}~flaw {part}" for part in ("code", "column", "message"))
FLAW_COLUMNS = (FLAW_CODE, FLAW_COLUMN, FLAW_MESSAGE)
HELD_BYTES = held_bytes()


class Stack:
    """Gives each block's lanes the names that they have in the whole table."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._headers: dict[tuple[str, ...], list[str]] = {}
        self.columns: dict[str, dict[str, str]] = {}
        self.origins: dict[str, bool] = {}
        """Each file or sheet, and whether its format has decimal points."""
        self.flawed = False
        self.cells = 0

    def held(self, name: str) -> Held:
        return Held(name, self.columns[name])

    def frame(self, file: str, block: Block, labels: Iterable[str] = (ORIGIN_FILE,)) -> pl.DataFrame:
        """`labels` are the wanted ones of the columns that say where the rows are from."""
        origin = f"{file} ({block.sheet})" if file and block.sheet and self._several_sheets else file or block.sheet
        self.origins[origin] = block.points
        self.cells += len(block) * len(block.columns)
        lanes = {ORIGIN_ROW: block.rows}
        for name, found in zip(self._names(tuple(block.columns)), block.columns.values(), strict=True):
            known = self.columns.setdefault(name, {})
            for sort, values in found.items():
                lane = known.setdefault(sort, f"{sort}:{name}")
                lanes[lane] = self._cleaned(values) if values.dtype == pl.String else values
        constants = {ORIGIN_FILE: origin, FILE: file, SHEET: block.sheet}
        lanes |= {label: pl.Series([constants[label]]).new_from_index(0, len(block)) for label in labels}
        if block.flaws:
            self.flawed = True
            parts = zip(*map(attrgetter("code", "column", "message"), block.flaws.values()), strict=True)
            blank = pl.Series([None], dtype=pl.String)
            for name, texts in zip(FLAW_COLUMNS, parts, strict=True):
                lanes[name] = blank.new_from_index(0, len(block)).scatter(list(block.flaws), texts)
        return pl.DataFrame([values.alias(name) for name, values in lanes.items()])

    @property
    def _several_sheets(self) -> bool:
        return any(mark in (self._options.sheet or "") for mark in "*?")

    def _names(self, header: tuple[str, ...]) -> list[str]:
        if header not in self._headers:
            renamed = [self._options.known_as(name) for name in header]
            # Where a file has a column under both its names, they are two columns.
            own = (
                [new if renamed.count(new) == 1 else old for old, new in zip(header, renamed, strict=True)]
                if self._options.aliases
                else renamed
            )
            self._headers[header] = match_names([list(self.columns), own])[1]
        return self._headers[header]

    def _cleaned(self, texts: pl.Series) -> pl.Series:
        options = self._options
        if options.trim:
            texts = texts.str.strip_chars().replace("", None)
        for marks, meaning in ((options.blanks, None), (options.zeros, "0")):
            if marks:
                is_mark = texts.str.strip_chars().is_in(list(marks))
                texts = pl.select(pl.when(is_mark).then(pl.lit(meaning, pl.String)).otherwise(texts)).to_series()
        return texts


def gathered(frames: Iterator[pl.DataFrame], folder: Path) -> pl.LazyFrame:
    """All the frames, in memory while they are small and on disk beyond that."""
    spooled: list[pl.LazyFrame] = []
    held: list[pl.DataFrame] = []
    size = 0.0
    for frame in frames:
        held.append(frame)
        size += frame.estimated_size() + 16 * frame.height * frame.width
        if size > HELD_BYTES / (4 if spooled else 1):
            path = folder / f"{uuid4().hex}.parquet"
            pl.concat(held, how="diagonal_relaxed").write_parquet(path, compression="lz4", statistics=False)
            spooled.append(pl.scan_parquet(path, glob=False))
            held, size = [], 0
    if held:
        spooled.append(pl.concat(held, how="diagonal_relaxed", rechunk=len(held) > 20).lazy())
    return pl.concat(spooled, how="diagonal_relaxed")
