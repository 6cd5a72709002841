"""Writing a zip whose members are copied as they are, or built and compressed on every core."""

import os
import zipfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from isal import isal_zlib

type Piece = bytes | memoryview | Callable[[], bytes]
"""A stretch of a member's content, or a function that makes it and may run on any thread."""
type Packed = tuple[zipfile.ZipInfo, Sequence[bytes | memoryview]]

_LAST_BLOCK = b"\x03\x00"
_MOST_THREADS = 8


def made(piece: Piece) -> bytes | memoryview:
    return piece() if callable(piece) else piece


def in_parallel[Result](work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    if len(pieces) <= 1:
        return [*map(work, pieces)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, pieces))


def copied_member(original: zipfile.ZipInfo, compressed: memoryview) -> Packed:
    member = zipfile.ZipInfo(original.filename, original.date_time)
    member.compress_type, member.external_attr = original.compress_type, original.external_attr
    member.CRC, member.file_size, member.compress_size = original.CRC, original.file_size, len(compressed)
    return member, [compressed]


def new_member(name: str, pieces: Sequence[Piece]) -> Packed:
    member = zipfile.ZipInfo(name)
    member.compress_type, member.CRC = zipfile.ZIP_DEFLATED, 0
    blocks = []
    for block, checksum, size in in_parallel(_deflate, pieces):
        member.CRC = isal_zlib.crc32_combine(member.CRC, checksum, size)
        member.file_size += size
        blocks.append(block)
    blocks.append(_LAST_BLOCK)
    member.compress_size = sum(map(len, blocks))
    return member, blocks


def write_zip(file: BinaryIO, members: Iterable[Packed]) -> None:
    """zipfile takes no data that is already compressed, so it is left to write only the directory."""
    with zipfile.ZipFile(file, "w") as archive:
        for member, blocks in members:
            member.header_offset = file.tell()
            file.write(member.FileHeader())
            file.writelines(blocks)
            archive.filelist.append(member)
            archive.start_dir = file.tell()


def _deflate(piece: Piece) -> tuple[bytes, int, int]:
    """Blocks that end on a full flush can be joined into one stream."""
    data = made(piece)
    deflater = isal_zlib.compressobj(1, isal_zlib.DEFLATED, -15)
    return deflater.compress(data) + deflater.flush(isal_zlib.Z_FULL_FLUSH), isal_zlib.crc32(data), len(data)
