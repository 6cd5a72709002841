"""Work on cells is left to libraries, so a longer file takes hardly any more lines of Python."""

import sys

import polars as pl
import pytest

from chainsheet.engine.formats import spreadsheet
from chainsheet.engine.formats.writing import write_rows
from support.reading import read, workbook

SPREADSHEET = "urn:schemas-microsoft-com:office:spreadsheet"
ORDER = '{"id": #, "at": {"x": 1.5}, "lines": [{"n": #}, {"n": 2, "late": null}], "odd": [[]]}'
ORDER_XML = '<o id="#"><at><x u="m">1.5</x></at><say>a <b>b</b></say><l><n>#</n></l><l><n>2</n></l></o>'
FILES = {
    "nested json": ("[", ORDER + ",", '{"at": 1.5, "lines": {"n": 1}}]', {}),
    "json path": ("[", ORDER + ",", "{}]", {"records": "lines"}),
    "json object": ("{", '"k#": {"a": #, "b": {"c": 1}},', '"z": {"a": 1, "b": {}}}', {}),
    "json object with lists": ("{", '"k#": {"a": #, "b": [1]},', '"z": {"a": 1, "b": []}}', {}),
    "inch marks": ("a,b\n", '#" pipe,#\n', "", {}),
    "short lines": ("a,b,c\n" + "1,2,3\n" * 300, '#,"x"\n#\n', "", {"short_lines": "pad"}),
    "spare separators": ("a,b\n" + "1,2\n" * 300, "#,#,\n#,#,,\n", "", {}),
    "spaces around quotes": ("a, b\n", '#, "x, #" \r\n', "", {}),
    "line breaks and empty lines": ("a,b,c\n", '#,"x\ny, z",#\n\n', "", {}),
    "json table": ('[["a", "b"]', ', [#, "x"]', "]", {}),
    "json lines": ("", ORDER + "\n", '{"broken\n', {"run": {"takes_bad_rows": True}}),
    "nested xml": ("<os>", ORDER_XML, "</os>", {}),
    "xml path": ("<os>", ORDER_XML, '<end n="1"/></os>', {"records": "o/l", "keep": {"Last": "@n"}}),
    "html": ("<table><tr><th>a<th>b", "<tr><td><p>x</p><td>#", "<tr><td>Fee:<td>5</table>", {"keep": {"S": "Fee"}}),
    "html spans": ("<table><tr><th>a<th>b<th>c", "<tr><td rowspan=2>x<td colspan=2>#<tr><td>#<td>1", "</table>", {}),
    "html marks": (
        "<table><tr><th>a<th>b<th>c",
        "<tr><td>#<sup>[1]</sup><i style='display: none'>9</i><td>#<sup>2</sup><td><table><tr><td>#</table>",
        "</table>",
        {"table": "1"},
    ),
    "json with repeated keys": ("[", '{"a": #, "a": #, "b": {"c": 1, "c": 1}},', "{}]", {}),
    "json with long fractions": ("[", '{"a": 0.123456789012345678901#},', "{}]", {}),
    "json with half characters": ("[", '{"a": "\\ud83d#"},', "{}]", {}),
    "json with a late key": ("[", '{"a": [#]},', '{"b": 1, "c": "x"}]', {}),
    "spreadsheet xml": (
        f'<Workbook xmlns="{SPREADSHEET}" xmlns:ss="{SPREADSHEET}"><Worksheet ss:Name="S"><Table>',
        '<Row><Cell ss:Index="2"><Data ss:Type="Number">#</Data></Cell></Row>',
        "</Table></Worksheet></Workbook>",
        {},
    ),
}


def lines_run(content, settings):
    return lines_in(lambda: read(content, **settings))


def lines_in(work):
    """Counted the second time, when all is imported. Libraries' own Python counts too."""
    lines = 0

    def trace(frame, event, argument):
        nonlocal lines
        lines += 1
        return trace

    work()
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return lines


@pytest.mark.parametrize("name", FILES)
def test_more_records_take_no_more_python(name):
    start, record, end, settings = FILES[name]
    short, long = (
        lines_run(start + "".join(record.replace("#", str(number)) for number in range(count)) + end, settings)
        for count in (2_000, 16_000)
    )
    assert long - short < 13_500


def test_more_rows_of_blanks_and_zeros_take_no_more_python():
    short, long = (
        lines_run(workbook([["a", "b"], *[[1, 2], [0, 0], [None, None]] * count, [1, 2]]), {}) for count in (300, 900)
    )
    assert long - short < 400


@pytest.mark.parametrize(("value", "by_columns"), [("#N/A", False), ("#N/A", True), ("=1+1", False)])
def test_more_merged_and_bad_cells_take_no_more_python(monkeypatch, value, by_columns):
    def sheet(count):
        rows = [[f"group {n}", n, value if n > 300 else 1] for n in range(count)]
        return workbook([["a", "b", "c"], *rows], merges=[f"A{n}:A{n + 1}" for n in range(2, count, 2)])

    monkeypatch.setattr(spreadsheet, "LARGE_SHEET_BYTES", 0 if by_columns else 10**9)
    short, long = (lines_run(sheet(count), {"run": {"takes_bad_rows": True}}) for count in (400, 1_400))
    assert long - short < 400


@pytest.mark.parametrize(
    ("value", "last"),
    [(r'"a \"#\" b"', "1"), ('"Bob" #', "1"), ('"a"b"#"', "1"), ('"#"', "1,spare"), ("#", '"open')],
)
def test_a_line_that_is_odd_or_broken_takes_the_same_python_however_many_values_it_has(value, last):
    def added_by_more_lines(width):
        head = ",".join(f"c{place}" for place in range(width + 1)) + "\n" + ("x," * width + "1\n") * 300
        odd = [f"{value.replace('#', str(number))}," * width + f"{last}\n" for number in range(600)]
        short, long = (
            lines_run(head + "".join(odd[:count]), {"run": {"takes_bad_rows": True}}) for count in (100, 600)
        )
        return long - short

    assert added_by_more_lines(12) - added_by_more_lines(3) < 500


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json", "jsonl", "xml", "parquet"])
def test_more_rows_are_written_with_no_more_python(tmp_path, ending):
    def writing(count):
        n = pl.col("n")
        rows = pl.select(n=pl.int_range(count)).with_columns(
            text=pl.format('={} <a> "b"\n_x000D_ é', n),
            late=pl.when(n > count - 9).then(n / 7),
            day=n.cast(pl.Date),
            moment=(n * 10**9).cast(pl.Datetime("us")),
            span=(n * 10**9).cast(pl.Duration("us")),
            exact=n.cast(pl.Decimal(18, 2)),
            several=pl.concat_list(n, n),
            record=pl.struct(n),
        )
        return lines_in(lambda: write_rows(rows.lazy(), tmp_path / f"out.{ending}"))

    assert writing(8_000) - writing(2_000) < 5_000
