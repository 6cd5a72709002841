import errno
import os
import socket

import psutil
import pytest
from openpyxl.styles import Protection
from openpyxl.workbook.protection import WorkbookProtection

from chainsheet.engine.model.changes import AddSheet, SetCells, WriteTable
from chainsheet.engine.model.problems import ChainsheetError, Refused
from chainsheet.engine.xlsx.file_book import FileBook
from support.book_contract import sales, values
from support.processes import posix_only
from support.workbooks import blank_book, parts, rewrite_parts, typed_book

CHANGE = [SetCells("Sheet1", {(1, 1): "new"})]


@pytest.fixture
def path(tmp_path):
    return blank_book(tmp_path / "book.xlsx").path


@posix_only
@pytest.mark.parametrize("mark", ["~$book.xlsx", ".~lock.book.xlsx#"])
def test_an_open_workbook_is_refused_but_can_be_copied(path, mark):
    path.with_name(mark).write_text("someone")
    before = path.read_bytes()
    for attempt in (FileBook(path).check, FileBook(path).apply):
        with pytest.raises(Refused, match=r"is open in .* --output"):
            attempt(CHANGE)
    book = FileBook(path, path.with_name("copy.xlsx"))
    book.check(CHANGE)
    assert book.apply(CHANGE).path == book.data_file("Sheet1") == path.with_name("copy.xlsx")
    assert (path.read_bytes(), book.path, values(book, "Sheet1")) == (before, path, [["new"]])


def test_a_mark_that_libreoffice_left_in_a_crash_is_ignored(path, monkeypatch):
    monkeypatch.setattr(psutil, "process_iter", lambda attributes: [])
    mark = path.with_name(".~lock.book.xlsx#")
    mark.write_text(f",me,{socket.gethostname()},05.01.2025 10:00,file:///profile;")
    assert FileBook(path).apply(CHANGE).path == path
    mark.write_text(",you,elsewhere,05.01.2025 10:00,file:///profile;")
    with pytest.raises(Refused, match="LibreOffice"):
        FileBook(path).check([])


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda path: FileBook(path).apply([AddSheet("Theirs")]),
        lambda path: path.with_name(".~lock.book.xlsx#").touch(),
    ],
    ids=["changed", "opened"],
)
def test_results_go_to_a_copy_if_somebody_got_there_first(path, meanwhile):
    book = FileBook(path)
    path.with_name("book (results).xlsx").write_text("an earlier copy")
    meanwhile(path)
    theirs = path.read_bytes()
    saved = book.apply(CHANGE)
    assert (saved.path.name, str(saved.path) in saved.note) == ("book (results 2).xlsx", True)
    assert book.apply([AddSheet("More")]).path == saved.path
    assert (path.read_bytes(), values(FileBook(saved.path), "Sheet1")) == (theirs, [["new"]])


def test_protection_refuses_only_what_it_protects(path):
    def protect(workbook):
        workbook.security = WorkbookProtection(lockStructure=True)
        workbook["Locked"].protection.sheet = True
        workbook["Locked"]["B1"].protection = Protection(locked=False)

    book = typed_book(path, {"Sheet1": [], "Locked": []}, protect)
    forbidden = [AddSheet("New"), WriteTable("Locked", sales(1), 3), SetCells("Locked", {(1, 2): 1, (1, 1): 1})]
    for change in forbidden:
        with pytest.raises(Refused, match=r"protected.*--output"):
            book.check([SetCells("Locked", {(1, 2): 1}), change])
    book.apply([*CHANGE, SetCells("Locked", {(1, 2): 1})])
    assert FileBook(path, path.with_name("copy.xlsx")).apply(forbidden).path.name == "copy.xlsx"


def test_a_signed_workbook_is_refused_and_its_copy_is_unsigned(path):
    kind = "http://schemas.openxmlformats.org/package/2006/relationships/digital-signature/origin"
    link = f'<Relationship Id="s" Type="{kind}" Target="_xmlsignatures/origin.sigs"/></Relationships>'
    signed = {"_rels/.rels": lambda text: text.replace("</Relationships>", link), "_xmlsignatures/origin.sigs": ""}
    with pytest.raises(Refused, match=r"signed.*--output"):
        rewrite_parts(path, signed).check([])
    saved = FileBook(path, path.with_name("copy.xlsx")).apply(CHANGE)
    assert "signature" in saved.note
    assert not any(b"signature" in name.encode() + data for name, data in parts(saved.path).items())


@pytest.mark.parametrize(("output", "message"), [("copy.xlsm", r"with \.xlsx"), ("nowhere/copy.xlsx", "folder")])
def test_a_copy_that_cannot_work_is_refused_at_once(path, output, message):
    with pytest.raises(Refused, match=message):
        FileBook(path, path.parent / output).check([])


@posix_only
def test_permissions_and_links_are_kept(path):
    path.chmod(0o640)
    link = path.with_name("link.xlsx")
    link.symlink_to(path)
    FileBook(link).apply(CHANGE)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)
    assert values(FileBook(path), "Sheet1") == [["new"]]


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, book = path.read_bytes(), FileBook(path)
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(ChainsheetError, match="the disk is full"):
        book.apply(CHANGE)
    assert (path.read_bytes(), list(path.parent.iterdir()), values(book, "Sheet1")) == (before, [path], [])


def test_a_refreshed_book_builds_on_what_others_saved(path):
    book = FileBook(path)
    FileBook(path).apply([AddSheet("Theirs")])
    book.refresh()
    assert (book.apply(CHANGE).path, FileBook(path).sheet_names()) == (path, ["Sheet1", "Theirs"])


def test_a_password_to_modify_is_respected(path):
    sharing = '<fileSharing reservationPassword="CC1A"/><workbookPr'
    book = rewrite_parts(path, {"xl/workbook.xml": lambda text: text.replace("<workbookPr", sharing)})
    with pytest.raises(Refused, match="password to modify"):
        book.check([])


@posix_only
def test_only_a_plain_file_is_ever_replaced(path):
    os.mkfifo(path.with_name("pipe.xlsx"))
    with pytest.raises(Refused, match="name of a file"):
        FileBook(path, path.with_name("pipe.xlsx")).check([])


@posix_only
def test_results_are_saved_though_a_mark_outlived_their_first_copy(path):
    book = FileBook(path)
    for mark in ("~$book.xlsx", "~$book (results).xlsx"):
        path.with_name(mark).touch()
    assert values(FileBook(book.apply(CHANGE).path), "Sheet1") == [["new"]]
