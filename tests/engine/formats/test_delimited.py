import gzip
from datetime import date

import pytest

from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read, zipped

CLEAN = "Item,Date,Qty\nCafé,2025-03-03,2\nNuts,2025-03-14,10\n"
TABLE = [["Item", "Date", "Qty"], ["Café", date(2025, 3, 3), 2], ["Nuts", date(2025, 3, 14), 10]]
HEADER, FIRST, SECOND = CLEAN.splitlines()

FORMS = {
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ", " | ")},
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",\n", ",,,\n", "\n\n")},
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    "no last line end": CLEAN.strip(),
    "end of file mark": CLEAN + "\x1a",
    "sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "rows trail a separator": f"{HEADER}\n{FIRST},\n{SECOND},\n",
    "header trails a separator": f"{HEADER},\n{FIRST}\n{SECOND}\n",
    "one row trails a separator": f"{HEADER}\n{FIRST},\n{SECOND}\n",
    "leading separator": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "each line quoted": "".join(f'"{line}"\r\n' for line in CLEAN.splitlines()),
    "empty rows": f"\n{HEADER}\n,,\n{FIRST}\n \n{SECOND}\n,,\n",
    "title": "Sales, by item\n\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "account lines": "Account,12345,\nCurrency,EUR,\n" + CLEAN,
    "wide account lines": "Account,Name,Currency\n12345,Main,EUR\n\n" + CLEAN,
    "units": f"{HEADER}\n,,kg\n{FIRST}\n{SECOND}\n",
    "repeated header": f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n",
    "remark below": CLEAN + "Source: the till\n",
    "balance below": CLEAN + "\nClosing balance,12\n",
    "total": CLEAN + "Total,,12\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"data/sales.csv": CLEAN, "__MACOSX/._sales.csv": "\0\1"}),
    "fixed width": "Item    Date         Qty\n------  ----------  ----\n"
    "Café    2025-03-03     2\nNuts    2025-03-14    10\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_usual_form_gives_the_clean_table(form):
    assert read(FORMS[form]).table == TABLE


@pytest.mark.parametrize(
    ("content", "table"),
    [
        ("Amount\n1,5\n2,25\n", [["Amount"], [1.5], [2.25]]),
        ("Name\nLee, Ann\nRay, Bob\n", [["Name"], ["Lee, Ann"], ["Ray, Bob"]]),
        ("Name,Qty\nBob,n/a\nAl,5\nCy,6\n", [["Name", "Qty"], ["Bob", "n/a"], ["Al", "5"], ["Cy", "6"]]),
        ("Region,2024,2025\nNorth,1,2\n", [["Region", "2024", "2025"], ["North", 1, 2]]),
        (",Qty\n0,5\n1,6\n", [["Column 1", "Qty"], [0, 5], [1, 6]]),
        ("a,,a\n1,2,3\n", [["a", "Column 2", "a_2"], [1, 2, 3]]),
        ("a,b\n", [["a", "b"]]),
        (
            "Item,Qty,Note\nA,1,x\n\nReport Ltd,,\n",
            [["Item", "Qty", "Note"], ["A", 1, "x"], ["Report Ltd", None, None]],
        ),
        ("Who,Qty\n\nAl,TBD\nBo,5\n", [["Who", "Qty"], ["Al", "TBD"], ["Bo", "5"]]),
        ("Full name\nAnn  Lee\nBob  Ray\n", [["Full name"], ["Ann  Lee"], ["Bob  Ray"]]),
        ("a,b\n1.250,x\n", [["a", "b"], [1.25, "x"]]),
        ('a,b\n="0042",="7"\n', [["a", "b"], ["0042", "7"]]),
        ("a,b\nx^,1\n", [["a", "b"], ["x^", 1]]),
        ("Item,Price\nTea,£5\n".encode("cp1252"), [["Item", "Price"], ["Tea", 5]]),
        ("Имя,Город\nИван,Москва\n".encode("cp1251"), [["Имя", "Город"], ["Иван", "Москва"]]),
        ("Firm,Price\nShell,10\nEsso,20\nTotal,15\n", [["Firm", "Price"], ["Shell", 10], ["Esso", 20], ["Total", 15]]),
        ("Firm,Price\nShell,10\nEsso,20\nTotal,30\n", [["Firm", "Price"], ["Shell", 10], ["Esso", 20]]),
        ("A,2025-01-01\nB,2025-01-02\n", [["Column 1", "Column 2"], ["A", date(2025, 1, 1)], ["B", date(2025, 1, 2)]]),
        ("Account;X1\n\nText;Amount\nRent;5,5\n", [["Text", "Amount"], ["Rent", 5.5]]),
    ],
)
def test_files_that_invite_a_wrong_guess(content, table):
    assert read(content).table == table


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ('27" wide', '27" wide'),
        ('"Bob" Smith', '"Bob" Smith'),
        ('"a "b" c"', 'a "b" c'),
        ('"a \\"b\\", c"', 'a "b", c'),
        ('"a ""b"", c"', 'a "b", c'),
        ('"two\r\n\r\nlines"', "two\r\n\r\nlines"),
        ('""', None),
    ],
)
def test_quotes(field, value):
    assert read(f'a,b,c\nx,{field},1\ny,3/4",2\n').table[1:] == [["x", value, 1], ["y", '3/4"', 2]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('a,b,c\n"x\ny",1,2\nz,1,2,3\nw,1,2\n', "line 4 has 4 values"),
        ("a,b,c\nx,1,2\ny,1\nz,1,2,3\n", "line 3 has 2 values.*short lines"),
        ("a,b,c\nx,1,2\ny,1", "line 3 has 2 values"),
        ("Name,City,Note\nAl,York,\nBirch, Oak,Leeds,\nCy,Hull,x\n", "line 3 has 4 values"),
        ('sep=,\na,b\n1,"open\n2,"fine"\n', "line 3 opens a quote"),
        (b"%PDF-1.7", "is a PDF"),
        (bytes(range(256)) * 9, "not a table|encoding"),
        (gzip.compress(CLEAN.encode() * 99)[:-20], "damaged"),
    ],
)
def test_what_is_broken_is_refused_by_its_line(content, words):
    with pytest.raises(ChainsheetError, match=words):
        read(content)


