"""The call tree as an outline: what each chain calls, reads and writes, and what calls it."""

from collections.abc import Sequence

from ....engine.model.report import TreeNode
from ....engine.sheets.tree import flattened
from .shapes import GREEN, INK, LINE, MUTED, PAPER, Shape, canvas, fit, moved, shape, text, text_width, tooltip

_MARGIN, _INDENT, _ROW, _HEIGHT = 14, 24, 46, 38
_MOST_TEXT = 250
_COLOURS = {"chain": GREEN, "calls": GREEN, "called by": "#6741d9", "reads": "#1864ab", "writes": "#b45309"}


def draw_tree(roots: Sequence[TreeNode]) -> Shape:
    """A chain's box is marked with its name."""
    shapes: list[Shape] = []
    latest_at_depth: dict[int, float] = {}
    width, y = 0.0, float(_MARGIN)
    for depth, node in flattened(roots):
        x = _MARGIN + depth * _INDENT
        if depth:
            elbow = f"M{x - _INDENT / 2} {latest_at_depth[depth - 1] + _HEIGHT}V{y + _HEIGHT / 2}H{x}"
            shapes.append(shape("path", d=elbow, fill="none", stroke=LINE, stroke_width=1.5))
        elif shapes:
            y += _MARGIN
        box, box_width = _box(node, x, y)
        shapes.append(box)
        latest_at_depth[depth] = y
        width, y = max(width, x + box_width), y + _ROW
    return canvas(width + _MARGIN, y + _MARGIN, shapes)


def _box(node: TreeNode, x: float, y: float) -> tuple[Shape, float]:
    colour = _COLOURS[node.relation]
    is_chain = node.kind == "chain"
    relation = node.relation if is_chain else f"{node.relation} {node.kind}"
    caption = fit(" · ".join(filter(None, [relation, node.step and f"step {node.step}", node.note])), 11, _MOST_TEXT)
    # It is the end of a long path that tells it from the others.
    name = fit(node.name[::-1], 13.5, _MOST_TEXT)[::-1]
    width = max(text_width(name, 13.5), text_width(caption, 11), 110) + 22
    box = moved(
        x,
        y,
        tooltip(node.name, node.step, node.note),
        shape("rect", class_="outline", width=width, height=_HEIGHT, rx=7, fill=PAPER, stroke=colour),
        shape("rect", width=width, height=_HEIGHT, rx=7, fill=colour, fill_opacity=0.1 if is_chain else 0),
        text(caption, 11, 14.5, 11, MUTED),
        text(name, 11, 30, 13, INK, font_weight=600),
        aria_label=f"{relation} {node.name}",
    )
    if is_chain:
        box["attributes"] |= {"class": "card", "data-chain": node.name}
    return box, width
