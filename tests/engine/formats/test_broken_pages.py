import pytest

from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read


def test_a_page_that_the_parser_gives_up_on_is_not_cut_short():
    rows = "".join(f"<font><tr><td>{number}</td><td>1</td></tr>" for number in range(3_000))
    with pytest.raises(ChainsheetError, match="unclosed tags"):
        read(f"<table><tr><th>n</th><th>m</th></tr>{rows}</table>".encode())