def test_bad_lines_become_bad_rows_where_they_have_somewhere_to_go():
    result = read('a,b\nx,1\ny,1,2\n\nz,"3\nw,4\n', run={"takes_bad_rows": True})
    assert result.table[1:] == [["x", 1], ["w", 4]]
    assert result.bad == [
        (3, "line 3 has 3 values where the header has 2: y,1,2"),
        (5, 'line 5 opens a quote that is never closed: z,"3'),
    ]


def test_every_guess_and_skipped_line_is_noted():
    log = read("Report\n\nDay;Sum\n13.01.2025;1,5\n\n14.01.2025;2\n\nEnd of report\n").log
    for words in ("semicolon", "'Report'", "day first", "decimal comma", "1 empty line", "'End of report'"):
        assert words in log


def test_settings_take_the_place_of_guesses():
    assert read("a,b\nx\ny,2\n", short_lines="pad", separator=",").table[1:] == [["x", None], ["y", 2]]
    assert read("a,b\n1,2\n", header="none", names=("x", "y")).table == [["x", "y"], ["a", "b"], ["1", "2"]]
    assert read("a,b\nSKU,c\nx,y\nend,now\n", header="sku", skip_last=1).table == [["SKU", "c"], ["x", "y"]]
    assert read(",Q1,\nk,In,Out\nx,1,2\n", header_rows=2).table[0] == ["k", "Q1 In", "Q1 Out"]
    assert read("a,b\n x ,n/a\ny,-\nz,5\n", trim=True, blanks=("n/a",), zeros=("-",)).table[1:] == [
        ["x", None],
        ["y", 0],
        ["z", 5],
    ]
    assert read("a,b\n1,2\n", types="text", declared={"B": "number"}).table[1:] == [["1", 2.0]]
    assert read("Město\nŘím\n".encode("cp1250"), encoding="windows-1250").table == [["Město"], ["Řím"]]
    assert read("00417Bolts 12\n00902Nuts   7\n", widths=(5, 6, 2), header="none").table[1:] == [
        ["00417", "Bolts", 12],
        ["00902", "Nuts", 7],
    ]


def test_values_outside_the_rows_are_kept_by_label_or_cell():
    content = "Period: March\nOpening;10.000,50\n\nDay;Text;Sum\n13.01.2025;x;1,5\n\nClosing;10.002,00\n"
    keep = {"Period": "period", "Start": "B2", "Closing": "Closing"}
    assert read(content, keep=keep).table[1][3:] == ["March", 10000.5, 10002.0]
    with pytest.raises(ChainsheetError, match="no cell is labelled 'Nothing'"):
        read(content, keep={"x": "Nothing"})


def test_files_are_matched_by_name_and_settled_together():
    result = read(
        "SKU,Qty,Day\n10440,1,03/04/2025\n",
        "Title\n day ;sku;Quantity;New\n13/04/2025;00417;2,5;x\n",
        "SKU,Qty\n",
        aliases={"quantity": "Qty"},
        file_column="File",
        row_column="Row",
    )
    assert result.table == [
        ["SKU", "Qty", "Day", "New", "File", "Row"],
        ["10440", 1.0, date(2025, 4, 3), None, "file 1", 2],
        ["00417", 2.5, date(2025, 4, 13), "x", "file 2", 3],
    ]
    assert {"file 1: 1 row.", "file 3: no rows."} <= set(result.notes)


def test_each_file_keeps_the_conventions_that_it_proves():
    assert read("k,x\na,1.250\n", "k;x\nb;1.250\nc;2,5\n").frame["x"].to_list() == [1.25, 1250.0, 2.5]
    assert read("d\n13/01/2025\n", "d\n01/14/2025\n").frame["d"].to_list() == [date(2025, 1, 13), date(2025, 1, 14)]


def test_a_locale_settles_a_number_that_reads_two_ways():
    assert read("k,x\na,1.250\n", run={"locale": "de-DE"}).table[1] == ["a", 1250]
    assert read("k;x\na;1.250\n", run={"locale": "de-DE"}).table[1] == ["a", 1250]
    assert read("k,x\na,1.250\n", locale="de-DE").table[1] == ["a", 1250]


def test_an_archive_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("chainsheet.engine.model.limits.UNZIPPED_BYTES", 1000)
    for content in (gzip.compress(CLEAN.encode() * 99), zipped({"a.csv": CLEAN * 99})):
        with pytest.raises(ChainsheetError, match="unzips to more than"):
            read(content)
