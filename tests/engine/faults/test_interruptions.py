"""Whatever befalls a run of the real command, nothing is lost and the message names the cause."""

import os
import signal
import tempfile
from itertools import count
from pathlib import Path

import pytest

from chainsheet.engine.model.changes import SetCells
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import command_line, make_book, sheet_rows
from support.processes import capped, chainsheet, finish, posix_only, start
from support.workbooks import assert_sound

pytestmark = posix_only

CHAIN = """
    | Read file | | in.csv
    | Write file | | ${temp}/scratch.csv
    | Write sheet | | Result
    | Write file | | out.csv
    | Log | | done
"""
FILES = ["book.xlsx", "in.csv", "out.csv"]
KILL = """
left = [{moment}]
def hook(event, given):
    changes = event in ("os.rename", "os.remove") or (event == "open" and given[2] & 3)
    if changes and f"-{{os.getpid()}}-" in str(given[0]):
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), 9)
sys.addaudithook(hook)
"""
PAUSE = """
def hook(event, given):
    if event == "os.rename" and str(given[1]).endswith("out.csv"):
        print("paused", flush=True)
        sys.stdin.readline()
sys.addaudithook(hook)
"""
# Nothing is read-only to root. Python may lie where nobody else can read it, so a dry run imports all first,
# and root returns for what libraries import on the way out.
AS_A_USER = """
from support.chains import command_line
command_line("run", "book.xlsx", "--output", os.path.join(os.environ["CHAINSHEET_HOME"], "copy.xlsx"))
os.environ["CHAINSHEET_HOME"] = {home!r}
if os.geteuid() == 0:
    import atexit
    os.setresuid(65534, 65534, 0)
    atexit.register(os.setresuid, 0, 0, 0)
"""


def prepare(folder):
    """A workbook that has run on old data, with new data waiting."""
    book = make_book(folder / "book.xlsx", {"Chain Main": CHAIN, "Mine": [["typed"]]})
    (folder / "in.csv").write_text("Age\nold\n")
    assert command_line("run", book)[0] == 0
    (folder / "in.csv").write_text("Age\nnew\n")
    return book


@pytest.fixture
def book(tmp_path):
    return prepare(tmp_path)


def age(path):
    assert_sound(path)
    return sheet_rows(path, "Result")[1][0]


def logged(path):
    return [row[3] for row in sheet_rows(path, "ETL Log")[1:] if row[0]]


def files(book):
    return sorted(path.name for path in book.parent.iterdir())


def paused_run(book):
    """A run that has read its workbook and is waiting, just before its save, for `finish`."""
    process = start("run", book, before=PAUSE)
    assert process.stdout.readline() == "paused\n"
    return process


def test_a_kill_at_each_change_to_the_disk_leaves_old_or_new_and_the_next_run_clears_up(
    book, tmp_path_factory, monkeypatch
):
    temp, out = tmp_path_factory.mktemp("temp"), book.with_name("out.csv")
    monkeypatch.setenv("TMPDIR", str(temp))
    old, seen = {path: path.read_bytes() for path in (book, out)}, set()
    for moment in count(1):
        code, _ = chainsheet("run", book, before=KILL.format(moment=moment))
        if code != -signal.SIGKILL:
            break
        assert book.read_bytes() == old[book] or (age(book), logged(book)) == ("new", ["ok", "ok"])
        seen.add((out.read_text(encoding="utf-8-sig").split()[1], age(book), files(book) == FILES))
        for path, content in old.items():
            path.write_bytes(content)
    assert seen >= {("old", "old", False), ("new", "old", False), ("new", "new", True)}
    assert (code, age(book), files(book), list(temp.iterdir())) == (0, "new", FILES, [])


