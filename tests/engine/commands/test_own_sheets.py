"""The product's sheets are refilled, and a user's sheets of the same names are not."""

import openpyxl
import pytest

from chainsheet.engine.commands.comfort import write_actions_sheet
from chainsheet.engine.commands.options import Options
from chainsheet.engine.commands.preview import preview
from chainsheet.engine.commands.run import run
from chainsheet.engine.commands.tree import tree
from chainsheet.engine.commands.validate import validate
from chainsheet.engine.model.chain import PRODUCT_SHEETS
from chainsheet.engine.model.changes import PlacePicture, SetCells
from chainsheet.engine.model.problems import InvalidChain, Refused
from chainsheet.engine.sheets.ownership import is_users
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import make_book, sheet_rows
from support.excel import running_excel
from support.needs import convert_with_libreoffice
from support.workbooks import png

ROWS = '| Records | | {"Price": 1} | | | | x'
WRITE = "\n| Write sheet | | Out"
REPORT = "\n| Report | | | | always"
MISSPELT = "\n| Select | | Prize"
MINE = [["Budget"], ["12 rows", 5]]
TRUSTED = Options(trust=True)
SAVERS = {
    "ETL Problems": lambda book: validate(book, save=True),
    "ETL Preview": lambda book: preview(book, "Main", save=True),
    "ETL Tree": lambda book: tree(book, save=True),
    "ETL Actions": write_actions_sheet,
    "ETL Log": lambda book: run(book, options=TRUSTED),
}


@pytest.fixture(params=["file", "live"])
def book_of(request, tmp_path):
    def made(chain, sheets=None):
        return make_book(tmp_path / "b.xlsx", {"Chain Main": chain, **(sheets or {})})

    if request.param == "file":
        yield lambda *contents: FileBook(made(*contents))
    else:
        with running_excel() as excel:
            yield lambda *contents: excel.open(made(*contents))


def rows(book, sheet):
    return [[cell.value for cell in cells.values()] for cells in book.read_grid(sheet).rows.values()]


@pytest.mark.parametrize("sheet", SAVERS)
def test_a_command_refuses_to_write_on_a_sheet_of_the_users(book_of, sheet):
    book = book_of(ROWS + WRITE, {sheet.lower(): MINE})
    with pytest.raises(Refused, match=f"'{sheet.lower()}'!A1: .* left alone. Rename or delete it"):
        SAVERS[sheet](book)
    assert (book.sheet_names(), rows(book, sheet)) == (["Chain Main", sheet.lower()], MINE)


@pytest.mark.parametrize(
    ("sheet", "mine"),
    [
        ("ETL Log", [["Started", "Ended"], ["May", "June"]]),
        ("ETL Log", [[None, None, None, None, "far to the right"]]),
        ("ETL Actions", [["Actions"], ["Ring Ann"]]),
        ("ETL Problems", [["Severity", "Owner"], ["high", "Ann"]]),
    ],
)
def test_a_sheet_that_begins_like_the_products_is_still_the_users(book_of, sheet, mine):
    with pytest.raises(Refused, match="left alone"):
        SAVERS[sheet](book_of(ROWS + WRITE, {sheet: mine}))


def test_a_sheet_with_only_a_picture_is_the_users(book_of):
    book = book_of(ROWS, {"ETL Tree": []})
    book.apply([PlacePicture("ETL Tree", "Our pipeline", png(), 1, 1)])
    with pytest.raises(Refused, match="left alone"):
        tree(book, save=True)


@pytest.mark.parametrize(
    ("sheet", "chain"), [("ETL Preview", ROWS), ("ETL Debug", ROWS + WRITE), ("ETL Reports", ROWS + WRITE + REPORT)]
)
def test_a_run_saves_the_rest_and_says_what_it_left(book_of, sheet, chain):
    book = book_of(chain, {sheet: MINE, "ETL Problems": MINE})
    report = run(book, options=TRUSTED)
    assert (report.status, rows(book, sheet), rows(book, "ETL Problems")) == ("ok", MINE, MINE)
    assert f"'{sheet}' in b.xlsx is not as Chainsheet writes it, so the run left it alone" in report.saved.note
    assert {"ETL Log", "Out" if WRITE in chain else "ETL Debug"} <= set(book.sheet_names())


def test_an_invalid_chain_is_reported_without_the_users_sheet(book_of):
    book = book_of(ROWS + MISSPELT, {"ETL Problems": MINE})
    with pytest.raises(InvalidChain, match="Prize"):
        run(book)
    assert rows(book, "ETL Problems") == MINE


def write_every_sheet(book):
    for save in SAVERS.values():
        save(book)
    assert set(PRODUCT_SHEETS) <= set(book.sheet_names())
    assert [sheet for sheet in PRODUCT_SHEETS if is_users(book, sheet)] == []


@pytest.mark.parametrize("rows", [ROWS, "| Log | | No columns | | | | x"])
def test_the_products_sheets_are_known_again(book_of, rows):
    write_every_sheet(book_of(rows + REPORT))


def test_a_preview_with_many_notes_is_known_again(book_of):
    book = book_of(ROWS + "".join(f"\n| Log | | Note {number}" for number in range(20)))
    assert len(preview(book, "Main", save=True).notes) >= 20
    assert not is_users(book, "ETL Preview")


def test_the_products_sheets_are_known_after_a_save_in_libreoffice(tmp_path):
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": ROWS + WRITE + REPORT})
    write_every_sheet(FileBook(path))
    (saved,) = convert_with_libreoffice([path], "xlsx", tmp_path / "saved")
    write_every_sheet(FileBook(saved))


def test_a_run_renews_the_list_of_problems(book_of):
    book = book_of(ROWS + MISSPELT + WRITE)
    validate(book, save=True)
    assert "Prize" in rows(book, "ETL Problems")[1][-1]
    book.apply([SetCells("Chain Main", {(3, 4): "Price"})])
    run(book)
    assert rows(book, "ETL Problems")[1:] == [["No problems were found in Main."]]
    book.apply([SetCells("Chain Main", {(4, 2): None, (4, 4): None})])
    run(book)
    assert [(row[0], "has no target" in row[-1]) for row in rows(book, "ETL Problems")[1:]] == [("warning", True)]


def test_a_protected_list_of_problems_does_not_cost_a_run_its_results(tmp_path):
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": ROWS + WRITE})
    validate(FileBook(path), save=True)
    workbook = openpyxl.load_workbook(path)
    workbook["ETL Problems"].protection.sheet = True
    workbook.save(path)
    assert (run(FileBook(path)).status, sheet_rows(path, "Out")) == ("ok", [("Price",), (1,)])
