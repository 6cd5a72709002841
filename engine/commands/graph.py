"""A chain's links, for drawing. The chain need not be valid."""

from collections.abc import Iterator

from msgspec import Struct

from ..actions.branches import Distribute, Filter
from ..actions.settings import SettingKind
from ..model.book import Book
from ..model.links import ERROR_EXIT, INPUT, Link
from ..model.names import fold
from ..planning.plan import Plan, PlannedStep
from .options import DEFAULTS
from .setting_up import set_up

_OUTCOME_KINDS = {"failed": "failure", "always": "always"}


class Edge(Struct, frozen=True):
    source: str
    target: str
    kind: str
    """rows, copy, distribute, case, true, false, side, information, error, off, success, failure or always."""
    label: str = ""
    """The exit or the outcome."""
    implicit: bool = False
    """No cell names this link by itself."""
    setting: str = ""
    """The setting that holds an information link."""


class Graph(Struct, frozen=True):
    edges: tuple[Edge, ...]


def chain_graph(book: Book, chain: str) -> Graph:
    with set_up(book, DEFAULTS) as setup:
        plan = setup.workspace.plan(setup.workspace.chain(chain))
    return Graph(tuple(dict.fromkeys(edge for planned in plan.steps for edge in _edges_into(plan, planned))))


def _edges_into(plan: Plan, planned: PlannedStep) -> Iterator[Edge]:
    for link in planned.inputs:
        yield Edge(link.step, planned.name, _kind(plan, link), _exit_name(plan, link), planned.implicit)
    for link in planned.links_off:
        yield Edge(link.step, planned.name, "off", _exit_name(plan, link))
    for label, link in planned.second_inputs:
        given = planned.given(label)
        in_formula = given is not None and given.spec.kind is SettingKind.FORMULA
        yield Edge(link.step, planned.name, "information", _exit_name(plan, link), in_formula, label)
    for term in planned.when.outcomes if planned.when else ():
        if source := term.step or (planned.index and plan.steps[planned.index - 1].name):
            yield Edge(source, planned.name, _OUTCOME_KINDS.get(term.outcome, "success"), term.outcome, not term.step)


def _kind(plan: Plan, link: Link) -> str:
    action = None if link.step == INPUT else plan.step(link.step).action
    if link.exit == ERROR_EXIT:
        return "error"
    if action is Filter and link.exit in ("", *Filter.exits):
        return link.exit or Filter.main_exit
    if action and action.routes:
        return "distribute" if action is Distribute else "case"
    if link.exit:
        return "side"
    return "copy" if sum(link in reader.inputs for reader in plan.readers[link.step, link.exit]) > 1 else "rows"


def _exit_name(plan: Plan, link: Link) -> str:
    """In the letter case in which its step spells it."""
    keys = [given.key for given in plan.step(link.step).settings] if link.exit else []
    return next((key for key in keys if fold(key) == link.exit), link.exit)
