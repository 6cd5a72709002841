"""A workbook's definitions as they were typed: chains, parameters and tests. Nothing here is checked yet."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct, field

from .cells import CellRef, CellValue
from .names import fold
from .problems import Problem

CHAIN_PREFIX = "Chain "
PARAMETERS_SHEET = "ETL Parameters"
TESTS_SHEET = "ETL Tests"
PROBLEMS_SHEET = "ETL Problems"
PREVIEW_SHEET = "ETL Preview"
LOG_SHEET = "ETL Log"
DEBUG_SHEET = "ETL Debug"
TREE_SHEET = "ETL Tree"
REPORTS_SHEET = "ETL Reports"
ACTIONS_SHEET = "ETL Actions"
PRODUCT_SHEETS = (
    PROBLEMS_SHEET,
    PREVIEW_SHEET,
    LOG_SHEET,
    DEBUG_SHEET,
    TREE_SHEET,
    REPORTS_SHEET,
    ACTIONS_SHEET,
)


class Header(StrEnum):
    """The columns of a chain sheet that the product knows."""

    STEP = "Step"
    ACTION = "Action"
    SETTING = "Setting"
    VALUE = "Value"
    FROM = "From"
    WHEN = "When"
    OFF = "Off"
    DEBUG = "Debug"
    ICON = "Icon"
    COLOUR = "Colour"
    GROUP = "Group"
    NOTE = "Note"
    STATUS = "Status"
    IN = "In"
    OUT = "Out"
    TIME = "Time"


class Entry(Struct, frozen=True):
    """What one cell says."""

    text: str
    """As Excel shows it."""
    cell: CellRef
    value: CellValue = None
    formula: str | None = None
    """The real Excel formula that gave the value."""
    number_format: str = "General"


class Setting(Struct, frozen=True):
    name: str
    """As typed: blank for the main setting, and in brackets if it is a name of the user's."""
    name_cell: CellRef
    entry: Entry
    off: bool = False


class Step(Struct, frozen=True):
    name: str
    named: bool
    """Whether the user typed the name. Otherwise it is the action's, numbered from the second use."""
    action: Entry
    settings: tuple[Setting, ...]
    from_: Entry
    when: Entry
    cell: CellRef
    """The cell that stands for the step: its name if it has one, else its action."""
    last_row: int
    off: bool = False
    debug: bool = False
    icon: str = ""
    colour: str = ""
    group: str = ""
    note: str = ""

    @property
    def row(self) -> int:
        return self.cell.row


class Chain(Struct, frozen=True):
    name: str
    sheet: str
    description: str
    header_row: int
    columns: Mapping[Header, int]
    steps: tuple[Step, ...]
    problems: tuple[Problem, ...] = ()
    """Faults in the sheet's layout."""
    is_calculated: bool = False
    """A real Excel formula outside `Value` shapes the chain, so its result must be fresh before it is read."""

    @property
    def cell(self) -> CellRef:
        return CellRef(self.sheet, self.header_row, self.columns[Header.ACTION])

    def step(self, name: str) -> Step | None:
        return next((step for step in self.steps if fold(step.name) == fold(name)), None)

    def step_at(self, row: int) -> Step | None:
        return next((step for step in self.steps if step.row <= row <= step.last_row), None)


class Parameter(Struct, frozen=True):
    name: str
    cell: CellRef
    value: Entry
    type: Entry
    from_chain: Entry
    note: str = ""


class ChainTest(Struct, frozen=True):
    chain: Entry
    name: str
    cell: CellRef
    description: str
    input: Entry
    expected: Entry
    parameters: Entry


class Definitions(Struct, frozen=True):
    chains: Mapping[str, Chain] = field(default_factory=dict)
    """By folded name, in tab order."""
    parameters: tuple[Parameter, ...] = ()
    """The workbook's options are among them."""
    tests: tuple[ChainTest, ...] = ()
    problems: tuple[Problem, ...] = ()
    """Faults outside any chain."""

    def chain(self, name: str) -> Chain | None:
        """A chain by its name or by its sheet's."""
        wanted = fold(name)
        return self.chains.get(wanted) or self.chains.get(wanted.removeprefix(CHAIN_PREFIX.casefold()))
