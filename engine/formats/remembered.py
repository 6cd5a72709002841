"""Small files that are read whole ahead of need: by validation for the run that follows, or on another thread."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Lock

from msgspec import Struct
from msgspec.structs import replace

from ..model.problems import ChainsheetError
from .blocks import Block
from .options import Reader, Request
from .source import Source

REMEMBERED_BYTES = 64 * 1024**2
"""Of files, in all. No run may follow, and the process may live on."""


class _Found(Struct, frozen=True):
    content: bytes
    blocks: list[Block]
    notes: list[str]


class _Memory:
    def __init__(self) -> None:
        self._found: dict[str, _Found] = {}
        self._bytes = 0
        self._lock = Lock()

    def take(self, key: str) -> _Found | None:
        with self._lock:
            found = self._found.pop(key, None)
            self._bytes -= len(found.content) if found else 0
        return found

    def keep(self, key: str, found: _Found) -> None:
        with self._lock:
            self._bytes += len(found.content)
            if self._bytes > REMEMBERED_BYTES:
                self._found, self._bytes = {}, len(found.content)
            self._found[key] = found


_memory = _Memory()


def read_once(reader: Reader, source: Source, options: str, checking: bool, request: Request) -> Iterator[Block]:
    key, content = f"{source.path} {source.name} {source.charset} {options}", source.read()
    found = _memory.take(key)
    if found is None or found.content != content:
        notes: list[str] = []
        found = _Found(content, list(reader(replace(request, note=notes.append))), notes)
    if checking and not any(block.more for block in found.blocks):
        _memory.keep(key, found)
    return _replayed(found.blocks, found.notes, request)


def two_at_a_time(readers: Sequence[tuple[str, Reader]], request: Request) -> Iterator[tuple[str, Reader]]:
    """The same readers, their work already done. While calamine parses one workbook, Python is free for another."""

    def done(file: str, reader: Reader) -> tuple[str, Reader]:
        notes: list[str] = []
        try:
            return file, partial(_replayed, list(reader(replace(request, note=notes.append))), notes)
        except ChainsheetError:
            # It fails again in its turn.
            return file, reader

    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(done, *zip(*readers, strict=True), buffersize=4)


def _replayed(blocks: list[Block], notes: list[str], request: Request) -> Iterator[Block]:
    for message in notes:
        request.note(message)
    return iter(blocks)
