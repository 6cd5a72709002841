"""xlwings' real Windows back end, run over pyopenvba's in-memory Excel in place of pywin32 and COM."""

import ctypes
import sys
import threading
import types
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import MagicMock, patch

from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import _values as vba
from pyopenvba.interpreter._objects import VBAObject

from chainsheet.addin.live.book import LiveBook
from chainsheet.addin.live.screen import STATUS_BAR
from chainsheet.addin.live.thread import on_excel_thread
from support.excel_extras import WINDOW, save_copy

PROCESS = 4242
_REJECTED, _EXCEPTION = -2147418111, -2147352567
_ERROR_BASE = -2146828288
_NEED_ARGUMENTS = {("Worksheet", "Range"), ("Range", "End")}
_running = []


class ComError(Exception):
    def __init__(self, code, text, details=None):
        super().__init__(code, text, details, None)
        self.hresult, self.excepinfo = code, details


class Dispatch:
    """Looks like one of pywin32's objects."""

    def __init__(self, target):
        vars(self).update(target=target, _oleobj_=types.SimpleNamespace(GetIDsOfNames=_last, Invoke=self._invoke))

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        member = self.target.vba_member(name)
        if member is None:
            raise self.target.vba_no_member(name)
        if member.kind == "method" or name == "Item" or (self.target.vba_type_name, name) in _NEED_ARGUMENTS:
            return types.MethodType(lambda self, *given, **named: self._get(name, given, named), self)
        return self._get(name, (), {})

    def __setattr__(self, name, value):
        _running[-1].answer(self.target, f"{name}=", lambda: self.target.vba_set(name, _to_vba(value)))

    def __call__(self, *given):
        return self._get("Item", given, {})

    def __iter__(self):
        return iter(
            [_running[-1].answer(self.target, "Next", lambda one=one: one) for one in self.target.vba_iterate()]
        )

    def _get(self, name, given, named):
        given = [vba.MISSING if value is None else _to_vba(value) for value in given]
        while given and given[-1] is vba.MISSING:
            given.pop()
        named = {key: _to_vba(value) for key, value in named.items() if value is not None}
        return _running[-1].answer(self.target, name, lambda: self.target.vba_get(name, given, named))

    def _invoke(self, name, language, kind, wanted, *value):
        assert (language, kind, wanted) == ((1033, 4, False) if value else (1033, 2, True))
        return setattr(self, name, *value) if value else getattr(self, name)


def _last(*arguments):
    return arguments[-1]


def _to_vba(value):
    if type(value).__name__ == "COMRetryObjectWrapper":
        value = value._inner
    if isinstance(value, Dispatch):
        return value.target
    if isinstance(value, list | tuple):
        items = [_to_vba(item) for column in zip(*value, strict=True) for item in column]
        return vba.VBAArray([(1, len(value)), (1, len(value[0]))], items=items)
    return vba.EMPTY if value is None else value


def _from_vba(value):
    if isinstance(value, VBAObject):
        return Dispatch(value)
    if isinstance(value, vba.VBAArray):
        items = [_from_vba(item) for item in value.items]
        height = value.bounds[0][1] - value.bounds[0][0] + 1
        return tuple(tuple(items[row::height]) for row in range(height)) if value.dimensions == 2 else tuple(items)
    if isinstance(value, vba.VBAErrorValue):
        return _ERROR_BASE + value.number
    if isinstance(value, vba.VBADate):
        return value.to_datetime()
    if isinstance(value, vba.VBAInt):
        return int(value)
    return None if any(value is blank for blank in (vba.EMPTY, vba.NULL, vba.NOTHING, vba.MISSING)) else value


