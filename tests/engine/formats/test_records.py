import json
from datetime import date

import pytest

from chainsheet.engine.formats.json_records import find_path
from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read

ORDERS = {
    "meta": {"total": 2, "@odata.next": "more"},
    "orders": [{"id": "S1", "lines": [{"sku": "P1"}, {"sku": "P2"}]}, {"id": "S2", "lines": []}],
}
ORDERS_XML = """<s:Orders xmlns:s="urn:example" made="2025-03-01">
  <s:Order id="01"><s:Buyer><s:Name>Ann</s:Name></s:Buyer>
    <s:Line qty="2">P1</s:Line><s:Line qty="1">P2</s:Line></s:Order>
  <s:Order id="02"><s:Buyer/><s:Line qty="5">P3</s:Line></s:Order>
</s:Orders>"""


@pytest.mark.parametrize(
    ("content", "table"),
    [
        ('{"count": 1, "data": [{"a": {"b": 1}}], "links": [{"c": 1}]}', [["a.b"], [1]]),
        ('{"a": 1, "tags": ["x"]}', [["a", "tags"], [1, ["x"]]]),
        ('{"a": 1}\n\n{"b": "[2"}\n', [["a", "b"], [1, None], [None, "[2"]]),
        ('[["a", "b"], [1, 2]]', [["a", "b"], [1, 2]]),
        ('{"x": {"n": 1}, "y": {"n": 2}}', [["key", "n"], ["x", 1], ["y", 2]]),
        ('[{"a": 1, "b": "5"}, {"a": 2.5, "b": 6}]', [["a", "b"], [1.0, "5"], [2.5, "6"]]),
        ('[{"id": 5}, {"id": 123456789012345678901}]', [["id"], ["5"], ["123456789012345678901"]]),
        ('[{"x": 12345678901234567.891}]', [["x"], ["12345678901234567.891"]]),
        ('[{"day": "2025-03-01", "code": "03/04/2025"}]', [["day", "code"], [date(2025, 3, 1), "03/04/2025"]]),
        ('[{"a": "\\ud83d"}]', [["a"], ["\ufffd"]]),
        ('{"data": []}', [[]]),
        ('[{"\\ud83d": 1}]', [["\ufffd"], [1]]),
        ("<x><a_xD800_>1</a_xD800_></x>", [["a\ufffd"], [1]]),
        ("<table><tr><th>a</th></tr><tr><td>m<sup>2\x0c</sup><br>\x0bx</td></tr></table>", [["a"], ["m^2 x"]]),
        ('[{"a": [{"d": "2025-03-01"}]}, {"a": []}, {}]', [["a"], [[{"d": date(2025, 3, 1)}]], [[]], [None]]),
        ('<x><r r="1">2</r><r r="3">4</r></x>', [["@r", "r"], [1, 2], [3, 4]]),
        ("<x><r><a>1</a><a/></r><r><a/></r><r><a>2</a></r></x>", [["a"], [[1, None]], [None], [[2]]]),
        ("<x><r><a>one <b>two</b></a></r><r><a>x</a></r></x>", [["a", "a.b"], ["one two", "two"], ["x", None]]),
        ("<table><tr><th>a</th></tr><tr><td><h3>12</h3><h4>34</h4>x</td></tr></table>", [["a"], ["12 34 x"]]),
        ("<Rows><Row><a>1</a><b/></Row></Rows>", [["a", "b"], [1, None]]),
        ('<x><head><n>2</n></head><r a="1"/><r a="1.250"/></x>', [["a"], [1.0], [1.25]]),
        ("<x><r><p c='EUR'>1.5</p></r><r><p>\n  2\n </p></r></x>", [["p", "p.c"], [1.5, "EUR"], [2.0, None]]),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><x><a>é</a></x>'.encode("latin-1"), [["a"], ["é"]]),
    ],
)
def test_records_are_found(content, table):
    assert read(content).table == table


def test_a_json_path_through_a_list_brings_the_parents_fields():
    result = read(json.dumps(ORDERS), records="$.orders[*].lines", keep={"Total": "meta.total"})
    assert result.table == [["orders.id", "sku", "Total"], ["S1", "P1", 2], ["S1", "P2", 2]]
    assert find_path(ORDERS, "meta.@odata.next") == "more"
    assert find_path(ORDERS, "orders[-1].id") == "S2"
    assert find_path(ORDERS, "meta.missing") is None


