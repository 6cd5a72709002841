"""Every function, given values of every type, gives an answer, an error value or a `ChainsheetError`."""

import os
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from chainsheet.engine.formulas import parse
from chainsheet.engine.formulas.registry import declared
from chainsheet.engine.model.problems import ChainsheetError
from support.formulas import grouped, worked

TRIES = int(os.environ.get("CHAINSHEET_FUZZ", "2"))
ROWS = pl.DataFrame(
    {
        "whole": [3, -2, 0, None, 2**63 - 1, -(2**63)],
        "small": pl.Series([1, 2, 2, None, 12, 0], dtype=pl.UInt8),
        "number": [2.5, -0.125, 0.0, None, 1.7e308, 5e-324],
        "decimal": [Decimal("1.25"), Decimal("-3.50"), Decimal(0), None, Decimal("9" * 35), Decimal("0.01")],
        "text": ["a*b", "12", "", None, "2025-03-09 10:30", "Éa (ß"],
        "flag": [True, False, True, None, False, True],
        "day": [date(2025, 3, 9), date(1900, 1, 1), date(2024, 2, 29), None, date.max, date.min],
        "moment": [datetime(2025, 3, 9, 10, 30), datetime(1969, 12, 31, 23), None, None, datetime.max, datetime.min],
        "time": [time(10, 30), time(0), time.max, None, time(12), time(1)],
        "span": [timedelta(hours=36), timedelta(minutes=-5), timedelta(0), None, timedelta(days=10**6), None],
        "nothing": [None] * 6,
        "list": [["a"], [], ["1", None], None, ["b", "c"], [""]],
        "key": ["a", "b", "a", None, "b", None],
    }
)
CONSTANTS = ["0", "1", "2", "-1", "0.5", "1E+300", '""', '"a"', '"0.0"', '"d"', '">1"', "TRUE", "1/0", "", "{1,2}"]
CONSTANTS += ['{"a",1}', "Blank", "DATE(2025,1,31)", "[whole]/[small]", '"<"&[@small]', '[@text]&"*"']
SCOPE = {"parameters": {"Blank": None}, "steps": {"S": ROWS, "E": ROWS.clear()}}


def argument(chance, ranged):
    name = chance.choice(ROWS.columns)
    if ranged:
        return chance.choice(
            [f"[{name}]"] * 4 + [f"S[{name}]"] * 3 + [f"[@{name}]", f"E[{name}]", *chance.sample(CONSTANTS, 1)]
        )
    return chance.choice([f"[{name}]", f"[@{name}]", chance.choice(CONSTANTS)])


def survives(text, chance):
    way = chance.randrange(8)
    rows = ROWS.clear() if chance.random() < 0.15 else ROWS
    try:
        if way < 2 and parse(text).whole_table:
            result, _ = grouped(rows, ["key"] * way, {"result": text}, **SCOPE)
        else:
            by = ["key"] * (way == 2)
            engine = "in-memory" if way == 3 else "streaming"
            result = worked(text, rows, by=by, engine=engine, checking=rows.is_empty(), **SCOPE)
    except ChainsheetError:
        return
    except BaseException as fault:
        raise AssertionError(f"{text} (way {way}, {rows.height} rows): {fault!r}") from fault
    numbers = result.select(pl.col(pl.Float64))
    assert all(column.is_finite().all() for column in numbers), text
    result.rows()


@pytest.mark.parametrize("name", sorted(declared()))
def test_function(name):
    function, chance = declared()[name], random.Random(name)
    counts = [count for count in range(7) if function.accepts(count)]
    for _ in range(TRIES):
        count = min(chance.choice(counts), chance.choice(counts))
        ranges = [*function.ranges, *function.joins]
        arguments = [argument(chance, function.parameter(index) in ranges) for index in range(count)]
        survives(f"{name}({', '.join(arguments)})", chance)


@pytest.mark.parametrize("name", sorted(declared()))
def test_columns_with_no_type_yet_are_accepted(name):
    function = declared()[name]
    count = next(count for count in range(7) if function.accepts(count))
    usual = {"unit": '"D"', "pattern": '"a"', "rows": "2", "name": "x", "skip_empty": "TRUE", "separator": '","'}
    usual |= {"table": "{1,2}", "column": "1", "row": "1", **({"rate": "0.1"} if name == "NPV" else {})}
    arguments = [usual.get(function.parameter(index), "[nothing]") for index in range(count)]
    assert worked(f"{name}({', '.join(arguments)})", ROWS).height == ROWS.height


@pytest.mark.parametrize("sign", ["+", "-", "*", "/", "^", "&", "=", "<"])
def test_operator(sign):
    chance = random.Random(sign)
    for _ in range(TRIES * 8):
        survives(f"({argument(chance, False) or 0}){sign}({argument(chance, False) or 0})", chance)
