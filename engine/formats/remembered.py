"""Validation reads all of a file that cannot be streamed, and the run that follows takes over what it found."""

from collections.abc import Iterator
from threading import Lock

from msgspec import Struct
from msgspec.structs import replace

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
    for message in found.notes:
        request.note(message)
    return iter(found.blocks)
