"""Tokens to a tree, by Excel's order of operators."""

import math
import re
from decimal import Decimal

from ..model.cells import Area, ErrorValue
from ..model.limits import EXCEL_DIGITS, FORMULA_CHARACTERS, FORMULA_NESTING
from ..model.names import fold, nearest, plural
from ..model.problems import ChainsheetError
from .registry import Function, declared, find_function
from .syntax import (
    Application,
    Array,
    Column,
    Constant,
    Name,
    Node,
    Omitted,
    Operation,
    Reach,
    Reference,
    StepColumn,
)
from .tokens import Token, fault_at, refuse_decimal_commas, stray, tokenise
from .value import DECIMAL_DIGITS

_STRENGTH = dict.fromkeys(("=", "<>", "<", "<=", ">", ">="), 1) | {
    "&": 2,
    "+": 3,
    "-": 3,
    "*": 4,
    "/": 4,
    "^": 5,
}
_TRUTHS = {"true": True, "false": False}
_INSTEAD = {
    "UNIQUE": "COUNTDISTINCT, OCCURRENCE or the Distinct action",
    "FILTER": "SUMIFS, XLOOKUP, IF inside an aggregate, or the Filter action",
    "SORT": "SMALL, LARGE or the Sort action",
    "OFFSET": "PREVIOUS or NEXT",
    "SUBTOTAL": "SUM, COUNT or another aggregate",
}
# Operators and names from LET deepen the tree without any bracket.
_DEEPEST_TREE = 2 * FORMULA_NESTING + 8


def function_name(typed: str) -> str:
    """Workbook files put a prefix before the newer functions."""
    return re.sub(r"^(_XL(FN|WS)\.)+", "", typed.upper())


