"""The tree that a formula is parsed into. A name from LET is the very node that it stands for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..model.cells import Area

if TYPE_CHECKING:
    from .registry import Function


@dataclass(frozen=True, slots=True)
class Reach:
    """What a node's value varies with. A function uses up the ranges that it is given."""

    columns: frozenset[str] = frozenset()
    """Typed as [Column]: the whole column if a range is wanted, else this row's value."""
    row_columns: frozenset[str] = frozenset()
    """Typed as [@Column]."""
    steps: tuple[tuple[str, str], ...] = ()
    items: int = 0
    """The size of an array constant in it."""
    whole_table: bool = False
    depth: int = 0

    @classmethod
    def joined(cls, parts: Iterable["Reach"]) -> "Reach":
        reaches = list(parts)
        return cls(
            frozenset().union(*(reach.columns for reach in reaches)),
            frozenset().union(*(reach.row_columns for reach in reaches)),
            tuple(dict.fromkeys(step for reach in reaches for step in reach.steps)),
            max((reach.items for reach in reaches), default=0),
            any(reach.whole_table for reach in reaches),
            max((reach.depth for reach in reaches), default=0) + 1,
        )


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    position: int
    reach: Reach = field(default=Reach(), kw_only=True)


@dataclass(frozen=True, slots=True, eq=False)
class Constant(Node):
    value: object


@dataclass(frozen=True, slots=True, eq=False)
class Omitted(Node):
    """An argument left empty."""


@dataclass(frozen=True, slots=True, eq=False)
class Column(Node):
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class StepColumn(Node):
    step: str
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Name(Node):
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Array(Node):
    rows: tuple[tuple[object, ...], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Reference(Node):
    """Cells of a sheet. A blank sheet is the formula's own."""

    sheet: str
    area: Area


@dataclass(frozen=True, slots=True, eq=False)
class Operation(Node):
    """Operators applied from left to right. A long sum is one node, so it costs no depth."""

    first: Node
    rest: tuple[tuple[str, Node], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Application(Node):
    function: "Function"
    arguments: tuple[Node, ...]
