"""Work on cells is left to libraries, so a longer file takes hardly any more lines of Python."""

import sys

import pytest

from chainsheet.engine.formats import spreadsheet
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
    "spreadsheet xml": (
        f'<Workbook xmlns="{SPREADSHEET}" xmlns:ss="{SPREADSHEET}"><Worksheet ss:Name="S"><Table>',
        '<Row><Cell ss:Index="2"><Data ss:Type="Number">#</Data></Cell></Row>',
        "</Table></Worksheet></Workbook>",
        {},
    ),
}


def lines_run(content, settings):
    lines = 0

    def trace(frame, event, argument):
        nonlocal lines
        lines += 1
        return trace if "engine" in frame.f_code.co_filename else None

    read(content, **settings)
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        read(content, **settings)
    finally:
        sys.settrace(before)
    return lines


@pytest.mark.parametrize("name", FILES)
def test_more_records_take_no_more_python(name):
    start, record, end, settings = FILES[name]
    short, long = (
        lines_run(start + "".join(record.replace("#", str(number)) for number in range(count)) + end, settings)
        for count in (2_000, 5_000)
    )
    assert long - short < 2_500


@pytest.mark.parametrize(("value", "by_columns"), [("#N/A", False), ("#N/A", True), ("=1+1", False)])
def test_more_merged_and_bad_cells_take_no_more_python(monkeypatch, value, by_columns):
    def sheet(count):
        rows = [[f"group {n}", n, value if n > 300 else 1] for n in range(count)]
        return workbook([["a", "b", "c"], *rows], merges=[f"A{n}:A{n + 1}" for n in range(2, count, 2)])

    monkeypatch.setattr(spreadsheet, "LARGE_SHEET_BYTES", 0 if by_columns else 10**9)
    short, long = (lines_run(sheet(count), {"run": {"takes_bad_rows": True}}) for count in (400, 1_400))
    assert long - short < 400


def test_only_spanning_cells_of_a_table_are_visited():
    def page(width):
        cells = "<td>1" * width
        return "<table>" + f"<tr><td rowspan=2>x{cells}<tr>{cells}" * 1_000 + "</table>"

    added_cells = 2_000 * 10
    assert lines_run(page(12), {"header": "none"}) - lines_run(page(2), {"header": "none"}) < added_cells
