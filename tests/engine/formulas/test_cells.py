from datetime import date

import pytest

from chainsheet.engine.formulas import cell_references, evaluate_cell
from chainsheet.engine.model.cells import Area, ErrorValue
from chainsheet.engine.model.problems import ChainsheetError
from support.formulas import PlainScope

SHEETS = {
    "Here": [[date(2025, 3, 9), "in/", ErrorValue("#REF!")]],
    "Bo's rates": [["Code", "Rate"], ["EUR", 1.2], ["USD", 2], [7, "seven"]],
}


def read(sheet, area):
    return [row[area.left - 1 : area.right] for row in SHEETS[sheet][area.top - 1 : area.bottom]]


def worked(text):
    return evaluate_cell(text, "Here", read, PlainScope({"Period": "2025-03"}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('=B1&TEXT(TODAY()-1,"yyyymmdd")&".csv"', "in/20250313.csv"),
        ("=EOMONTH($A$1,0)", date(2025, 3, 31)),
        ('=A1&""', "45725"),
        ("=Period&Z99", "2025-03"),
        ("=Z99", 0),
        ('="1"=1', False),
        ("=SUM('Bo''s rates'!B:B)", 3.2),
        ("=VLOOKUP(\"usd\",'Bo''s rates'!A:B,2,0)", 2),
        ("=_xlfn.XLOOKUP(7,'Bo''s rates'!A1:A9,'Bo''s rates'!B1:B9)", "seven"),
        ("=INDEX('Bo''s rates'!A1:B4,MATCH(\"EUR\",'Bo''s rates'!A:A,0),2)", 1.2),
        ("=SUMIF('Bo''s rates'!A:A,\"E*\",'Bo''s rates'!B:B)", 1.2),
        ("=COUNTIF('Bo''s rates'!A1:B4,\">1.5\")", 2),
        ("=_xlfn.LET(_xlpm.x,2,_xlpm.x*3)", 6),
        ('=IF(A1>0,5,"none")', 5),
        ("=IFERROR(C1,LOG10(100))", 2),
    ],
)
def test_a_cell_is_worked_out(text, expected):
    assert worked(text) == expected


@pytest.mark.parametrize("text", ["=C1", '=INDIRECT("A1")', "=A1:B1+1", "=ROW()", "=[1]Other!A1", "=Nobody", "=A1#"])
def test_what_cannot_be_worked_out_is_refused(text):
    with pytest.raises(ChainsheetError):
        worked(text)


def test_references():
    text = "=WEBSERVICE(\"B9\"&'My sheet'!$A$1:B3&c5&Rate&Sales[[#Totals],[Qty]]&Data!C:C&LOG10(TRUE)"
    areas = [("My sheet", Area(1, 1, 3, 2)), ("Here", Area(5, 3, 5, 3)), ("Data", Area.parse("C:C"))]
    assert cell_references(text, "Here") == (areas, ["Rate", "Sales"], False)


@pytest.mark.parametrize(
    "text", ["=today()", '=INDIRECT("A1")', "=SUM(Jan:Mar!A1)", "=SUM(A1#)", "=SUM(A1:INDEX(B:B,2))"]
)
def test_volatile(text):
    assert cell_references(text, "Here")[2]