def test_an_xml_path_brings_the_fields_of_the_elements_that_it_names():
    result = read(ORDERS_XML, records="order/line", keep={"Made": "Orders/@made"})
    assert result.frame.drop("Order.Buyer", strict=False).rows(named=True)[0] == {
        "Order.id": "01",
        "Order.Buyer.Name": "Ann",
        "qty": 2,
        "Line": "P1",
        "Made": date(2025, 3, 1),
    }
    assert result.frame["Order.id"].to_list() == ["01", "01", "02"]


def test_an_xml_element_that_repeats_anywhere_is_a_list_everywhere():
    assert read(ORDERS_XML).frame["Line"].list.len().to_list() == [2, 1]


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        ('[{"a": 1},\n {"a": }]', {}, "line 2, column 8"),
        ('{"a": 1}\n{"a": 2}\n{"a"\n', {}, "line 3 is not JSON"),
        ('[{"a": 1, "a": 2}]', {}, "two values for 'a'"),
        ('[{"a": 1, "a": 2, "b": "\\u003a"}]', {}, "two values for 'a'"),
        ('[{"a": 1}]', {"records": "[--1]"}, "there is no '--1'"),
        pytest.param(f'<!--{" " * 5000}--><!DOCTYPE x [<!ENTITY e "B">]><x><a>1&e;</a></x>', {}, "never", id="late"),
        ("<table><tr><td>a</td></tr></table>", {"table": "a|b"}, "nor a CSS selector"),
        ("[" * 101 + "]" * 101, {}, "more than 100 levels"),
        ('{"a": [{"x": 1}], "b": [{"x": 1}]}', {}, "several lists of records: a, b"),
        (json.dumps(ORDERS), {"records": "order"}, "Did you mean 'orders'"),
        (ORDERS_XML, {"records": "lines"}, "Did you mean 'Line'"),
        ("<x>\n<a></b></x>", {}, "broken at line 2"),
        ("<a>" * 210 + "</a>" * 210, {"records": "a"}, "more than 200 levels"),
        ('<!DOCTYPE x [<!ENTITY firm "Birch">]><x><a>&firm; Ltd</a></x>', {}, "entities are never expanded"),
        ("<html><p>none</p></html>", {}, "no table"),
        ("<table><tr><td>a</td></tr></table>", {"table": "#b"}, "none is '#b'"),
    ],
)
def test_what_is_broken_or_ambiguous_is_refused(content, settings, words):
    with pytest.raises(ChainsheetError, match=words):
        read(content, **settings)


def test_html_tables_with_spans():
    page = """<html><table id="menu"><tr><th>Link</th></tr><tr><td>Home</td></tr></table>
    <table><thead><tr><th rowspan="2">Region</th><th colspan="2">Q1</th></tr><tr><th>In</th><th>Out</th></tr></thead>
    <tr><td rowspan="2">North<br>East<script>x()</script></td><td>1</td><td>2</td></tr><tr><td>3</td><td>4</td></tr>
    <tfoot><tr><td>All</td><td>4</td><td>6</td></tr></tfoot></table></html>"""
    assert read(page).table == [["Region", "Q1 In", "Q1 Out"], ["North East", 1, 2], ["North East", 3, 4]]
    assert read(page, table="#menu").table == read(page, table="1").table == [["Link"], ["Home"]]


@pytest.mark.parametrize("number", ["-0.12345678901234567890123", "1234567890123456.57", "1e400"])
def test_a_long_document_loses_no_digit_either(number):
    assert read(f'[{{"x":{" " * 20_000}{number}}}]').table == [["x"], [number]]


def test_spans_push_later_cells_along():
    page = """<table><tr><td>a<td rowspan=3 colspan=2>b<td>c<td rowspan=2>d<td>e
    <tr><td rowspan=2>f<td>g<td>h<tr><td colspan=2>i<td>j</table>"""
    assert read(page, header="none", merged="all").frame.rows() == list(map(tuple, ["abbcde", "fbbgdh", "fbbiij"]))


def test_an_object_of_numbered_values_is_read_as_columns():
    content = '{"Ward": {"0": "Ash", "1": "Elm"}, "Beds": {"0": 4, "1": 7}}'
    assert read(content).table == [["Ward", "Beds"], ["Ash", 4], ["Elm", 7]]
    assert read(content, records="*").frame["key"].to_list() == ["Ward", "Beds"]


def test_a_key_may_be_repeated_with_an_equal_object_in_another_order():
    assert (
        read('[{"a": {"x": 1, "y": [{"p": 1, "q": 2}]}, "a": {"y": [{"q": 2, "p": 1}], "x": 1}}, {}]').frame["a.x"][0]
        == 1
    )
