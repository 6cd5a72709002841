"""Fingerprints that change whenever what a source would read does."""

import hashlib
from pathlib import Path

from ..formats.patterns import matching_files
from ..model.book import Book
from ..model.cells import split_sheet
from ..model.chain import CHAIN_PREFIX, PRODUCT_SHEETS
from ..model.names import fold, with_plain_brackets
from ..model.touch import Touch
from ..xlsx.package import Package
from ..xlsx.workbook import Workbook

_HASHED_BYTES = 16 * 1024**2


def matched_files(touch: Touch) -> list[Path]:
    """Those that a reader would find."""
    if Path(touch.target).is_file():
        return [Path(touch.target)]
    return matching_files(Path(with_plain_brackets(touch.target)))[1]


def file_state(touch: Touch) -> object:
    return [(str(path), _state_of(path)) for path in matched_files(touch)] or None


def _state_of(path: Path) -> object:
    """Times can be coarse or set back, so the content counts too: all of a small file, both ends of a large one."""
    stat = path.stat()
    digest = hashlib.sha256()
    with path.open("rb") as file:
        whole = stat.st_size <= _HASHED_BYTES
        digest.update(file.read(_HASHED_BYTES if whole else _HASHED_BYTES // 16))
        if not whole:
            file.seek(stat.st_size - _HASHED_BYTES // 16)
            digest.update(file.read())
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, digest.hexdigest()


def sheet_state(book: Book, target: str) -> object:
    """The checksums of the workbook's parts, less the other chains and reports, which editing changes."""
    named = book.named_areas()
    sheet = next((each.sheet for each in named if fold(each.name) == fold(target)), split_sheet(target)[0])
    package = Package(book.data_file(sheet))
    workbook = Workbook(package)
    passing = {
        entry.part
        for entry in workbook.worksheets()
        if fold(entry.name) != fold(sheet) and entry.name.startswith((CHAIN_PREFIX, *PRODUCT_SHEETS))
    }
    parts = {entry.part for entry in workbook.worksheets()} - passing
    parts |= {part for kind in ("styles", "sharedStrings") if (part := workbook.part_of_kind(kind))}
    checksums = sorted((each.CRC, each.file_size) for each in (package.members[part.lower()] for part in parts))
    return [each for each in named if each.sheet not in PRODUCT_SHEETS], workbook.date1904, checksums
