"""Excel's rules for names and sizes. A file that breaks one is offered for repair, so all are checked first."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from ..model.cells import CellRef
from ..model.limits import EXCEL_CELL_CHARACTERS, EXCEL_COLUMNS, EXCEL_DIGITS, EXCEL_ROWS
from ..model.problems import Refused

USE_A_COPY = "or use --output to write the results to a copy."

_SHEET_NAME_CHARACTERS = 31
_NAME_CHARACTERS = 255
_LIST_CHARACTERS = 255
_TIP_TITLE_CHARACTERS = 32
_TIP_CHARACTERS = 255
_LIKE_AN_ADDRESS = re.compile(r"[a-z]{1,3}\d+|(r\d*)?(c\d*)?|true|false", re.IGNORECASE)
_NAME = re.compile(r"(?!\d)[\w\\][\w.\\]*")


def excel_length(text: str) -> int:
    """Excel counts an emoji as two characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def check_sheet_name(name: str) -> None:
    if not name.strip():
        fault = "it is blank"
    elif excel_length(name) > _SHEET_NAME_CHARACTERS:
        fault = f"it is longer than {_SHEET_NAME_CHARACTERS} characters"
    elif found := re.search(r"[\[\]:*?/\\\x00-\x1f]", name):
        fault = f"it holds {found[0]!r}"
    elif "'" in (name[0], name[-1]):
        fault = "it starts or ends with an apostrophe"
    elif name.lower() == "history":
        fault = "Excel keeps that name for itself"
    else:
        return
    raise Refused(f"a sheet cannot be called '{name}': {fault}. Choose another name.")


def check_defined_name(name: str) -> None:
    if not _NAME.fullmatch(name) or _LIKE_AN_ADDRESS.fullmatch(name) or len(name) > _NAME_CHARACTERS:
        raise Refused(
            f"a range cannot be called '{name}'. Start with a letter, use only letters, digits and "
            "underscores, and avoid names that look like a cell's address."
        )


def table_name(sheet: str, taken: Iterable[str]) -> str:
    """A name for a new table on this sheet, unlike any table or defined name that is `taken`."""
    stem = re.sub(r"\W+", "_", sheet).strip("_") or "Result"
    if not _NAME.fullmatch(stem) or _LIKE_AN_ADDRESS.fullmatch(stem):
        stem = f"Table_{stem}"
    return _unused(stem, "_", {name.casefold() for name in taken})


def table_headers(names: Sequence[str]) -> list[str]:
    """Column names as a table can have them: none blank, and no two alike but for letter case."""
    reserved = {name.casefold() for name in names}
    headers: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        if not name.strip() or name.casefold() in headers:
            name = _unused(name if name.strip() else f"Column {position}", " ", reserved | headers.keys())
        if excel_length(name) > _NAME_CHARACTERS:
            raise Refused(
                f"the column name [{name[:40]}...] is longer than the {_NAME_CHARACTERS} characters that an "
                "Excel table allows. Rename it first."
            )
        headers[name.casefold()] = name
    return list(headers.values())


def check_position(sheet: str, row: int, column: int) -> None:
    for reached, limit, noun in ((row, EXCEL_ROWS, "row"), (column, EXCEL_COLUMNS, "column")):
        if not 1 <= reached <= limit:
            raise Refused(
                f"the sheet '{sheet}' would need {noun} {reached:,}, and Excel has {noun}s 1 to {limit:,}. "
                f"Write fewer {noun}s, or write a CSV or Parquet file."
            )


def check_text(text: str, cell: CellRef) -> None:
    if len(text) > EXCEL_CELL_CHARACTERS // 2 and (length := excel_length(text)) > EXCEL_CELL_CHARACTERS:
        raise Refused(
            f"the text for this cell has {length:,} characters, and a cell holds {EXCEL_CELL_CHARACTERS:,}. "
            "Shorten it with LEFT, or write a CSV or Parquet file.",
            cell=cell,
        )


def loses_digits(whole_number: int) -> bool:
    return bool(abs(whole_number) >= 10**EXCEL_DIGITS)


def fits_dropdown(choices: Sequence[str]) -> bool:
    """Whether entries can be listed in the validation itself. Others must stand in a range."""
    return excel_length(",".join(choices)) <= _LIST_CHARACTERS and not any("," in entry for entry in choices)


def dropdown_list(choices: Sequence[str]) -> str:
    if not fits_dropdown(choices):
        raise Refused(
            f"a dropdown lists at most {_LIST_CHARACTERS} characters, with no comma in an entry. "
            "Put the entries in a range."
        )
    return ",".join(choices)


def fitted_tip(title: str, tip: str) -> tuple[str, str]:
    return _shortened(title, _TIP_TITLE_CHARACTERS), _shortened(tip, _TIP_CHARACTERS)


def _shortened(text: str, most: int) -> str:
    if excel_length(text) <= most:
        return text
    return text.encode("utf-16-le")[: 2 * (most - 1)].decode("utf-16-le", "ignore") + "…"


def _unused(stem: str, joiner: str, taken: set[str]) -> str:
    names = (stem if number == 1 else f"{stem}{joiner}{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in taken)
