"""Sharing the reading of files among tasks: small files in batches, and large ones in parts."""

import socket
from collections.abc import Sequence
from functools import partial

from msgspec import Struct, field

from ...formats.decoding import FIRST_BYTES
from ...formats.options import Reader, ReadOptions
from ...formats.reading import STREAMED, reader_of
from ...formats.source import Source, unpack
from ...model.problems import ChainsheetError
from . import sizes
from .cluster import Cluster
from .file_parts import Part, parquet_parts, text_parts

_FILES_A_TASK = 50
_LEAST_TASKS = 8
_PARQUET_SHRINKING = 4


class File(Struct, frozen=True):
    source: Source
    size: int
    """As the driver sees it."""
    formats: frozenset[str]
    weight: int
    """Roughly its size as plain text."""
    is_packed: bool

    @classmethod
    def of(cls, source: Source, options: ReadOptions) -> File:
        inside = unpack(source, options.member)
        weight = sum(each.size * (_PARQUET_SHRINKING if found == "parquet" else 1) for each, found in inside)
        return cls(source, source.size, frozenset(found for _, found in inside), weight, inside[0][0] is not source)

    def check_seen(self) -> None:
        path = self.source.path
        if path and not (path.is_file() and path.stat().st_size == self.size):
            raise ChainsheetError(
                f"the worker {socket.gethostname()} does not see {path} as this computer did. Every machine needs "
                "it at that path, and it must not change during the run."
            )


class FileShare(Struct):
    among_others: bool
    """The log counts each file's rows only where there are several."""
    files: list[File] = field(default_factory=list)
    part: Part | None = None

    @property
    def is_quick(self) -> bool:
        """Whether its types can be checked as it is read, and its rows then held."""
        is_small = self.part is not None or sum(file.weight for file in self.files) <= 2 * sizes.READ_BYTES
        return is_small and all(file.formats <= set(STREAMED) for file in self.files)

    def readers(self, options: ReadOptions) -> list[tuple[str, Reader]]:
        for file in self.files:
            file.check_seen()
        inside = [found for file in self.files for found in unpack(file.source, options.member)]
        if self.part:
            return [
                (each.name, partial(self.part.read, each, found, options, self.among_others)) for each, found in inside
            ]
        readers = [(each.name, reader_of(each, found, options)) for each, found in inside]
        return [*readers, ("", lambda request: iter(()))] if self.among_others else readers


def file_shares(cluster: Cluster, sources: Sequence[Source], options: ReadOptions) -> list[list[FileShare]]:
    """In order: a batch of files by itself, or the parts of one file together."""
    files, several = [File.of(source, options) for source in sources], len(sources) > 1
    large = {
        path: file
        for file in files
        if file.weight > 2 * sizes.READ_BYTES and not file.is_packed and (path := file.source.path)
    }
    parts = text_parts(cluster, [path for path, file in large.items() if _has_lines(file, options)], options)
    parts |= {path: parquet_parts(path) for path, file in large.items() if "parquet" in file.formats}
    most = min(-(-len(files) // _LEAST_TASKS), _FILES_A_TASK)
    shares: list[list[FileShare]] = []
    batch: list[File] = []
    for file in files:
        if file.source.path and (own := parts.get(file.source.path)):
            shares.append([FileShare(several, [file], part) for part in own])
            batch = []
        elif 0 < len(batch) < most and sum(each.weight for each in (*batch, file)) <= sizes.READ_BYTES:
            batch.append(file)
        else:
            shares.append([FileShare(several, batch := [file])])
    return shares


def _has_lines(file: File, options: ReadOptions) -> bool:
    """Whether it is text in which a line feed is one byte, and no setting needs the whole of it."""
    lined = {None, "csv", "fixed width", "json lines"}
    if options.keep or options.records or not {options.format, *file.formats} <= lined:
        return False
    head = file.source.head(FIRST_BYTES)
    return b"\0" not in head and b"\n" in head
