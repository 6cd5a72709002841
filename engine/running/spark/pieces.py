"""Rows in the shared folder. Every file has a new name, so a task that is tried twice spoils nothing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from uuid import uuid4

import polars as pl
from msgspec import Struct

from ...model import limits
from ...model.problems import ChainsheetError
from ...values.hidden import HIDDEN, column
from ..spool import Table

ORDER = f"{HIDDEN}order"
"""A row's place in its table, carried while rows are out of order."""

_BUCKET = f"{HIDDEN}bucket"


class Piece(Struct, frozen=True):
    path: Path
    height: int
    span: tuple[int, int] | None = None
    """The start and size in bytes, where the file holds several pieces."""

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        with self.path.open("rb") as file:
            start, size = self.span or (0, -1)
            file.seek(start)
            rows = pl.scan_ipc(file.read(size))
        return (rows if columns is None else rows.select(map(column, columns))).collect(engine="in-memory")

    def numbered(self, first: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
        order = pl.int_range(first, first + self.height, eager=True).alias(ORDER)
        return order.to_frame() if columns is not None and not columns else self.read(columns).hstack([order])


Dealt = dict[int, Piece]
"""Pieces by the number of their bucket."""


class Store(Struct, frozen=True):
    folder: Path

    def new_path(self) -> Path:
        return self.folder / uuid4().hex

    def put(self, rows: pl.DataFrame) -> Piece:
        path = self.new_path()
        rows.write_ipc(path, compression="lz4")
        return Piece(path, rows.height)

    def keep(self, rows: pl.DataFrame, most: int) -> Dealt:
        """The rows as they stand, cut up if there are far more than `most`."""
        slices = rows.iter_slices(most) if rows.height > 2 * most else [rows]
        return {number: self.put(each) for number, each in enumerate(slices) if each.height}

    def deal(self, rows: pl.DataFrame, bucket: pl.Expr | pl.Series) -> Dealt:
        """One file for all the buckets, in each of which rows keep their order."""
        path, dealt = self.new_path(), {}
        parts = rows.with_columns(bucket.alias(_BUCKET)).partition_by(_BUCKET, as_dict=True, include_key=False)
        with path.open("wb") as file:
            for (number,), part in parts.items():
                data = part.write_ipc(None, compression="lz4").getbuffer()
                dealt[int(number)] = Piece(path, part.height, (file.tell(), len(data)))
                file.write(data)
        return dealt


def read_all(pieces: Iterable[Piece], schema: pl.Schema) -> pl.DataFrame:
    return pl.concat([piece.read() for piece in pieces] or [pl.DataFrame(schema=schema)])


def scan(pieces: Sequence[Piece], schema: pl.Schema) -> pl.LazyFrame:
    return pl.scan_ipc([piece.path for piece in pieces], glob=False) if pieces else pl.LazyFrame(schema=schema)


def by_bucket(dealings: Iterable[Dealt]) -> dict[int, list[Piece]]:
    buckets: dict[int, list[Piece]] = {}
    for dealt in dealings:
        for number, piece in dealt.items():
            buckets.setdefault(number, []).append(piece)
    return dict(sorted(buckets.items()))


def in_turn(dealings: Iterable[Dealt]) -> list[Piece]:
    return [piece for dealt in dealings for piece in dealt.values()]


def discard(*groups: Iterable[Piece]) -> None:
    """Free the room of pieces that nothing will read again."""
    for path in {piece.path for pieces in groups for piece in pieces}:
        with suppress(OSError):
            path.unlink()


def refuse_on_driver(rows: int) -> None:
    if rows > limits.SPARK_DRIVER_ROWS:
        raise ChainsheetError(
            f"this needs {rows:,} rows on the driver, and on Spark the limit for that is "
            f"{limits.SPARK_DRIVER_ROWS:,}. Filter or group the rows first, or run without --spark."
        )


class SharedTable(Table):
    """A table that the workers can read: its pieces, one after another."""

    def __init__(self, schema: pl.Schema, parts: Iterable[Piece]) -> None:
        super().__init__(schema)
        self.parts = list(parts)
        self.height = sum(part.height for part in self.parts)
        self.pieces = [(position, part.path) for position, part in enumerate(self.parts)]

    @property
    def placed(self) -> list[tuple[Piece, int]]:
        """Each piece, with the number of rows before it."""
        return list(zip(self.parts, accumulate((part.height for part in self.parts), initial=0), strict=False))

    def lazy(self) -> pl.LazyFrame:
        refuse_on_driver(self.height)
        return self.scan()

    def scan(self) -> pl.LazyFrame:
        """For those that will look at only a few of the rows."""
        return scan(self.parts, self.schema)

    def head(self, rows: int) -> pl.DataFrame:
        return scan([part for part, before in self.placed if before < rows], self.schema).head(rows).collect()