@pytest.mark.parametrize(("rows", "unwritten"), [(1, "book.xlsx"), (5_000, "scratch.csv")])
def test_a_disk_with_no_room(book, rows, unwritten):
    book.with_name("in.csv").write_text("Age\n" + "new\n" * rows)
    before = book.read_bytes()
    code, said = chainsheet("run", book, before="sys.dont_write_bytecode = True\n" + capped(FSIZE=2_000))
    assert (code, book.read_bytes(), files(book)) == (1, before, FILES)
    assert f"{unwritten}: it is larger than this disk allows" in said
    assert "The workbook is as it was" in said
    assert ("Already written: out.csv." in said) == ("Already written" in said) == (rows == 1)


@pytest.mark.parametrize("name", ["out.parquet", "out.xlsx"])
def test_no_room_is_told_in_the_same_words_whichever_library_writes(tmp_path, name):
    book = make_book(tmp_path / "book.xlsx", {"Chain Main": f"| Sequence | | 50000\n| Write file | | {name}"})
    code, said = chainsheet("run", book, before="sys.dont_write_bytecode = True\n" + capped(FSIZE=20_000))
    assert (code, files(book), logged(book)) == (1, ["book.xlsx"], ["failed"])
    assert f"{name}: it is larger than this disk allows" in said


@pytest.mark.parametrize("read_only", [".", "book.xlsx"])
def test_what_is_read_only_is_refused_before_anything_runs(read_only, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        book = prepare(Path(folder))
        for path in (Path(home), book.parent, *book.parent.iterdir()):
            path.chmod(0o555 if path == book.parent / read_only else 0o777)
        before = book.read_bytes()
        code, said = chainsheet("run", book, before=AS_A_USER.format(home=home), cwd=folder)
        assert (code, book.read_bytes(), files(book)) == (2, before, FILES)
        assert "read-only" in said
        assert "--output" in said


def test_a_workbook_marked_read_only_is_refused_even_to_an_administrator(book):
    book.chmod(0o444)
    code, _, said = command_line("run", book)
    assert (code, "read-only" in said, age(book)) == (2, True, "old")


def test_a_mark_that_excel_left_is_named_with_its_fix(book):
    book.with_name("~$book.xlsx").touch()
    code, _, said = command_line("run", book)
    assert (code, "delete the hidden file ~$book.xlsx" in said) == (2, True)
    assert "old" in book.with_name("out.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda book: FileBook(book).apply([SetCells("Mine", {(2, 1): "typed meanwhile"})]),
        lambda book: book.with_name("~$book.xlsx").touch(),
    ],
    ids=["changed", "opened"],
)
def test_a_workbook_that_is_used_during_a_run_is_left_alone(book, meanwhile):
    book.chmod(0o600)
    process = paused_run(book)
    meanwhile(book)
    theirs, copy = book.read_bytes(), book.with_name("book (results).xlsx")
    code, said = finish(process)
    assert (code, book.read_bytes(), age(copy), copy.stat().st_mode & 0o777) == (0, theirs, "new", 0o600)
    assert f"The results are in {copy}" in said


def test_of_two_runs_together_one_waits_and_both_are_saved(book):
    first, second = paused_run(book), start("run", book)
    assert second.stderr.readline() == "Waiting for another run of book.xlsx to end.\n"
    assert [finish(first)[0], finish(second)[0]] == [0, 0]
    assert (age(book), logged(book), files(book)) == ("new", ["ok"] * 3, FILES)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_the_last_rows_and_logs_what_was_written(book, number):
    process = paused_run(book)
    process.send_signal(number)
    code, said = finish(process)
    assert (code, age(book), logged(book), files(book)) == (130, "old", ["cancelled", "ok"], FILES)
    assert "cancelled" in said
    assert sum(row[2] == "(written)" and row[9].endswith("out.csv") for row in sheet_rows(book, "ETL Log")) == 2


def test_permissions_are_kept_and_a_copy_is_no_less_private(book):
    out, copy = book.with_name("out.csv"), book.with_name("copy.xlsx")
    book.chmod(0o600)
    out.chmod(0o664)
    assert [command_line("run", book, *more)[0] for more in ([], ["--output", copy])] == [0, 0]
    assert [path.stat().st_mode & 0o777 for path in (book, copy, out)] == [0o600, 0o600, 0o664]
