import polars as pl
import pytest

from chainsheet.engine.formats import csv_body, decoding
from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read


@pytest.mark.parametrize("rows", ['P1,2,"left at gate\nP2,3,fine\nP3,4,pipe 5"\nP4,5,x\n', 'P1,",2\nP2,",3\n'])
def test_two_stray_quotes_do_not_swallow_rows(rows):
    with pytest.raises(ChainsheetError, match="line 2 opens a quote that takes in"):
        read("A,B,C\n" + rows)


def test_a_value_whose_lines_have_as_many_commas_as_a_row_is_one_value():
    address = "1 High St\nSpringfield, IL, 62701"
    assert read(f'Id,Name,Address\n1,Ann,"{address}"\n').table[1] == [1, "Ann", address]


def test_the_closing_quote_of_an_odd_record_opens_no_other():
    found = read('A,B\nq,r\n "x\n",y\nsize 5",z\n', separator=",", header="1")
    assert found.table[2:] == [["x\n", "y"], ['size 5"', "z"]]


def test_values_with_line_breaks_cross_pieces_without_going_through_python(monkeypatch):
    rows = pl.select(Id=pl.int_range(6_000), N=1).with_columns(Note=pl.format('a, "b"\n{}\nc\nd', "Id"))
    for name in ("SMALL_BYTES", "FIRST_BYTES", "PIECE_BYTES"):
        monkeypatch.setattr(decoding, name, 20_000)
    monkeypatch.setattr(csv_body, "record_at", None)
    assert read(rows.write_csv()).table[1:] == list(map(list, rows.rows()))


@pytest.mark.parametrize(
    ("values", "read_as"),
    [
        (["192.168.100.200", "172.160.100.101"], ["192.168.100.200", "172.160.100.101"]),
        (['" $1,200.00 "', " $-   ", " $(5.00)"], [1200, 0, -5]),
        (['"1.200,50 €"', "-   €"], [1200.5, 0]),
    ],
)
def test_addresses_stay_text_and_the_accounting_dash_is_zero(values, read_as):
    assert [row[1] for row in read("K,V\n" + "".join(f"k,{value}\n" for value in values)).table[1:]] == read_as


SWALLOWED = {
    "an empty line": 'Day,Item,Amt\n2025-03-01,"Big sale,10\n\n2025-03-02,b,20\n2025-03-03,TV 55",30\n',
    "a separator too many": 'Day,Item,Amt\n2025-03-01,"Big, sale,10\n2025-03-02,b,20\n2025-03-03,TV 55",30\n',
    "a short line among them": 'A,Item,Amt\na,"Big,10\nb,b,20\nshort\nc,c,5\nd,TV 55",30\n',
    "a blank amount": 'Id,Item,Amt\nA1,"Big pipe,10\nA2,Nut,\nA3,Pipe 3",30\nA4,x,40\n',
    "two columns": 'Item,Amt\n"Big sale,10\nb,20\nTV 55",30\nc,40\n',
    "ditto marks": 'Key,Name,Town\nB,Bob,"\nC,Cy,"\nD,Di,York\n',
}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", SWALLOWED)
def test_rows_between_stray_quotes_need_not_be_perfect(name, end):
    with pytest.raises(ChainsheetError, match="line 2 opens a quote that takes in"):
        read(SWALLOWED[name].replace("\n", end))


def test_only_the_line_that_opens_a_stray_quote_is_a_bad_row():
    content = 'Id,Item,Amt\n1,a,1\n2,"Big sale,10\n' + "3,b,20\n" * 50 + '4,TV 55",30\n'
    found = read(content, run={"takes_bad_rows": True})
    assert found.table[1:] == [[1, "a", 1], *[[3, "b", 20]] * 50, [4, 'TV 55"', 30]]


@pytest.mark.parametrize("note", ["Dear Sir,\n\nthanks, 2 came\nYours, Ann", "Flat 2, High St\n7, York"])
def test_prose_with_commas_on_each_line_is_one_value(note):
    assert read(f'Id,Note\n1,"{note}"\n2,x\n').table[1:] == [[1, note], [2, "x"]]


def test_a_comment_with_dated_lines_is_one_value():
    comment = "Called, no answer\n2025-01-05, called again, left message"
    assert read(f'Date,Name,Comment\n2025-01-03,Ann,"{comment}"\n').table[1][1:] == ["Ann", comment]
