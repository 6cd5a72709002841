"""Places a picture that the page has painted on `ETL Tree`."""

from typing import Literal

from ...engine.commands.tree import tree
from ...engine.model.book import Book, Saved
from ...engine.model.chain import TREE_SHEET
from ...engine.model.changes import PlacePicture
from ...engine.model.names import find
from ...engine.model.problems import Refused
from ...engine.sheets.ownership import refuse_if_users

PictureKind = Literal["Call tree", "Diagram"]

_COLUMNS_AWAY = {"Call tree": 1, "Diagram": 9}
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def place_picture(book: Book, kind: PictureKind, png: bytes) -> Saved:
    """To the right of the tree's cells, so that it covers none."""
    if not png.startswith(_PNG_SIGNATURE):
        raise Refused("the browser could not paint this picture. Try another browser.")
    refuse_if_users(book, TREE_SHEET)
    if not find(TREE_SHEET, book.sheet_names()):
        tree(book, save=True)
    column = book.read_grid(TREE_SHEET).last_column + _COLUMNS_AWAY[kind]
    return book.apply([PlacePicture(TREE_SHEET, kind, png, 2, column)])
