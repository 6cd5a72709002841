"""A workbook file as a package of parts, as it was at the moment it was opened."""

import codecs
import io
import posixpath
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import cast
from urllib.parse import unquote

from isal import isal_zlib
from lxml import etree
from msgspec import Struct

from ..model import limits
from ..model.problems import Refused
from .markup import Element, parse, serialise

_InflateError = cast("type[Exception]", isal_zlib.error)  # Its stub calls it an instance.
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    _InflateError,
    etree.XMLSyntaxError,
    struct.error,
    LookupError,
    ValueError,
    NotImplementedError,
)
_CHUNK_BYTES = 128 * 1024
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
SAVE_AS_XLSX = "Open it in Excel and save it as .xlsx."


class Relationship(Struct, frozen=True):
    id: str
    kind: str
    """The last word of its type, such as `worksheet` or `table`."""
    part: str


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class Package:
    """Part names have no leading slash, and match whatever their letter case."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        self.content = _read_file(path) if content is None else content
        if not self.content.startswith(b"PK"):
            raise Refused(_what_else(path, self.content))
        with self.explaining_damage(), zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            self.members = {
                member.filename.replace("\\", "/").lstrip("/").lower(): member for member in archive.infolist()
            }
        if sum(member.file_size for member in self.members.values()) > limits.UNZIPPED_BYTES:
            raise Refused(
                f"{path.name} unzips to more than {limits.UNZIPPED_BYTES / 1024**3:g} GB, which is the limit. "
                "Move its largest sheets into files of their own."
            )
        for member in self.members.values():
            if member.file_size > max(limits.FREELY_UNZIPPED_BYTES, member.compress_size * limits.UNZIP_RATIO):
                raise Refused(
                    f"{member.filename} in {path.name} unzips to more than {limits.UNZIP_RATIO} times its size, which "
                    "is the limit. No real data does that, so ask for the file again."
                )
        self._trees: dict[str, Element] = {}
        self.sheets_read: dict[str, bytes] = {}
        """Kept from the rehearsal of a save for the save itself."""

    def has(self, part: str) -> bool:
        return part.lower() in self.members

    def compressed(self, member: zipfile.ZipInfo) -> memoryview:
        name_length, extra_length = struct.unpack_from("<HH", self.content, member.header_offset + 26)
        start = member.header_offset + 30 + name_length + extra_length
        return memoryview(self.content)[start : start + member.compress_size]

    def chunks(self, part: str) -> Iterator[bytes]:
        """An XML part's text as UTF-8, a piece at a time, so that a reader can stop early."""
        with self.explaining_damage():
            pieces = self._inflate(self.members[part.lower()])
            first = next(pieces, b"")
            if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                first = serialise(parse(first + b"".join(pieces)))
            yield first
            yield from pieces

    def read(self, part: str) -> bytes:
        whole = io.BytesIO()
        whole.writelines(self.chunks(part))
        return whole.getvalue()

    def tree(self, part: str) -> Element:
        """A small XML part, parsed once."""
        if part.lower() not in self._trees:
            with self.explaining_damage():
                self._trees[part.lower()] = parse(self.read(part))
        return self._trees[part.lower()]

    def relationships(self, part: str) -> list[Relationship]:
        """The parts that this one points at. The package itself is the part named ""."""
        if not self.has(relationships_part(part)):
            return []
        found = []
        for link in self.tree(relationships_part(part)).iterfind("{*}Relationship"):
            if link.get("TargetMode") != "External":
                target = _resolved(part, link.get("Target", ""))
                kind = link.get("Type", "").rpartition("/")[2]
                found.append(Relationship(link.get("Id", ""), kind, target if self.has(target) else unquote(target)))
        return found

    def related(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.relationships(part) if link.kind == kind and self.has(link.part)]

    @contextmanager
    def explaining_damage(self, signs: tuple[type[Exception], ...] = _SIGNS_OF_DAMAGE) -> Iterator[None]:
        """Around code that reads the file's own numbers, names and markup, any of which may be broken."""
        try:
            yield
        except signs as error:
            raise Refused(
                f"{self.path.name} is damaged or incomplete ({error}). "
                "Open it in Excel, let Excel repair it, and save it."
            ) from error

    def _inflate(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        packed = self.compressed(member)
        inflater = isal_zlib.decompressobj(-15)
        size = checksum = 0
        for start in range(0, len(packed), _CHUNK_BYTES):
            piece = packed[start : start + _CHUNK_BYTES]
            data = bytes(piece) if member.compress_type == zipfile.ZIP_STORED else inflater.decompress(piece)
            size, checksum = size + len(data), isal_zlib.crc32(data, checksum)
            if size > member.file_size:
                break
            yield data
        if (size, checksum) != (member.file_size, member.CRC):
            raise zipfile.BadZipFile(f"{member.filename} fails its checksum")


@lru_cache(1_000)
def _resolved(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target.replace("\\", "/"))).lstrip("/")


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise Refused(f"there is no workbook {path}. Check the name and the folder.") from None
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}. Give a workbook that you may open.") from error


def _what_else(path: Path, content: bytes) -> str:
    if not content.startswith(_OLD_OFFICE_FILE):
        return f"{path.name} is {'not an .xlsx or .xlsm workbook' if content else 'empty'}. {SAVE_AS_XLSX}"
    if _ENCRYPTED_STREAM in content:
        return (
            f"{path.name} is encrypted with a password or a sensitivity label. "
            "Open it in Excel and use the ribbon, or save a copy that is not encrypted."
        )
    return f"{path.name} is in the old .xls format. {SAVE_AS_XLSX}"
