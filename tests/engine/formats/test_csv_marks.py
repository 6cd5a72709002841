import re

from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.engine.formats.csv_marks import even_lines, line_count, outline


@settings(max_examples=300)
@given(st.text('ab é語;;""\n\r', max_size=30).map(lambda text: text + "\n"))
def test_an_outline_has_the_same_marks_and_the_gaps_beside_quotes(text):
    def shape(text):
        return re.sub("(?<![^;\n])x(?=[;\n])", "", re.sub('[^;"\r\n]+', "x", text))

    assert shape(outline(text.encode(), ";").item()) == shape(text)
    assert line_count(text.encode()) == text.count("\n")


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.text("aé\r", max_size=2), min_size=1, max_size=3), min_size=1, max_size=4), st.integers(1, 3)
)
def test_lines_are_even_only_if_each_has_the_width(rows, width):
    piece = "".join(",".join(row) + "\n" for row in rows).encode()
    assert even_lines(piece, ",", width) == (len(rows) if all(len(row) == width for row in rows) else None)


def test_a_long_line_does_not_make_up_for_a_short_one():
    assert even_lines(b"1,2,3\n4\n", ",", 2) is None


def test_lines_that_cross_from_one_slice_to_the_next_are_counted_once():
    piece = b"abc,de,f\n" * 300_000
    assert even_lines(piece, ",", 3) == line_count(piece) == 300_000
    assert even_lines(piece + b"a,b,c,d\na,b\n", ",", 3) is None
