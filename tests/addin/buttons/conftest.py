import sys
import webbrowser

import pytest

from chainsheet.__main__ import main
from chainsheet.addin.resident import client
from chainsheet.addin.resident.contact import write_contact
from support.editing import Editable
from support.launcher import AWKWARD_FOLDER, PLATFORMS, Launcher
from support.resident import running_resident

HEADER = "Step | Action | Setting | Value | From | When | Off | Debug | Icon | Colour | Group | Status | Mine"
SALES = """
Sales | Read sheet | | Data
Big | Filter | | [Qty] > 1 | | | | | | | | | my note
Worth | Calculate | [Value] | [Qty] * 10
 | | [Half] | [Value] / 2
Out | Write sheet | | Report
"""
DATA = [["Code", "Qty"], ["007", 1], ["008", 2], ["009", 3]]


class Ribbon:
    """A user at the ribbon. A click runs the built VBA, and then the command line that it produces."""

    def __init__(self, excel, launcher, folder, monkeypatch):
        self.excel, self.launcher, self.folder, self._monkeypatch = excel, launcher, folder, monkeypatch
        self.opened = []
        monkeypatch.setattr(webbrowser, "open", lambda address: not self.opened.append(address))

    def open(self, chain=SALES, name="Sales 売上.xlsx", **sheets):
        others = {title.replace("_", " "): rows for title, rows in sheets.items()}
        Editable(self.folder / name, {"Chain Sales": HEADER + chain, "Data": DATA, **others})
        self.book = self.excel.open(self.folder / name)
        return self.book

    def go(self, cells, sheet="Chain Sales"):
        self.excel.do(f'Sheets("{sheet}").Activate\nRange("{cells}").Select')

    def click(self, control, cells=None, *answers):
        if cells:
            self.go(cells)
        self.excel.answers += answers
        _, safe_path, module, package, *arguments = self.launcher.click(control)
        assert (safe_path, module, package) == ("-P", "-m", "chainsheet")
        self._monkeypatch.setattr(sys, "argv", ["chainsheet", *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code

    def rows(self, sheet):
        grid = self.book.read_grid(sheet)
        return [[cell.value for cell in cells.values()] for cells in grid.rows.values()]

    def text(self, sheet):
        return " ".join(str(value) for row in self.rows(sheet) for value in row)

    def column(self, header, sheet="Chain Sales"):
        """What stands under a header, blanks left out."""
        grid = self.book.read_grid(sheet)
        cells = [(row, at, cell.value) for row, found in grid.rows.items() for at, cell in found.items()]
        top, column = next((row, at) for row, at, value in cells if value == header)
        return [value for row, at, value in cells if at == column and row > top]

    @property
    def selection(self):
        return self.excel.get('ActiveSheet.Name & "!" & Selection.Address(False, False)')

    @property
    def status(self):
        return self.excel.get("Application.StatusBar")


@pytest.fixture
def ribbon_on(excel, interpreter, tmp_path, monkeypatch):
    folder = tmp_path / AWKWARD_FOLDER
    folder.mkdir()
    with running_resident() as server:
        write_contact(server.contact)
        monkeypatch.setattr(client, "installation_stamp", lambda: server.contact.stamp)
        yield lambda platform: Ribbon(excel, Launcher(excel, platform, interpreter), folder, monkeypatch)


@pytest.fixture(params=PLATFORMS)
def ribbon(request, ribbon_on):
    return ribbon_on(request.param)


@pytest.fixture
def windows(ribbon_on):
    """For what does not depend on the launcher's branch."""
    return ribbon_on("windows")
