"""The real Excel formula of a cell, for when its saved result may be stale and there is no Excel to ask."""

from collections.abc import Callable, Sequence

from ..model.cells import Area, CellValue
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from ..model.problems import ChainsheetError
from .compiler import Compiler
from .computing import evaluate_root
from .parser import Parser, function_name
from .ranges import Block
from .scope import Scope
from .syntax import Reference
from .table import Rules
from .tokens import tokenise

_VOLATILE = {"TODAY", "NOW", "RAND", "RANDBETWEEN", "RANDARRAY", "OFFSET", "INDIRECT", "CELL", "INFO", "ANCHORARRAY"}
_MOST_CELLS = 2_000_000


def evaluate_cell(
    formula_text: str, sheet: str, read: Callable[[str, Area], Sequence[Sequence[CellValue]]], scope: Scope
) -> object:
    """`read` gives an area's rows, and may leave off blanks at the ends. Raises `ChainsheetError` for a
    formula that we cannot work out, and for one that gives an error value.
    """

    def block(reference: Reference) -> Block:
        area = reference.area
        rows = [list(row) for row in read(reference.sheet or sheet, area)]
        height = len(rows) if area.height == EXCEL_ROWS else area.height
        width = max(map(len, rows), default=0) if area.width == EXCEL_COLUMNS else area.width
        if height * width > _MOST_CELLS:
            raise ChainsheetError(f"{area} has more than {_MOST_CELLS:,} cells. Refer to fewer.")
        rows += [[] for _ in range(height - len(rows))]
        return Block([row + [None] * (width - len(row)) for row in rows], height * width < area.height * area.width)

    root = Parser(formula_text, references=True).read()
    value, fault = evaluate_root(Compiler(Rules(scope, cell=True), {}, read=block), root)
    if fault:
        raise fault
    return 0 if value is None else value


def cell_references(formula_text: str, sheet: str) -> tuple[list[tuple[str, Area]], list[str], bool]:
    """The areas that a formula reads, the names and tables that it uses, and whether its result can change
    without them: it uses the date or chance, or reaches cells that its text does not name.
    """
    areas: list[tuple[str, Area]] = []
    names: list[str] = []
    volatile = False
    for token in tokenise(formula_text, references=True):
        if token.kind == "reference" and (area := Area.parse(token.text)):
            areas.append((token.owner or sheet, area))
        elif token.kind in ("name", "reference") and token.text.upper() not in ("TRUE", "FALSE"):
            names.append(token.text)
        elif token.kind == "column" and token.owner:
            names.append(token.owner)
        volatile |= token.kind == "function" and function_name(token.text) in _VOLATILE
        volatile |= token.kind == "stray" and token.text in ":#"
    return list(dict.fromkeys(areas)), list(dict.fromkeys(names)), volatile
