"""Past runs, as `ETL Log` has them."""

from pathlib import Path

lazy import polars as pl

from ..model.book import Book
from ..model.report import RunReport
from ..sheets.log import HEADERS, log_rows, read_log
from ..sheets.reading import read_definitions
lazy from ..formats.writing import write_rows


def logged_runs(book: Book) -> list[RunReport]:
    """Newest first."""
    return read_log(book, read_definitions(book))


def export_log(book: Book, path: Path) -> None:
    """Every run's rows, each with its run's start, in the format that the path's ending picks."""
    rows = [[run.started, *values[1:]] for run in logged_runs(book) for values, _ in log_rows(run)]
    types = [pl.Datetime("us"), *[pl.String()] * 3, *[pl.Int64()] * 4, pl.Float64(), pl.String()]
    write_rows(pl.LazyFrame(rows, dict(zip(HEADERS, types, strict=True)), orient="row"), Path(path))
