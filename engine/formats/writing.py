"""Writing a table as a file, whole or not at all."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

import polars as pl
from msgspec import Struct
from msgspec.structs import replace
lazy from isal import igzip

from ..model.cells import Area, split_sheet
from ..model.changes import WriteTable
from ..model.limits import EXCEL_ROWS
from ..model.names import suggest
from ..model.problems import ChainsheetError
from ..values.hidden import only_visible
from ..values.inference import Note, ignore
from ..values.locales import conventions_of
from ..values.publishing import Publication, explaining_write_faults
from .csv_layout import separator_of
from .csv_writing import write_csv
from .decoding import checked_encoding
lazy from ..xlsx.blank import new_workbook
lazy from ..xlsx.file_book import FileBook
lazy from .record_writing import write_json, write_xml

FORMATS = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "csv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".json": "json",
    ".jsonl": "json lines",
    ".ndjson": "json lines",
    ".xml": "xml",
    ".parquet": "parquet",
}
FIRST_SHEET = "Sheet1"
_BATCH_ROWS = 100_000


class WriteOptions(Struct, frozen=True):
    separator: str | None = None
    locale: str | None = None
    encoding: str | None = None
    for_excel: bool = True
    header: bool = True

    def check(self) -> None:
        separator_of(self.separator or ",")
        checked_encoding(self.encoding or "utf-8")
        if self.locale:
            conventions_of(self.locale)


def format_of(path: Path) -> str:
    ending = _ending(path)
    if ending not in FORMATS or (ending != path.suffix.lower() and FORMATS[ending] in ("xlsx", "parquet")):
        raise ChainsheetError(f"the ending of {path.name} is not one that can be written.{suggest(ending, FORMATS)}")
    return FORMATS[ending]


def write_rows(rows: pl.LazyFrame, path: Path, options: WriteOptions | None = None) -> None:
    with Files() as files:
        files.add({FIRST_SHEET: rows}, path, options or WriteOptions())
        files.publish()


class Files(ExitStack):
    """Files that are all made before any takes its place."""

    def __init__(self, tick: Callable[[], None] = lambda: None, note: Note = ignore) -> None:
        super().__init__()
        self._tick = tick
        self._note = note
        self._publishers: list[Callable[[], Path]] = []

    def add(
        self, sheets: Mapping[str, pl.LazyFrame], path: Path, options: WriteOptions, *, append: bool = False
    ) -> None:
        """Only a workbook takes more than one table."""
        chosen = format_of(path)
        with explaining_write_faults(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if chosen == "xlsx":
                changes = [table_change(target, rows, append) for target, rows in sheets.items()]
                return self._add_workbook(changes, path)
            (rows,) = sheets.values()
            return self._write(only_visible(rows), chosen, path, self._temporary(path), options)

    def publish(self, published: Callable[[Path], None] = lambda path: None) -> None:
        self._tick()
        for publish in self._publishers:
            published(publish())

    def _temporary(self, path: Path) -> Path:
        publication = Publication(path)
        self.callback(publication.discard)

        def publish() -> Path:
            publication.publish()
            return path

        self._publishers.append(publish)
        return publication.temporary

    def _add_workbook(self, changes: list[WriteTable], path: Path) -> None:
        def save(book: FileBook) -> Path:
            saved = book.apply(changes)
            if saved.note:
                self._note(saved.note)
            return saved.path

        if path.exists() and path.stat().st_size:
            book = FileBook(path)
            book.check([replace(change, rows=change.rows.clear()) for change in changes])
            self._publishers.append(lambda: save(book))
        else:
            temporary = self._temporary(path)
            new_workbook(temporary, changes[0].sheet, macros=path.suffix.lower() == ".xlsm")
            save(FileBook(temporary))

    def _write(self, rows: pl.LazyFrame, chosen: str, path: Path, temporary: Path, options: WriteOptions) -> None:
        if chosen == "parquet":
            return rows.sink_parquet(temporary)
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(temporary.open("wb"))
            if path.suffix.lower() == ".gz":
                file = cast(IO[bytes], stack.enter_context(igzip.IGzipFile(path.stem, "wb", fileobj=file, mtime=0)))  # type: ignore[no-untyped-call]
            if chosen == "xml":
                return write_xml(self._batches(rows), rows.collect_schema(), file)
            if chosen != "csv":
                return write_json(self._batches(rows), file, lines=chosen == "json lines")
            comma = bool(options.locale and conventions_of(options.locale).decimal_mark == ",")
            usual = "\t" if _ending(path) == ".tsv" else ";" if comma else ","
            return write_csv(
                self._batches(rows),
                rows.collect_schema(),
                file,
                separator=separator_of(options.separator) if options.separator else usual,
                decimal_comma=comma,
                encoding=options.encoding,
                for_excel=options.for_excel,
                header=options.header,
            )

    def _batches(self, rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        for batch in rows.collect_batches(chunk_size=_BATCH_ROWS):
            self._tick()
            if batch.height:
                yield batch


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def table_change(target: str, rows: pl.LazyFrame, append: bool) -> WriteTable:
    """`target` is a sheet, or a sheet and the cell where the table starts."""
    sheet, address = split_sheet(target)
    corner = Area.parse(address or "A1") or Area.of_cell(1, 1)
    table = only_visible(rows).head(EXCEL_ROWS).collect()
    if corner.top + table.height > EXCEL_ROWS:
        count = rows.select(pl.len()).collect().item()
        raise ChainsheetError(
            f"{count:,} rows do not fit on a sheet, which has {EXCEL_ROWS:,}. Filter or group them, or write a "
            "CSV or Parquet file."
        )
    return WriteTable(sheet, table, corner.top, corner.left, append)
