"""The tree that a formula is parsed into. A name from LET is the very node that it stands for."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from ..model.cells import Area

if TYPE_CHECKING:
    from .registry import Function


class Reach(Struct, frozen=True):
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
    def joined(cls, parts: Iterable[Reach]) -> Reach:
        reaches = list(parts)
        return cls(
            frozenset().union(*(reach.columns for reach in reaches)),
            frozenset().union(*(reach.row_columns for reach in reaches)),
            tuple(dict.fromkeys(step for reach in reaches for step in reach.steps)),
            max((reach.items for reach in reaches), default=0),
            any(reach.whole_table for reach in reaches),
            max((reach.depth for reach in reaches), default=0) + 1,
        )


class _Reaching(Struct, frozen=True, eq=False, kw_only=True):
    reach: Reach = Reach()


class Node(_Reaching, frozen=True, eq=False):
    position: int


class Constant(Node, frozen=True, eq=False):
    value: object


class Omitted(Node, frozen=True, eq=False):
    """An argument left empty."""


class Column(Node, frozen=True, eq=False):
    name: str


class StepColumn(Node, frozen=True, eq=False):
    step: str
    name: str


class Name(Node, frozen=True, eq=False):
    name: str


class Array(Node, frozen=True, eq=False):
    rows: tuple[tuple[object, ...], ...]


class Reference(Node, frozen=True, eq=False):
    """Cells of a sheet. A blank sheet is the formula's own."""

    sheet: str
    area: Area


class Operation(Node, frozen=True, eq=False):
    """Operators applied from left to right. A long sum is one node, so it costs no depth."""

    first: Node
    rest: tuple[tuple[str, Node], ...]


class Application(Node, frozen=True, eq=False):
    function: Function
    arguments: tuple[Node, ...]
