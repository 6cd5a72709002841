"""Excel's formula language, compiled to polars."""

from .computing import Computed, compute, evaluate
from .formatting.plain import as_text
from .formula import Formula, parse
from .registry import EXAMPLE_ROWS, FunctionHelp, functions
from .scope import Scope
from .summarising import summarise
lazy from .cells import cell_references, evaluate_cell
lazy from .formatting.showing import format_with, show
lazy from .patterns import check_regex

__all__ = [
    "EXAMPLE_ROWS",
    "Computed",
    "Formula",
    "FunctionHelp",
    "Scope",
    "as_text",
    "cell_references",
    "check_regex",
    "compute",
    "evaluate",
    "evaluate_cell",
    "format_with",
    "functions",
    "parse",
    "show",
    "summarise",
]
