"""`chainsheet tree`."""

from typing import Annotated

import typer

from .arguments import AnyChain, AsJson, BookPath, Save
from .output import emit_json, say
lazy from ..commands.opening import open_book
lazy from ..commands.tree import mermaid
lazy from ..commands.tree import tree as grow
lazy from ..model.report import TreeNode
lazy from ..sheets.tree import flattened, label


def tree(
    book: BookPath,
    chain: AnyChain = None,
    as_mermaid: Annotated[bool, typer.Option("--mermaid", help="Print it as a Mermaid flowchart.")] = False,
    save: Save = False,
    as_json: AsJson = False,
) -> None:
    """Show what chains call, read and write. It also shows their callers."""
    nodes = grow(open_book(book), chain, save=save)
    if as_json:
        emit_json({"tree": list(map(_node_json, nodes)), "mermaid": mermaid(nodes)})
    elif as_mermaid:
        say(mermaid(nodes))
    else:
        for depth, node in flattened(nodes):
            about = "; ".join(
                filter(
                    None,
                    (node.kind if depth and node.kind != "chain" else "", node.step and f"step {node.step}", node.note),
                )
            )
            say("  " * depth + label(node) + (f"  ({about})" if about else ""))


def _node_json(node: TreeNode) -> dict[str, object]:
    described = {name: getattr(node, name) for name in ("relation", "kind", "name", "step", "note")}
    return {**described, "cell": node.cell and str(node.cell), "children": list(map(_node_json, node.children))}


def register(app: typer.Typer) -> None:
    app.command()(tree)
