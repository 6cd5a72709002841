"""Rows from files, and from JSON typed in a cell."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import polars as pl
from pydantic import Field

from ..formats.patterns import is_pattern, matching_files, unescaped
from ..model.names import find, nearest, no_such_column, suggest, unbracket
from ..model.problems import ChainsheetError, Unavailable
from ..model.template import Template
from ..model.touch import Place, Touch
from ..values.hidden import ORIGIN_FILE, ORIGIN_ROW
from .base import Category, Effect, Example, Source
from .context import Context
from .reading import DECLARED_HELP, ReadsTables
from .settings import FilePath, Names, Text
lazy from ..formats.source import Source as File
lazy from ..values.json_values import parse_json, records_to_frame
lazy from .parts.json_templates import json_of

_LISTED = {
    "Name": pl.String(),
    "Folder": pl.String(),
    "Ending": pl.String(),
    "Size": pl.Int64(),
    "Modified": pl.Datetime("us"),
    "Path": pl.String(),
}


class Records(Source):
    """Rows typed as JSON: an object, or a list of objects.

    Nested objects become dotted columns. Text stays text, unless all of a column is dates like 2025-03-31.
    """

    name = "Records"
    category = Category.INPUT_TYPED
    effect = Effect.PURE
    example = Example(
        [("", '[{"SKU": "00417", "Qty": 2}, {"SKU": "00902", "Qty": 5}]')],
        after=[["SKU", "Qty"], ["00417", 2], ["00902", 5]],
    )

    json_: Text = Field(description="The rows.")

    def read(self, context: Context) -> pl.LazyFrame:
        pieces = context.pieces(self.json_)
        if not all(piece.known for piece in pieces):
            raise Unavailable("its values are known only when it runs.")
        try:
            rows = records_to_frame(parse_json(json_of(pieces)), context.note).lazy()
        except ChainsheetError as error:
            raise ChainsheetError(error.message, setting="json") from error
        return rows.with_columns(
            pl.lit(context.step).alias(ORIGIN_FILE), pl.int_range(1, pl.len() + 1).alias(ORIGIN_ROW)
        )


class ReadFile(ReadsTables):
    """Read a file, or all the files that match a pattern, as one table.

    It reads CSV and other text, workbooks, JSON, XML, HTML tables and Parquet, also inside gzip or zip. The
    content decides the format. It finds the header and the types, and the log tells of every guess.
    """

    name = "Read file"
    category = Category.INPUT_FILES
    main = "path"
    fuses = True
    facts = ("files",)
    example = Example(
        [("", "sales.csv"), ("[SKU]", "text")],
        files={"sales.csv": "Sales in March\n\nSKU;Price\n10440;1.120,50\n77001;8,5\n"},
        after=[["SKU", "Price"], ["10440", 1120.5], ["77001", 8.5]],
    )

    path: FilePath = Field(description="A file, a folder or a pattern: * is any text, ? one character, ** any folders.")
    declared: dict[str, str] = Field(default_factory=dict, description=DECLARED_HELP)

    def touches(self, context: Context) -> Iterable[Touch]:
        return [Touch(Place.FILE, str(context.path(self.path)), (self.sheet or "").strip())]

    def read(self, context: Context) -> pl.LazyFrame:
        if context.checking:
            self.read_options(context, self.declared)
        folder, paths = _files(self.path, context)
        if not any(path.stat().st_size for path in paths):
            raise Unavailable(f"{paths[0]} is empty, as a failed export leaves a file. Export it again.")
        for path in paths:
            context.was_read(path)
        context.set_fact("files", len(paths))
        files = [File(path.relative_to(folder).as_posix(), path) for path in paths]
        return self.read_sources(files, context, self.declared)


class ListFiles(Source):
    """One row for each file that matches a pattern: Name, Folder, Ending, Size, Modified and Path.

    To read some of them, filter these rows and give them to Read file, with the path ${Path}.
    """

    name = "List files"
    category = Category.INPUT_FILES
    example = Example(
        [("", "inbox/*.csv"), ("columns", "Name, Size")],
        files={"inbox/week 10.csv": "a,b", "inbox/week 2.csv": "a", "inbox/notes.txt": ""},
        after=[["Name", "Size"], ["week 2.csv", 1], ["week 10.csv", 3]],
    )

    path: FilePath = Field(description="A folder or a pattern: * is any text, ? one character, ** any folders.")
    columns: Names = Field(default=(), description="Which of the columns to give. All, if left blank.")
    allow_empty: bool = Field(default=False, description="Give no rows, and do not fail, if no file matches.")

    def touches(self, context: Context) -> Iterable[Touch]:
        return [Touch(Place.FILE, str(context.path(self.path)))]

    def read(self, context: Context) -> pl.LazyFrame:
        folder, paths = (Path(), []) if context.checking else _files(self.path, context, self.allow_empty)
        context.offer_paths(map(str, paths))
        rows = [
            (
                path.name,
                "/".join(path.relative_to(folder).parts[:-1]) or None,
                path.suffix.lower().lstrip(".") or None,
                facts.st_size,
                datetime.fromtimestamp(int(facts.st_mtime)),
                str(path),
            )
            for path, facts in ((path, path.stat()) for path in paths)
        ]
        wanted = [unbracket(name) for name in self.columns] or list(_LISTED)
        if unknown := [name for name in wanted if not find(name, _LISTED)]:
            raise ChainsheetError(no_such_column(unknown[0], _LISTED), setting="columns")
        return pl.LazyFrame(rows, _LISTED, orient="row").select(*dict.fromkeys(find(name, _LISTED) for name in wanted))


def _files(template: Template, context: Context, allow_none: bool = False) -> tuple[Path, list[Path]]:
    pattern = context.path(template, pattern=True)
    if "${" in str(pattern):
        raise Unavailable("its path is known only when it runs.")
    folder, paths = matching_files(pattern)
    if is_pattern(pattern) or unescaped(pattern).is_dir():
        paths = [path for path in paths if path != context.book.path]
    if paths or (allow_none and folder.is_dir()):
        return folder, paths
    if is_pattern(pattern) or unescaped(pattern).is_dir():
        raise Unavailable(f"no file matches {unescaped(pattern)}. Check the pattern and the folder.", setting="path")
    beside = [path.name for path in matching_files(pattern.parent)[1]] if folder.is_dir() else []
    hint = suggest(pattern.name, beside) if nearest(pattern.name, beside) else " Check the name and the folder."
    raise Unavailable(f"there is no file {unescaped(pattern)}.{hint}", setting="path")
