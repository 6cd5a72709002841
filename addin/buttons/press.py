"""One click, with all that its button needs."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from ...engine.commands.editing import find_chain, selected_steps
from ...engine.commands.editing.snapshot import is_chain_sheet
from ...engine.model.book import Book
from ...engine.model.cells import Area, CellRef
from ...engine.model.chain import Chain, Step
from ...engine.model.names import find, suggest
from ...engine.model.problems import Refused
from .progress import Progress
from .request import Click
from .screen import Screen


class Press(Struct, dict=True):
    click: Click
    book: Book
    screen: Screen
    progress: Progress

    @cached_property
    def chain(self) -> Chain:
        """The active sheet's. Any other sheet is refused."""
        return find_chain(self.book, self.click.sheet)

    @property
    def chain_name(self) -> str | None:
        return self.chain.name if is_chain_sheet(self.click.sheet) else None

    @property
    def cursor(self) -> CellRef:
        first = self.click.selection[0] if self.click.selection else Area.of_cell(1, 1)
        return CellRef(self.click.sheet, first.top, first.left)

    @property
    def rows(self) -> list[int]:
        """The first row of each step that the selection touches."""
        return [
            step.row
            for step in self.chain.steps
            if any(area.top <= step.last_row and step.row <= area.bottom for area in self.click.selection)
        ]

    @property
    def steps(self) -> list[Step]:
        """At least one."""
        return selected_steps(self.chain, self.rows)

    def go_to(self, cell: CellRef) -> None:
        self.screen.select(cell.sheet, [Area.of_cell(cell.row, cell.column)])

    def choose(self, question: str, names: Iterable[str], default: str = "") -> str | None:
        """One of the names, typed or picked by its number; "" if left blank, and None if cancelled."""
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        listed = "".join(f"\n{number}  {name}" for number, name in numbered.items())
        answer = self.screen.ask(question + listed, default)
        if answer is None or not (answer := answer.strip()):
            return answer
        if chosen := find(answer, numbered.values()) or numbered.get(answer):
            return chosen
        raise Refused(f"'{answer}' is not in the list.{suggest(answer, numbered.values())}")
