"""A parsed formula, and what it needs."""

from dataclasses import dataclass, field
from functools import lru_cache

from .parser import Parser
from .syntax import Node


@dataclass(frozen=True, slots=True)
class Formula:
    text: str
    columns: tuple[str, ...]
    """The names in [Column] and [@Column], as typed and in order."""
    parameters: tuple[str, ...]
    step_columns: tuple[tuple[str, str], ...]
    whole_table: bool
    """Whether a row's answer depends on other rows."""
    volatile: bool
    root: Node = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return parse, (self.text,)


@lru_cache(maxsize=4096)
def parse(text: str) -> Formula:
    """Raises `ChainsheetError`, naming the character, for a fault that shows without any rows."""
    parser = Parser(text)
    root = parser.read()
    return Formula(
        text,
        tuple(dict.fromkeys(parser.columns)),
        tuple(dict.fromkeys(parser.parameters)),
        tuple(dict.fromkeys(parser.step_columns)),
        root.reach.whole_table,
        parser.volatile,
        root,
    )
