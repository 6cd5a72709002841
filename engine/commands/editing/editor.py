"""One chain sheet while an edit is being made on it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...actions.base import Action, Source
from ...actions.registry import find_action
from ...model.book import Book
from ...model.cells import EMPTY_CELL, Area, Cell, CellRef, Grid
from ...model.chain import CHAIN_PREFIX, TESTS_SHEET, Chain, ChainTest, Entry, Header, Step
from ...model.changes import Change, InsertRows, SetCells, Style, StyleCells
from ...model.links import INPUT, parse_links
from ...model.names import find, fold, suggest
from ...model.problems import Refused
from ...sheets.comforts import new_rows_look
from ...sheets.reading import read_chain, read_definitions
from .edit import Edited, StepRef, StepRefs
from .mentions import mentions, rewritten, stand_ins
from .merges import check_merges
from .overlay import RowChange, row_after
from .snapshot import is_chain_sheet, writing


def find_chain(book: Book, name: str) -> Chain:
    sheets = list(filter(is_chain_sheet, book.sheet_names()))
    sheet = find(name, sheets) or find(CHAIN_PREFIX + name, sheets)
    if sheet is None:
        if find(name, book.sheet_names()):
            raise Refused(f"'{name}' is not a chain sheet. Go to one, or make one with New Chain.")
        raise Refused(f"there is no chain '{name}'.{suggest(name, [s[len(CHAIN_PREFIX) :] for s in sheets])}")
    chain = read_chain(book.read_grid(sheet))
    if chain is None:
        raise Refused(f"'{sheet}' has no Action header, so it is not a chain. Type the header first.")
    return chain


def selected_steps(chain: Chain, steps: StepRefs) -> list[Step]:
    """In sheet order, each once."""
    rows = {step for step in steps if isinstance(step, int)}
    for name in (step for step in steps if isinstance(step, str)):
        if (named := chain.step(name)) is None:
            known = [step.name for step in chain.steps]
            raise Refused(f"{chain.name} has no step '{name}'.{suggest(name, known)}")
        rows.add(named.row)
    selected = [step for step in chain.steps if not rows.isdisjoint(range(step.row, step.last_row + 1))]
    if not selected:
        raise Refused("no step is selected. Select a cell of a step first.")
    return selected


def action_of(step: Step) -> type[Action] | None:
    return find_action(step.action.text)


def is_source(step: Step) -> bool:
    action = action_of(step)
    return action is not None and issubclass(action, Source)


def reads_step_above(step: Step) -> bool:
    return not (step.from_.text.strip() or step.when.text.strip() or is_source(step))


def described(steps: Sequence[Step]) -> str:
    return steps[0].name if len(steps) == 1 else f"{len(steps)} steps"


class ChainEditor:
    """`chain` and `grid` are always as the draft now has them, and `before` is the chain at the start."""

    def __init__(self, draft: Book, chain: str) -> None:
        self.draft = draft
        self.chain = self.before = find_chain(draft, chain)
        self.sheet = self.chain.sheet
        self.notes: list[str] = []
        self._moves: list[RowChange] = []

    @property
    def grid(self) -> Grid:
        return self.draft.read_grid(self.sheet)

    def apply(self, changes: Sequence[Change]) -> None:
        if changes:
            check_merges(self.chain, self.grid, changes)
            self.draft.apply(changes)
            self._moves += [change for change in changes if isinstance(change, RowChange)]
            self.chain = find_chain(self.draft, self.sheet)

    def step(self, step: StepRef) -> Step:
        return selected_steps(self.chain, [step])[0]

    def now(self, step: Step) -> Step | None:
        """What has become of a step of `before`."""
        row = row_after(step.row, self._moves)
        return next((step for step in self.chain.steps if step.row == row), None)

    def above(self, row: int) -> Step | None:
        return next((step for step in reversed(self.chain.steps) if step.row < row), None)

    def below(self, row: int) -> Step | None:
        return next((step for step in self.chain.steps if step.row > row), None)

    def rows_of(self, step: Step) -> range:
        """A step's own rows, and those straight under them that hold only the user's cells."""
        following, used, end = self.below(step.row), self.grid.rows, step.last_row + 1
        while end in used and not (following and following.row == end):
            end += 1
        return range(step.row, end)

    def row_below(self, after: StepRef | None) -> int:
        """Where new steps go: below this step or row, and by default below all."""
        if isinstance(after, int):
            step = self.above(after + 1)
        else:
            step = self.above(self.grid.last_row + 1) if after is None else self.step(after)
        return self.rows_of(step).stop if step else self.chain.header_row + 1

    def insert_rows(self, before: int, count: int) -> None:
        self.apply([InsertRows(self.sheet, before, count), *new_rows_look(self.chain, before, count)])

    def column(self, header: Header) -> int:
        return self.chain.columns.get(header) or self.add_column(header)

    def add_column(self, title: str) -> int:
        row, column = self.chain.header_row, self.grid.last_column + 1
        self.apply(
            [
                SetCells(self.sheet, {(row, column): str(title)}),
                StyleCells(self.sheet, [Area.of_cell(row, column)], Style(bold=True)),
            ]
        )
        return column

    def write(self, texts: Mapping[tuple[int, Header], str]) -> None:
        """By row and column. Clearing a cell adds no column."""
        cells = {}
        for (row, header), text in texts.items():
            if text:
                cells[row, self.column(header)] = Cell(text, None, "@" if header is Header.VALUE else "General")
            elif header in self.chain.columns:
                cells[row, self.chain.columns[header]] = EMPTY_CELL
        self.apply(writing(self.sheet, cells))

    def cell(self, entry: Entry) -> Cell:
        return self.grid.cell(entry.cell.row, entry.cell.column)

    def join_surrounding_group(self, row: int) -> None:
        above, below = self.above(row), self.below(row)
        if above and below and above.group and fold(above.group) == fold(below.group):
            self.write({(row, Header.GROUP): above.group, (row, Header.COLOUR): above.colour})

    # Names

    def check_name(self, name: str, step: Step | None = None) -> None:
        if any(mark in name for mark in "[]{}"):
            raise Refused(f"a step's name cannot hold brackets or braces, as '{name}' does. Leave them out.")
        if fold(name) == fold(INPUT):
            raise Refused(f"'{INPUT}' means the rows that a chain is given. Choose another name.")
        if (other := self.chain.step(name)) and (step is None or other.row != step.row):
            raise Refused(f"there is already a step called {other.name}. Choose another name.", cell=other.cell)

    def name_for_links(self, step: Step) -> str:
        """A name that was never typed shifts as steps come and go, so type it in where it could."""
        if not step.named and not _is_only_use(self.chain, step):
            self.write({(step.row, Header.STEP): step.name})
        return step.name

    def fix_names_used_by(self, row: int) -> None:
        for name in mentions(self.chain, self.step(row)):
            if target := self.chain.step(name):
                self.name_for_links(target)

    def fix_names_in_links(self, links: str) -> None:
        for link in parse_links(links):
            if target := self.chain.step(link.step):
                self.name_for_links(target)

    def names_in_use(self) -> set[str]:
        """The folded names that steps and tests referred to at the start."""
        names = [name for step in self.before.steps for name in mentions(self.before, step)]
        names += [name for test in self.tests() for name in stand_ins(test.input.text)]
        return set(map(fold, names))

    def keep_default_names(self) -> None:
        """Name the unnamed steps that are referred to and whose action is no longer used only once."""
        for old in self.before.steps:
            step = self.now(old)
            if step is None or step.named or old.named or action_of(step) is not action_of(old):
                continue
            shifted = _is_only_use(self.before, old) and not _is_only_use(self.chain, step)
            if shifted and fold(old.name) in self.names_in_use():
                self.write({(step.row, Header.STEP): old.name})

    def repoint(self, chain: Chain, steps: Iterable[Step], names: Mapping[str, str]) -> None:
        """Rewrite the names, given folded, in these steps' cells."""
        cells = {}
        for step in steps:
            for entry, text in rewritten(chain, step, lambda name: names.get(fold(name), name)):
                if entry.formula:
                    self.notes.append(f"{entry.cell}: this Excel formula still gives the old name. Change it by hand.")
                else:
                    cells[entry.cell.row, entry.cell.column] = text
        self.apply([SetCells(self.sheet, cells)] if cells else [])

    def unknown_names(self, step: Step) -> list[str]:
        """A note for each name that a step uses and that no step above it has."""
        above = {fold(INPUT), *(fold(other.name) for other in self.chain.steps if other.row < step.row)}
        return [
            f"{step.cell}: {step.name} uses {name}, which is not above it. Link it to another step."
            for name in mentions(self.chain, step)
            if fold(name) not in above
        ]

    def tests(self) -> list[ChainTest]:
        if not find(TESTS_SHEET, self.draft.sheet_names()):
            return []
        definitions = read_definitions(self.draft)
        this = definitions.chain(self.sheet)
        return [test for test in definitions.tests if definitions.chain(test.chain.text) is this]

    # The end of an edit

    def finish(self, summary: str, rows: Iterable[int] = (), cell: CellRef | None = None) -> Edited:
        """Keep links to unnamed steps working, and tell of the links that broke. `rows` are to be selected."""
        self.keep_default_names()
        wanted = set(rows)
        steps = [step for step in self.chain.steps if step.row in wanted]
        return Edited(
            summary,
            tuple(dict.fromkeys([*self.notes, *self._broken_links()])),
            self.sheet,
            tuple(step.name for step in steps),
            tuple(row for step in steps for row in self.rows_of(step)),
            cell or (steps[0].cell if steps else None),
        )

    def _broken_links(self) -> Iterator[str]:
        for old_reader in self.before.steps:
            if (reader := self.now(old_reader)) is None:
                continue
            still_named = set(map(fold, mentions(self.chain, reader)))
            for name in mentions(self.before, old_reader):
                old = self.before.step(name)
                if old is None or old.row >= old_reader.row or fold(name) not in still_named:
                    continue
                if (target := self.now(old)) is None:
                    yield f"{reader.cell}: {reader.name} uses {old.name}, which is gone. Link it to another step."
                elif target.row > reader.row:
                    yield (
                        f"{reader.cell}: {reader.name} uses {target.name}, which is now below it. "
                        "Links point only upward, so move one of them."
                    )


def _is_only_use(chain: Chain, step: Step) -> bool:
    return sum(fold(other.action.text) == fold(step.action.text) for other in chain.steps) == 1
