"""What chains call, what calls them, and what they read and write."""

from collections.abc import Sequence
from pathlib import Path

from ..model.book import Book
from ..model.chain import TREE_SHEET, Chain
from ..model.report import TreeNode
from ..model.touch import Place, Touch
from ..planning.survey import Survey
from ..services.secrets import redact
from ..sheets.ownership import refuse_if_users
from ..sheets.tree import flattened, tree_sheet
from .options import DEFAULTS
from .setting_up import set_up

_SEEN_ABOVE = "Shown above."
_LONGEST_PART = 80


def tree(book: Book, chain: str | None = None, *, save: bool = False) -> list[TreeNode]:
    with set_up(book, DEFAULTS) as setup:
        survey, grower = setup.survey, _Grower(setup.survey)
        if chain:
            nodes = [grower.root(setup.workspace.chain(chain))]
        else:
            roots = (*survey.uncalled(), *survey.chains)
            nodes = [grower.root(each) for each in roots if each.sheet not in grower.expanded]
    if save:
        refuse_if_users(book, TREE_SHEET)
        book.apply(tree_sheet(nodes))
    return nodes


def mermaid(nodes: Sequence[TreeNode]) -> str:
    ids: dict[tuple[str, str], str] = {}
    lines: dict[str, None] = {"flowchart LR": None}
    parents: list[str] = []
    for depth, node in flattened(nodes):
        if (node.kind, node.name) not in ids:
            ids[node.kind, node.name] = f"n{len(ids)}"
            text = "".join(each if each.isalnum() or each in " ./:-_" else f"#{ord(each)};" for each in node.name)
            lines[
                f'    {ids[node.kind, node.name]}["{text}"]'
                if node.kind == "chain"
                else f'    {ids[node.kind, node.name]}[("{text}")]'
            ] = None
        parents[depth:] = [own := ids[node.kind, node.name]]
        if depth:
            start, end = (own, parents[-2]) if node.relation in ("reads", "called by") else (parents[-2], own)
            lines[f"    {start} -->|{'calls' if node.relation == 'called by' else node.relation}| {end}"] = None
    return "\n".join(lines)


class _Grower:
    """Each chain is opened out once, so that the tree grows in line with the workbook."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.expanded: set[str] = set()
        self._traced: set[str] = set()

    def root(self, chain: Chain) -> TreeNode:
        children = (*self._below(chain, (chain.sheet,)), *self._callers(chain))
        return TreeNode("chain", "chain", chain.name, "", chain.cell, chain.description.partition("\n")[0], children)

    def _below(self, chain: Chain, path: tuple[str, ...]) -> list[TreeNode]:
        self.expanded.add(chain.sheet)
        survey, nodes = self.survey, []
        for planned, touch in survey.touches(chain):
            calls = [call for call in survey.calls_from(chain) if call.step is planned and call.touch == touch]
            for call in calls:
                called, children = call.called, []
                if called.sheet in path:
                    note = "This call goes round in a circle."
                elif called.sheet in self.expanded:
                    note = _SEEN_ABOVE
                else:
                    note = called.description.partition("\n")[0] if call.certain else f"If {touch.target} names it."
                    children = self._below(called, (*path, called.sheet))
                nodes.append(
                    TreeNode("calls", "chain", called.name, planned.name, planned.step.cell, note, tuple(children))
                )
            if not calls:
                relation = "calls" if touch.place is Place.CHAIN else "writes" if touch.writes else "reads"
                note = "There is no such chain." if survey.is_lost(touch) else ""
                nodes.append(
                    TreeNode(relation, touch.place.value, self._name(touch), planned.name, planned.step.cell, note)
                )
        return nodes

    def _callers(self, chain: Chain) -> list[TreeNode]:
        self._traced.add(chain.sheet)
        nodes = []
        for call in self.survey.calls_to(chain):
            seen = call.caller.sheet in self._traced
            above = () if seen else tuple(self._callers(call.caller))
            note = _SEEN_ABOVE if seen else ""
            nodes.append(
                TreeNode("called by", "chain", call.caller.name, call.step.name, call.step.step.cell, note, above)
            )
        return nodes

    def _name(self, touch: Touch) -> str:
        """Paths within the workbook's folder are shown as they would be typed."""
        folder = self.survey.workspace.book.path.parent

        def short(text: str) -> str:
            path = Path(text.removeprefix("sqlite:///"))
            inside = folder.is_absolute() and path.is_relative_to(folder)
            return path.relative_to(folder).as_posix() if inside else " ".join(text.split())

        part = short(touch.part)[:_LONGEST_PART] if touch.part and touch.part != "A1" else ""
        return redact(str(Touch(touch.place, short(touch.target), part)))
