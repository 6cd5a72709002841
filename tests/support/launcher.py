"""Runs the built add-in's VBA in the in-memory Excel, and gives the command that it would start."""

import re
import subprocess
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zipfile import ZipFile

from lxml import etree
from pyopenvba import ExcelFile
from pyopenvba.apps.excel._bridge import ExcelBridge
from pyopenvba.interpreter import _intrinsics, _preprocess
from pyopenvba.interpreter._runtime import Interpreter
from pyopenvba.interpreter._values import VBAInt, error

from chainsheet.addin.launcher.build import addin_bytes, mac_script
from support.excel_extras import Bag

PLATFORMS = ("windows", "mac")
AWKWARD_FOLDER = "Zoë's 東京 $HOME `id` & 100% (x)"


def recording_python(folder):
    """A stand-in for the interpreter, which writes its own path and its arguments beside itself."""
    path = folder / AWKWARD_FOLDER / "python"
    path.parent.mkdir()
    path.write_text('#!/bin/sh\nprintf "%s\\n" "$0" "$@" > "$0.new" && mv "$0.new" "$0.started"\n')
    path.chmod(0o755)
    return path


@cache
def built(interpreter):
    """The add-in's VBA and its ribbon, as read back from the file."""
    content = addin_bytes(interpreter)
    with TemporaryDirectory() as folder:
        path = Path(folder, "built.xlam")
        path.write_bytes(content)
        with ExcelFile(path) as addin:
            source = addin.get_module("Module1")
    return source, etree.fromstring(ZipFile(BytesIO(content)).read("customUI/customUI14.xml"))


class Launcher:
    def __init__(self, excel, platform, interpreter):
        self.excel, self.interpreter = excel, interpreter
        self.source, self.ribbon = built(interpreter)
        self.vba = Interpreter(ExcelBridge(excel.app.application))
        with patch.dict(_preprocess.DEFAULT_CONSTANTS, Mac=platform == "mac"):
            self.vba.add_module(self.source, name="Module1")
        self.blocked = False
        self._started = None

    def click(self, control):
        """The arguments, interpreter first, of what a click on this control starts; None if nothing is."""
        (element,) = self.ribbon.xpath("//*[@id = $id]", id=control)
        if element.get("onAction"):
            return self.run(element.get("onAction"), Bag(Id=control))
        gallery = element.getparent()
        place = VBAInt(gallery.index(element), "Integer")
        return self.run(gallery.get("onAction"), Bag(Id=gallery.get("id")), control, place)

    def run(self, macro, *arguments):
        self._started = None
        with self.excel.lock, self._starting_programs():
            self.vba.run(macro, list(arguments))
        return self._started

    @contextmanager
    def _starting_programs(self):
        with patch.dict(_intrinsics.INTRINSICS, shell=self._shell, applescripttask=self._apple_script_task):
            yield

    def _shell(self, vba, arguments, named):
        program, rest = re.fullmatch(r'"([^"]+)" ([^"]+)', arguments[0]).groups()
        if self.blocked or not Path(program).exists():
            raise error(70 if self.blocked else 53)
        self._started = [program, *rest.split()]
        return 1.0

    def _apple_script_task(self, vba, arguments, named):
        """There is no AppleScript here, so the script's shell commands are put together and run."""
        file, handler, request = arguments
        script = mac_script(self.interpreter).decode("ascii")
        assert file == "chainsheet.applescript"
        assert f"on {handler}(request)" in script
        if self.blocked:
            raise error(5)
        literal = r'"((?:[^"\\]|\\.)*)"'
        values = {
            "interpreter": re.sub(r"\\(.)", r"\1", re.search(f"set interpreter to {literal}", script)[1]),
            "quoted form of request": f"'{request}'",
        }
        terms = "|".join([literal, *values])
        test, start = (
            "".join(values.get(term[0], term[1]) for term in re.finditer(terms, expression))
            for expression in re.findall("do shell script (.+)", script)
        )
        if subprocess.run(["/bin/sh", "-c", test], check=False).returncode:
            return "missing"
        subprocess.run(["/bin/sh", "-c", f"{start} wait"], check=True)
        self._started = Path(f"{self.interpreter}.started").read_text().splitlines()
        return "started"
