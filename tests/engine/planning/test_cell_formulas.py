import re

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName

from support.chains import RealFormula, command_line, make_book
from support.workbooks import FIRST_SHEET, rewrite_parts


@pytest.mark.parametrize(("meaning", "code"), [("YEAR(TODAY())", 2), ("1999", 0)])
def test_a_saved_result_is_not_used_if_a_name_in_it_may_have_changed(tmp_path, meaning, code):
    path = make_book(tmp_path / "book.xlsx", {"Chain Main": [["Action", "Value"], ["Log", RealFormula("=Shown")]]})
    book = openpyxl.load_workbook(path)
    for name, formula in {"Shown": "ThisYear+0", "ThisYear": meaning}.items():
        book.defined_names[name] = DefinedName(name, attr_text=formula)
    book.save(path)
    rewrite_parts(path, {FIRST_SHEET: lambda text: re.sub("<v ?/>|<v></v>", "<v>1999</v>", text)})
    assert command_line("run", path)[0] == code
