"""Writing rows to a sheet of this workbook, or to a file."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import Field

from ..model.cells import CellRef, split_sheet
from ..model.chain import PARAMETERS_SHEET, PRODUCT_SHEETS, TESTS_SHEET
from ..model.names import find, fold, plural
from ..model.problems import ChainsheetError
from ..model.template import Template
from ..model.touch import Place, Touch
from ..values.hidden import column, scratch_name
from .base import Action, Category, Effect, Example, Reach
from .context import Context, Row
from .settings import FilePath, Text
lazy from ..formats.writing import FIRST_SHEET, Files, WriteOptions, format_of, table_change
lazy from ..xlsx.rules import check_sheet_name

_MODE_HELP = "Whether the rows take the place of the table's rows, or go below them."
_FEW_GROUPS = 8


class Writer(Action):
    category = Category.OUTPUT_FILES
    effect = Effect.WRITES
    reach = Reach.TABLE
    keeps_rows = keeps_columns = True


class WriteSheet(Writer):
    """Write the rows as an Excel table in this workbook, refilling it if it is there.

    Your formats and formula columns are kept, and no cell outside the table is overwritten. With a field in
    the name, such as ${Region}, each group of rows gets a sheet of its own.
    """

    name = "Write sheet"
    example = Example([("", "Report")], before=[["SKU", "Qty"], ["A1", 2]], after=[["SKU", "Qty"], ["A1", 2]])

    sheet: Text = Field(description="A sheet, or a sheet and the table's first cell: Report!B5.")
    mode: Literal["replace", "append"] = Field(default="replace", description=_MODE_HELP)

    def touches(self, context: Context) -> Iterable[Touch]:
        sheet, address = split_sheet(self._target(context, None, check=False))
        return [Touch(Place.SHEET, sheet, address or "", writes=True, replaces=self.mode == "replace")]

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        with context.blaming("sheet"):
            groups = _groups(rows, context.fields_in(self.sheet), lambda row: self._target(context, row))
            known = {target: own for target, own in groups.items() if not context.checking or "${" not in target}
            context.change_book([table_change(target, own, self.mode == "append") for target, own in known.items()])
        return rows

    def _target(self, context: Context, row: Row | None, *, check: bool = True) -> str:
        target = _sheet_name(self.sheet, context, row)
        sheet, address = split_sheet(target)
        if not address and not find(sheet, context.book.sheet_names()):
            for table in context.book.named_areas():
                if table.is_table and fold(table.name) == fold(sheet):
                    sheet, target = table.sheet, str(CellRef(table.sheet, table.area.top, table.area.left))
        if check and (
            fold(sheet).startswith("chain ") or find(sheet, (*PRODUCT_SHEETS, PARAMETERS_SHEET, TESTS_SHEET))
        ):
            raise ChainsheetError(
                f"'{sheet}' is a name for chains, their settings or their logs. Choose another sheet."
            )
        if check and "${" not in sheet:
            check_sheet_name(sheet)
        return target


class WriteFile(Writer):
    """Write the rows to a file: .csv, .tsv, .txt, .xlsx, .json, .jsonl, .xml or .parquet.

    The old file stays until the new one is whole. In a workbook, other sheets are kept. With a field in the
    path or the sheet, such as ${Region}, each group of rows gets a file or sheet of its own.
    """

    name = "Write file"
    facts = ("path", "files")
    example = Example([("", "out/sales.csv")], before=[["SKU", "Qty"], ["A1", 2]], after=[["SKU", "Qty"], ["A1", 2]])

    path: FilePath = Field(description="The file. Its ending picks the format, and a further .gz packs text.")
    sheet: Text | None = Field(default=None, description="In a workbook, the sheet, and perhaps the first cell.")
    mode: Literal["replace", "append"] = Field(default="replace", description=f"In a workbook: {_MODE_HELP.lower()}")
    for_: Literal["excel", "programs"] = Field(
        default="excel",
        description="A CSV for Excel has a byte-order mark, and an apostrophe before text that Excel would run "
        "as a formula. One for programs has neither.",
    )
    separator: str | None = Field(default=None, description="For CSV: one character, or tab.")
    locale: str | None = Field(default=None, description="For CSV: de-DE, say, gives decimal commas and semicolons.")
    encoding: str | None = Field(default=None, description="For CSV: such as windows-1252. UTF-8 if left blank.")
    header: bool = Field(default=True, description="For CSV: whether the first line names the columns.")

    def touches(self, context: Context) -> Iterable[Touch]:
        return [self._touch(*self._target(context, None))]

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        for_excel = self.for_ == "excel"
        locale = self.locale or (context.locale if for_excel else None)
        options = WriteOptions(self.separator, locale, self.encoding, for_excel, self.header)
        fields = [*context.fields_in(self.path), *(context.fields_in(self.sheet) if self.sheet else ())]
        files: dict[Path, dict[str, pl.LazyFrame]] = {}
        with context.blaming("path"):
            if context.checking:
                self._check(self._target(context, None)[0], context)
                return rows
            for (path, sheet), own in _groups(rows, fields, lambda row: self._target(context, row)).items():
                self._check(path, context)
                files.setdefault(path, {})[sheet or FIRST_SHEET] = own
                if context.publishes:
                    context.permit(self._touch(path, sheet))
        context.set_fact("files", len(files))
        context.set_fact("path", str(next(iter(files))) if len(files) == 1 else None)
        if not context.publishes:
            context.note(f"a run would write {next(iter(files)) if len(files) == 1 else plural(len(files), 'file')}.")
            return rows
        with Files(context.tick, context.note) as made:
            for path, sheets in files.items():
                made.add(sheets, path, options, append=self.mode == "append")
            made.publish(lambda path: context.was_published(str(path)))
        return rows

    def _target(self, context: Context, row: Row | None) -> tuple[Path, str]:
        return context.path(self.path, row), _sheet_name(self.sheet, context, row) if self.sheet else ""

    def _touch(self, path: Path, sheet: str) -> Touch:
        return Touch(Place.FILE, str(path), sheet, writes=True, replaces=self.mode == "replace")

    def _check(self, path: Path, context: Context) -> None:
        WriteOptions(self.separator, self.locale, self.encoding).check()
        if "${" in path.suffix or path.name.endswith("}"):
            return
        if path.exists() and context.book.path.exists() and path.samefile(context.book.path):
            raise ChainsheetError("that is the workbook that holds this chain. Use Write sheet.")
        if format_of(path) != "xlsx" and (self.sheet or self.mode == "append"):
            setting = "sheet" if self.sheet else "mode"
            raise ChainsheetError(f"{setting} is only for workbooks. Remove it, or write an .xlsx.", setting=setting)


def _sheet_name(template: Template, context: Context, row: Row | None) -> str:
    """A field's value is made fit for a sheet's name, and cannot name a cell."""
    texts = (
        re.sub(r"[\[\]:*?/\\\x00-\x1f]|!(?=.)", "_", piece.text).strip("' ") or "(blank)"
        if piece.is_field and piece.known
        else context.text(Template("", (part,)), row)
        for part, piece in zip(template.parts, context.pieces(template, row), strict=True)
    )
    return "".join(texts).strip()


def _groups[Target: Hashable](
    rows: pl.LazyFrame, fields: Sequence[str], target_of: Callable[[Row | None], Target]
) -> dict[Target, pl.LazyFrame]:
    """The rows for each target. Names that differ only in letter case are one target, as they are to Excel."""
    if not fields:
        return {target_of(None): rows}
    names, group = list(dict.fromkeys(fields)), scratch_name()
    keys = rows.select(map(column, names)).unique(maintain_order=True).collect()
    targets: dict[str, tuple[int, Target]] = {}
    numbers = [
        targets.setdefault(str(target).casefold(), (len(targets), target))[0]
        for target in map(target_of, keys.iter_rows(named=True))
    ]
    numbered = keys.with_columns(pl.Series(group, numbers, pl.Int64)).lazy()
    marked = rows.join(
        numbered, on=[*map(column, names)], how="left", nulls_equal=True, maintain_order="left", coalesce=True
    )
    if len(targets) <= _FEW_GROUPS:
        return {target: marked.filter(pl.col(group) == number) for number, target in targets.values()}
    parts = marked.collect().partition_by(group, as_dict=True)
    return {target: parts[(number,)].lazy() for number, target in targets.values()}
