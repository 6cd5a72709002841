import cProfile
import json
import pstats

import pytest

from chainsheet.engine.values.json_text import parse_json

LONG = "0.12345678901234567890123"


def after_many(count, last):
    return f"{json.dumps([number + 0.5 for number in range(count)])[:-1]},\n {last}]"


@pytest.mark.parametrize("count", [1, 5_000])
@pytest.mark.parametrize(
    ("written", "read"),
    [
        (LONG, LONG),
        (f"-{LONG}", f"-{LONG}"),
        ("0.123456789012345678", "0.123456789012345678"),
        ("1.5e+400", "1.5e+400"),
        ("1.2345678901234567890123e-5", 1.2345678901234568e-5),
        ("12345678901234567890", 12345678901234567890),
        ('"at:1.2.3.4.5.6.7.8.9.10.11"', "at:1.2.3.4.5.6.7.8.9.10.11"),
        (f"[NaN,{LONG},{LONG}1]", [None, LONG, f"{LONG}1"]),
    ],
)
def test_a_long_number_reads_alike_in_a_document_of_any_size(count, written, read):
    assert parse_json(after_many(count, written))[-2:] == [count - 0.5, read]


def test_one_long_fraction_costs_no_call_for_each_of_the_others():
    def calls(count):
        profile = cProfile.Profile()
        profile.runcall(parse_json, after_many(count, LONG))
        return pstats.Stats(profile).total_calls

    assert calls(20_000) < calls(2_000) + 1_000
