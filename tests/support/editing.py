"""Workbooks to edit, and their sheets as lines of text."""

import openpyxl

from chainsheet.engine.commands.editing import apply_edit
from chainsheet.engine.xlsx.file_book import FileBook
from support.workbooks import typed_book

HEADER = "Step | Action | Setting | Value | From | When"


class Editable:
    """A saved workbook. Each call opens it afresh, as each click of a button does."""

    def __init__(self, path, sheets):
        typed_book(path, {name: rows_of(rows) if isinstance(rows, str) else rows for name, rows in sheets.items()})
        self.path = path

    @property
    def book(self):
        return FileBook(self.path)

    def do(self, edit):
        return apply_edit(self.book, edit)

    def type(self, sheet, address, value):
        workbook = openpyxl.load_workbook(self.path)
        workbook[sheet][address] = value
        workbook.save(self.path)

    def sheet(self, name="Chain A"):
        return openpyxl.load_workbook(self.path)[name]

    def lines(self, name="Chain A"):
        """Every row down to the last with a value, as read by another library."""
        rows = [["" if value is None else str(value) for value in row] for row in self.sheet(name).values]
        return "\n".join("|".join(row).rstrip("|") for row in rows).rstrip("\n").splitlines()

    def body(self, name="Chain A"):
        return self.lines(name)[1:]


def rows_of(text):
    return [[cell.strip() or None for cell in line.split("|")] for line in text.strip("\n").splitlines()]


def chain(tmp_path, text, header=HEADER, name="book.xlsx", **sheets):
    """A workbook whose `Chain A` has these rows, with cells split at `|`."""
    others = {title.replace("_", " "): rows for title, rows in sheets.items()}
    return Editable(tmp_path / name, {"Chain A": header + "\n" + text.strip("\n").rstrip(), **others})
