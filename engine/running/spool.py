"""Holds tables between steps: in memory up to a budget, and beyond it on disk."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from itertools import count, groupby
from pathlib import Path
from threading import Lock, Thread
from weakref import WeakKeyDictionary

import polars as pl
from polars.io.plugins import register_io_source

from ..model.memory import held_bytes
from ..planning.temp_folder import TempFolder

MEMORY_BYTES = held_bytes()
_POLL_SECONDS = 0.1
_TEXT_BYTES = 16


class Spool:
    """The room that all of a run's tables share."""

    def __init__(self, temp: TempFolder, tick: Callable[[], None]) -> None:
        self._temp = temp
        self._tick = tick
        self._held: WeakKeyDictionary[Table, int] = WeakKeyDictionary()
        self._serial = count()
        self._lock = Lock()

    def hold(self, rows: pl.LazyFrame, *, stream: bool) -> Table:
        """Work out the rows. Streaming bounds the memory and can be cancelled, but takes longer to start."""
        if not stream:
            return Table.of(rows.collect(engine="in-memory"))
        table = Table(rows.collect_schema())

        def add(batch: pl.DataFrame) -> None:
            self._tick()
            self.add(table, batch, table.height)

        self.interruptibly(lambda: rows.sink_batches(add, engine="streaming"))
        return table

    def add(self, table: Table, batch: pl.DataFrame, position: int) -> None:
        """Safe from any thread. Batches are put in order of `position`."""
        if not batch.height:
            return
        size = _bytes_of(batch)
        with self._lock:
            table.height += batch.height
            if not table.spills and sum(self._held.values()) + size <= MEMORY_BYTES:
                self._held[table] = self._held.get(table, 0) + size
                table.pieces.append((position, batch))
                return
            # A table that does not fit goes to disk whole, which leaves the room to those that do.
            leaving = []
            if not table.spills:
                leaving, table.pieces, table.spills = table.pieces, [], True
                self._held.pop(table, None)
        for place, rows in (*leaving, (position, batch)):
            assert isinstance(rows, pl.DataFrame)
            path = self._temp.make() / f"spool-{next(self._serial)}.arrow"
            rows.write_ipc(path)
            table.pieces.append((place, path))

    def interruptibly(self, work: Callable[[], object]) -> None:
        """polars cannot be stopped in mid-sort, so a cancelled query is left to end at its next tap."""
        done: Future[object] = Future()

        def attempt() -> None:
            try:
                done.set_result(work())
            except BaseException as error:
                done.set_exception(error)

        Thread(target=attempt, daemon=True).start()
        while not wait([done], _POLL_SECONDS).done:
            self._tick()
        done.result()


class Table:
    """Rows that have been worked out, and can be read any number of times."""

    def __init__(self, schema: pl.Schema) -> None:
        self.schema = schema
        self.height = 0
        self.spills = False
        self.pieces: list[tuple[int, pl.DataFrame | Path]] = []

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Table:
        table = cls(rows.schema)
        table.height = rows.height
        table.pieces.append((0, rows))
        return table

    @property
    def in_memory(self) -> bool:
        return not any(isinstance(piece, Path) for _, piece in self.pieces)

    def lazy(self) -> pl.LazyFrame:
        frames = []
        for on_disk, run in groupby(self._ordered(), key=lambda piece: isinstance(piece, Path)):
            pieces = list(run)
            if on_disk:
                frames.append(_scan([piece for piece in pieces if isinstance(piece, Path)], self.schema))
            else:
                frames.append(pl.concat([piece for piece in pieces if isinstance(piece, pl.DataFrame)]).lazy())
        if len(frames) == 1:
            return frames[0]
        return pl.concat(frames) if frames else pl.LazyFrame(schema=self.schema)

    def batches(self) -> Iterator[pl.DataFrame]:
        return (pl.read_ipc(piece) if isinstance(piece, Path) else piece for piece in self._ordered())

    def head(self, rows: int) -> pl.DataFrame:
        return self.lazy().head(rows).collect()

    def _ordered(self) -> list[pl.DataFrame | Path]:
        return [piece for _, piece in sorted(self.pieces, key=lambda each: each[0])]


def _bytes_of(batch: pl.DataFrame) -> int:
    """polars' estimate leaves out the place that each text has in its column."""
    return int(batch.estimated_size()) + _TEXT_BYTES * batch.height * batch.dtypes.count(pl.String())


def _scan(paths: list[Path], schema: pl.Schema) -> pl.LazyFrame:
    """One file at a time, since polars' own scan reads hundreds of megabytes ahead."""

    def frames(
        wanted: list[str] | None, where: pl.Expr | None, most: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        for path in paths:
            rows = pl.read_ipc(path, columns=wanted)
            if most is not None:
                rows, most = rows.head(most), most - rows.height
            yield rows if where is None else rows.filter(where)
            if most is not None and most <= 0:
                return

    return register_io_source(frames, schema=schema, is_pure=True)
