import subprocess
import sys
from datetime import date, datetime, time, timedelta

import pytest

from chainsheet.engine.model import limits
from chainsheet.engine.model.cells import Area, Cell, ErrorValue
from chainsheet.engine.model.changes import SetCells
from chainsheet.engine.model.problems import ChainsheetError, Refused
from chainsheet.engine.xlsx.file_book import FileBook
from chainsheet.engine.xlsx.serials import from_serial, showing
from support.book_contract import values
from support.workbooks import FIRST_SHEET, MAIN, assert_sound, blank_book, book_of_xml, rewrite_parts, typed_book

STRINGS = "xl/sharedStrings.xml"
STRINGS_LINK = (
    '<Relationship Id="s" Target="/xl/SharedStrings.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"/></Relationships>'
)


def with_strings(path, strings, indexes):
    book_of_xml(path, "<row>" + "".join(f'<c t="s"><v>{index}</v></c>' for index in indexes) + "</row>")
    links = {"xl/_rels/workbook.xml.rels": lambda text: text.replace("</Relationships>", STRINGS_LINK)}
    return rewrite_parts(path, {STRINGS: strings, **links})


def test_values_formulas_and_formats(tmp_path):
    row = ["text", 1, 1.5, True, date(2025, 1, 2), datetime(2025, 1, 2, 3, 4), time(5, 6), timedelta(hours=36)]
    book = typed_book(tmp_path / "a.xlsx", {"Data": [[*row, "#N/A"], ['=_xlfn.CONCAT(A1,"_xlfn.")']]})
    assert values(book, "data")[0] == [*row, ErrorValue("#N/A")]
    assert book.read_grid("Data").cell(2, 1) == Cell(None, '=CONCAT(A1,"_xlfn.")')


@pytest.mark.parametrize(
    "sheet",
    [
        f'<worksheet xmlns="{MAIN}"><sheetData><row><c><v>1</v></c><c><v>2</v></c></row>'
        '<row r="3"><c r="B3"><v>3</v></c></row></sheetData></worksheet>',
        f'<x:worksheet xmlns:x="{MAIN}"><x:sheetData><x:row r="1"><x:c r="A1"><x:v>1</x:v></x:c><x:c r="B1">'
        '<x:v>2</x:v></x:c></x:row><x:row r="3"><x:c r="B3"><x:v>3</x:v></x:c></x:row></x:sheetData></x:worksheet>',
        f"<worksheet xmlns='{MAIN}'>\n <sheetData>\n  <row spans='1:2' r='1'>\n <c t='n' r='A1'><v>1</v></c>"
        "<!-- <row r='2'> --><c r='B1'><v><![CDATA[2]]></v></c></row>\n <row r='3'><c r='B3'><v> 3 </v></c></row>"
        "\n</sheetData>\n</worksheet>",
        f'<?xml version="1.0" encoding="UTF-16"?><worksheet xmlns="{MAIN}"><sheetData><row r="1"><c r="A1"><v>1</v>'
        '</c><c r="B1"><v>2</v></c></row><row r="3"><c r="B3"><v>3</v></c></row></sheetData></worksheet>'.encode(
            "utf-16"
        ),
    ],
    ids=["no addresses", "prefixed", "loosely spelled", "utf-16"],
)
def test_any_spelling_of_a_sheet_is_read_and_changed(tmp_path, sheet):
    path = blank_book(tmp_path / "a.xlsx").path
    book = rewrite_parts(path, {FIRST_SHEET: sheet})
    assert values(book, "Sheet1") == [[1, 2], [None, None], [None, 3]]
    book.apply([SetCells("Sheet1", {(1, 2): "x", (2, 1): "y", (3, 1): "z"})])
    assert values(book, "Sheet1") == [[1, "x"], ["y", None], ["z", 3]]
    assert_sound(path)


def test_rich_strings_lose_their_phonetic_guides_and_escapes(tmp_path):
    strings = (
        f'<x:sst xmlns:x="{MAIN}"><x:si/><x:si><x:r><x:rPr><x:sz val="9"/></x:rPr><x:t>a </x:t></x:r><x:r><x:t>b</x:t>'
        "</x:r><x:rPh><x:t>no</x:t></x:rPh></x:si><x:si><x:t>c_x000D__x005F_x0041_</x:t></x:si></x:sst>"
    )
    assert values(with_strings(tmp_path / "a.xlsx", strings, [2, 0, 1]), "Sheet1") == [["c\r_x0041_", None, "a b"]]


def test_strings_are_found_anywhere_in_a_large_part(tmp_path):
    texts = [f"{number * 2654435761 % 2**32:x}" for number in range(120_000)]
    strings = f'<sst xmlns="{MAIN}">' + "".join(f"<si><t>{text}</t></si>" for text in texts) + "</sst>"
    indexes = [119_999, 0, *range(7, 120_000, 997)]
    assert values(with_strings(tmp_path / "a.xlsx", strings, indexes), "Sheet1") == [[texts[at] for at in indexes]]


