"""Which way each action is spread over a cluster. This needs neither Spark nor rows, so validation asks it too."""

from enum import Enum, auto
from pathlib import Path

from ...actions.appending import Append
from ...actions.base import Action, Effect, Reach, Source
from ...actions.branches import Distribute, Filter, Switch
from ...actions.calculating import Calculate, Group
from ...actions.calls import Call
from ...actions.context import Context
from ...actions.control import Fail, Finish, Log
from ...actions.converting import Convert
from ...actions.filling import FillDown, RowNumber
from ...actions.joins import Join
from ...actions.lookups import LookingUp
from ...actions.nesting import ParseJson
from ...actions.ordering import Distinct, Sort
from ...actions.picking import KeepEnd, Picking
from ...actions.profiling import Profile
from ...actions.reading_files import ReadFile
from ...actions.rules import Check, Validate
from ...actions.windows import Window
from ...actions.writing_files import WriteFile
from ...formats.writing import FORMATS
from ...formulas.syntax import Application, Node, Operation


class Treatment(Enum):
    READ = auto()
    WRITE = auto()
    ROWS = auto()
    """Each piece by itself."""
    NUMBER = auto()
    """Each piece by itself, counting on from the pieces before."""
    KEYS = auto()
    """Each bucket of equal keys by itself."""
    SORT = auto()
    PAIR = auto()
    """With a second input, given whole to each piece or put in the same buckets."""
    APPEND = auto()
    COLUMNS = auto()
    """One task gets every row of just the columns that the step names."""
    PASS = auto()
    """The driver runs it, and the rows stay where they are."""
    DRIVER = auto()


_NAMING_THEIR_COLUMNS = (
    *(Calculate, Filter, Switch, Validate, Check, Group, Profile),
    *(Distribute, RowNumber, FillDown, Window, Picking, Convert),
)


def treatment_of(action: Action, context: Context) -> Treatment:
    match action:
        case ReadFile():
            return Treatment.READ
        case WriteFile():
            return Treatment.DRIVER if _may_be_workbook(context.path(action.path)) else Treatment.WRITE
        case Call():
            return Treatment.DRIVER if action.fields_used(context) else Treatment.PASS
        case Log() | Fail() | Finish() if action.effect is Effect.PURE:
            return Treatment.PASS
        case _ if isinstance(action, Source) or action.effect is not Effect.PURE:
            return Treatment.DRIVER
        case Sort():
            return Treatment.SORT
        case KeepEnd() if action.order:
            return treatment_of(action.model_copy(update={"order": ()}), context)
        case Join() | LookingUp():
            return Treatment.PAIR
        case Append():
            return Treatment.APPEND
        case Distinct():
            return Treatment.KEYS
        case Group() if any(_looks_at_other_rows(formula.root) for formula in action.formulas.values()):
            return Treatment.COLUMNS
        case RowNumber() if not action.by and not action.restart:
            return Treatment.NUMBER
        case ParseJson() if action.paths:
            return Treatment.ROWS
    reach = action.reach_here()
    if reach is not Reach.TABLE:
        return Treatment.ROWS if reach is Reach.ROW else Treatment.KEYS
    return Treatment.COLUMNS if names_its_columns(action) else Treatment.DRIVER


def _looks_at_other_rows(node: Node) -> bool:
    """In a Group the other rows may be the other groups, as in RANK(SUM([Qty])), and no bucket has them all."""
    match node:
        case Application(function=function):
            return (function.by_row and function.whole_table) or any(map(_looks_at_other_rows, node.arguments))
        case Operation():
            return any(map(_looks_at_other_rows, [node.first, *(operand for _, operand in node.rest)]))
    return False


def _may_be_workbook(path: Path) -> bool:
    return path.name.endswith("}") or FORMATS.get(path.suffix.lower()) == "xlsx"


def names_its_columns(action: Action) -> bool:
    """Whether it looks at no column that its settings do not name, and keeps the rows' order."""
    return isinstance(action, _NAMING_THEIR_COLUMNS)
