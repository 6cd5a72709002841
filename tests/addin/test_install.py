import platform
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import pytest

from chainsheet.__main__ import main
from chainsheet.addin import doctor
from chainsheet.addin.install import install
from chainsheet.addin.launcher.build import addin_bytes
from chainsheet.addin.resident import client
from chainsheet.addin.resident.contact import write_contact
from chainsheet.addin.trials import TRIALS
from chainsheet.engine.xlsx.blank import new_workbook
from support.resident import running_resident

PLACES = {
    "Windows": ["Roaming/Microsoft/Excel/XLSTART/Chainsheet.xlam"],
    "Darwin": [
        "Library/Application Scripts/com.microsoft.Excel/chainsheet.applescript",
        "Library/Group Containers/UBF8T346G9.Office/User Content.localized/Startup.localized/Excel/Chainsheet.xlam",
    ],
}


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    return tmp_path


@pytest.fixture
def resident(monkeypatch):
    with running_resident() as server:
        write_contact(server.contact)
        monkeypatch.setattr(client, "installation_stamp", lambda: server.contact.stamp)
        yield server


def command_line(*arguments):
    with (
        patch.object(sys, "argv", ["chainsheet", *map(str, arguments)]),
        redirect_stdout(StringIO()) as out,
        redirect_stderr(StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return ended.value.code, out.getvalue(), err.getvalue()


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def statuses():
    return {finding.check: (finding.status, finding.detail) for finding in doctor.examine()}


def test_build_writes_an_addin_for_this_python(tmp_path):
    assert command_line("addin", "build", tmp_path / "new" / "Our.xlam")[0] == 0
    assert (tmp_path / "new" / "Our.xlam").read_bytes() == addin_bytes(Path(sys.executable))


def test_build_never_overwrites_a_workbook(tmp_path):
    (tmp_path / "Mine.xlsx").write_text("mine")
    code, _, said = command_line("addin", "build", tmp_path / "Mine.xlsx")
    assert (code, ".xlam" in said, (tmp_path / "Mine.xlsx").read_text()) == (2, True, "mine")


@pytest.mark.parametrize("system", PLACES)
def test_install_and_uninstall_stay_in_the_users_folders(user, resident, monkeypatch, system):
    monkeypatch.setattr(platform, "system", lambda: system)
    assert [command_line("addin", "install")[0] for _ in range(2)] == [0, 0]
    assert files_in(user) == PLACES[system]
    assert command_line("addin", "uninstall")[0] == 0
    assert (files_in(user), resident.desk.closed) == ([], True)
    assert "was not installed" in command_line("addin", "uninstall")[1]


def test_install_is_refused_where_there_is_no_excel(user):
    code, _, said = command_line("addin", "install")
    assert (code, "Windows or macOS" in said, files_in(user)) == (2, True, [])


def test_doctor_passes_with_no_excel_and_says_what_it_skipped(resident):
    code, said, _ = command_line("doctor")
    assert code == 0
    assert "skipped Excel" in said


def test_doctor_finds_a_missing_or_outdated_addin(user, resident, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    assert "XLSTART/Chainsheet.xlam is missing" in statuses()["add-in"][1]
    (path,) = install()
    assert statuses()["add-in"] == ("ok", "~/" + PLACES["Windows"][0])
    path.write_bytes(b"older")
    code, said, _ = command_line("doctor")
    assert (code, "out of date" in said) == (1, True)


@pytest.fixture
def open_excel(excel, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "excel_is_running", lambda: True)
    new_workbook(tmp_path / "Mine.xlsx", "Mine")
    return excel.open(tmp_path / "Mine.xlsx")


def test_doctors_trials_pass_in_a_scratch_workbook(excel, open_excel, resident):
    findings = doctor.examine()
    assert [str(finding) for finding in findings if finding.status != "ok" and finding.check != "add-in"] == []
    assert findings[-len(TRIALS) - 1].check == "Excel"
    assert (excel.get("Workbooks.Count"), open_excel.sheet_names()) == (1, ["Mine"])


def test_doctor_notices_an_excel_that_misreads_text(open_excel, resident, monkeypatch):
    monkeypatch.setattr("chainsheet.addin.live.writing.AS_TEXT", "")
    monkeypatch.setattr(doctor, "TRIALS", TRIALS[:1])
    status, detail = statuses()["text stays text in cells"]
    assert (status, detail[:9]) == ("FAILED", "found [7,")
