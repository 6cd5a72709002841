"""The settings that the actions which read tables share."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import polars as pl
from pydantic import Field

from ..model.names import fold, split_outside_brackets, unbracket
from ..model.problems import ChainsheetError
from .base import Source
from .context import Context
from .settings import Names
lazy from ..formats import source as files
lazy from ..formats.options import ReadOptions
lazy from ..formats.reading import count_rows, read_sources
lazy from ..values.converting import parse_declaration
lazy from ..values.locales import conventions_of

LOCALE_HELP = "Settles dates and numbers that can be read two ways: en-GB, en-US, de-DE."
DECLARED_HELP = "The column's type, which is then never guessed, and perhaps a format: date dd/mm/yyyy."


class ReadsCells(Source):
    """What applies to a sheet as much as to a file."""

    locale: str | None = Field(default=None, description=LOCALE_HELP)
    header: str | None = Field(
        default=None, description="The header's row number, a name that is in it, or none. Found if left blank."
    )
    header_rows: int | None = Field(default=None, ge=0, le=20, description="How many rows the header has.")
    names: Names = Field(default=(), description="Names for the columns, from the left.")
    aliases: Names = Field(default=(), description="Other names that a column goes by: Quantity = Qty.")
    skip_last: int | None = Field(default=None, ge=0, le=1000, description="How many of the last rows are not data.")
    total_row: Literal["drop", "keep"] = Field(default="drop", description="Keep reads rows of totals as data.")
    other_tables: Literal["refuse", "skip", "keep"] = Field(
        default="refuse", description="What becomes of another table below the first. Keep reads it as more rows."
    )
    merged: Literal["labels", "all", "none"] = Field(
        default="labels", description="Which merged cells repeat their value. Labels leaves amounts in one row."
    )
    types: Literal["guess", "text"] = Field(default="guess", description="Text reads every undeclared column as text.")
    trim: bool = Field(default=False, description="Take the spaces from both ends of text.")
    blanks: Names = Field(default=(), description="Values that mean a blank, such as n/a or #N/A.")
    zeros: Names = Field(default=(), description="Values that mean 0, such as a dash.")
    keep: Names = Field(
        default=(),
        description="Values outside the rows, added as columns, each by its label, cell or path: Closing = Balance.",
    )
    row_column: str | None = Field(default=None, description="Add a column of this name with the row's number.")

    def read_options(self, context: Context, declared: Mapping[str, str]) -> ReadOptions:
        given: dict[str, Any] = {}
        for name in set(ReadOptions.__struct_fields__) & type(self).model_fields.keys() - {"declared"}:
            value = getattr(self, name)
            given[name] = (value.strip() or None) if isinstance(value, str) and name != "separator" else value
        for name in ("names", "blanks", "zeros"):
            given[name] = tuple(map(unbracket, given[name]))
        for name in ("file_column", "sheet_column", "row_column"):
            given[name] = given.get(name) and unbracket(given[name])
        given["aliases"] = {fold(old): new for old, new in _pairs(self.aliases, "aliases", "Quantity = Qty")}
        given["keep"] = dict(_pairs(self.keep, "keep"))
        given["widths"] = _widths(given.get("widths", ()))
        given["declared"] = {}
        for name, text in declared.items():
            with context.blaming(f"[{name}]"):
                given["declared"][name] = parse_declaration(text)
        if self.locale:
            conventions_of(self.locale)
        return ReadOptions(**given, workbook_locale=context.locale)


class ReadsTables(ReadsCells):
    """An action that reads bytes in any format."""

    sheet: str | None = Field(
        default=None, description="A workbook's sheet, by name, position or pattern. Else the first visible one."
    )
    table: str | None = Field(
        default=None,
        description="In a workbook, a table, name or range. In a web page, a position or CSS selector.",
    )
    records: str | None = Field(default=None, description="In JSON or XML, the path to the rows: orders.lines.")
    encoding: str | None = Field(default=None, description="Such as utf-8 or windows-1250. Found if left blank.")
    separator: str | None = Field(default=None, description="One character, tab or space. Found if left blank.")
    widths: Names = Field(default=(), description="For fixed-width text, each column's number of characters.")
    short_lines: Literal["refuse", "pad"] = Field(
        default="refuse", description="Whether a line with too few values is a fault, or ends in blanks."
    )
    format: Literal["csv", "fixed width", "json", "json lines", "xml", "html"] | None = Field(
        default=None, description="The format of text, where its content misleads."
    )
    member: str | None = Field(default=None, description="In a zip, the name or pattern of the files to read.")
    file_column: str | None = Field(default=None, description="Add a column of this name with the file's name.")
    sheet_column: str | None = Field(default=None, description="Add a column of this name with the sheet's name.")

    def read_sources(
        self, sources: Sequence[files.Source], context: Context, declared: Mapping[str, str] | None = None
    ) -> pl.LazyFrame:
        """All of them as one table."""
        return read_sources(sources, self.read_options(context, declared or {}), context)

    def count_records(self, source: files.Source, context: Context) -> int:
        return count_rows(source, self.read_options(context, {}))


def _pairs(entries: Sequence[str], setting: str, example: str | None = None) -> list[tuple[str, str]]:
    """`Name = other` for each entry. With no `example`, a lone entry stands for both."""
    pairs = []
    for entry in entries:
        sides = [unbracket(side) for side in split_outside_brackets(entry, "=")]
        if not all(sides) or len(sides) > 2 or (example and len(sides) < 2):
            raise ChainsheetError(f"'{entry}' is not a pair. Write it like {example or 'Total = B2'}.", setting=setting)
        pairs.append((sides[0].rstrip(":"), sides[-1]))
    return pairs


def _widths(entries: Sequence[str]) -> tuple[int, ...]:
    if not all(entry.isdecimal() and 0 < int(entry[:9]) < 1_000_000 for entry in entries):
        raise ChainsheetError("widths must be whole numbers. Write them like 10, 25, 8.", setting="widths")
    return tuple(map(int, entries))
