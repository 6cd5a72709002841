import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.engine.formats import csv_marks
from chainsheet.engine.formats.csv_marks import Closed, even_lines, even_records

VALUES = st.sampled_from(["", "é", '""', '"a;b"', '"a""\nb"', '"\r\n"', 'a"', '"a"b', ' "a"', "a\rb"])


@settings(max_examples=500)
@given(st.lists(st.lists(VALUES, min_size=1, max_size=3), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_records_are_even_only_if_they_follow_the_grammar_of_quotes(rows, end):
    text = "".join(";".join(row) + end for row in rows)
    value = '(?:"(?:[^"]|"")*"|[^";\r\n]*)'
    is_regular = re.fullmatch(f"(?:{value};{value}\r?\n)+", text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_marks, "_SLICE_BYTES", 5)
        assert even_records(text.encode(), ";", 2) == (Closed(text.count("\n"), 0) if is_regular else None)


def test_a_record_whose_quote_is_still_open_is_told_from_the_finished_ones():
    assert even_records(b'1,"a\nb"\n2,"c,\n,,d\ne\n', ",", 2) == Closed(lines=2, open_lines=3)


def test_quoted_lines_that_are_each_as_wide_as_a_row_are_not_even():
    assert even_records(b'1,2,"a\n3,4,b"\n', ",", 3) is None
    assert even_records(b'1,2,"a\n3,b"\n', ",", 3) == Closed(2, 0)


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.text("aé\r", max_size=2), min_size=1, max_size=3), min_size=1, max_size=4), st.integers(1, 3)
)
def test_lines_are_even_only_if_each_has_the_width(rows, width):
    piece = "".join(",".join(row) + "\n" for row in rows).encode()
    assert even_lines(piece, ",", width) == (len(rows) if all(len(row) == width for row in rows) else None)


def test_a_long_line_does_not_make_up_for_a_short_one():
    assert even_lines(b"1,2,3\n4\n", ",", 2) is None


def test_the_lines_of_all_slices_are_counted_once():
    piece = b"abc,de,f\n" * 300_000
    assert even_lines(piece, ",", 3) == 300_000
    assert even_lines(piece + b"a,b,c,d\na,b\n", ",", 3) is None
