"""Cutting text into columns or rows, and joining columns into one."""

from itertools import accumulate
from typing import Literal

import polars as pl
from pydantic import Field

from ..formulas.patterns import group_in_every_match
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import scratch_name
from .base import Action, Category, Example
from .context import Context
from .parts.lists import one_row_for_each_item
from .parts.literals import separator
from .parts.naming import in_place_of, new_name, new_names
from .parts.text import checked_pattern, or_blank, text_of
from .settings import Column, Columns, Names


class Splitting(Action):
    category = Category.TEXT
    fuses = True

    column: Column = Field(description="The column to split.")
    at: str = Field(
        default=",",
        description='The separator: text, or space, tab or line break. Quotes show its spaces, as in " - ".',
    )
    pattern: bool = Field(default=False, description="Whether the separator is a regular expression.")
    quoted: bool = Field(default=False, description="Whether double quotes protect a piece that holds the separator.")
    trim: bool = Field(default=True, description="Whether to remove the spaces around each piece.")

    def pieces(self, text: pl.Expr) -> pl.Expr:
        if not separator(self.at):
            raise ChainsheetError("the separator is empty. Type one, or the word space.", setting="at")
        if self.quoted:
            return self.matched_pieces(text, ended=False)
        return text.str.split(self._regex() if self.pattern else separator(self.at), literal=not self.pattern)

    def matched_pieces(self, text: pl.Expr, *, ended: bool) -> pl.Expr:
        """The pieces, each with the separator that ends it if `ended`."""
        unit = '(?:"[^"]*"|(?s:.))' if self.quoted else "(?s:.)"
        pattern = f"({unit}*?)(?:{self._regex()}|$)"
        whole = text.str.extract_all(pattern)
        pieces = whole if ended else group_in_every_match(text, pattern, 1)
        # No match is found for the empty piece after a last separator.
        open_ended = whole.list.last().str.contains(f"(?:{self._regex()})$") & (text != "")
        return pl.when(open_ended).then(pieces.list.concat(pl.lit(""))).otherwise(pieces)

    def finished(self, piece: pl.Expr) -> pl.Expr:
        piece = piece.str.strip_chars() if self.trim else piece
        if self.quoted:
            inside = piece.str.extract(r'(?s)^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
            piece = pl.coalesce(inside, piece)
        return or_blank(piece)

    def _regex(self) -> str:
        return checked_pattern(self.at, "at") if self.pattern else pl.escape_regex(separator(self.at))


class SplitColumn(Splitting):
    """Split a column into several, at a separator or by widths.

    The new columns take its place and are text: Convert gives them another type. Missing pieces are blank.
    Nothing is lost: where there are too many pieces, the last column gets all that is left.
    """

    name = "Split column"
    keeps_rows = True
    example = Example(
        [("", "Account"), ("at", '" - "'), ("into", "Code, Name")],
        before=[["Account", "Sum"], ["0720 - Travel - air", 5], ["0610", 9]],
        after=[["Code", "Name", "Sum"], ["0720", "Travel - air", 5], ["0610", None, 9]],
    )

    into: Names = Field(description="The new columns.")
    widths: Names = Field(default=(), description="Cut by numbers of characters instead, such as 4, 2, 2.")
    from_: Literal["start", "end"] = Field(
        default="start", description="With end, pieces are counted from the end and the first column gets the rest."
    )
    extra: Literal["keep", "drop", "error"] = Field(
        default="keep", description="Whether pieces with no column are kept, dropped or make a bad row."
    )
    keep_original: bool = Field(default=False, description="Whether the split column stays too.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        names = new_names(self.into, (name for name in schema if self.keep_original or name != self.column), "into")
        text = text_of(self.column, schema)
        if self.widths:
            parts, too_many = self._by_width(text)
        else:
            held = scratch_name()
            rows = rows.with_columns(self.pieces(text).alias(held))
            parts, too_many = self._by_separator(text, pl.col(held))
        if self.extra == "error":
            message = pl.format("'{}' is too long for " + plural(len(names), "column"), text)
            rows = context.reject(rows, [Fault(too_many, self.column, "#VALUE!", message, "into")])
            parts = [pl.when(~too_many).then(part) for part in parts]
        added = [self.finished(part).alias(name) for part, name in zip(parts, names, strict=True)]
        return in_place_of(rows, [self.column], added, self.keep_original)

    def _by_separator(self, text: pl.Expr, pieces: pl.Expr) -> tuple[list[pl.Expr], pl.Expr]:
        count = len(self.into)
        surplus = (pieces.list.len().cast(pl.Int64) - count).clip(0)
        forwards = self.from_ == "start"
        parts = [pieces.list.get(n if forwards else surplus + n, null_on_oob=True) for n in range(count)]
        if self.extra == "keep":
            plain = not self.pattern and not self.quoted
            whole = pieces if plain else self.matched_pieces(text, ended=True)
            bare = pieces if plain or self.quoted else self.matched_pieces(text, ended=False)
            last = surplus.fill_null(0)
            rest = (
                whole.list.slice(count - 1) if forwards else whole.list.head(last).list.concat(bare.list.slice(last, 1))
            )
            joined = rest.list.join(separator(self.at) if plain else "")
            place = -1 if forwards else 0
            parts[place] = pl.when(surplus > 0).then(joined).otherwise(parts[place])
        return parts, surplus > 0

    def _by_width(self, text: pl.Expr) -> tuple[list[pl.Expr], pl.Expr]:
        count = len(self.into)
        if count - len(self.widths) not in (0, 1) or not all(w.isdecimal() and len(w) < 6 for w in self.widths):
            raise ChainsheetError(
                f"type a whole number for each of the {count} columns; the one that gets the rest needs none.",
                setting="widths",
            )
        forwards = self.from_ == "start"
        widths = [int(width) for width in (self.widths if forwards else reversed(self.widths))]
        starts = [0, *accumulate(widths)]
        length = text.str.len_chars().cast(pl.Int64)
        parts = []
        for n in range(count):
            left = text.str.slice(starts[n]) if forwards else text.str.head((length - starts[n]).clip(0))
            open_ended = n == len(widths) or (n == count - 1 and self.extra == "keep")
            parts.append(left if open_ended else (left.str.head if forwards else left.str.tail)(widths[n]))
        return parts if forwards else parts[::-1], (length > starts[-1]) & (count == len(widths))


class SplitToRows(Splitting):
    """Split a column at a separator, and give each piece a row of its own.

    The other columns are repeated. A row with no piece stays, with a blank.
    """

    name = "Split to rows"
    example = Example(
        [("", "Tags"), ("at", ";"), ("position", "No")],
        before=[["SKU", "Tags"], ["A1", "red; large"], ["B2", None]],
        after=[["SKU", "Tags", "No"], ["A1", "red", 1], ["A1", "large", 2], ["B2", None, None]],
    )

    into: str | None = Field(default=None, description="A new column for the piece. Left blank, it replaces the text.")
    position: str | None = Field(default=None, description="A new column for the piece's number, from 1.")
    skip_blanks: bool = Field(default=False, description="Whether to leave out pieces with nothing in them.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        name = new_name(self.into, schema, "into") if self.into else self.column
        pieces = self.pieces(or_blank(text_of(self.column, schema)))
        if self.skip_blanks:
            pieces = pieces.list.filter(self.finished(pl.element()).is_not_null())
        rows = one_row_for_each_item(rows.with_columns(pieces.alias(name)), [name], self.position)
        return rows.with_columns(self.finished(text_of(name, rows.collect_schema())).alias(name))


class MergeColumns(Action):
    """Join columns into one text, like TEXTJOIN. It takes the place of the first of them."""

    name = "Merge columns"
    category = Category.TEXT
    fuses = keeps_rows = True
    example = Example(
        [("", "Street, Town"), ("into", "Address"), ("separator", '", "')],
        before=[["Street", "Town"], ["1 Mill Lane", "York"], [None, "Hull"]],
        after=[["Address"], ["1 Mill Lane, York"], ["Hull"]],
    )

    columns: Columns = Field(description="The columns to join, in order.")
    into: str = Field(default="Merged", description="The new column.")
    separator: str = Field(
        default="space", description='What goes between: text, or space, tab, line break or none. Quote ", ".'
    )
    skip_blanks: bool = Field(default=True, description="With no, a blank still gets its separator.")
    keep_original: bool = Field(default=False, description="Whether the joined columns stay too.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        staying = (name for name in schema if self.keep_original or name not in self.columns)
        texts = [text_of(name, schema) for name in self.columns]
        texts = [or_blank(text) if self.skip_blanks else text.fill_null("") for text in texts]
        merged = or_blank(pl.concat_str(texts, separator=separator(self.separator), ignore_nulls=True))
        return in_place_of(rows, self.columns, [merged.alias(new_name(self.into, staying, "into"))], self.keep_original)
