"""How a function is declared. Its checks, its help and the test of its example all derive from that."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..model.discovery import import_all, import_mentioning
from .syntax import Node, Reach

if TYPE_CHECKING:
    from .call import Call
    from .value import Value

type Build = Callable[[Call], Value]

EXAMPLE_ROWS: Mapping[str, Sequence[object]] = {
    "Item": ("Nut", "Bolt", "Nut", "Cog"),
    "Qty": (4, 10, 6, None),
    "Price": (0.5, 2.0, 1.5, 8.0),
}
"""The rows that examples are worked on. `Stock[Column]` is a step that has the same rows."""


class FunctionHelp(Struct, frozen=True):
    name: str
    category: str
    signature: str
    summary: str
    example: str
    answer: str
    """As `&` would show it. Where the rows of `EXAMPLE_ROWS` differ, each row's, joined by ` | `."""


class Function(Struct, frozen=True, dict=True):
    """In the signature, `[name]` is optional, and `...` repeats the last `repeats` parameters."""

    help: FunctionHelp
    build: Build
    ranges: Sequence[str] = ()
    """The parameters in which [Column] is the whole column."""
    joins: Sequence[str] = ()
    """The parameters that take many values, but in which [Column] is this row's except in a Group."""
    repeats: int = 1
    catches: bool = False
    """It can make an error in an argument harmless."""
    volatile: bool = False
    whole_table: bool = False
    """It needs the other rows whatever its arguments are."""
    by_row: bool = False
    """Its answer differs from row to row whatever its arguments are."""
    relates: bool = False
    """It compares a range's rows with a value."""

    @property
    def name(self) -> str:
        return self.help.name

    @cached_property
    def _parameters(self) -> list[str]:
        inside = self.help.signature.partition("(")[2].removesuffix(")")
        return [name for name in inside.split(", ") if name not in ("", "...")]

    def accepts(self, count: int) -> bool:
        names = self._parameters
        if count <= len(names):
            return count >= sum(not name.startswith("[") for name in names)
        return "..." in self.help.signature and (count - len(names)) % self.repeats == 0

    def parameter(self, index: int) -> str:
        names = self._parameters
        if index >= len(names):
            index = len(names) - self.repeats + (index - len(names)) % self.repeats
        return names[index].strip("[]")

    def reach(self, arguments: Sequence[Node]) -> Reach:
        parts = [Reach(whole_table=self.whole_table and (self.by_row or not arguments))]
        for index, argument in enumerate(arguments):
            reach, name = argument.reach, self.parameter(index)
            if name in self.ranges or (name in self.joins and self.joins_a_column(arguments)):
                whole_table = reach.whole_table or bool(reach.columns)
                reach = Reach(row_columns=reach.row_columns, whole_table=whole_table, depth=reach.depth)
            elif name in self.joins:
                reach = replace(reach, steps=(), items=0)
            parts.append(reach)
        return Reach.joined(parts)

    def joins_a_column(self, arguments: Sequence[Node]) -> bool:
        """TEXTJOIN of a single value would do nothing, so a column given alone is the whole column."""
        return self.name == "TEXTJOIN" and len(arguments) == len(self._parameters)


_LIBRARY = f"{__package__}.library"
_FUNCTIONS: dict[str, Function] = {}


class Category(Struct, frozen=True):
    name: str

    def __call__(
        self,
        signature: str,
        summary: str,
        example: str,
        answer: str,
        *,
        also: Sequence[str] = (),
        ranges: Sequence[str] = (),
        joins: Sequence[str] = (),
        repeats: int = 1,
        catches: bool = False,
        volatile: bool = False,
        whole_table: bool = False,
        by_row: bool = False,
        relates: bool = False,
    ) -> Callable[[Build], Build]:
        """Declare a function. `also` gives other names for it."""

        def declare(build: Build) -> Build:
            main = signature.partition("(")[0]
            for name in (main, *also):
                shown, worked = (text.replace(f"{main}(", f"{name}(") for text in (signature, example))
                said = summary if name == main else f"The same as {main}."
                described = FunctionHelp(name, self.name, shown, said, worked, answer)
                _FUNCTIONS[name] = Function(
                    described, build, ranges, joins, repeats, catches, volatile, whole_table, by_row, relates
                )
            return build

        return declare


def find_function(name: str) -> Function | None:
    if name not in _FUNCTIONS:
        import_mentioning(_LIBRARY, f'"{name}(', f'"{name}"')
    return _FUNCTIONS.get(name) or declared().get(name)


@cache
def declared() -> Mapping[str, Function]:
    import_all(_LIBRARY)
    return _FUNCTIONS


def functions() -> list[FunctionHelp]:
    """Every function, by category and then by name."""
    return sorted((entry.help for entry in declared().values()), key=lambda help: (help.category, help.name))
