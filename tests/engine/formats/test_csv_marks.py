import re

from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.engine.formats.csv_marks import has_even_lines, line_count, outline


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
    assert has_even_lines(piece, ",", width, len(rows)) == all(len(row) == width for row in rows)


def test_a_long_line_does_not_make_up_for_a_short_one():
    assert not has_even_lines(b"1,2,3\n4\n", ",", 2, 2)