class Excel:
    """One running Excel, and the user in front of it."""

    def __init__(self):
        self.app = ExcelApplication()
        self.app.application.user = self
        self.log = []
        """Every call, as `Range.Value=` and the like."""
        self.threads = set()
        self.editing = False
        """Whether a cell is being edited, which makes Excel reject every call."""
        self.before_call = lambda call: None
        self.dialogs = []
        self.answers = []
        """What the user types or clicks next. With none left, every question is cancelled."""
        self.statuses = []
        self.lock = threading.RLock()

    @property
    def calls(self):
        return len(self.log)

    def open(self, path):
        with self.lock:
            self.app.open_workbook(path)
        return LiveBook(str(Path(path).resolve()), WINDOW)

    def workbook(self, book):
        return next(one for one in self.app.workbooks() if one.name == book.path.name)

    def save_copy(self, book, path):
        with self.lock:
            save_copy(self.workbook(book), path)
        return Path(path)

    def do(self, statements):
        """Act as the user would, in VBA."""
        with self.lock:
            self.app.add_module(f"Sub Act()\n{statements}\nEnd Sub", name="User")
            self.app.run("Act")

    def get(self, expression):
        with self.lock:
            return self.app.evaluate(expression)

    def answer(self, target, name, work):
        call = f"{target.vba_type_name}.{name}"
        self.log.append(call)
        self.threads.add(threading.get_ident())
        self.before_call(call)
        if self.editing:
            raise ComError(_REJECTED, "Call was rejected by callee.")
        with self.lock:
            try:
                value = _from_vba(work())
            except VBARuntimeError as error:
                raise refusal(error.description) from error
            if call == "Application.StatusBar=":
                self.statuses.append(self.app.application.status_bar)
            return value

    def reply(self, question, cancelled):
        self.dialogs.append(question)
        return self.answers.pop(0) if self.answers else cancelled


def refusal(description):
    return ComError(_EXCEPTION, "Exception occurred.", (0, "Microsoft Excel", description, None, 0, -2146827284))


def _message_box(window, text, title, style):
    if style & 4:
        return 6 if _running[-1].reply(text, False) else 7
    _running[-1].dialogs.append(text)
    return 1


@cache
def _load_back_end():
    names = "pywintypes win32api win32con pythoncom win32com win32com.client win32gui win32process win32timezone"
    stubs = {name: MagicMock(name=name) for name in names.split()}
    stubs["win32com"].client = stubs["win32com.client"]
    stubs["pywintypes"].configure_mock(com_error=ComError, error=OSError, TimeType=type("Time", (), {}))
    stubs["pythoncom"].configure_mock(__file__="pythoncom.dll", ole_error=ComError, CoInitialize=lambda: None)
    stubs["win32con"].configure_mock(MB_OK=0, MB_OKCANCEL=1, MB_YESNOCANCEL=3, MB_YESNO=4)
    stubs["win32con"].configure_mock(MB_ICONWARNING=48, MB_ICONINFORMATION=64)
    stubs["win32api"].MessageBox = _message_box
    stubs["win32gui"].FindWindowEx = lambda window, *rest: window
    stubs["win32process"].GetWindowThreadProcessId = lambda window: (1, PROCESS if window == WINDOW else 0)
    stubs["win32com.client"].configure_mock(
        CDispatch=Dispatch,
        DispatchBaseClass=Dispatch,
        Dispatch=lambda pointer: Dispatch(_running[-1].app.application),
    )
    windll = MagicMock()
    windll.user32.GetTopWindow = lambda _: WINDOW if _running else 0
    windll.user32.GetWindow = lambda window, direction: 0
    sys.modules.setdefault("xlwings.pro", None)
    import xlwings

    sys.modules.update(stubs)
    try:
        with patch.multiple(ctypes, create=True, windll=windll, oledll=MagicMock(), PyDLL=MagicMock()):
            from xlwings import _xlwindows
    finally:
        # Other libraries take pywin32's presence to mean Windows.
        for name in stubs:
            del sys.modules[name]
    xlwings.engines.add(xlwings.Engine(impl=_xlwindows.engine))
    xlwings.engines["excel"].activate()


@contextmanager
def running_excel():
    _load_back_end()
    excel = Excel()
    _running.append(excel)
    try:
        yield excel
    finally:
        STATUS_BAR.keep()
        on_excel_thread(lambda xlwings: _running.remove(excel))
