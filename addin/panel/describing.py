"""All that the page shows of a workbook and of one of its chains."""

from collections.abc import Sequence
from dataclasses import asdict

from ...engine.actions.registry import find_action
from ...engine.commands import editing
from ...engine.commands.graph import chain_graph
from ...engine.commands.options import Options
from ...engine.commands.validate import needs_of, validate
from ...engine.model.book import Book
from ...engine.model.chain import Chain, Definitions, Header, Step
from ...engine.model.names import fold
from ...engine.model.problems import Problem, Refused
from ...engine.model.report import RunReport, StepReport, Validation
from ...engine.services.approval import Need
from ...engine.sheets.reading import read_definitions
from ..resident.chosen_tests import chosen_test
from .diagram import diagram, summary
from .marks import group_fills, step_marks
from .sketch import Sketch, positions, replay
from .tables import Json

_PARTS = {Header.STEP: "name", Header.FROM: "from", Header.WHEN: "when"}


def describe(book: Book, sketch: Sketch, runs: Sequence[RunReport]) -> Json:
    """Where the chain that was asked for is not there, this is about the first."""
    definitions = read_definitions(book)
    chain = definitions.chain(sketch.chain)
    if chain is None and not sketch.edits:
        chain = next(iter(definitions.chains.values()), None)
    replayed = replay(book, sketch.model_copy(update={"chain": chain.sheet if chain else ""}))
    undo, redo = editing.undo_labels(book)
    described: Json = {
        "name": book.path.name,
        "live": book.live,
        "chains": [chain.name for chain in definitions.chains.values()],
        "fingerprint": replayed.fingerprint,
        "undo": undo,
        "redo": redo,
        "needs": [],
        "chain": None,
    }
    if chain is None:
        return described
    definitions = read_definitions(replayed.book)
    chain = definitions.chains[fold(chain.name)]
    test = chosen_test(book, chain.name)
    options = Options(test=test)
    try:
        validation = validate(replayed.book, chain.sheet, options=options)
    except Refused:
        # The chosen test input is gone or faulty. Validation without it reports the fault.
        options = Options()
        validation = validate(replayed.book, chain.sheet)
    described |= {
        "needs": needs_json(needs_of(replayed.book, chain.sheet, options) if validation.needs else ()),
        "parameters": validation.parameters,
        "test": test,
        "chain": _chain(replayed.book, definitions, chain, validation, runs),
    }
    if edited := replayed.edited:
        described["edited"] = edited_json(edited, chain)
    return described


def edited_json(edited: editing.Edited, chain: Chain | None) -> Json:
    selected = positions(chain, edited) if chain else []
    return {"summary": edited.summary, "notes": edited.notes, "selected": selected}


def needs_json(needs: Sequence[Need]) -> list[Json]:
    return [{"words": str(need), "need": asdict(need)} for need in needs]


def problem_json(problem: Problem, chain: Chain | None = None) -> Json:
    return {
        "severity": problem.severity,
        "message": problem.message,
        "place": str(problem.cell or ""),
        "step": _position(chain, problem) if chain else None,
    }


def _position(chain: Chain, problem: Problem) -> int | None:
    step = chain.step_at(problem.cell.row) if problem.cell and problem.cell.sheet == chain.sheet else None
    return chain.steps.index(step) if step else None


def _chain(
    book: Book, definitions: Definitions, chain: Chain, validation: Validation, runs: Sequence[RunReport]
) -> Json:
    by_step: list[list[Problem]] = [[] for _ in chain.steps]
    elsewhere: list[Problem] = []
    for problem in validation.problems:
        position = _position(chain, problem)
        (elsewhere if position is None else by_step[position]).append(problem)
    last = next((run for run in runs if any(step.chain == chain.name for step in run.steps)), None)
    ran = {fold(step.step): step for step in last.steps if step.chain == chain.name} if last else {}
    fills = group_fills(chain)
    return {
        "name": chain.name,
        "sheet": chain.sheet,
        "description": chain.description,
        "problems": [problem_json(problem) for problem in elsewhere],
        "steps": [
            {**_step(chain, step, validation, problems, ran.get(fold(step.name))), "group_fill": fills[step.group]}
            for step, problems in zip(chain.steps, by_step, strict=True)
        ],
        "tests": [
            {
                "name": test.name,
                "description": test.description,
                "input": test.input.text,
                "expected": test.expected.text,
                "parameters": test.parameters.text,
            }
            for test in definitions.tests
            if definitions.chain(test.chain.text) is chain
        ],
        "counted": last and f"{last.started:%Y-%m-%d %H:%M}",
        **diagram(chain, chain_graph(book, chain.sheet).edges, by_step, ran),
    }


def _step(
    chain: Chain, step: Step, validation: Validation, problems: Sequence[Problem], ran: StepReport | None
) -> Json:
    action, key = find_action(step.action.text), (chain.name, step.name)
    icon, fill = step_marks(step)
    return {
        "name": step.name,
        "named": step.named,
        "action": action.name if action else step.action.text,
        "row": step.row,
        "settings": [
            {"name": setting.name, "value": setting.entry.text, "off": setting.off, "formula": setting.entry.formula}
            for setting in step.settings
        ],
        "summary": summary(step),
        "from": step.from_.text,
        "when": step.when.text,
        "off": step.off,
        "debug": step.debug,
        "group": step.group,
        "note": step.note,
        "icon": icon,
        "fill": fill,
        "routes": bool(action and action.routes),
        "exits": validation.exits.get(key, ()),
        "columns": [{"name": name, "type": kind} for name, kind in validation.columns.get(key, {}).items()],
        "problems": [{**problem_json(problem), **_field(chain, step, problem)} for problem in problems],
        "ran": ran and {"status": ran.status, "rows_out": ran.rows_out},
    }


def _field(chain: Chain, step: Step, problem: Problem) -> Json:
    """Which field of the step's form a problem's cell is."""
    column = problem.cell and problem.cell.column
    cells = ((setting, (setting.name_cell, setting.entry.cell)) for setting in step.settings)
    return {
        "part": next((part for header, part in _PARTS.items() if chain.columns.get(header) == column), None),
        "setting": next((setting.name for setting, own in cells if problem.cell in own), None),
    }
