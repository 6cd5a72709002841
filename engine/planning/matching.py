"""Matches what a step's rows say to the settings that its action declares."""

from collections.abc import Iterator
from functools import cache

from ..actions.base import Action, settings_of
from ..actions.registry import all_actions
from ..actions.settings import SettingKind, SettingSpec
from ..model.chain import Entry, Setting
from ..model.names import fold, nearest, suggest, unbracket
from ..model.problems import ChainsheetError, Problem, Severity
from .plan import GivenSetting, PlannedStep

TEXT_KINDS = frozenset({SettingKind.TEXT, SettingKind.TEMPLATE})
_SLIP = 0.8
_CALLED_ELSEWHERE = {
    "Read file": "read csv, read excel, read json, read folder, import, open, load file",
    "Write file": "write csv, write excel, save, export",
    "Write sheet": "output, write, write table",
    "Calculate": "add column, custom column, formula, compute",
    "Select": "keep columns, choose columns, select columns, reorder columns",
    "Drop": "remove columns, delete columns, drop columns",
    "Convert": "change type, changed type, cast",
    "Filter": "where, keep rows, remove rows",
    "Sort": "order by",
    "Distinct": "remove duplicates, drop duplicates, unique, deduplicate",
    "Group": "aggregate, summarise, summarize, sum, total",
    "Join": "merge, merge queries",
    "Append": "union, concat, stack",
    "Unpivot": "melt",
}


def match_settings(planned: PlannedStep) -> Iterator[Problem]:
    """Fill in `planned.settings`, and give the problems found."""
    step, action = planned.step, planned.action
    if action is None:
        planned.complete = False
        close = _meant_action(step.action.text)
        fix = f"Did you mean '{close}'?" if close else "See them all with: chainsheet actions."
        yield Problem(Severity.ERROR, f"there is no action '{step.action.text.strip()}'. {fix}", step.action.cell)
        return
    seen: dict[str, Setting] = {}
    for setting in step.settings:
        if setting.off:
            continue
        try:
            given = _match(action, setting)
        except ChainsheetError as error:
            yield Problem(Severity.ERROR, error.message, error.cell)
            # A slip of the finger need not hide the step's other problems.
            bare = _specs(action)[0]
            meant = nearest(setting.name, bare, likeness=_SLIP)
            if meant is None or any(fold(other.name) == meant for other in step.settings):
                planned.complete = False
                continue
            given = GivenSetting(bare[meant], "", setting)
        first = seen.setdefault(fold(given.label), setting)
        if first is not setting:
            message = f"{_quoted(given)} is already set on row {first.name_cell.row}. Delete one of the two."
            yield Problem(Severity.ERROR, message, setting.name_cell)
        elif given.spec.bracketed or not is_blank(setting.entry, given.spec):
            planned.settings.append(given)
    if not planned.complete:
        return
    present = {given.spec.field for given in planned.settings}
    for spec in settings_of(action):
        if spec.required and spec.field not in present:
            planned.complete = False
            blank = seen.get(fold(spec.name))
            where = "in Value" if blank or spec is action.main_setting() else "on a row below"
            what = f"at least one {spec.name} setting" if spec.bracketed else f"the setting '{spec.name}'"
            message = f"{action.name} needs {what} {where}. {spec.help}"
            yield Problem(Severity.ERROR, message, blank.entry.cell if blank else step.action.cell)


def spec_named(action: type[Action], name: str) -> SettingSpec | None:
    """The setting that a `Setting` cell means."""
    bare, bracketed, main = _specs(action)
    if not name.strip():
        return main
    return bracketed if _is_bracketed(name) else bare.get(fold(name))


def is_blank(entry: Entry, spec: SettingSpec) -> bool:
    return not (entry.formula or (entry.text if spec.kind in TEXT_KINDS else entry.text.strip()))


def _meant_action(typed: str) -> str | None:
    known = (name for name, others in _CALLED_ELSEWHERE.items() if fold(typed) in others.split(", "))
    return next(known, None) or nearest(typed, (action.name for action in all_actions()))


def _is_bracketed(name: str) -> bool:
    return name.strip().startswith("[") and name.strip().endswith("]")


def _quoted(given: GivenSetting) -> str:
    return given.label if given.spec.bracketed else f"'{given.label}'"


@cache
def _specs(action: type[Action]) -> tuple[dict[str, SettingSpec], SettingSpec | None, SettingSpec | None]:
    specs = settings_of(action)
    bare = {fold(spec.name): spec for spec in specs if not spec.bracketed}
    return bare, next((spec for spec in specs if spec.bracketed), None), action.main_setting()


def _match(action: type[Action], setting: Setting) -> GivenSetting:
    bare, bracketed, _ = _specs(action)
    name = setting.name
    if spec := spec_named(action, name):
        if spec.bracketed and not unbracket(name):
            raise ChainsheetError("there is no name between the brackets. Type one.", cell=setting.name_cell)
        return GivenSetting(spec, unbracket(name) if spec.bracketed else "", setting)
    if not name:
        fix = f"In Setting, type a name in brackets: {bracketed.name}." if bracketed else "Clear the value."
        cell = setting.name_cell if bracketed else setting.entry.cell
        raise ChainsheetError(f"{action.name} has no main setting. {fix}", cell=cell)
    if _is_bracketed(name):
        message = f"{action.name} takes no names in brackets.{suggest(unbracket(name), bare)}"
        raise ChainsheetError(message, cell=setting.name_cell)
    fix = suggest(name, bare)
    if bracketed and not nearest(name, bare):
        own = ", ".join(f"'{spec.name}'" for spec in action.own_settings() if not spec.bracketed)
        fix = f"{f' It has {own}.' if own else ''} Put a name of your own in brackets: [{name.strip('[]')}]."
    raise ChainsheetError(f"{action.name} has no setting '{name}'.{fix}", cell=setting.name_cell)
