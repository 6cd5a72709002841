"""A chain's links and its diagram, from the engine's graph, its problems and its last run."""

from collections.abc import Mapping, Sequence
from math import inf

from ...engine.commands.graph import Edge
from ...engine.model.chain import Chain, Step
from ...engine.model.links import ERROR_EXIT, INPUT, Link
from ...engine.model.names import fold, unbracket
from ...engine.model.problems import Problem, Severity
from ...engine.model.report import Status, StepReport
from ..wording import sentence
from .drawing.chain import Arrow, Card, draw_chain
from .drawing.looks import legend
from .drawing.shapes import title
from .marks import group_fills, step_marks
from .tables import Json

_INPUT_POSITION = -1
_OUTCOME_KINDS = ("success", "failure", "always")
_COUNTED = (Status.OK, Status.EMPTY, Status.OFF)


def diagram(
    chain: Chain, edges: Sequence[Edge], problems: Sequence[Sequence[Problem]], ran: Mapping[str, StepReport]
) -> Json:
    """`problems` are by position, and `ran` is by folded name."""
    at = {fold(step.name): position for position, step in reversed(list(enumerate(chain.steps)))}
    at[fold(INPUT)] = _INPUT_POSITION
    # A link that points downward, or to no step, is a fault, which its step's card shows.
    edges = [edge for edge in edges if at.get(fold(edge.source), inf) < at[fold(edge.target)]]
    arrows = [
        Arrow(at[fold(edge.source)], at[fold(edge.target)], edge.kind, _label(edge), _rows(edge, edges, ran))
        for edge in edges
    ]
    fills = group_fills(chain)
    cards = [
        _card(position, step, fills[step.group], problems[position], ran.get(fold(step.name)))
        for position, step in enumerate(chain.steps)
    ]
    if any(arrow.source == _INPUT_POSITION for arrow in arrows):
        cards.insert(0, Card(_INPUT_POSITION, INPUT, "caller’s or test rows", "→"))
    kinds = {edge.kind for edge in edges}
    return {
        "links": [_link(edge, arrow) for edge, arrow in zip(edges, arrows, strict=True)],
        "title": title(chain.name),
        "drawing": draw_chain(cards, arrows),
        "legend": legend(kinds) if kinds - {"rows"} else None,
    }


def summary(step: Step) -> str:
    """The step's settings on one line."""
    given = [setting for setting in step.settings if setting.entry.text.strip() and not setting.off]
    return " · ".join(f"{unbracket(each.name)}: {each.entry.text[:200]}".removeprefix(": ") for each in given)


def _card(position: int, step: Step, group_fill: str, problems: Sequence[Problem], ran: StepReport | None) -> Card:
    errors = [problem.message for problem in problems if problem.severity is Severity.ERROR]
    if ran and ran.status is Status.FAILED and not errors:
        errors = [f"last run: {ran.message}"]
    icon, fill = step_marks(step)
    return Card(
        position,
        step.name,
        step.action.text if step.named else summary(step),
        icon,
        fill,
        step.group,
        group_fill,
        step.note,
        list(map(sentence, errors)),
        step.off,
        succeeded=ran is not None and ran.status in (Status.OK, Status.EMPTY),
    )


def _label(edge: Edge) -> str:
    if edge.implicit and edge.kind == "failure":
        return "any failed"
    return " as ".join(filter(None, [edge.label or "true" * (edge.kind == "true"), edge.setting]))


def _rows(edge: Edge, edges: Sequence[Edge], ran: Mapping[str, StepReport]) -> int | None:
    source = ran.get(fold(edge.source))
    if source is None or edge.kind in ("off", *_OUTCOME_KINDS) or source.status not in _COUNTED:
        return None
    if not edge.label:
        return source.rows_out
    if fold(edge.label) == ERROR_EXIT:
        return source.rejected
    if source.exits:
        return {fold(name): rows for name, rows in source.exits.items()}.get(fold(edge.label))
    # The log keeps no count for each exit, but a step with one input got just those rows.
    target = ran.get(fold(edge.target))
    inputs = [other for other in edges if other.target == edge.target and _carries_rows(other) and other.kind != "off"]
    return target.rows_in if target and target.status in _COUNTED and inputs == [edge] else None


def _carries_rows(edge: Edge) -> bool:
    return edge.kind not in ("information", *_OUTCOME_KINDS)


def _link(edge: Edge, arrow: Arrow) -> Json:
    outcome = edge.kind in _OUTCOME_KINDS
    return {
        "source": arrow.source,
        "target": arrow.target,
        "text": edge.label if outcome and edge.implicit else str(Link(edge.source, edge.label)),
        "exit": "" if outcome else edge.label,
        "setting": edge.setting,
        "off": edge.kind == "off",
        "carries_rows": _carries_rows(edge),
        "in_formula": edge.kind == "information" and edge.implicit,
    }
