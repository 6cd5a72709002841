"""Bytes to be read, the archives around them, and what format they are in."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, cast

from msgspec import Struct
lazy from isal import igzip, isal_zlib

from ..model import limits
from ..model.names import with_plain_brackets
from ..model.problems import ChainsheetError, Unavailable

SMALL_BYTES = 2 * 1024**2
"""A file up to this size is always read whole, so that even a preview has its exact types."""
_HEAD_BYTES = 8 * 1024
_USUAL_SHRINKING = 6
_MOST_WRAPPINGS = 3
_WORKBOOK_PARTS = {"[content_types].xml", "content.xml"}
_OTHER_FILES = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"SQLite format 3": "an SQLite database, which Read SQL reads",
}
_JSON = re.compile(r'\{\s*(?:["“}]|$)|\[\s*(?:[\[{"\]]|$|(?:-?[0-9][0-9.eE+-]*|true|false|null)\s*(?:,|\]\s*$))')
_JSON_LINES = re.compile(r"[\[{][^\n]*[\]}][ \t\r]*\n\s*[\[{]")
_HTML = re.compile(
    r"(?is)<!doctype\s+html|<(?:\w+:)?html[\s>]|<table[\s>].*<t[dh][\s>]|^<(?:head|body|meta|div|style)\b"
)


class Source(Struct, frozen=True):
    name: str
    """What messages and the file column call it."""
    path: Path | None = None
    data: bytes | None = None
    charset: str | None = None
    """The encoding that a server declared."""
    opener: Callable[[], AbstractContextManager[IO[bytes]]] | None = None
    """For what lies inside an archive."""
    unpacked_size: int = 0

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            if self.opener:
                with self.opener() as stream:
                    yield stream
            else:
                with self.path.open("rb") if self.path else io.BytesIO(self.data or b"") as stream:
                    yield stream
        except FileNotFoundError:
            raise Unavailable(f"there is no file {self.path}. Check the name and the folder.") from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno:
                raise Unavailable(
                    f"cannot read {self.name}: {error.strerror}. Close any program that has it locked, and "
                    "check that you may open it."
                ) from error
            raise ChainsheetError(f"{self.name} is damaged or incomplete ({error}). Get it again.") from error

    @property
    def size(self) -> int:
        """In bytes. For gzip it is an estimate."""
        return self.path.stat().st_size if self.path else len(self.data) if self.data else self.unpacked_size

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def read(self) -> bytes:
        if not self.opener:
            return self.head(-1)
        with self.open() as stream:
            pieces = []
            while piece := stream.read(SMALL_BYTES):
                self.check_progress(stream)
                pieces.append(piece)
            return b"".join(pieces)

    def check_unzipped(self, size: int, packed: int | None = None) -> None:
        if size > limits.UNZIPPED_BYTES:
            raise ChainsheetError(
                f"{self.name} unzips to more than {limits.UNZIPPED_BYTES / 1024**3:g} GB, which is the limit. "
                "Unzip it first."
            )
        if packed is not None and size > max(limits.FREELY_UNZIPPED_BYTES, packed * limits.UNZIP_RATIO):
            raise ChainsheetError(
                f"{self.name} unzips to more than {limits.UNZIP_RATIO} times its size, which is the limit. "
                "If you trust it, unzip it first."
            )

    def check_progress(self, stream: IO[bytes]) -> None:
        """A gzip file does not say how large it is, so it is judged by what has been read."""
        if packed := getattr(stream, "fileobj", None):
            self.check_unzipped(stream.tell(), packed.tell())


def is_litter(name: str) -> bool:
    """Lock files, and the other things that programs leave in folders."""
    return name.startswith(("~$", ".")) or name.lower() in ("thumbs.db", "desktop.ini")


def unpack(source: Source, member: str | None = None, depth: int = 0) -> list[tuple[Source, str]]:
    """The files that a source is or holds, each with its format."""
    head = source.head(_HEAD_BYTES)
    if head.startswith(b"\x1f\x8b"):
        inside = [_gunzipped(source)]
    elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if source.opener or source.size <= _HEAD_BYTES:
            source = Source(source.name, data=source.read())
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            entries = archive.infolist()
        source.check_unzipped(sum(entry.file_size for entry in entries), source.size)
        if _WORKBOOK_PARTS & {entry.filename.lower() for entry in entries}:
            return [(source, "workbook")]
        inside = _members(source, entries, member)
    else:
        return [(source, _format(source, head))]
    if depth == _MOST_WRAPPINGS:
        raise ChainsheetError(f"{source.name} is an archive inside too many others. Unzip it first.")
    return [found for each in inside for found in unpack(each, member, depth + 1)]


def _gunzipped(source: Source) -> Source:
    @contextmanager
    def opener() -> Iterator[IO[bytes]]:
        with source.open() as packed, igzip.IGzipFile(fileobj=packed) as stream:  # type: ignore[no-untyped-call]
            try:
                yield cast(IO[bytes], stream)
            except isal_zlib.error as error:  # type: ignore[misc]
                raise zlib.error(error) from error

    return Source(source.name, charset=source.charset, opener=opener, unpacked_size=source.size * _USUAL_SHRINKING)


def _members(source: Source, entries: list[zipfile.ZipInfo], pattern: str | None) -> list[Source]:
    def member(entry: zipfile.ZipInfo) -> Source:
        @contextmanager
        def opener() -> Iterator[IO[bytes]]:
            with source.open() as packed, zipfile.ZipFile(packed) as archive, archive.open(entry) as stream:
                yield stream

        if entry.flag_bits & 1:
            raise ChainsheetError(f"{source.name} is protected by a password. Unzip it first.")
        return Source(f"{source.name}/{entry.filename}", opener=opener, unpacked_size=entry.file_size)

    files = {
        entry.filename: entry
        for entry in entries
        if not entry.is_dir() and not is_litter(PurePosixPath(entry.filename).name)
    }
    wanted = with_plain_brackets((pattern or "*").lower())
    chosen = [
        name
        for name in sorted(files)
        if fnmatchcase(name.lower(), wanted) or fnmatchcase(PurePosixPath(name).name.lower(), wanted)
    ]
    if not chosen:
        held = f" It holds {', '.join(list(files)[:12])}." if files else ""
        raise ChainsheetError(f"{source.name} holds no file like {pattern or '*'}.{held}", setting="member")
    return [member(files[name]) for name in chosen]


def _format(source: Source, head: bytes) -> str:
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if head.startswith(b"PAR1") and b"\0" in head:
        return "parquet"
    for mark, what in _OTHER_FILES.items():
        if head.startswith(mark):
            raise ChainsheetError(f"{source.name} is {what}, not a table. Export its data as CSV or a workbook.")
    # Only ASCII marks matter here, so this is enough for any encoding.
    text = head.replace(b"\0", b"").decode("latin-1").lstrip("\xef\xbb\xbf\xff\xfe \t\r\n")
    name = source.name.lower().removesuffix(".gz")
    # JSON with something stray above it is better refused as JSON than taken for lines of text.
    if _JSON.match(text) or (name.endswith((".json", ".jsonl", ".ndjson")) and re.search(r"(?m)^\s*[\[{]", text)):
        first_line = re.sub(r'"(?:[^"\\]|\\.)*+"', "", text.partition("\n")[0])
        is_whole = sum(map(first_line.count, "[{")) == sum(map(first_line.count, "]}"))
        has_more_lines = is_whole and _JSON_LINES.match(text)
        named_so = name.endswith((".jsonl", ".ndjson")) and text[0] != "[" and (is_whole or "\n" not in text)
        return "json lines" if has_more_lines or named_so else "json"
    if re.match(r"<(?:[?!]|[^\s<>,;]+(?:\s[^<>]*)?>(?![,;\t][^<]*\n))", text):
        if "urn:schemas-microsoft-com:office:spreadsheet" in text and re.search(r"<(?:\w+:)?Workbook", text):
            return "xml spreadsheet"
        return "html" if _HTML.search(text) else "xml"
    return "csv"
