"""Tidying text, replacing parts of it, and picking parts out."""

import re
from typing import Literal

import polars as pl
from pydantic import Field

from ..formulas import check_regex
from ..formulas.patterns import group_in_every_match
from ..formulas.precision import at_excel_digits
from ..model.names import fold, plural, suggest
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import column, scratch_name
from ..values.kinds import Kind, kind_of
from .base import Action, Category, Example
from .context import Context
from .parts.keys import single_spaced
from .parts.literals import typed_value, unquoted
from .parts.naming import new_name, new_names
from .parts.text import checked_pattern, groups_of, or_blank, text_columns, text_of
from .settings import Column, Columns, Names

_INVISIBLE = r"[\p{Cc}\u00ad\u200b\ufeff--\s]"
_REMOVABLE = {
    "digits": r"\d",
    "non-digits": r"\D",
    "letters": r"[\p{L}\p{M}]",
    "punctuation": r"[\p{P}\p{S}]",
    "accents": r"[\u0300-\u036f]",
    "line breaks": r"[\r\n]",
    "tabs": r"\t",
}


class CleanText(Action):
    """Tidy the spaces in text, and change its case, remove kinds of character or pad it.

    Characters that cannot be seen are always removed, and a non-breaking space counts as a space. Text with
    nothing left in it becomes blank.
    """

    name = "Clean text"
    category = Category.TEXT
    fuses = keeps_rows = True
    example = Example(
        [("", "Name"), ("case", "proper")],
        before=[["Name"], ["  ash   GROVE "], [" "]],
        after=[["Name"], ["Ash Grove"], [None]],
    )

    columns: Columns = Field(default=(), description="The columns to clean. Left blank, all that hold text.")
    spaces: Literal["tidy", "trim", "trim start", "trim end", "remove", "keep"] = Field(
        default="tidy", description="tidy trims both ends and leaves one space between words."
    )
    case: Literal["keep", "upper", "lower", "proper"] = Field(default="keep", description="The letter case.")
    remove: Names = Field(default=(), description=f"Any of: {', '.join(_REMOVABLE)}.")
    pad_to: int | None = Field(default=None, ge=1, le=1000, description="Fill shorter text to this length.")
    pad_with: str = Field(default="0", description="The character to fill with.")
    pad_at: Literal["start", "end"] = Field(default="start", description="Where to fill.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        names = self.columns or text_columns(schema)
        return rows.with_columns(self._cleaned(text_of(name, schema)).alias(name) for name in names)

    def _cleaned(self, text: pl.Expr) -> pl.Expr:
        text = text.str.replace_all(_INVISIBLE, "")
        for typed in self.remove:
            if (kind := fold(typed)) not in _REMOVABLE:
                raise ChainsheetError(f"'{typed}' cannot be removed.{suggest(typed, _REMOVABLE)}", setting="remove")
            if kind == "accents":
                text = text.str.normalize("NFD").str.replace_all(_REMOVABLE[kind], "").str.normalize("NFC")
            else:
                text = text.str.replace_all(_REMOVABLE[kind], "")
        text = {
            "tidy": single_spaced(text),
            "trim": text.str.strip_chars(),
            "trim start": text.str.strip_chars_start(),
            "trim end": text.str.strip_chars_end(),
            "remove": text.str.replace_all(r"\s+", ""),
        }.get(self.spaces, text)
        text = {
            "upper": text.str.to_uppercase(),
            "lower": text.str.to_lowercase(),
            "proper": text.str.to_titlecase(),
        }.get(self.case, text)
        text = or_blank(text)
        if self.pad_to is None:
            return text
        if len(filler := unquoted(self.pad_with)) != 1:
            raise ChainsheetError('type one character to pad with, or " " for a space.', setting="pad with")
        return (text.str.pad_start if self.pad_at == "start" else text.str.pad_end)(self.pad_to, filler)


class Replace(Action):
    """Find text or a value, and put another in its place.

    In a column that is not text, only whole values are replaced. Put double quotes around text that starts or
    ends with a space.
    """

    name = "Replace"
    category = Category.TEXT
    fuses = keeps_rows = True
    example = Example(
        [("", "Customer"), ("find", "Ltd."), ("with", "Limited")],
        before=[["Customer"], ["Ash Ltd."], ["Birch plc"]],
        after=[["Customer"], ["Ash Limited"], ["Birch plc"]],
    )

    columns: Columns = Field(default=(), description="The columns to look in. Left blank, all that hold text.")
    find: str = Field(description="What to look for.")
    with_: str = Field(default="", description="What to put in its place. After a pattern, $1 is its first group.")
    match: Literal["part", "whole", "word", "pattern"] = Field(
        default="part", description="Any part of the text, the whole value, whole words, or a regular expression."
    )
    ignore_case: bool = Field(default=False, description="Whether to find it in any letter case.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if not unquoted(self.find):
            raise ChainsheetError("there is nothing to find. To replace blanks, use Fill blanks.", setting="find")
        schema = rows.collect_schema()
        names = self.columns or text_columns(schema)
        return rows.with_columns(self._replaced(name, schema, context.locale).alias(name) for name in names)

    def _replaced(self, name: str, schema: pl.Schema, locale: str | None) -> pl.Expr:
        dtype = schema[name]
        if kind_of(dtype) not in (Kind.TEXT, Kind.BLANK) and self.match != "pattern":
            old = typed_value(self.find, name, dtype, locale, "find")
            new = typed_value(self.with_, name, dtype, locale, "with")
            value, old = map(at_excel_digits, (column(name), old)) if dtype.is_float() else (column(name), old)
            return pl.when(value == old).then(new).otherwise(column(name))
        text, find, put = text_of(name, schema), unquoted(self.find), unquoted(self.with_)
        if self.match == "part" and not self.ignore_case:
            return or_blank(text.str.replace_all(find, put, literal=True))
        if self.match == "pattern":
            groups = check_regex(find, "find")
            if any(int(number[:9]) > groups for number in re.findall(r"\$(\d+)", put.replace("$$", ""))):
                raise ChainsheetError(
                    f"the pattern has {plural(groups, 'group')} in round brackets. Use a lower number after $, or "
                    "type $$ for a dollar sign.",
                    setting="with",
                )
            # Braces end the group's number, so that $1st is not taken for a group called 1st.
            put = re.sub(r"\$\$|\$(\d+)|\$", lambda mark: f"${{{mark[1]}}}" if mark[1] else "$$", put)
        else:
            start, end = {"whole": ("^", "$"), "word": (r"\b{start-half}", r"\b{end-half}")}.get(self.match, ("", ""))
            find, put = start + pl.escape_regex(find) + end, put.replace("$", "$$")
        pattern = checked_pattern(find, "find", ignore_case=self.ignore_case)
        return or_blank(text.str.replace_all(f"(?:{pattern})", put))


class ExtractText(Action):
    """Copy the parts of a text that fit a regular expression into new columns.

    Each group in round brackets fills one column; with no group, the whole match does. Text that does not
    match gives blanks. The new columns are text: Convert gives them another type.
    """

    name = "Extract text"
    category = Category.TEXT
    fuses = keeps_rows = True
    example = Example(
        [("", "Reference"), ("pattern", r"RE\W?(\d{4})"), ("into", "Invoice"), ("ignore case", "yes")],
        before=[["Reference"], ["Paid re-1001, thanks"], ["Rent"]],
        after=[["Reference", "Invoice"], ["Paid re-1001, thanks", "1001"], ["Rent", None]],
    )

    column: Column = Field(description="The column to look in.")
    pattern: str = Field(description="The regular expression.")
    into: Names = Field(
        default=(), description="The new columns, one for each group. Not needed with groups like (?<Year>...)."
    )
    all_matches: bool = Field(default=False, description="Whether each new column gets a list of every match.")
    matched: str | None = Field(default=None, description="A new true/false column: whether the text matched.")
    must_match: bool = Field(default=False, description="Whether text that does not match is a bad row.")
    ignore_case: bool = Field(default=False, description="Whether letters match in either case.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        pattern = checked_pattern(self.pattern, "pattern", ignore_case=self.ignore_case)
        text = text_of(self.column, schema)
        matches = text.str.contains(pattern)
        if self.must_match:
            message = pl.format("'{}' does not fit the pattern", text)
            rows = context.reject(rows, [Fault(~matches & (text != ""), self.column, "#N/A", message, "pattern")])
        groups = groups_of(pattern)
        names = self._names(groups, schema)
        added = {}
        if self.matched:
            added[new_name(self.matched, [*schema, *names], "matched")] = matches.fill_null(False)
        if self.all_matches:
            lists = (group_in_every_match(text, pattern, n + 1) for n in range(len(groups)))
            parts = [each.list.eval(or_blank(pl.element())) for each in lists] or [text.str.extract_all(pattern)]
        elif len(groups) > 1:
            found = scratch_name()
            rows = rows.with_columns(text.str.extract_groups(pattern).alias(found))
            parts = [or_blank(pl.col(found).struct[place]) for place in range(len(groups))]
        else:
            parts = [or_blank(text.str.extract(pattern, len(groups)))]
        added.update(zip(names, parts, strict=False))
        return rows.with_columns(value.alias(name) for name, value in added.items())

    def _names(self, groups: list[str], schema: pl.Schema) -> list[str]:
        if not self.into and groups and not any(group.isdigit() for group in groups):
            return new_names(groups, schema, "pattern")
        wanted = max(len(groups), 1)
        if len(self.into) != wanted and (self.into or not (self.matched or self.must_match)):
            raise ChainsheetError(
                f"the pattern fills {plural(wanted, 'column')}. Name {'it' if wanted == 1 else 'each'} in 'into', "
                "and start a group that is not wanted with (?: instead.",
                setting="into",
            )
        return new_names(self.into, schema, "into")
