"""Follows the tutorial: types its tables, runs its commands, and compares what it says will come out."""

import re
from pathlib import Path

import openpyxl
from openpyxl.utils.cell import coordinate_to_tuple

from chainsheet.engine.model.changes import AddSheet, SetCells
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import command_line
from support.workbooks import blank_book

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
PART = re.compile(
    r"<!-- (?P<verb>type|expect): (?P<sheet>[^,>]+?)(?:, (?P<corner>\w+))? -->\n(?P<table>(?:\|.*\n)+)"
    r"|```console\n\$ chainsheet (?P<command>.*)\n(?P<output>[^`]*)```"
)


def cells(table):
    lines = [line for line in table.splitlines() if not line.startswith("|--")]
    return [[typed(cell.strip()) for cell in line[1:-1].split("|")] for line in lines]


def typed(text):
    return float(text) if re.fullmatch(r"-?[\d.]+", text) else text or None


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, commands = blank_book(tmp_path / "Sales.xlsx").path, []
    for part in PART.finditer(PAGE.read_text(encoding="utf-8")):
        if part["command"]:
            code, out, err = command_line(*part["command"].split())
            assert (code, part["output"] in out + err) == (2 if part["output"] else 0, True), out + err
            commands.append(part["command"].split()[0])
        elif part["verb"] == "type":
            top, left = coordinate_to_tuple(part["corner"] or "A1")
            rows = enumerate(cells(part["table"]), top)
            values = {(row, column): value for row, line in rows for column, value in enumerate(line, left)}
            FileBook(path).apply([AddSheet(part["sheet"]), SetCells(part["sheet"], values)])
        else:
            header, *rows = openpyxl.load_workbook(path)[part["sheet"]].values
            names, *expected = cells(part["table"])
            assert [[row[header.index(name)] for name in names] for row in rows] == expected
    assert commands == ["validate", "run", "run", "preview", "test", "tidy"]
