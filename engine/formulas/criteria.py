"""The operators and wildcards that are typed in a criterion."""

import re
from collections.abc import Iterator

import polars as pl

from ..model.problems import ChainsheetError
from ..values.kinds import NUMERIC, TEMPORAL, Kind
from .call import Call
from .coercion import to_number
from .comparison import conversion_for
from .conditions import Condition, condition
from .patterns import has_wildcards
from .ranges import Range
from .syntax import Application, Constant, Name, Node, Operation
from .value import TEXT, Value, constant

_SIGN = re.compile("<>|<=|>=|[<>=]|")
# The arguments that can be the answer of a function that chooses.
_BRANCHES = {
    **dict.fromkeys(("IF", "CHOOSE"), slice(1, None)),
    **dict.fromkeys(("IFERROR", "IFNA", "COALESCE"), slice(None)),
    "IFS": slice(1, None, 2),
    "SWITCH": slice(2, None, 2),
}


def typed_wildcards(call: Call, index: int) -> bool:
    """Only wildcards in the formula or a parameter count. In the data, `A*` is just a code."""
    node, value = _chosen(call, call.node.arguments[index]), call.raw(index)
    if value.fixed:
        return isinstance(value.constant, str) and has_wildcards(value.constant)
    texts = [call.compile(piece).constant for piece in _pieces(node)]
    if any(isinstance(text, str) and has_wildcards(text) for text in texts):
        return True
    _refuse_buried(call, node, r"\*")
    return False


def criterion(call: Call, values: Range, index: int) -> Condition:
    """A criterion as COUNTIF takes it: a value, `">5"`, `"<="&[@Date]` or `"a*"`."""
    sign, wanted = _sign_and_value(call, index)
    if wanted.constant == "" and sign in ("", "=", "<>"):
        present = values.value.masked != "" if values.value.kind is Kind.TEXT else values.value.masked.is_not_null()
        return Condition(present.fill_null(False), "=", pl.lit(sign == "<>"), True)
    if isinstance(wanted.constant, str) and sign in ("<", "<=", ">", ">="):
        if values.value.kind in NUMERIC | TEMPORAL and not call.table.rules.cell:
            # A mistyped limit would leave every row out, and give a total of 0.
            call.take(conversion_for(values.value, wanted)(call.table, wanted))
        number = to_number(call.table, wanted)
        wanted = wanted if number.failures or values.value.kind in TEMPORAL else number
    return condition(call, values, sign or "=", wanted, wild=typed_wildcards(call, index))


def _sign_and_value(call: Call, index: int) -> tuple[str, Value]:
    node, wanted = _chosen(call, call.node.arguments[index]), call.value(index)
    pieces = _pieces(node)
    start = call.compile(pieces[0]).constant if pieces and not wanted.fixed else wanted.constant
    if not isinstance(start, str):
        _refuse_buried(call, node, "^[<>=]")
        return "", wanted
    sign = _SIGN.findall(start)[0]
    if sign and len(pieces) == 2:
        # What follows a lone sign keeps its type, with no trip through text.
        joined_on = call.compile(pieces[1])
        if call.compile(pieces[0]).constant == sign and joined_on.kind not in (Kind.TEXT, Kind.BLANK):
            return sign, joined_on
    rest = constant(start[len(sign) :]) if wanted.fixed else Value(call.stage(wanted.expr.str.slice(len(sign))), TEXT)
    return sign, rest


def _pieces(node: Node) -> list[Node]:
    """The parts that `&` joins, if that is all that the node does."""
    if isinstance(node, Operation) and all(mark == "&" for mark, _ in node.rest):
        return [node.first, *(piece for _, piece in node.rest)]
    return []


def _branches(node: Node) -> list[Node]:
    if not isinstance(node, Application) or node.function.name not in _BRANCHES:
        return []
    has_default = node.function.name == "SWITCH" and len(node.arguments) % 2 == 0
    return [*node.arguments[_BRANCHES[node.function.name]], *node.arguments[-1:] * has_default]


def _chosen(call: Call, node: Node) -> Node:
    """The branch that every row takes, where a parameter decides an IF."""
    taken = (each for each in _branches(node) if call.compile(each).expr.meta.eq(call.compile(node).expr))
    return _chosen(call, branch) if (branch := next(taken, None)) else node


def _refuse_buried(call: Call, node: Node, marks: str) -> None:
    """Inside a function, an operator or a wildcard could not be told from the data around it."""
    parts = [_chosen(call, part) for part in _pieces(node) or [node]]
    for at, part in enumerate(parts):
        for text in () if call.compile(part).fixed else _typed_texts(call, part, leads=not at):
            if re.search(marks, text):
                raise ChainsheetError(
                    f'{call.name} would take the "{text.strip()}" inside a function as plain text. Join it on with &, '
                    f'as in ">" & [@Limit], or put the IF around {call.name}.'
                )


def _typed_texts(call: Call, node: Node, *, leads: bool) -> Iterator[str]:
    """The typed texts that a value can be made of, with a space before each that cannot start it."""
    if isinstance(node, Constant | Name) and isinstance(text := call.compile(node).constant, str):
        yield text if leads else f" {text}"
    for branch in _branches(node):
        yield from _typed_texts(call, branch, leads=leads)
    joins = isinstance(node, Application) and node.function.name in ("CONCAT", "CONCATENATE")
    for at, piece in enumerate(node.arguments if isinstance(node, Application) and joins else _pieces(node)):
        yield from _typed_texts(call, piece, leads=leads and not at)
