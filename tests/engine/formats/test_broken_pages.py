import pytest

from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read


def test_a_page_that_the_parser_gives_up_on_is_not_cut_short():
    rows = "".join(f"<font><tr><td>{number}</td><td>1</td></tr>" for number in range(3_000))
    with pytest.raises(ChainsheetError, match="unclosed tags"):
        read(f"<table><tr><th>n</th><th>m</th></tr>{rows}</table>".encode())


def test_a_small_table_inside_a_cell_does_not_hide_the_table_around_it():
    rows = "<tr><td>a<td>1" * 5 + "<tr><td><table><tr><td>b<td>c</table><td>2"
    found = read(f"<table><tr><td>Menu<td><table><tr><th>Name<th>N{rows}</table></table>")
    assert found.table == [["Name", "N"], *[["a", 1]] * 5, ["b c", 2]]
    assert "read table 2 of 3" in found.log
