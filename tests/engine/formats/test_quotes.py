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
