"""A parsed formula, and what it needs."""

from functools import lru_cache

from msgspec import Struct

from .parser import Parser
from .syntax import Node


class Formula(Struct, frozen=True):
    text: str
    columns: tuple[str, ...]
    """The names in [Column] and [@Column], as typed and in order."""
    parameters: tuple[str, ...]
    step_columns: tuple[tuple[str, str], ...]
    whole_table: bool
    """Whether a row's answer depends on other rows."""
    volatile: bool
    root: Node

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"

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
