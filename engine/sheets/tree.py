"""The sheet `ETL Tree`."""

from collections.abc import Iterator, Sequence

from ..model.chain import TREE_SHEET
from ..model.changes import Change, FreezeRows, Style
from ..model.report import TreeNode
from . import look
from .ownership import TREE_HEADERS
from .page import Page, fresh_sheet

_DEEPEST_INDENT = 15


def flattened(nodes: Sequence[TreeNode]) -> Iterator[tuple[int, TreeNode]]:
    """Each node with its depth, parents first."""
    waiting = [(0, node) for node in reversed(nodes)]
    while waiting:
        depth, node = waiting.pop()
        yield depth, node
        waiting += [(depth + 1, child) for child in reversed(node.children)]


def label(node: TreeNode) -> str:
    return node.name if node.relation == "chain" else f"{node.relation} {node.name}"


def tree_sheet(nodes: Sequence[TreeNode]) -> list[Change]:
    page = Page(TREE_SHEET)
    page.add(TREE_HEADERS, look.HEADER)
    for depth, node in flattened(nodes):
        page.add([label(node), node.kind, node.step, node.note], None if depth else look.SECTION, level=depth)
        if depth:
            indent = min(depth * 2, _DEEPEST_INDENT)
            page.style(Style(align="left", indent=indent, bold=node.kind == "chain"), 1)
            page.style(look.SUBTITLE, 2)
        page.link(3 if node.step else 1, node.cell)
    return [*fresh_sheet(TREE_SHEET, {1: 60, 2: 12, 3: 26, 4: 60}), *page.changes(), FreezeRows(TREE_SHEET, 1)]
