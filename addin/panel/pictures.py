"""Places a picture that the page has painted on `ETL Tree`."""

from ...engine.commands.tree import tree
from ...engine.model.book import Book, Saved
from ...engine.model.chain import TREE_SHEET
from ...engine.model.changes import PlacePicture
from ...engine.model.names import find
from ...engine.model.problems import Refused

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def place_picture(book: Book, name: str, png: bytes) -> Saved:
    """To the right of the tree's cells, so that it covers none."""
    if not png.startswith(_PNG_SIGNATURE):
        raise Refused("the browser could not paint this picture. Try another browser.")
    if not find(TREE_SHEET, book.sheet_names()):
        tree(book, save=True)
    return book.apply([PlacePicture(TREE_SHEET, name, png, 2, book.read_grid(TREE_SHEET).last_column + 2)])
