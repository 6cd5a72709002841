"""Running the user's Python: only approved bytes, and with faults told by the user's own lines."""

import ast
import ctypes
import io
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from threading import RLock, get_ident
from traceback import extract_tb
from types import ModuleType

from ..model.problems import Cancelled, ChainsheetError, Unavailable
from ..model.touch import Place, Touch
from .waiting import Caller, interrupted_on_cancel

_MOST_PRINTED_LINES = 100
_one_at_a_time = RLock()
"""Imports and standard output belong to the whole process."""


def files_of(path: Path) -> list[Path]:
    """The file and those beside it that it imports, found without running any."""
    found = [path]
    for file in found:
        try:
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
        except OSError, SyntaxError, ValueError, RecursionError, MemoryError:
            continue
        names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
        names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
        beside = dict.fromkeys(path.with_name(f"{name.partition('.')[0]}.py") for name in names)
        found += [each for each in beside if each not in found and each.is_file()]
    return found


def functions_in(path: Path) -> list[str]:
    """The public functions that the file defines, found without running it."""
    try:
        body = ast.parse(_source(path), str(path)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise _explained(error, path) from None
    return [node.name for node in body if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")]


def with_module[Result](path: Path, work: Callable[[ModuleType], Result], caller: Caller) -> Result:
    """Work on the file as a fresh module. What is printed goes to the log, and what is raised is explained.

    It is no context manager, since Cancel could strike in `__exit__` and skip the clearing up.
    """
    files, printed = _ApprovedFiles(path.parent, caller), io.StringIO()
    with _one_at_a_time:
        # Last, so that a file beside the workbook never stands in for an installed package.
        sys.meta_path.append(files)
        try:
            with redirect_stdout(printed), interrupted_on_cancel(partial(_cancel, get_ident()), caller):
                name = f"chainsheet_step_{path.stem}"
                # A dataclass looks its module up by name.
                module = sys.modules[name] = module_from_spec(files.spec(name, path))
                files.exec_module(module)
                return work(module)
        except _Stop:
            raise Cancelled from None
        except ChainsheetError, Cancelled, KeyboardInterrupt:
            raise
        except BaseException as error:
            raise _explained(error, path, files.sources) from None
        finally:
            sys.meta_path.remove(files)
            for name in files.names:
                # Emptied, so that a file which the code left open is flushed now, and its memory is freed.
                if loaded := sys.modules.pop(name, None):
                    vars(loaded).clear()
            lines = printed.getvalue().splitlines()
            for line in lines[:_MOST_PRINTED_LINES]:
                caller.note(line)
            if len(lines) > _MOST_PRINTED_LINES:
                caller.note(f"and {len(lines) - _MOST_PRINTED_LINES:,} more printed lines")


class _Stop(BaseException):
    """Not an Exception, which a loop in the user's code may well catch."""


def _cancel(thread: int) -> None:
    """Raise at the next line of Python that the thread runs."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Stop))


class _ApprovedFiles(MetaPathFinder, Loader):
    """Python's own loader would trust a __pycache__ that came with the workbook."""

    def __init__(self, folder: Path, caller: Caller) -> None:
        self._folder = folder
        self._caller = caller
        self.names: list[str] = []
        self.sources: dict[str, bytes] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, _: ModuleType | None = None) -> ModuleSpec | None:
        file = self._folder / f"{name}.py"
        return self.spec(name, file) if path is None and file.is_file() else None

    def spec(self, name: str, file: Path) -> ModuleSpec:
        self.names.append(name)
        spec = ModuleSpec(name, self, origin=str(file))
        spec.has_location = True
        return spec

    def exec_module(self, module: ModuleType) -> None:
        file = Path(module.__file__ or "")
        source = self.sources[str(file)] = _source(file)
        self._caller.permit(Touch(Place.CODE, str(file)))
        if _source(file) != source:
            raise ChainsheetError(f"{file.name} changed while it was being loaded. Run again.")
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))


def _source(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Unavailable(f"{path} cannot be read: {error.strerror}. Check the file's name.") from None


def _explained(error: BaseException, path: Path, sources: dict[str, bytes] | None = None) -> ChainsheetError:
    kind, sources = type(error).__name__, sources or {}
    if isinstance(error, SyntaxError) and error.filename in (str(path), *sources):
        return ChainsheetError(f"in {Path(error.filename or '').name}, line {error.lineno}: {kind}: {error.msg}")
    said = f"{kind}: {' '.join(str(error).split())[:500]}".removesuffix(": ")
    own = [frame for frame in extract_tb(error.__traceback__) if frame.filename in sources and frame.lineno]
    if not own:
        return ChainsheetError(f"in {path.name}: {said}")
    file, number = own[-1].filename, own[-1].lineno or 1
    line = sources[file].splitlines()[number - 1].decode(errors="replace").strip()
    return ChainsheetError(f"in {Path(file).name}, line {number} ({line}): {said}")
