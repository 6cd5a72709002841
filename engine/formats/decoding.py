"""A text file as pieces of UTF-8 that end where lines do."""

import codecs
import re
from collections.abc import Iterator

lazy import chardet

from ..model import limits
from ..model.problems import ChainsheetError
from ..values.inference import Note
from .source import SMALL_BYTES, Source

FIRST_BYTES = 256 * 1024
PIECE_BYTES = 7 * 1024**2
"""From 8 MB up, polars' allocator gives each buffer back to the system, and pays for fresh memory every time."""
_TAIL_BYTES = 32 * 1024
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_WESTERN = "Windows-1252"
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "cp1251",
    "cp932",
    "gb18030",
    "cp949",
)


def pieces(source: Source, encoding: str | None, note: Note) -> Iterator[tuple[bytes, bool]]:
    """Each piece, and whether it is the last. The last holds enough lines to show what ends the file."""
    decoder = _decoder(encoding or source.charset)
    rest, old_mac = b"", None
    for raw, last in _raw_pieces(source):
        # ASCII reads the same in all of them, so the choice waits for the first bytes that tell.
        if decoder is None and (not raw.isascii() or b"\0" in raw[:100]):
            encoding = _detect(raw)
            decoder = _decoder(encoding)
            if not encoding.lower().startswith("utf-8"):
                note(f"the text was read as {encoding}. Set encoding if letters look wrong.")
        try:
            piece = rest + (decoder.decode(raw, last).encode() if decoder else raw)
        except UnicodeError as error:
            raise _not_text(source, encoding or source.charset, error) from None
        if old_mac is None:
            piece = piece.removeprefix(codecs.BOM_UTF8)
            top = piece[:_TAIL_BYTES]
            old_mac = top.count(b"\r") - top.count(b"\r\n") >= max(top.count(b"\n"), 1)
            if len(_CONTROL.findall(top.rstrip(b"\0"))) * 25 > len(top):
                raise ChainsheetError(f"{source.name} is not a table in a known format. Export it as CSV.")
        if old_mac:
            piece = piece.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if last:
            piece = piece.rstrip(b"\x1a\0")
            yield piece if piece.endswith(b"\n") else piece + b"\n", True
        elif cut := piece.rfind(b"\n") + 1:
            rest = piece[cut:]
            yield piece[:cut], False
        elif len(rest := piece) > limits.RESPONSE_BYTES:
            raise ChainsheetError(f"{source.name} has a line of more than a gigabyte. Split the file.")


def whole_text(source: Source, encoding: str | None, note: Note) -> str:
    return b"".join(piece for piece, _ in pieces(source, encoding, note)).decode()


def _raw_pieces(source: Source) -> Iterator[tuple[bytes, bool]]:
    size = SMALL_BYTES if source.size <= SMALL_BYTES else FIRST_BYTES
    with source.open() as stream:
        ahead = b""
        while True:
            raw = b"".join((ahead, stream.read(size), stream.readline(FIRST_BYTES)))
            ahead, size = stream.read(_TAIL_BYTES), PIECE_BYTES
            source.check_progress(stream)
            if len(ahead) < _TAIL_BYTES:
                yield raw + ahead, True
                return
            yield raw, False


def _detect(raw: bytes) -> str:
    found = chardet.detect_all(raw, ignore_threshold=True, include_encodings=_ENCODINGS, max_bytes=len(raw))
    # René and Renй score alike, so the commonest encoding wins a near tie.
    best = max(found, key=lambda guess: guess["confidence"] * (2 if guess["encoding"] == _WESTERN else 1))
    return best["encoding"] or _WESTERN


def _decoder(encoding: str | None) -> codecs.IncrementalDecoder | None:
    return codecs.getincrementaldecoder(checked_encoding(encoding))() if encoding else None


def checked_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
        return encoding
    except LookupError:
        raise ChainsheetError(
            f"'{encoding}' is not an encoding. Give one such as utf-8, utf-16 or windows-1252.", setting="encoding"
        ) from None


def _not_text(source: Source, encoding: str | None, error: UnicodeError) -> ChainsheetError:
    near = ""
    if isinstance(error, UnicodeDecodeError):
        before = error.object[max(error.start - 30, 0) : error.start].rpartition(b"\n")[2]
        near = f" after '{before.decode(encoding or 'utf-8', 'ignore')}'"
    return ChainsheetError(
        f"{source.name} is not {encoding} text{near}. Set encoding to the one that it was saved in, such as "
        "windows-1252, or save it as UTF-8."
    )
