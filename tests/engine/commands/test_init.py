import shutil
import subprocess
import sys

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName

from chainsheet.engine.commands.init import init
from chainsheet.engine.commands.run import run
from chainsheet.engine.commands.validate import validate
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.xlsx.file_book import FileBook
from support import needs
from support.workbooks import assert_sound, typed_book

FOLDER = needs.corpus_folder()
WORKBOOKS = sorted(FOLDER.glob("workbooks/*.xls[xm]")) if FOLDER else []
STARTER_RESULT = [("Product", "Sales"), ("Drill", 268.5), ("Paint", 128.7)]


def rows(path, sheet):
    return list(openpyxl.load_workbook(path)[sheet].values)


@pytest.mark.parametrize("name", ["new.xlsx", "deep/ñew.XLSM"])
def test_a_new_workbook_runs_at_once(tmp_path, name):
    started = init(tmp_path / name)
    assert started.sheets == ("Chain Starter", "ETL Parameters", "ETL Tests", "ETL Actions")
    assert validate(FileBook(started.path)).problems == ()
    assert run(FileBook(started.path)).status == "ok"
    assert rows(started.path, "Starter result") == STARTER_RESULT
    assert_sound(started.path)


def test_the_starter_avoids_the_users_sheets_and_is_added_once(tmp_path):
    path = typed_book(tmp_path / "mine.xlsx", {"starter RESULT": [["mine"]]}).path
    assert init(path).sheets == ("Chain Starter", "ETL Actions")
    run(FileBook(path))
    assert (rows(path, "starter RESULT"), rows(path, "Starter result 2")) == ([("mine",)], STARTER_RESULT)
    before = path.read_bytes()
    assert "already has" in init(path).notes[0]
    assert path.read_bytes() == before


def test_a_sheet_with_the_starters_name_that_is_no_chain_is_kept(tmp_path):
    path = typed_book(tmp_path / "mine.xlsx", {"Chain Starter": [["mine"]]}).path
    assert init(path).sheets[0] == "Chain Starter 2"
    before = path.read_bytes()
    init(path)
    assert (rows(path, "Chain Starter"), path.read_bytes()) == ([("mine",)], before)


def test_a_sheet_of_the_users_called_etl_actions_is_not_cleared(tmp_path):
    path = typed_book(tmp_path / "mine.xlsx", {"ETL Actions": [[], ["my list"]]}).path
    before = path.read_bytes()
    with pytest.raises(Refused, match="Rename or delete it"):
        init(path)
    assert path.read_bytes() == before


def test_a_template_joins_a_workbook_only_if_its_names_are_free(tmp_path):
    clashing = typed_book(tmp_path / "clash.xlsx", {"matched": [["mine"]]}).path
    before = clashing.read_bytes()
    with pytest.raises(Refused, match="already has 'Matched'"):
        init(clashing, template="reconcile")
    assert (list(tmp_path.iterdir()), clashing.read_bytes()) == ([clashing], before)
    free = typed_book(tmp_path / "free.xlsx", {"Mine": [["mine"]]}).path
    init(free, template="Combine a folder")
    assert (run(FileBook(free)).status, rows(free, "Mine")) == ("ok", [("mine",)])


def test_a_template_never_overwrites_a_file(tmp_path):
    init(tmp_path / "one.xlsx", template="reconcile")
    assert init(tmp_path / "two.xlsx", template="reconcile").files == ()
    (tmp_path / "accounts" / "bank.csv").write_text("mine")
    with pytest.raises(Refused, match="is in the way"):
        init(tmp_path / "three.xlsx", template="reconcile")
    assert ((tmp_path / "accounts" / "bank.csv").read_text(), (tmp_path / "three.xlsx").exists()) == ("mine", False)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.csv", {}, "End it in .xlsx"),
        ("a.xlsx", {"template": "tuor"}, "Did you mean 'tour'"),
        ("taken.xlsx", {}, "taken.xlsx"),
    ],
)
def test_wrong_usage_leaves_the_folder_as_it_was(tmp_path, name, options, message):
    (tmp_path / "taken.xlsx").write_text("not a workbook")
    with pytest.raises(Refused, match=message):
        init(tmp_path / name, **options)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("taken.xlsx", "not a workbook")]


@pytest.mark.parametrize("original", WORKBOOKS, ids=lambda path: path.name)
def test_init_and_run_leave_a_real_workbook_intact(original, tmp_path):
    copy = shutil.copyfile(original, tmp_path / original.name)
    if "protected" in original.name:
        with pytest.raises(Refused, match="protect"):
            init(copy)
        assert copy.read_bytes() == original.read_bytes()
        return
    init(copy)
    assert run(FileBook(copy)).status == "ok"
    command = [sys.executable, needs.corpus().parent / "tools" / "intact.py", original, copy]
    assert subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() == "intact"


@pytest.mark.parametrize("meaning", ["0.2", "OFFSET(Mine!$A$1,0,0)"])
def test_a_template_never_takes_a_name_that_is_no_range(tmp_path, meaning):
    path = typed_book(tmp_path / "mine.xlsx", {"Mine": [["mine"]]}).path
    workbook = openpyxl.load_workbook(path)
    workbook.defined_names["samplefeed"] = DefinedName("samplefeed", attr_text=meaning)
    workbook.save(path)
    before = path.read_bytes()
    with pytest.raises(Refused, match="already has 'SampleFeed'"):
        init(path, template="loader")
    assert path.read_bytes() == before
