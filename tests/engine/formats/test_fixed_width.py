"""Fixed-width values that are longer than those that the widths were guessed from."""

import pytest

from support.reading import read

TOP = "Name        Gross     Tax  Town\n" + "Ann Lee    200.50   20.10  York\n" * 300


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("Bob Kay  11200.50 1120.10  Hull", ["Bob Kay", 11200.5, 1120.1, "Hull"]),
        ("Cy Day    -200.50  (20.10) Hull", ["Cy Day", -200.5, -20.1, "Hull"]),
        ("Di May   1 200.50   20.10  Hull", ["Di May", 1200.5, 20.1, "Hull"]),
        ("Ed Fox     200.5011120.10  Hull", ["Ed Fox", 200.5, 11120.1, "Hull"]),
        ("Ann Le Roy 200.50   20.10  Hull", ["Ann Le Roy", 200.5, 20.1, "Hull"]),
        ("Ann Leeson          20.10  Hull", ["Ann Leeson", None, 20.1, "Hull"]),
        ("Ann Leeson", ["Ann Leeson", None, None, None]),
    ],
)
def test_a_later_value_that_reaches_into_a_gap_stays_whole(line, row, end):
    found = read(f"{TOP}{line}\nAnn Lee    200.50   20.10  York\n".replace("\n", end))
    assert found.table[-2] == row


@pytest.mark.parametrize("text", ["Rent for flat 12", "Rent  for office"])
def test_a_later_text_that_fills_its_column_gives_nothing_to_the_next(text):
    rows = [("Id", "Text", "Amount"), *[("A", "Rent", "100.00")] * 250, ("B", text, "500.00")]
    assert read("".join("{:<7}{:<16}{}\n".format(*row) for row in rows)).table[-1] == ["B", text, 500]


def test_widths_that_are_given_cut_where_they_say():
    assert read("AB\n1234\n", widths=[1, 3]).table == [["A", "B"], [1, 234]]
