"""The test input that a chain uses, from the ribbon and the panel alike.

If it lapsed unseen, the next Run would write for real. So it is kept on disk, and follows a chain whose sheet or
workbook gets another name. In doubt it follows, as a run on a test input says so and harms nothing.
"""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec

from ...engine.model.book import Book
from ...engine.model.chain import ChainTest
from ...engine.model.home import config_folder
from ...engine.model.names import fold
from ...engine.sheets.reading import read_definitions
from ...engine.values.publishing import publishing


class _Choice(msgspec.Struct, frozen=True):
    workbook: bytes
    chain: str
    test: str | None
    input_digests: list[str]
    known_chains: list[str]
    """The workbook's chains at the time. None of these can be this one under a new name."""


def chosen_test(book: Book, chain: str | None) -> str | None:
    if chain is None:
        return None
    if (own := _file(book, chain)).exists():
        return _read(own).test
    test = next((choice.test for _, choice in _under_other_names(book, chain)), None)
    if test:
        _write(book, chain, test)
    return test


def choose_test(book: Book, chain: str, test: str | None) -> None:
    has_namesake = False
    for file, choice in list(_under_other_names(book, chain)):
        if choice.workbook == _place(book) or not Path(os.fsdecode(choice.workbook)).exists():
            file.unlink(missing_ok=True)
        else:
            has_namesake = True
    if test or has_namesake:
        _write(book, chain, test or None)
    else:
        _file(book, chain).unlink(missing_ok=True)


def _under_other_names(book: Book, chain: str) -> Iterator[tuple[Path, _Choice]]:
    """The choices that may have been made for this chain, before it was renamed or saved as another file."""
    files = sorted(set(_folder().glob("*.json")) - {_file(book, chain)})
    if not files:
        return
    definitions = read_definitions(book)
    for file in files:
        if not (choice := _read(file)).test:
            continue
        same_name = choice.chain == fold(chain)
        renamed = choice.chain not in definitions.chains and fold(chain) not in choice.known_chains
        tests = [test for test in definitions.tests if fold(test.name) == fold(choice.test)]
        same_book = choice.workbook == _place(book) or any(_digest(test) in choice.input_digests for test in tests)
        if (same_name and tests) or (renamed and same_book):
            yield file, choice


def _write(book: Book, chain: str, test: str | None) -> None:
    definitions = read_definitions(book)
    digests = [_digest(each) for each in definitions.tests if fold(each.name) == fold(test or "")]
    choice = _Choice(_place(book), fold(chain), test, digests, list(definitions.chains))
    _folder().mkdir(exist_ok=True)
    with publishing(_file(book, chain)) as temporary:
        temporary.write_bytes(msgspec.json.encode(choice))


def _read(file: Path) -> _Choice:
    return msgspec.json.decode(file.read_bytes(), type=_Choice)


def _digest(test: ChainTest) -> str:
    return sha256(test.input.text.encode(errors="replace")).hexdigest()


def _place(book: Book) -> bytes:
    return os.fsencode(os.path.normcase(book.path.resolve()))


def _folder() -> Path:
    return config_folder() / "test inputs"


def _file(book: Book, chain: str) -> Path:
    return _folder() / f"{sha256(_place(book) + os.fsencode(f' {fold(chain)}')).hexdigest()[:32]}.json"