def test_shared_formulas_are_given_cell_by_cell(tmp_path):
    book = book_of_xml(
        tmp_path / "a.xlsx",
        '<row r="1"><c r="B1"><f t="shared" ref="B1:C2" si="0">A1+$A$1&amp;"A1"</f><v>1</v></c></row>'
        '<row r="2"><c r="C2"><f t="shared" si="0"/><v>2</v></c></row>',
    )
    assert book.read_grid("Sheet1", Area.of_cell(2, 3)).cell(2, 3) == Cell(2, '=B2+$A$1&"A1"')


@pytest.mark.parametrize(
    ("number_format", "serial", "expected"),
    [
        ("dd/mm/yyyy", 45658, date(2025, 1, 1)),
        ("[$-409]mmm\\-yy;@", 45658.5, datetime(2025, 1, 1, 12)),
        ("d/m/yy", 59, date(1900, 2, 28)),
        ("h:mm AM/PM", 0.75, time(18)),
        ("[h]:mm", 1.5, timedelta(hours=36)),
        ("yyyy-mm-dd", -3, -3),
        ("yyyy-mm-dd", 1e12, 1e12),
    ],
)
def test_a_format_decides_what_a_number_is(number_format, serial, expected):
    assert from_serial(serial, showing(number_format), False) == expected


@pytest.mark.parametrize("number_format", ['0.0 "days"', "[Red]0.00", "0\\m", "General", "0.00E+00", "#,##0_)"])
def test_letters_in_a_number_format_make_no_date(number_format):
    assert showing(number_format) == "number"


def test_other_sheets_are_not_even_unzipped(tmp_path):
    path = typed_book(tmp_path / "a.xlsx", {"Huge": [], "Small": [["a"]]}).path
    book = rewrite_parts(path, {FIRST_SHEET: "not XML at all"})
    assert values(book, "Small") == [["a"]]
    with pytest.raises(Refused, match="damaged"):
        book.read_grid("Huge")


def test_reading_and_plain_changes_import_nothing_heavy(tmp_path):
    script = (
        "import sys; from chainsheet.engine.xlsx.file_book import FileBook;"
        "from chainsheet.engine.model.changes import SetCells; book = FileBook(sys.argv[1]);"
        "book.read_grid('Sheet1'); book.apply([SetCells('Sheet1', {(1, 1): 1})]);"
        "print({'polars', 'openpyxl', 'numpy'} & set(sys.modules))"
    )
    path = blank_book(tmp_path / "a.xlsx").path
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "other.txt").write_text("from another file")
    sheet = (
        f'<!DOCTYPE w [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><worksheet xmlns="{MAIN}">'
        '<sheetData><row><c t="inlineStr"><is><t>a&e;</t></is></c></row></sheetData></worksheet>'
    )
    assert values(rewrite_parts(blank_book(tmp_path / "a.xlsx").path, {FIRST_SHEET: sheet}), "Sheet1") == [["a"]]


def test_the_unzipped_size_is_limited(tmp_path, monkeypatch):
    path = blank_book(tmp_path / "a.xlsx").path
    monkeypatch.setattr(limits, "UNZIPPED_BYTES", 1000)
    with pytest.raises(Refused, match="unzips to more than"):
        FileBook(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no workbook"),
        (b"", "is empty"),
        (b"a,b\n1,2\n", "not an .xlsx"),
        (b"\xd0\xcf\x11\xe0 Workbook", "old .xls"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_what_is_not_a_workbook_is_said_to_be_so(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.xlsx").write_bytes(content)
    with pytest.raises(Refused, match=message):
        FileBook(tmp_path / "a.xlsx")


def test_a_binary_workbook_is_refused(tmp_path):
    binary = {"_rels/.rels": lambda text: text.replace("workbook.xml", "workbook.bin"), "xl/workbook.bin": b"\x83"}
    with pytest.raises(Refused, match=r"save it as \.xlsx"):
        rewrite_parts(blank_book(tmp_path / "a.xlsb").path, binary)


def test_a_flipped_byte_gives_the_right_cells_or_a_message(tmp_path):
    path = typed_book(tmp_path / "a.xlsx", {"Data": [["a", 1]]}).path
    whole, refusals = path.read_bytes(), 0
    for position in range(0, len(whole), 7):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            assert values(FileBook(path), "Data") == [["a", 1]]
        except ChainsheetError:
            refusals += 1
    assert refusals


def test_a_broken_row_is_reported_when_it_is_changed(tmp_path):
    book = book_of_xml(tmp_path / "a.xlsx", '<row r="1"><c r="A1"><v>1</c></row>')
    with pytest.raises(Refused, match="damaged"):
        book.apply([SetCells("Sheet1", {(1, 2): 2})])


def test_a_whole_grid_lists_its_merged_cells(tmp_path):
    book = typed_book(tmp_path / "book.xlsx", {"Data": [["a"], ["b"]]}, lambda book: book["Data"].merge_cells("A2:B3"))
    assert book.read_grid("Data").merges == (Area(2, 1, 3, 2),)
