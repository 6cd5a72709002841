"""Public files with known answers."""

import csv
import json
from datetime import date, timedelta

import pytest
from python_calamine import CellError

from chainsheet.engine.formats.source import Source
from chainsheet.engine.formats.spreadsheet import Spreadsheet
from chainsheet.engine.model.cells import column_letters
from chainsheet.engine.model.problems import ChainsheetError
from support import needs
from support.reading import read


def cases(*patterns):
    folder = needs.corpus_folder()
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern)) if folder else []
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.name}")


def as_json(frame):
    return json.loads(json.dumps(frame.to_dicts(), default=str))


def answer(path):
    return json.loads(path.read_text(encoding="utf-8"))


@cases("reading/*/input.*", "conventions/*/input.*")
def test_awkward_files_with_no_settings(path):
    expected, case = answer(path.with_name("expected.json")), path.parent.name
    if case == "csv-impossible-date":
        result = read(path)
        assert result.table[-1][-1] == expected["refuse"] and expected["refuse"] in result.log
    elif case == "json-nested-with-empty-list":
        expanded = read(path).frame.explode("lines", empty_as_null=True).unnest("lines", separator=".")
        assert as_json(expanded) == expected["rows"]
    elif words := "B3" if case == "xlsx-error-cells" else expected.get("refuse"):
        with pytest.raises(ChainsheetError, match=words):
            read(path)
    else:
        assert as_json(read(path).frame) == expected["rows"]


@cases("formats/csv-spectrum/*.csv", "formats/w3c-csvw/*.csv")
def test_raw_text(path):
    expected = answer(path.with_suffix(".json"))
    if isinstance(expected, dict):
        expected = [row["describes"][0] for row in expected["tables"][0]["row"]]
    filled = [
        {name: value for name, value in row.items() if value} for row in read(path, types="text").frame.to_dicts()
    ]
    assert filled == [{name: value for name, value in row.items() if value} for row in expected]


def raw(value):
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, timedelta):
        return f"PT{value.total_seconds():g}S"
    return value.isoformat() if hasattr(value, "isoformat") else value


@cases("formats/*/*.xls", "formats/*/*.xlsx")
def test_raw_cells(path):
    book = Spreadsheet(Source(path.name, path))
    for sheet, expected in answer(path.with_name(f"{path.name}.expected.json"))["sheets"].items():
        cells = {
            f"{column_letters(column)}{row}": raw(value)
            for row, values in enumerate(book.raw_cells(sheet).rows, 1)
            for column, value in enumerate(values, 1)
            if value not in (None, "")
        }
        assert cells == expected


HOP = {
    "read-csv-bom": ({"header": "none", "names": ("field1", "field2", "field3", "field4")}, {}),
    "read-excel": ({"sheet": "Sheet1"}, {}),
    "read-json-nested": (
        {},
        {
            "txId": "tx_id",
            "grossAmount": "gross_amount",
            "merchant.id": "merchant_id",
            "risk.fraudScore": "fraud_score",
        },
    ),
    "read-xml-nested": (
        {"records": "item/batters/batter"},
        {"item.id": "item_id", "item.name": "name", "item.ppu": "ppu", "id": "batter_id", "batter": "batter_name"},
    ),
}


@cases("hop/read-*/input.*")
def test_hop(path):
    settings, names = HOP[path.parent.name]
    with path.with_name("golden.csv").open(encoding="utf-8-sig", newline="") as file:
        golden = list(csv.DictReader(file))
    for row, expected in zip(read(path, **settings).frame.rename(names).to_dicts(), golden, strict=True):
        for name in expected.keys() - {"filePath", "batters"}:
            value = row[name]
            if isinstance(value, int | float):
                assert value == pytest.approx(float(expected[name].replace(",", "")), abs=1e-9)
            else:
                assert (f"{value:%Y/%m/%d}" if isinstance(value, date) else value or "") == expected[name]


def test_the_brent_download_needs_only_its_sheet():
    table = read(needs.corpus() / "oil/brent-day.xls", sheet="Data 1").table
    assert table[:2] == [["Date", "Europe Brent Spot Price FOB (Dollars per Barrel)"], [date(1987, 5, 20), 18.63]]
    assert table[-1] == [date(2018, 8, 13), 70.62]
