import subprocess
from pathlib import Path

import pytest

from chainsheet.addin.buttons.request import Click
from chainsheet.addin.launcher.build import addin_bytes
from chainsheet.engine.model.cells import Area
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.xlsx.blank import new_workbook
from support import needs
from support.excel_extras import WINDOW
from support.launcher import AWKWARD_FOLDER, PLATFORMS, Launcher, recording_python

SHEET = 'Chain "é". 売上'


@pytest.fixture(params=PLATFORMS)
def platform(request):
    return request.param


@pytest.fixture
def book(excel, tmp_path):
    path = tmp_path / AWKWARD_FOLDER / 'Q1 "final".v2.xlsx'
    path.parent.mkdir()
    new_workbook(path, SHEET)
    return excel.open(path)


def test_paths_names_and_the_selection_survive(excel, book, platform, interpreter):
    excel.do('Range("B2:C3,7:9,E:E").Select')
    *command, request = Launcher(excel, platform, interpreter).click("run")
    assert command == [str(interpreter), "-P", "-m", "chainsheet", "click"]
    areas = tuple(map(Area.parse, ("B2:C3", "7:9", "E:E")))
    assert Click.parse(request) == Click("run", str(book.path), SHEET, areas, WINDOW)


def test_each_shortcut_presses_the_button_whose_tip_names_it(excel, book, platform, interpreter):
    launcher = Launcher(excel, platform, interpreter)
    launcher.run("Auto_Open")
    keys = excel.app.application.extra_keys
    bound = {Click.parse(launcher.run(macro)[-1]).control: key for key, macro in keys.items()}
    tips = launcher.ribbon.xpath("//*[contains(@screentip, 'Ctrl+Shift+')]")
    assert bound == {control.get("id"): "^+" + control.get("screentip")[-2].lower() for control in tips}


def test_a_missing_interpreter_is_named(excel, book, platform, tmp_path):
    launcher = Launcher(excel, platform, tmp_path / "gone 東京" / "python")
    assert launcher.click("run") is None
    assert f"no longer at {tmp_path / 'gone 東京' / 'python'}" in launcher.vba.dialogs[0][1]
    assert excel.get("Application.StatusBar") is False


def test_a_blocked_launch_is_explained(excel, book, platform, interpreter):
    launcher = Launcher(excel, platform, interpreter)
    launcher.blocked = True
    assert launcher.click("run") is None
    assert "chainsheet panel" in launcher.vba.dialogs[0][1]


def test_with_no_workbook_nothing_starts(excel, platform, interpreter):
    launcher = Launcher(excel, platform, interpreter)
    assert launcher.click("run") is None
    assert "Open a workbook" in launcher.vba.dialogs[0][1]


@pytest.mark.parametrize("text", ["", "run", "run.zz.00.A1.0", "run.0041.0041.A1.x"])
def test_a_request_of_another_shape_asks_for_a_reinstall(text):
    with pytest.raises(Refused, match="addin install"):
        Click.parse(text)


_DRIVER = """<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"
script:language="StarBasic">
Sub Press
    Dim how(1) As New com.sun.star.beans.PropertyValue
    how(0).Name = "FilterName" : how(0).Value = "Calc MS Excel 2007 VBA XML"
    how(1).Name = "MacroExecutionMode" : how(1).Value = 4
    addin = StarDesktop.loadComponentFromURL("{addin}", "_blank", 0, how())
    macro = "vnd.sun.star.script:VBAProject.Module1.ChainsheetRun?language=Basic&amp;location=document"
    addin.getScriptProvider().getScript(macro).invoke(Array(), Array(), Array())
    Wait 1000
    addin.close(True)
End Sub
</script:module>"""


def test_libreoffice_runs_the_built_launcher(tmp_path):
    interpreter, addin = recording_python(tmp_path), tmp_path / "Zoë 東京 🙂.xlam"
    addin.write_bytes(addin_bytes(interpreter))
    profile = tmp_path / "profile"
    office = [needs.program("soffice", "libreoffice"), f"-env:UserInstallation={profile.as_uri()}", "--headless"]
    subprocess.run([*office, "--terminate_after_init"], check=True, timeout=180)
    (profile / "user/basic/Standard/Module1.xba").write_text(_DRIVER.format(addin=addin.as_uri()))
    subprocess.run([*office, "macro:///Standard.Module1.Press"], check=True, timeout=60)
    *command, request = Path(f"{interpreter}.started").read_text().splitlines()
    assert command == [str(interpreter), "-P", "-m", "chainsheet", "click"]
    click = Click.parse(request)
    assert (click.control, Path(click.workbook).name, click.sheet) == ("run", addin.name, "Sheet1")
