"""No Mac runs these. They check our words against xlwings' dictionary of Excel for Mac, and its back end's source."""

import ast
import inspect
import runpy
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from chainsheet.addin.live import windows
from chainsheet.addin.live.faults import ExcelBusy, ExcelGone
from chainsheet.engine.model.cells import ErrorValue

XLWINGS = Path(find_spec("xlwings").origin).parent
LIVE = Path(windows.__file__).parent
TERMS = runpy.run_path(str(XLWINGS / "mac_dict.py"))
NOUNS = {name for kind in ("properties", "elements") for name, _ in TERMS[kind]}
KEYWORDS = {name for kind in ("enums", "classes", "properties") for name, _ in TERMS[kind]} | {"missing_value"}
COMMANDS = {name: {parameter for parameter, _ in parameters} for name, _, parameters in TERMS["commands"]}


class CommandError(Exception):
    def __init__(self, number):
        self.errornumber, self.errormessage = number, "Parameter error."


class Keywords:
    def __getattr__(self, name):
        assert name in KEYWORDS, name
        return name


class Reference:
    """Like appscript's, it knows only the dictionary's words."""

    def __init__(self, answers=None, name=""):
        self._answers, self._name = answers or {}, name

    def __getattr__(self, name):
        if name in ("get", "set"):
            return lambda *value: self._answers.get(self._name, "1")
        assert name in NOUNS or name in COMMANDS, name
        return Reference(self._answers, name)

    def __getitem__(self, key):
        return self

    def __call__(self, timeout=None, **parameters):
        assert set(parameters) <= COMMANDS[self._name], self._name
        return "1"


def wrapper(**answers):
    """Stands for any of xlwings' objects."""
    found = MagicMock(api=Reference(answers))
    found.impl.xl = found.sheet.book.app.api = found.api
    return found


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setitem(sys.modules, "appscript", SimpleNamespace(CommandError=CommandError, k=Keywords()))
    return import_module("chainsheet.addin.live.mac")


def functions(module):
    own = inspect.getmembers(module, lambda member: getattr(member, "__module__", "") == module.__name__)
    return {name: list(inspect.signature(one).parameters) for name, one in own if not name.startswith("_")}


def test_both_systems_have_the_same_functions(mac):
    assert functions(mac) == functions(windows)


@pytest.mark.parametrize("flag", [True, False])
def test_every_word_is_in_excels_dictionary(mac, flag):
    plain = {"rows": [[1, None]], "addresses": ["A1"], "level": 1, "on": flag, "source": "a,b" if flag else None}
    for name, parameters in functions(mac).items():
        if name != "import_xlwings":
            getattr(mac, name)(*(plain.get(one, wrapper(freeze_panes=flag)) for one in parameters))
    with pytest.raises(AssertionError):
        wrapper().api.save_copy_as()


def test_errors_and_single_cells_are_read(mac):
    cells = wrapper(value2=[1.0, "", "missing_value", "#N/A"], string_value=["1", "", "#DIV/0!", "#N/A"])
    assert mac.read_values(cells) == [[1.0, None, ErrorValue("#DIV/0!"), "#N/A"]]
    assert mac.read_values(wrapper(value2=False, string_value="FALSE")) == [[False]]


def test_apple_events_faults_are_explained(mac):
    assert "Automation" in str(mac.explain(CommandError(-1743)))
    assert [type(mac.explain(CommandError(number))) for number in (-1712, -600)] == [ExcelBusy, ExcelGone]
    assert mac.explain(ValueError()) is None


def shared_code():
    return {path.name: ast.parse(path.read_text()) for path in LIVE.glob("*.py") if path.stem not in ("mac", "windows")}


def attributes(tree):
    return {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}


def test_only_the_two_native_modules_reach_past_xlwings():
    reaching = [name for name, tree in shared_code().items() if attributes(tree) & {"api", "xl", "platform"}]
    assert reaching == ["native.py"]


def implemented(back_end):
    """The members of each class that do more than raise."""
    members = set()
    for kind in ast.parse((XLWINGS / back_end).read_text()).body:
        for member in kind.body if isinstance(kind, ast.ClassDef) else ():
            if isinstance(member, ast.FunctionDef) and not isinstance(member.body[0], ast.Raise):
                members.add((kind.name, member.name))
    return members


def test_what_the_shared_code_asks_of_xlwings_exists_on_the_mac():
    used = set().union(*map(attributes, shared_code().values())) | {"screen_updating", "enable_events", "wrap_text"}
    used |= {"display_alerts", "horizontal_alignment", "vertical_alignment"}
    on_windows = {(kind, name) for kind, name in implemented("_xlwindows.py") if name in used}
    assert len(on_windows) > 80
    on_windows.remove(("Range", "sheet"))  # A plain attribute on the Mac.
    kinds = {"App", "Book", "Books", "Sheet", "Range", "Font", "Borders", "Table", "Tables", "Name", "Names"}
    kinds |= {"Picture", "Pictures", "DataValidation", "ConditionalFormat", "ConditionalFormats", "Collection"}
    assert {member for member in on_windows - implemented("_xlmac.py") if member[0] in kinds} == set()
