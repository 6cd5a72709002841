"""Excel's formula language, compiled to polars."""

from .computing import Computed, compute, evaluate
from .formatting.plain import as_text
from .formatting.showing import format_with, show
from .formula import Formula, parse
from .registry import EXAMPLE_ROWS, FunctionHelp, functions
from .scope import Scope
from .summarising import summarise

__all__ = [
    "EXAMPLE_ROWS",
    "Computed",
    "Formula",
    "FunctionHelp",
    "Scope",
    "as_text",
    "compute",
    "evaluate",
    "format_with",
    "functions",
    "parse",
    "show",
    "summarise",
]