class Parser:
    """After `read`, its lists hold what the formula names, in the order typed."""

    def __init__(self, text: str, *, references: bool = False) -> None:
        if len(text) > FORMULA_CHARACTERS:
            raise ChainsheetError(
                f"the formula goes on past character {FORMULA_CHARACTERS:,}, the most that Excel allows. "
                "Split it into several."
            )
        self._tokens = list(tokenise(text, references=references))[::-1]
        self._nesting = 0
        self._bound: dict[str, Node] = {}
        self.columns: list[str] = []
        self.parameters: list[str] = []
        self.step_columns: list[tuple[str, str]] = []
        self.volatile = False

    def read(self) -> Node:
        refuse_decimal_commas(self._tokens[::-1])
        self._skip("=")
        if self._next.kind == "end":
            raise fault_at(self._next.position, "there is nothing to work out. Type a formula.")
        root = self._expression()
        if self._next.kind != "end":
            raise self._unexpected("an operator")
        return root

    @property
    def _next(self) -> Token:
        if self._tokens[-1].kind == "stray":
            raise stray(self._tokens[-1])
        return self._tokens[-1]

    def _at(self, *marks: str) -> bool:
        return self._next.kind == "mark" and self._next.text in marks

    def _skip(self, *marks: str) -> bool:
        return self._at(*marks) and bool(self._tokens.pop())

    def _unexpected(self, wanted: str) -> ChainsheetError:
        token = self._next
        if token.kind == "end":
            return fault_at(token.position, f"the text ends where {wanted} should be. Add it.")
        found = {"column": f"[{token.text}]", "text": f'"{token.text}"'}.get(token.kind, token.text)
        if fold(found) in ("and", "or"):
            return fault_at(token.position, f"{found} cannot stand between values. Use {found.upper()}(a, b).")
        advice = "Check the brackets, operators and commas."
        if token.kind in ("name", "column") and wanted.startswith("an operator"):
            advice = "A name with spaces is typed as [Unit price] or 'My step'[Column]."
        return fault_at(token.position, f"there is {found} where {wanted} should be. {advice}")

    def _expression(self, weakest: int = 1) -> Node:
        first, rest = self._operand(), []
        while self._at(*_STRENGTH) and _STRENGTH[self._next.text] >= weakest:
            operator = self._tokens.pop().text
            rest.append((operator, self._expression(_STRENGTH[operator] + 1)))
        return _operation(first, rest)

    def _operand(self) -> Node:
        """A sign binds more tightly than `^`, so -2^2 is 4."""
        start, minuses = self._next.position, 0
        while self._at("+", "-"):
            minuses += self._tokens.pop().text == "-"
        node = self._primary()
        if minuses:
            node = _operation(node, [("*", Constant(start, (-1) ** minuses))])
        percents: list[tuple[str, Node]] = []
        while self._skip("%"):
            percents.append(("%", Constant(start, 100)))
        return _operation(node, percents)

    def _primary(self) -> Node:
        token = self._next
        if token.kind == "function" or self._at("("):
            self._tokens.pop()
            self._nesting += 1
            if self._nesting > FORMULA_NESTING:
                raise _too_deep(token.position)
            node = self._application(token) if token.kind == "function" else self._expression()
            if not self._skip(")"):
                if self._next.kind == "end":
                    opened = token.position + (len(token.text) if token.kind == "function" else 0)
                    raise fault_at(opened, "this ( is never closed. Add the ).")
                raise self._unexpected("an operator or )")
            self._nesting -= 1
            return node
        if self._skip("{"):
            return self._array(token.position)
        if token.kind in ("mark", "end"):
            raise self._unexpected("a value")
        return self._leaf(self._tokens.pop())

    def _leaf(self, token: Token) -> Node:
        position = token.position
        if token.kind == "column":
            return self._column(token)
        if token.kind == "number":
            return Constant(position, _number(token))
        if token.kind == "text":
            return Constant(position, token.text)
        if token.kind == "error":
            return Constant(position, ErrorValue(token.text.upper()))
        if token.kind == "reference" and (area := Area.parse(token.text)):
            return Reference(position, token.owner, area)
        if fold(token.text) in _TRUTHS:
            return Constant(position, _TRUTHS[fold(token.text)])
        if bound := self._bound.get(fold(token.text)):
            return bound
        self.parameters.append(token.text)
        return Name(position, token.text)

    def _column(self, token: Token) -> Node:
        name = token.text.strip()
        this_row = name.startswith("@")
        name = name.removeprefix("@").strip()
        if re.fullmatch(r"\[[^\[\]]*\]", name):
            name = name[1:-1]
        name = re.sub(r"'([\[\]#'@])", r"\1", name)
        if not name:
            raise fault_at(token.position, "these brackets are empty. Put a column's name in them.")
        if token.owner and not this_row:
            self.step_columns.append((token.owner, name))
            return StepColumn(token.position, token.owner, name, reach=Reach(steps=((token.owner, name),)))
        if token.owner:
            raise fault_at(token.position, f"another step has no 'this row'. Type [@{name}] on its own.")
        self.columns.append(name)
        names = frozenset({name})
        return Column(token.position, name, reach=Reach(row_columns=names) if this_row else Reach(names))

    def _array(self, position: int) -> Node:
        rows: list[list[object]] = [[self._item()]]
        while not self._skip("}"):
            if self._skip(";"):
                rows.append([])
            elif not self._skip(","):
                raise self._unexpected("a comma or }")
            rows[-1].append(self._item())
        if len({len(row) for row in rows}) > 1:
            raise fault_at(position, "the rows of this array differ in length. Make them alike.")
        return Array(position, tuple(map(tuple, rows)), reach=Reach(items=len(rows) * len(rows[0])))

    def _item(self) -> object:
        if self._skip("-"):
            if self._next.kind != "number":
                raise self._unexpected("a number")
            return -_number(self._tokens.pop())
        if self._tokens[-1].kind in ("number", "text", "error") or fold(self._next.text) in _TRUTHS:
            item = self._leaf(self._tokens.pop())
            if isinstance(item, Constant):
                return item.value
        raise self._unexpected("a number or a text in quotes")

    def _application(self, token: Token) -> Node:
        name = function_name(token.text)
        function = find_function(name)
        if function is None:
            close = nearest(name, declared())
            advice = f"Did you mean {close}?" if close else "See the manual's list of functions."
            advice = f"Use {_INSTEAD[name]}." if name in _INSTEAD else advice
            raise fault_at(token.position, f"there is no function {name}. {advice}")
        self.volatile |= function.volatile
        outer = dict(self._bound)
        arguments = self._arguments(binds=name == "LET")
        self._bound = outer
        if self._at(")") and not function.accepts(len(arguments)):
            raise _wrong_count(token.position, function, len(arguments))
        if name == "LET" and arguments:
            return arguments[-1]
        reach = function.reach(arguments) if self._at(")") else Reach()
        return _checked(Application(token.position, function, tuple(arguments), reach=reach))

    def _arguments(self, *, binds: bool) -> list[Node]:
        arguments: list[Node] = []
        while not self._at(")") or arguments:
            token = self._next
            if binds and token.kind == "name" and self._tokens[-2].text in (",", ";"):
                del self._tokens[-2:]
                self._bound[fold(token.text)] = self._expression()
                arguments += [Name(token.position, token.text), self._bound[fold(token.text)]]
            else:
                arguments.append(Omitted(token.position) if self._at(",", ";", ")") else self._expression())
                if binds and self._at(",", ";"):
                    raise fault_at(token.position, "LET needs a name here. Type LET(name, value, result).")
            if not self._skip(",", ";"):
                break
        return arguments


def _operation(first: Node, rest: list[tuple[str, Node]]) -> Node:
    if not rest:
        return first
    reach = Reach.joined([first.reach, *(node.reach for _, node in rest)])
    return _checked(Operation(first.position, first, tuple(rest), reach=reach))


def _checked(node: Node) -> Node:
    if node.reach.depth > _DEEPEST_TREE:
        raise _too_deep(node.position)
    return node


def _too_deep(position: int) -> ChainsheetError:
    return fault_at(position, f"it is nested more than {FORMULA_NESTING} deep. Split it into several.")


def _wrong_count(position: int, function: Function, count: int) -> ChainsheetError:
    return fault_at(
        position, f"{function.name} cannot take {plural(count, 'argument')}. Type {function.help.signature}."
    )


def _number(token: Token) -> int | float | Decimal:
    number = float(token.text)
    if math.isinf(number):
        raise fault_at(token.position, "this number is too large. Type one below 1E+308.")
    exact = Decimal(token.text) if token.text.replace(".", "").isdigit() else None
    if exact is None or len(token.text) > DECIMAL_DIGITS:
        return number
    if token.text.isdigit():
        return int(token.text)
    return exact if len(token.text.replace(".", "").strip("0")) > EXCEL_DIGITS + 2 else number
