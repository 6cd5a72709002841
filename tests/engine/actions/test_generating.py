from datetime import date

import pytest

from chainsheet.engine.model.problems import InvalidChain
from support.chains import run_chain


def generated(tmp_path, action, settings):
    chain = [["", "" if place else action, *setting] for place, setting in enumerate(settings.items())]
    return run_chain(tmp_path, chain).frame


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"to": "0.7", "from": "0.1", "step": "0.1"}, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]),
        ({"to": "0", "from": "5", "step": "-2"}, [5, 3, 1]),
        ({"to": "0"}, []),
    ],
)
def test_sequences(tmp_path, settings, expected):
    assert generated(tmp_path, "Sequence", settings)["Number"].to_list() == expected


@pytest.mark.parametrize(
    ("settings", "message"), [({"to": "1000000000"}, "the limit is"), ({"to": "5", "step": "0"}, "never")]
)
def test_endless_sequences_are_refused(tmp_path, settings, message):
    with pytest.raises(InvalidChain, match=message):
        generated(tmp_path, "Sequence", settings)


def test_a_sequence_for_each_row_repeats_it(tmp_path):
    chain = [["", "Sequence", "", "${Qty}", "Orders"]]
    frame = run_chain(tmp_path, chain, tables={"Orders": [["SKU", "Qty"], ["A1", 2], ["B2", 0], ["C3", 1]]}).frame
    assert frame.select("SKU", "Number").rows() == [("A1", 1), ("A1", 2), ("C3", 1)]


def test_weekdays_with_their_parts(tmp_path):
    frame = generated(
        tmp_path, "Calendar", {"from": "2024-12-27", "to": "2024-12-30", "every": "weekday", "date parts": "yes"}
    )
    assert frame.rows() == [
        (date(2024, 12, 27), 2024, 4, 12, "December", 52, 27, "Friday"),
        (date(2024, 12, 30), 2024, 4, 12, "December", 1, 30, "Monday"),
    ]


def test_a_calendar_stops_at_its_last_day(tmp_path):
    frame = generated(tmp_path, "Calendar", {"from": "2025-01-15", "to": "2025-07-14", "every": "quarter"})
    assert frame["Date"].to_list() == [date(2025, 1, 15), date(2025, 4, 15)]
