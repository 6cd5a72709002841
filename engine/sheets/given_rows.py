"""What the cells of `ETL Tests` hold: JSON, or the name of a range."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from ..model.book import Book
from ..model.cells import Area, ErrorValue, split_sheet
from ..model.chain import ChainTest, Entry
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from ..model.links import INPUT
from ..model.names import find, fold, suggest
from ..model.problems import ChainsheetError, Refused
from ..values.json_text import parse_json
from ..values.json_values import records_to_frame
from ..values.plain import plain
from .headed import shown

STEPS_KEY = "$steps"
NO_CHAIN = "this test names no chain. Type one under Chain."


def given_values(test: ChainTest) -> dict[str, object]:
    """`Name=Value; Name=Value`, or a JSON object."""
    text = test.parameters.text.strip()
    with _blaming(test.parameters):
        if text.startswith("{") and isinstance(values := parse_json(text), dict):
            return values
        pairs = [entry.partition("=") for entry in text.replace("\n", ";").split(";") if entry.strip()]
        if wrong := next((name for name, mark, _ in pairs if not mark), None):
            raise ChainsheetError(f"'{wrong.strip()}' has no value. Type Name=Value, with ; between several.")
        return {name.strip(): value.strip() for name, _, value in pairs}


def given_rows(book: Book, test: ChainTest) -> tuple[pl.DataFrame | None, dict[str, pl.DataFrame]]:
    """The chain's `Input`, if the test gives one, and the rows that stand in for source steps."""
    with _blaming(test.input):
        given = _parsed(test.input)
        if not (isinstance(given, dict) and STEPS_KEY in given):
            return None if given is None else _frame(book, given), {}
        if not isinstance(given[STEPS_KEY], dict) or len(given) > 1:
            raise ChainsheetError(f'this must look like {{"{STEPS_KEY}": {{"Step": [rows]}}}}, with nothing else.')
        frames = {name: _frame(book, rows) for name, rows in given[STEPS_KEY].items()}
        return frames.pop(find(INPUT, frames) or INPUT, None), frames


def expected_records(book: Book, test: ChainTest) -> list[dict[str, object]] | None:
    with _blaming(test.expected):
        expected = _parsed(test.expected)
        return None if expected is None else _records(book, expected)[1]


@contextmanager
def _blaming(entry: Entry) -> Iterator[None]:
    try:
        yield
    except ChainsheetError as error:
        raise Refused(error.message, cell=entry.cell) from error


def _parsed(entry: Entry) -> object:
    if entry.formula and entry.value is None:
        raise ChainsheetError("this formula has no saved result. Save the workbook in Excel, or type the text.")
    text = entry.text.strip()
    return parse_json(text) if text.startswith(("{", "[")) else text or None


def _frame(book: Book, given: object) -> pl.DataFrame:
    names, records = _records(book, given)
    return records_to_frame(records) if records else pl.DataFrame(schema=dict.fromkeys(names, pl.Null))


def _records(book: Book, given: object) -> tuple[list[str], list[dict[str, object]]]:
    if isinstance(given, str):
        return _range(book, given)
    records: list[Any] = given if isinstance(given, list) else [given]
    if not all(isinstance(record, dict) for record in records):
        raise ChainsheetError('rows must be JSON objects, such as [{"SKU": "A1"}], or the name of a range.')
    return [], records


def _range(book: Book, name: str) -> tuple[list[str], list[dict[str, object]]]:
    named = {each.name: each for each in book.named_areas()}
    sheet, address = split_sheet(name.removeprefix("="))
    if address is None and (found := find(sheet, named)):
        each = named[found]
        sheet, area = (
            each.sheet,
            Area(each.area.top, each.area.left, each.area.bottom - each.has_totals, each.area.right),
        )
    elif fold(sheet) in map(fold, book.sheet_names()):
        area = Area.parse(address or "") or Area(1, 1, EXCEL_ROWS, EXCEL_COLUMNS)
    else:
        raise ChainsheetError(
            f"'{name}' is neither JSON nor a range's name.{suggest(name, [*named, *book.sheet_names()])}"
        )
    rows = list(book.read_grid(sheet, area).rows.values())
    names = {
        column: shown(cell.value, cell.number_format).strip() for column, cell in (rows[0] if rows else {}).items()
    }
    if error := next((cell.value for row in rows for cell in row.values() if isinstance(cell.value, ErrorValue)), None):
        raise ChainsheetError(f"{name} holds the error {error.code}. Mend that cell.")
    if any(cell.formula and cell.value is None for row in rows for cell in row.values()):
        raise ChainsheetError(f"{name} has a formula with no saved result. Save the workbook in Excel, or type values.")
    records = [
        {each: plain(row[column].value) if column in row else None for column, each in names.items()}
        for row in rows[1:]
    ]
    return list(names.values()), records
