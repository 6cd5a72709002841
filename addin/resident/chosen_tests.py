"""The test input that a chain uses, from the ribbon and the panel alike.

It is kept on disk: if it lapsed unseen, the next Run would write for real.
"""

import os
from hashlib import sha256
from pathlib import Path

from ...engine.model.book import Book
from ...engine.model.home import config_folder
from ...engine.model.names import fold


def chosen_test(book: Book, chain: str | None) -> str | None:
    path = _file(book, chain or "")
    return path.read_text("utf-8") if path.exists() else None


def choose_test(book: Book, chain: str, test: str | None) -> None:
    path = _file(book, chain)
    if test:
        path.parent.mkdir(exist_ok=True)
        path.write_text(test, "utf-8")
    else:
        path.unlink(missing_ok=True)


def _file(book: Book, chain: str) -> Path:
    name = os.fsencode(f"{os.path.normcase(book.path.resolve())} {fold(chain)}")
    return config_folder() / "test inputs" / sha256(name).hexdigest()[:32]
