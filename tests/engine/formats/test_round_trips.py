"""What we write, we read back equal, types and all."""

import tempfile
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from chainsheet.engine.formats.writing import WriteOptions, write_rows
from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read

AWKWARD = [
    "007",
    "12",
    "1.5",
    "TRUE",
    "NA",
    "=1+1",
    "'=x",
    "-a",
    "@b",
    'say "hi"',
    "a,b",
    "a;b",
    "two\nlines",
    " é東 ",
    "<&>",
]
TEXT = st.sampled_from(AWKWARD) | st.text("ab1 ,;\"'=\n\t|é", min_size=1, max_size=8).map(lambda text: f"{text}z")
MOMENTS = st.datetimes(datetime(1901, 1, 1), datetime(2200, 1, 1)).map(lambda at: at.replace(microsecond=0, second=1))
VALUES = {
    pl.String(): TEXT,
    pl.Int64(): st.integers(-(10**15) + 1, 10**15 - 1),
    pl.Float64(): st.floats(-1e11, 1e11, allow_subnormal=False).filter(
        lambda n: abs(n) > 1e-200 and not n.is_integer()
    ),
    pl.Boolean(): st.booleans(),
    pl.Date(): st.dates(date(1901, 1, 1), date(2200, 1, 1)),
    pl.Datetime("us"): MOMENTS,
    pl.Time(): MOMENTS.map(datetime.time),
    pl.Duration("us"): st.integers(86_400, 10**8).map(lambda seconds: timedelta(seconds=seconds)),
}
NAMES = ["Unit price", "Größe", "a,b", 'q"', "=x", "x.y", "_x0041_", "*", "Net %"]


@st.composite
def tables(draw):
    height = draw(st.integers(1, 6))
    columns = [pl.Series("Key", range(height))]
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5, unique=True)):
        dtype = draw(st.sampled_from(list(VALUES)))
        others = draw(st.lists(st.none() | VALUES[dtype], min_size=height - 1, max_size=height - 1))
        columns.append(pl.Series(name, draw(st.permutations([draw(VALUES[dtype]), *others])), dtype))
    return pl.DataFrame(columns)


def written(rows, name, **options):
    with tempfile.TemporaryDirectory() as folder:
        write_rows(rows.lazy(), Path(folder, name), WriteOptions(**options))
        return Path(folder, name).read_bytes()


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "xlsx", "json", "jsonl", "xml", "parquet"])
@settings(max_examples=30)
@given(rows=tables())
def test_every_format(ending, rows):
    assert_frame_equal(read(written(rows, f"out.{ending}")).frame, rows, check_exact=True)


@pytest.mark.parametrize(
    "options", [{"locale": "de-DE"}, {"separator": "tab", "locale": "en-GB"}, {"for_excel": False}]
)
@settings(max_examples=20)
@given(rows=tables())
def test_other_kinds_of_csv(options, rows):
    content = written(rows, "out.csv", **options)
    for locale in {None, options.get("locale")}:
        assert_frame_equal(read(content, locale=locale).frame, rows, check_exact=True)


@pytest.mark.parametrize("options", [{"locale": "de-DE"}, {"separator": "tab"}, {"separator": ";"}])
def test_three_decimals_are_not_read_back_as_thousands(options):
    rows = pl.DataFrame({"Item": ["a", "b", "c"], "Kg": [1.125, None, -22.375]})
    assert_frame_equal(read(written(rows, "out.csv", **options)).frame, rows, check_exact=True)


@pytest.mark.parametrize("ending", ["json", "jsonl", "parquet"])
def test_lists_and_short_durations(ending):
    rows = pl.DataFrame({"a": [[{"b": 1}], [], None], "t": [timedelta(seconds=1.5), timedelta(0), timedelta(days=-2)]})
    assert_frame_equal(read(written(rows, f"out.{ending}")).frame, rows)


def test_a_csv_for_excel_runs_no_formula_and_one_for_programs_is_plain():
    rows = pl.DataFrame({"Text": ["=1+1", "+44 20", "-5", "é"], "N": [-1, 2, 3, 4]})
    assert written(rows, "out.csv").decode() == "\ufeffText,N\r\n'=1+1,-1\r\n'+44 20,2\r\n-5,3\r\né,4\r\n"
    assert written(rows, "out.csv", for_excel=False).decode() == "Text,N\n=1+1,-1\n+44 20,2\n-5,3\né,4\n"


def test_decimals_keep_their_digits():
    rows = pl.DataFrame({"x": [Decimal("12345678901234567.50")]})
    for ending in ("csv", "json", "xml", "parquet"):
        assert_frame_equal(read(written(rows, f"out.{ending}"), declared={"x": "decimal 2"}).frame, rows)
    assert written(rows, "out.jsonl") == b'{"x":12345678901234567.50}\n'


def test_a_blank_in_a_csv_of_one_column_is_still_a_row():
    rows = pl.DataFrame({"n": [1, None, 3, None]})
    assert_frame_equal(read(written(rows, "out.csv")).frame, rows)


@pytest.mark.parametrize("value", ["a\x01", ["a\ufffe"]])
def test_what_xml_cannot_hold_is_refused(tmp_path, value):
    with pytest.raises(ChainsheetError, match="control character"):
        write_rows(pl.LazyFrame({"a": [value]}), tmp_path / "out.xml")


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
@pytest.mark.parametrize("value", [float("inf"), [1.0, float("-inf")], {"a": [{"b": float("inf")}]}])
def test_infinity_is_refused_in_json(tmp_path, name, value):
    with pytest.raises(ChainsheetError, match=r"\[Ratio\] holds infinity"):
        write_rows(pl.LazyFrame({"Ratio": [None, value]}), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_json_has_values_in_lists_and_records_as_it_has_them_elsewhere(tmp_path):
    record = {"*": [Decimal("1.50"), None], "at": datetime(2025, 3, 1, 9), "text": "1.50"}
    write_rows(pl.LazyFrame({"Lines": [[record, None], None]}), tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text().splitlines() == [
        '{"Lines":[{"*":[1.50,null],"at":"2025-03-01T09:00:00","text":"1.50"},null]}',
        '{"Lines":null}',
    ]
