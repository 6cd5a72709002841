"""The commands that start a workbook and look after it: demo, init, export and tidy."""

from pathlib import Path

import openpyxl

from support.chains import command_json, command_line
from support.editing import chain
from support.workbooks import typed_book


def test_the_demo_is_one_workbook_and_running_it_again_keeps_the_users_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, _ = command_line("demo")
    (path,) = tmp_path.rglob("*.xls*")
    assert (code, str(path) in out) == (0, True)
    assert [file for file in path.parent.iterdir() if file.is_file()] == [path]
    assert {"ETL Log", "ETL Tree"} <= set(openpyxl.load_workbook(path).sheetnames)

    targets = path.parent / "lists" / "targets.csv"
    targets.write_text(targets.read_text().replace("9500", "1000"))
    (path.parent / "lists" / "products.csv").unlink()
    code, result = command_json("demo", path.parent)
    assert (code, result["status"], Path(result["workbook"])) == (0, "ok", path)
    assert openpyxl.load_workbook(path)["Report"]["D2"].value == 1000


def test_the_demo_leaves_another_workbook_of_its_name_alone(tmp_path):
    path = typed_book(tmp_path / "Chainsheet demo.xlsx", {"Mine": [[1]]}).path
    before = path.read_bytes()
    code, _, err = command_line("demo", tmp_path)
    assert (code, "left alone" in err, path.read_bytes()) == (2, True, before)


def test_a_typed_chain_is_tidied_exported_and_built_again(tmp_path):
    book = chain(tmp_path, '| Records | | [{"a": "é"}]')
    assert command_json("tidy", book.path) == (0, {"message": "Tidied A.", "notes": []})
    code, text, _ = command_line("export", book.path)
    assert command_json("export", book.path, tmp_path / "a.toml")[1]["text"] == text
    (tmp_path / "a.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    code, result = command_json("init", tmp_path / "new.xlsx", "--from", tmp_path / "a.toml")
    assert (code, result["created"], result["sheets"]) == (0, True, ["Chain A", "ETL Actions"])
    assert command_line("export", tmp_path / "new.xlsx")[1] == text


def test_init_lists_its_templates_and_needs_a_workbook():
    assert "reconcile" in [template["name"] for template in command_json("init", "--list")[1]["templates"]]
    assert command_line("init")[0] == 2
