"""Turns a step's cells into its action, with parameters filled in and columns found."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import Any

from msgspec import Struct, field
from pydantic import ValidationError

from ..actions.base import Action, settings_of
from ..actions.context import Context
from ..actions.settings import SettingKind
from ..formulas import Formula, parse
from ..model.chain import Entry
from ..model.changes import WriteTable
from ..model.links import Link, parse_links
from ..model.names import find, fold, no_such_column, split_list, suggest, unbracket
from ..model.problems import ChainsheetError
from ..model.template import parse_template
from ..model.touch import Touch
from ..values.kinds import Kind
from .matching import is_blank
from .parameters import bare_name, parse_flag
from .plan import GivenSetting
from .scope import StepScope
lazy from ..formulas import show
lazy from ..values.converting import convert_value

ANY_VALUE = "any_value_at_all"
"""A parameter that only validation knows. It stands for a faulty formula, so that the rest can be checked."""

_TEMPLATE_KINDS = frozenset({SettingKind.TEMPLATE, SettingKind.PATH, SettingKind.CHAIN})
_LOOKS_LIKE_A_FORMULA = re.compile(r"=[\w$'\"(]")
_QUOTED_OR_BRACKETED = re.compile(r'"[^"]*"|\[[^\]]*\]')
_MAX_ERRORS = re.compile(r"(\d+(?:[.,]\d+)?) ?%|(\d+(?:,\d{3})*)")


class _NotKnownYet(Exception):
    pass


class Bound(Struct):
    declared: type[Action]
    action: Action | None = None
    """None only in validation, where a setting is at fault or has a value that only a run can know."""
    values: dict[str, Any] = field(default_factory=dict)
    awaits_values: bool = False
    """Some text holds a name whose value only a run can know."""

    def touches(self, context: Context) -> list[Touch]:
        """What the step reaches, as far as its sound settings tell."""
        if self.action:
            return list(self.action.touches(context))
        specs = settings_of(self.declared)
        if self.declared.touches is Action.touches or any(
            spec.required and spec.field not in self.values for spec in specs
        ):
            return []
        return list(self.declared.model_construct(**self.values).touches(context))


def bind(scope: StepScope) -> Bound:
    planned = scope.planned
    assert planned.action is not None
    bound = Bound(planned.action)
    whole = planned.complete
    for given in planned.settings:
        value: object = None
        key = given.key
        with scope.blaming(given.label), _noting_unknown(bound):
            if given.spec.names_columns:
                key = _column(scope, key, given)
            value = _convert(scope, given, bound)
        if value is None and given.spec.kind is SettingKind.FORMULA:
            value = parse(ANY_VALUE)
        if value is None:
            whole = False
        elif given.spec.bracketed:
            bound.values.setdefault(given.spec.field, {})[key] = value
        else:
            bound.values[given.spec.field] = value
    if whole:
        try:
            bound.action = planned.action.model_validate(bound.values)
        except ValidationError as invalid:
            for fault in invalid.errors():
                with scope.blaming(str(fault["loc"][0]) if fault["loc"] else ""):
                    raise ChainsheetError(_plain(fault["msg"])) from invalid
        except ChainsheetError as error:
            with scope.blaming(error.setting or ""):
                raise
    return bound


def error_allowance(text: str, rows: int) -> float:
    """How many bad rows `max errors` allows among so many."""
    match = _MAX_ERRORS.fullmatch(text.strip())
    if match is None:
        raise ChainsheetError(f"'{text.strip()}' is not a count or a percentage. Type one such as 10 or 5%.")
    return float(match[1].replace(",", ".")) * rows / 100 if match[1] else int(match[2].replace(",", ""))


@contextmanager
def _noting_unknown(bound: Bound) -> Iterator[None]:
    try:
        yield
    except _NotKnownYet:
        bound.awaits_values = True


def _plain(message: str) -> str:
    message = message.removeprefix("Value error, ").replace("Input should be", "this must be")
    return f"{message[:1].lower()}{message[1:].rstrip('.')}."


def _convert(scope: StepScope, given: GivenSetting, bound: Bound) -> object:
    kind, entry = given.spec.kind, given.setting.entry
    if kind is SettingKind.FORMULA and entry.formula and entry.value is None and "[" in entry.formula:
        # A program that wrote `=[Qty] * 2` into the cell made a real formula of it, which Excel never would.
        return _formula(scope, Entry(entry.formula, entry.cell, entry.formula))
    unsaved = (
        [change.sheet for change in scope.pending_changes() if isinstance(change, WriteTable)] if entry.formula else []
    )
    entry = scope.workspace.cells.fresh(entry, unsaved)
    if is_blank(entry, given.spec) and kind not in (SettingKind.TEXT, SettingKind.TEMPLATE):
        raise ChainsheetError(f"{given.label} needs a value. {given.spec.help}")
    if kind is SettingKind.FORMULA:
        return _formula(scope, entry)
    if kind is SettingKind.LINK:
        return Link.parse(entry.text)
    if kind is SettingKind.LINKS:
        return tuple(link for link in parse_links(entry.text) if not link.off)
    if not entry.formula and _LOOKS_LIKE_A_FORMULA.match(entry.text):
        raise ChainsheetError(
            f"{entry.text} is text here, not a formula. Format the cell as General and enter it again, "
            "or use ${name} for a parameter."
        )
    template = parse_template(entry.text)
    if kind in _TEMPLATE_KINDS:
        if scope.checking and not bound.declared.sees_own_columns:
            own_names = dict.fromkeys(bound.declared.own_names)
            bound.awaits_values |= not all(piece.known for piece in scope.pieces(template, own_names))
        return template
    pieces = scope.pieces(template)
    if not scope.planned.is_source and any(piece.is_field and not piece.known for piece in pieces):
        raise ChainsheetError(
            f"{given.label} has one value for the whole step, so it cannot name a field. Use a parameter, or For each."
        )
    if not all(piece.known for piece in pieces):
        raise _NotKnownYet
    typed = pieces[0].value if len(pieces) == 1 and template.placeholders else entry.value
    return _from_text(scope, given, scope.text(template), typed)


def _from_text(scope: StepScope, given: GivenSetting, text: str, typed: object) -> object:
    if given.spec.kind in (SettingKind.COLUMNS, SettingKind.LIST) and given.spec.required and not split_list(text):
        raise ChainsheetError(f"this list is empty. {given.spec.help}")
    match given.spec.kind:
        case SettingKind.COLUMN:
            return _column(scope, unbracket(text))
        case SettingKind.COLUMNS:
            return _columns(scope, text)
        case SettingKind.LIST:
            return tuple(split_list(text))
        case SettingKind.FLAG:
            return parse_flag(text)
        case SettingKind.CHOICE:
            if (choice := find(text, given.spec.choices)) is None:
                raise ChainsheetError(
                    f"'{text.strip()}' is not a choice for '{given.label}'.{suggest(text, given.spec.choices)}"
                )
            return choice
        case SettingKind.WHOLE | SettingKind.NUMBER:
            kind = Kind.WHOLE if given.spec.kind is SettingKind.WHOLE else Kind.NUMBER
            exact = typed if isinstance(typed, int | float) and not isinstance(typed, bool) else text.strip()
            return convert_value(exact, kind, scope.locale or "en")
    if given.spec.field == "max_errors":
        text = f"{show(typed * 100)}%" if isinstance(typed, float) and text.endswith("%") else text
        error_allowance(text, 0)
    return text


def _column(scope: StepScope, name: str, named_by: GivenSetting | None = None) -> str:
    if scope.columns is None:
        return name
    if (found := find(name, scope.columns)) is None:
        raise ChainsheetError(
            no_such_column(name, scope.columns), cell=named_by.setting.name_cell if named_by else None
        )
    return found


def _columns(scope: StepScope, text: str) -> tuple[str, ...]:
    names = [unbracket(entry) for entry in split_list(text)]
    missing = [name for name in names if scope.columns is not None and find(name, scope.columns) is None]
    if missing and scope.columns is not None:
        if whole := find(text, scope.columns):
            raise ChainsheetError(f"a name that holds a comma needs brackets: [{whole}].")
        if all(find(unbracket(part.strip(' "“”')), scope.columns) for part in re.split("[,;\n]", text.strip())):
            raise ChainsheetError("these are not in the form of a list. Type commas between the names, and no quotes.")
        raise ChainsheetError(" And ".join(no_such_column(name, scope.columns) for name in missing))
    found = [_column(scope, name) for name in names]
    if repeated := next((name for at, name in enumerate(found) if name in found[:at]), None):
        raise ChainsheetError(f"[{repeated}] is listed twice. Remove one.")
    return tuple(found)


def _formula(scope: StepScope, entry: Entry) -> Formula:
    try:
        formula = parse(entry.text if isinstance(entry.value, str) else _literal(entry))
    except ChainsheetError as error:
        bare = _QUOTED_OR_BRACKETED.sub("", fold(entry.text))
        if name := next((name for name in scope.parameter_names() if " " in name and fold(name) in bare), None):
            raise ChainsheetError(f"in a formula, type the parameter {name} as {bare_name(name)}.") from error
        raise
    if scope.checking:
        for name in formula.parameters:
            scope.parameter(name)
    return formula


def _literal(entry: Entry) -> str:
    """A number or date cell as a formula. Its value counts, not the rounded text that Excel shows."""
    value = entry.value
    if isinstance(value, timedelta):
        return repr(value / timedelta(days=1))
    day = f"DATE({value.year}, {value.month}, {value.day})" if isinstance(value, date) else ""
    clock = f"TIME({value.hour}, {value.minute}, {value.second})" if isinstance(value, datetime | time) else ""
    if day or clock:
        return " + ".join(filter(None, (day, clock)))
    return repr(value) if isinstance(value, int | float) else entry.text
