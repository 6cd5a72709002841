"""The half of a step's context that validation and runs share: names, templates and paths."""

import glob
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from ..actions.context import Piece, Row
from ..formulas import as_text, format_with, show
from ..model.book import Book
from ..model.chain import PARAMETERS_SHEET
from ..model.changes import Change
from ..model.links import Link
from ..model.names import find, fold, nearest, no_such_column, suggest, unbracket, with_plain_brackets
from ..model.problems import ChainsheetError, Refused
from ..model.template import Placeholder, Template
from ..services.secrets import MASK, get_secret
from ..values.hidden import column, visible
from .invocation import Invocation
from .parameters import Unknown, Value, spellings
from .plan import PlannedStep

STEP_FACTS = ("rows", "rejected", "status", "message")

_NOT_IN_A_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_AROUND_A_PATH = '"“”'
_NO_BREAK = "\u00a0"
_SLIP = 0.8


class StepScope(ABC):
    def __init__(self, invocation: Invocation, planned: PlannedStep, columns: Sequence[str] | None) -> None:
        self.invocation = invocation
        self.workspace = invocation.workspace
        self.planned = planned
        self.columns = columns
        """The incoming columns, or None where they cannot be known."""
        self.incoming_row: Row | None = None
        """The row that a source is being read for."""
        self.tolerates_unknown = True
        """A name with no value yet stays as `${name}`. A run allows that only until the action starts."""

    @property
    @abstractmethod
    def checking(self) -> bool: ...

    @property
    @abstractmethod
    def memory(self) -> MutableMapping[str, object]: ...

    @abstractmethod
    def table(self, link: Link) -> pl.LazyFrame: ...

    @abstractmethod
    def blaming(self, setting: str) -> AbstractContextManager[None]: ...

    @abstractmethod
    def pending_changes(self) -> Sequence[Change]: ...

    @abstractmethod
    def _fact(self, about: PlannedStep, name: str) -> object: ...

    @abstractmethod
    def _value_from_chain(self, key: str) -> Value: ...

    @abstractmethod
    def _stand_in(self, name: str, *, may_be_field: bool) -> Value | None:
        """What to use for a name that means nothing here, if that can be excused."""

    @property
    def chain(self) -> str:
        return self.invocation.plan.chain.name

    @property
    def step(self) -> str:
        return self.planned.name

    @property
    def book(self) -> Book:
        return self.workspace.book

    @property
    def folder(self) -> Path:
        return self.workspace.folder

    @property
    def temp_folder(self) -> Path:
        return self.workspace.occasion.temp.make()

    @property
    def run_date(self) -> date:
        return self.workspace.run_date

    @property
    def started(self) -> datetime:
        return self.workspace.occasion.started

    @property
    def now(self) -> datetime:
        return self.started

    @property
    def locale(self) -> str | None:
        return self.workspace.options.locale

    @property
    def conditional(self) -> bool:
        return self.planned.when is not None

    @property
    def input_name(self) -> str:
        return ", ".join(map(str, self.planned.inputs))

    def runs_rewrite(self, sheet: str) -> bool:
        return self.workspace.is_rewritten(sheet)

    def is_read(self, exit: str) -> bool:
        return self.invocation.plan.is_read(self.step, fold(exit))

    def invocation_of(self, chain: str, rows: pl.LazyFrame, values: Row, workbook: Path | None) -> Invocation:
        """A call from this step, unless it would go round in a circle or too deep."""
        workspace = self.workspace.occasion.workspace(workbook) if workbook else self.workspace
        try:
            plan = workspace.plan(workspace.chain(chain))
        except Refused as error:
            raise ChainsheetError(error.message) from error
        called = self.invocation.calling(workspace, plan, values, rows.collect_schema().names())
        called.refuse_endless()
        return called

    def parameter(self, name: str) -> object:
        value = self._parameter(name) or self._stand_in(name, may_be_field=False)
        if value:
            return value.typed()
        if like := find(name, self.columns or ()):
            raise ChainsheetError(f"there is no parameter {name}. For the column, type [{like}].")
        raise ChainsheetError(self._no_such_parameter(name))

    def step_column(self, step: str, name: str) -> pl.Series:
        rows = self.table(Link(step))
        names = rows.collect_schema().names()
        if (found := find(name, names)) is None:
            raise ChainsheetError(f"in {step} {no_such_column(name, names)}")
        return rows.select(column(found)).collect().to_series()

    def step_fact(self, step: str, name: str) -> object:
        plan = self.invocation.plan
        about = plan.by_name.get(fold(step))
        if about is None or about.index >= self.planned.index:
            names = [other.name for other in plan.steps[: self.planned.index]]
            raise ChainsheetError(f"there is no step '{step}' above.{suggest(step, names)}")
        facts = (*STEP_FACTS, *(about.action.facts if about.action else ()))
        if (fact := find(name, facts)) is None:
            raise ChainsheetError(f"{about.name} has no fact '{name}'.{suggest(name, facts)}")
        return self._fact(about, fact)

    def fields_in(self, template: Template) -> list[str]:
        fields = (self._field(placeholder, self.columns or ()) for placeholder in template.placeholders)
        return list(dict.fromkeys(name for name in fields if name is not None))

    def pieces(self, template: Template, row: Row | None = None, *, reveal: bool = False) -> list[Piece]:
        row = self.incoming_row if row is None else {**(self.incoming_row or {}), **row}
        pieces = [
            Piece(part, literal=True, value=part) if isinstance(part, str) else self._piece(part, row, reveal)
            for part in template.parts
        ]
        if not self.tolerates_unknown and (unknown := next((each for each in pieces if not each.known), None)):
            raise ChainsheetError(
                f"{unknown.text} is a field, and one value is needed for the whole step. Use a parameter, or For each."
            )
        return pieces

    def text(
        self,
        template: Template,
        row: Row | None = None,
        *,
        escape: Callable[[str], str] | None = None,
        reveal: bool = False,
    ) -> str:
        pieces = self.pieces(template, row, reveal=reveal)
        if not reveal:
            _refuse_secrets(pieces)
        return "".join(
            escape(each.text) if escape and each.known and not each.literal else each.text for each in pieces
        )

    def path(self, template: Template, row: Row | None = None, *, pattern: bool = False) -> Path:
        pieces = self.pieces(template, row)
        _refuse_secrets(pieces)
        if len(pieces) == 1 and pieces[0].text in self.workspace.occasion.offered_paths:
            pieces = [replace(pieces[0], is_field=False)]
        path = self._path_of(pieces, pattern)
        if _NO_BREAK in template.text and not path.exists():
            # Pasting from a page or a mail brings these in unseen.
            plain = (replace(each, text=each.text.replace(_NO_BREAK, " ")) if each.literal else each for each in pieces)
            return self._path_of(list(plain), pattern)
        return path

    def _path_of(self, pieces: Sequence[Piece], pattern: bool) -> Path:
        text = "".join(_path_part(piece, pattern) for piece in pieces).strip().strip(_AROUND_A_PATH).replace("\\", "/")
        if not text:
            raise ChainsheetError("the path is blank. Type a file's name.")
        if "${" in text and all(piece.known for piece in pieces):
            raise ChainsheetError(f"the path {text} holds '${{'. Rename the file or folder.")
        path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises on Excel's ~$ files)
        if not path.is_absolute():
            path = Path(glob.escape(str(self.folder)) if pattern else self.folder, path)
        return Path(os.path.normpath(path))

    def offer_paths(self, paths: Iterable[str]) -> None:
        self.workspace.occasion.offered_paths.update(paths)

    def render(
        self, template: Template, rows: pl.LazyFrame, escape: Callable[[pl.Expr], pl.Expr] | None = None
    ) -> pl.Expr:
        schema = rows.collect_schema()
        texts = []
        for part in template.parts:
            if isinstance(part, str):
                texts.append(pl.lit(part))
                continue
            if (name := self._field(part, visible(schema))) is None:
                piece = self._piece(part, self.incoming_row, reveal=False)
                _refuse_secrets([piece])
                text = pl.lit(piece.text)
            elif part.format:
                formatted = format_with(column(name), schema[name], part.format)
                text = pl.when(column(name).is_not_null()).then(formatted).fill_null("")
            else:
                text = as_text(column(name), schema[name]).fill_null("")
            texts.append(escape(text) if escape else text)
        return pl.concat_str(texts or [pl.lit("")])

    def _piece(self, placeholder: Placeholder, row: Row | None, reveal: bool) -> Piece:
        if placeholder.kind == "secret":
            text = get_secret(placeholder.name) if reveal and not self.checking else MASK
            return Piece(text, literal=False, value=text, secret=placeholder.name)
        name = self._field(placeholder, [*(row or ()), *(self.columns or ())])
        if name is None:
            value = self._named_value(placeholder)
        elif row is not None and name in row:
            value = Value.of(name, row[name])
        else:
            value = self.invocation.values.get(fold(name)) or Value.of(name, Unknown.VALUE)
        if placeholder.format and value.known and value.value is not None:
            text = show(value.typed(), placeholder.format)
            return Piece(text, literal=False, value=text, is_field=name is not None)
        typed = value.value if value.known else None
        is_field = name is not None or fold(placeholder.name) in self.invocation.also_fields
        return Piece(value.text, literal=False, value=typed, is_field=is_field, known=value.known)

    def _field(self, placeholder: Placeholder, columns: Sequence[str]) -> str | None:
        if placeholder.kind not in ("any", "field"):
            return None
        name = find(placeholder.name, dict.fromkeys(columns))
        if name is None or placeholder.kind == "field" or fold(name) in self.invocation.also_fields:
            return name
        if fold(name) in self.invocation.values or fold(name) in map(fold, self.workspace.parameter_names()):
            raise ChainsheetError(
                f"'{placeholder.name}' is both a field and a parameter. "
                f"Type ${{[{name}]}} for the field or ${{param:{placeholder.name}}} for the parameter."
            )
        return name

    def _named_value(self, placeholder: Placeholder) -> Value:
        name, may_be_field = placeholder.name, placeholder.kind != "param"
        if placeholder.kind != "field" and (value := self._parameter(name)):
            return value
        step, dot, fact = name.rpartition(".")
        if dot and placeholder.kind == "any" and fold(unbracket(step)) in self.invocation.plan.by_name:
            return Value.of(name, self.step_fact(unbracket(step), fact))
        if value := self._stand_in(name, may_be_field=may_be_field):
            return value
        if placeholder.kind == "field":
            raise ChainsheetError(no_such_column(name, self.columns or ()))
        if not may_be_field:
            raise ChainsheetError(self._no_such_parameter(name))
        steps = self.invocation.plan.steps[: self.planned.index] if dot else []
        facts = [f"{other.name}.{fact}" for other in steps for fact in STEP_FACTS]
        fix = suggest(name, [*(self.columns or ()), *self.parameter_names(), *facts], "${{{}}}")
        if self.planned.is_source and not self.planned.inputs:
            fix += " A source sees fields only when it has a From."
        raise ChainsheetError(f"there is no field or parameter '{name}'.{fix}")

    def _parameter(self, name: str) -> Value | None:
        for key in spellings(name):
            if value := self.invocation.values.get(key) or self.workspace.value(key):
                return value
            if key in self.workspace.from_chain:
                return self._value_from_chain(key)
        return None

    def parameter_names(self) -> list[str]:
        return [*(value.name for value in self.invocation.values.values()), *self.workspace.parameter_names()]

    def _no_such_parameter(self, name: str) -> str:
        step, _, fact = name.rpartition(".")
        if fold(step) in self.invocation.plan.by_name:
            return f"a formula cannot use {name}. Type {step}[{fact}] for a column, or put ${{{name}}} in Set fields."
        if find(name, self.book.sheet_names()) or fold(name) in self.invocation.plan.by_name:
            return f"a formula takes other rows a column at a time, as {name}[Column], from a step of that name above."
        names = self.parameter_names()
        own = [each for each in names if fold(each) not in self.workspace.built_in()]
        meant = nearest(name, own) or nearest(name, names, _SLIP)
        fix = f"Did you mean '{meant}'?" if meant else f"Add it to {PARAMETERS_SHEET}, or put text in double quotes."
        return f"there is no parameter '{name}'. {fix}"


def _refuse_secrets(pieces: Sequence[Piece]) -> None:
    if secret := next((piece.secret for piece in pieces if piece.secret), None):
        raise ChainsheetError(
            f"the secret {secret} would be shown or stored here. Use secrets only in addresses, headers and sign-ins."
        )


def _path_part(piece: Piece, pattern: bool) -> str:
    text = piece.text
    if piece.literal:
        return with_plain_brackets(text) if pattern else text
    if piece.is_field and piece.known:
        text = _NOT_IN_A_FILE_NAME.sub("_", text)
        text = text if text.strip(". ") else "_" * max(len(text), 1)
    return glob.escape(text) if pattern else text
