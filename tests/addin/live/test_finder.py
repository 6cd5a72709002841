import subprocess
import sys

import pytest

from chainsheet.addin.live import finder
from chainsheet.engine.commands import opening
from support.book_contract import values
from support.chains import command_line
from support.editing import chain

CHAIN = 'Rows | Records | | {"n": 1}\n | Write sheet | | Out'


@pytest.fixture
def looking(monkeypatch):
    monkeypatch.setattr(opening, "_live_finders", [])
    monkeypatch.setattr(finder, "excel_is_running", lambda: True)
    finder.look_in_excel()


def test_a_run_goes_through_the_excel_that_has_the_workbook_open(excel, looking, tmp_path):
    path = chain(tmp_path, CHAIN).path
    saved, book = path.read_bytes(), excel.open(path)
    (tmp_path / "~$book.xlsx").touch()
    excel.do('Range("D2").Value = "{""n"": 2}"')
    code, *said = command_line("run", path)
    assert (code, values(book, "Out"), path.read_bytes()) == (0, [["n"], [2]], saved)
    assert "open in Excel" in "".join(said)


def test_a_namesake_in_another_folder_is_not_taken_for_it(excel, looking, tmp_path):
    (tmp_path / "other").mkdir()
    excel.open(chain(tmp_path / "other", CHAIN).path)
    (tmp_path / "~$book.xlsx").touch()
    assert not opening.open_book(chain(tmp_path, CHAIN).path).live


def test_excel_is_not_asked_about_a_workbook_that_does_not_seem_open(excel, looking, tmp_path):
    assert not opening.open_book(chain(tmp_path, CHAIN).path).live
    assert excel.calls == 0


def test_the_commands_load_nothing_of_excels_on_linux():
    script = """
import sys, typer
from chainsheet.addin import cli
cli.register(typer.Typer())
print([name for name in sys.modules if "xlwings" in name or ".live" in name or name in ("flask", "psutil")])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
