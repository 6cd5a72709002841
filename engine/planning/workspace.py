"""One workbook as a command sees it: its definitions, plans, parameters and options."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from math import isfinite
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from ..model.book import Book
from ..model.cells import split_sheet
from ..model.chain import PRODUCT_SHEETS, Chain, Definitions, Parameter
from ..model.limits import CALL_DEPTH
from ..model.names import find, fold, suggest
from ..model.problems import ChainsheetError, Problem, Refused, Severity
from ..model.template import could_be
from ..model.touch import Touch
from ..services.approval import Approvals, Need, needs_for
from ..values.kinds import Kind
from ..values.plain import shown_text
from .cell_formulas import CellFormulas
from .parameters import (
    OPTIONS,
    RUN_DATE,
    TEMP,
    Unknown,
    Value,
    WorkbookOptions,
    declared_kind,
    parse_option,
    previous_business_day,
    typed_value,
)
from .plan import Plan
from .temp_folder import TempFolder
from .wiring import plan_chain

_PYTHON_FRAMES_FOR_A_CALL = 20


class Occasion(Struct, eq=False, dict=True):
    """What all the workbooks that take part in one command share."""

    workbook: Path
    """The one that the user named. Approval is given to it, for the chains that it calls elsewhere too."""
    opener: Callable[[Occasion, Path], Workspace]
    trust: bool = False
    day: date | None = None
    started: datetime = field(default_factory=lambda: datetime.now().replace(microsecond=0))
    temp: TempFolder = field(default_factory=TempFolder)
    workspaces: dict[Path, Workspace] = field(default_factory=dict)
    offered_paths: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1_000 + CALL_DEPTH * _PYTHON_FRAMES_FOR_A_CALL))

    @cached_property
    def approvals(self) -> Approvals:
        return Approvals(self.workbook, self.trust)

    def needs(self, touch: Touch, *, final: bool) -> list[Need]:
        return needs_for(touch, self.workbook.parent, self.temp.path, final=final)

    def workspace(self, path: Path) -> Workspace:
        path = Path(os.path.normpath(path))
        return self.workspaces.get(path) or self.opener(self, path)


class Workspace:
    def __init__(self, occasion: Occasion, book: Book, definitions: Definitions, given: Mapping[str, object]) -> None:
        """`given` holds the values from `--set`, a test or a caller in Python."""
        self.occasion = occasion
        self.book = book
        self.definitions = definitions
        self.problems = list(definitions.problems)
        self.declared = {fold(parameter.name): parameter for parameter in definitions.parameters}
        self.from_chain: dict[str, Parameter] = {}
        """The parameters that wait for a chain's result, by folded name."""
        self._plans: dict[str, Plan] = {}
        self._given = {fold(name): (name.strip(), _as_given(value)) for name, value in given.items()}
        self._values: dict[str, Value] = {}
        occasion.workspaces[Path(os.path.normpath(book.path))] = self

        self._overrides: dict[Any, object] = {}
        self.cells = CellFormulas(book, occasion.started, self._overrides, self.is_rewritten)
        self._override_cells()
        self.options = self._read_options()
        self._read_given()
        self._read_declared()
        self.run_date = self._settle_run_date()

    def plan(self, chain: Chain) -> Plan:
        if chain.sheet not in self._plans:
            self._plans[chain.sheet] = plan_chain(chain)
        return self._plans[chain.sheet]

    def chain(self, name: str) -> Chain:
        if chain := self.definitions.chain(name):
            return chain
        names = [chain.name for chain in self.definitions.chains.values()]
        fix = (
            suggest(name, names) or " Add a sheet called 'Chain <name>' with an Action header, or use: chainsheet init."
        )
        raise Refused(f"there is no chain '{name.strip()}' in {self.book.path.name}.{fix}")

    @property
    def errors(self) -> list[Problem]:
        """The faults outside any chain that stop every run."""
        return [problem for problem in self.problems if problem.severity is Severity.ERROR]

    @property
    def folder(self) -> Path:
        base = Path((self.options.base_folder or "").replace("\\", "/")).expanduser()
        folder = self.book.path.parent / base
        if not folder.is_absolute():
            raise ChainsheetError(
                "this workbook is not in a folder on this computer, so relative paths have nowhere to start. "
                "Save it, or set 'base folder' on ETL Parameters."
            )
        return Path(os.path.normpath(folder))

    def value(self, name: str) -> Value | None:
        """A parameter that needs no chain to be run."""
        key = fold(name)
        if key in self._values:
            return self._values[key]
        built_in = self.built_in().get(key)
        return Value.of(key, built_in()) if built_in and key not in self.from_chain else None

    def parameter_names(self) -> list[str]:
        names = [value.name for value in self._values.values()] + [each.name for each in self.from_chain.values()]
        return list(dict.fromkeys([*names, *self.built_in()]))

    def shown_values(self) -> dict[str, str]:
        values = {value.name: value.text for key, value in self._values.items() if key not in OPTIONS}
        return {**values, RUN_DATE: self.run_date.isoformat()}

    def typed(self, name: str, value: object, text: str) -> Value:
        """A value for a parameter, in the type that the workbook declares for it."""
        parameter = self.declared.get(fold(name))
        kind = Kind.DATE if fold(name) == RUN_DATE else declared_kind(parameter)
        return typed_value(parameter.name if parameter else name, value, text, kind, self.options.locale)

    def built_in(self) -> dict[str, Callable[[], object]]:
        return {
            RUN_DATE: lambda: self.run_date,
            "previous_business_day": lambda: previous_business_day(self.run_date),
            "assets": lambda: str(self.folder / "assets"),
            "records": lambda: str(self.folder / "records"),
            TEMP: lambda: str(self.occasion.temp.make()),
        }

    @contextmanager
    def _reporting(self, parameter: Parameter) -> Iterator[None]:
        try:
            yield
        except ChainsheetError as error:
            self.problems.append(Problem(Severity.ERROR, error.message, error.cell or parameter.value.cell))
            self._values[fold(parameter.name)] = Value(parameter.name, None, "")

    def _override_cells(self) -> None:
        """A real formula over a parameter's cell must not use what is typed there, where that is not its value."""
        for key, parameter in self.declared.items():
            if key == RUN_DATE and self.occasion.day:
                self._overrides[parameter.value.cell] = self.occasion.day
            elif parameter.from_chain.text.strip():
                self._overrides[parameter.value.cell] = Unknown.VALUE

    def _read_options(self) -> WorkbookOptions:
        chosen: dict[str, Any] = {}
        for name, attribute in OPTIONS.items():
            if name in self._given:
                try:
                    chosen[attribute] = parse_option(name, None, shown_text(self._given[name][1]), None)
                except ChainsheetError as error:
                    raise Refused(f"--set {name}: {error.message}") from error
            elif parameter := self.declared.get(name):
                with self._reporting(parameter):
                    entry = self.cells.fresh(parameter.value)
                    if entry.text.strip():
                        chosen[attribute] = parse_option(name, entry.value, entry.text, entry.cell)
        return WorkbookOptions(**chosen)

    def _read_given(self) -> None:
        for key, (name, given) in self._given.items():
            known = [*(parameter.name for parameter in self.declared.values()), *OPTIONS, *self.built_in()]
            if key not in map(fold, known) and not self._is_used(key):
                raise Refused(f"there is no parameter '{name}' to set.{suggest(name, known)}")
            try:
                self._values[key] = value = self.typed(name, given, shown_text(given))
            except ChainsheetError as error:
                raise Refused(error.message, cell=error.cell) from error
            if key in self.declared:
                self._overrides[self.declared[key].value.cell] = value.value

    def _read_declared(self) -> None:
        for key, parameter in self.declared.items():
            if key in self._values or key in OPTIONS:
                continue
            with self._reporting(parameter):
                declared_kind(parameter)
                if parameter.from_chain.text.strip():
                    try:
                        self.chain(parameter.from_chain.text)
                    except Refused as error:
                        raise ChainsheetError(error.message, cell=parameter.from_chain.cell) from error
                    self.from_chain[key] = parameter
                    continue
                entry = self.cells.fresh(parameter.value)
                value = self.typed(parameter.name, entry.value, entry.text)
                if value.value is not None or key not in self.built_in():
                    self._values[key] = value

    def _settle_run_date(self) -> date:
        if self.occasion.day:
            self._values.pop(RUN_DATE, None)
        typed = self._values[RUN_DATE].value if RUN_DATE in self._values else None
        return typed if isinstance(typed, date) else self.occasion.day or self.occasion.started.date()

    def _is_used(self, key: str) -> bool:
        plans = map(self.plan, self.definitions.chains.values())
        return any(key in step.names_used for plan in plans for step in plan.steps)

    def is_rewritten(self, sheet: str) -> bool:
        """Whether some run may have rewritten this sheet since Excel last calculated."""
        targets = self._sheet_targets
        if fold(sheet) in targets:
            return True
        if not find(sheet, self.book.sheet_names()):
            return any(could_be(target, sheet) for target in targets)
        has_table = any(each.is_table and fold(each.sheet) == fold(sheet) for each in self.book.named_areas())
        return has_table and any("${" in target for target in targets)

    @cached_property
    def _sheet_targets(self) -> set[str]:
        writers = (
            step
            for plan in map(self.plan, self.definitions.chains.values())
            for step in plan.steps
            if step.action and step.action.name == "Write sheet"
        )
        entries = (given.setting.entry for step in writers for given in step.settings)
        typed = ("${formula}" if entry.formula else split_sheet(entry.text)[0] for entry in entries)
        return set(map(fold, (*typed, *PRODUCT_SHEETS)))


def _as_given(value: object) -> object:
    """A fraction stays a number, since the locale may misread its text. All else is taken as if it were typed."""
    if isinstance(value, Integral) or not (isinstance(value, Real | Decimal) and isfinite(value)):
        return shown_text(value)
    return value if isinstance(value, Decimal) else float(value)
