"""A chain together with the parameters and the callers that it is run with."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from ..actions.context import Piece, Row
from ..model.limits import CALL_DEPTH
from ..model.names import fold
from ..model.problems import ChainsheetError
from .parameters import Unknown, Value
from .plan import Plan
from .workspace import Workspace


class Invocation(Struct, frozen=True):
    """One chain as one caller runs it."""

    workspace: Workspace
    plan: Plan
    values: Mapping[str, Value] = field(default_factory=dict)
    """The parameters that callers set, by folded name."""
    also_fields: frozenset[str] = frozenset()
    """Those of them that were made from the fields of the incoming rows, and so are not ambiguous."""
    callers: tuple[Invocation, ...] = ()
    open_ended: bool = False
    """Validation cannot tell what the callers supply, so any name may be a parameter."""

    def calling(self, workspace: Workspace, plan: Plan, values: Row, fields: Sequence[str]) -> Invocation:
        given = {fold(name): _call_value(workspace, name, value) for name, value in values.items()}
        inherited = self.values if workspace is self.workspace else {}
        shared = (self.also_fields - given.keys()) | (given.keys() & set(map(fold, fields)))
        return Invocation(
            workspace, plan, {**inherited, **given}, frozenset(shared), (*self.callers, self), self.open_ended
        )

    def for_parameter(self, key: str) -> Invocation:
        """The run of the chain that a parameter takes its value from."""
        workspace = self.workspace
        plan = workspace.plan(workspace.chain(workspace.from_chain[key].from_chain.text))
        called = Invocation(workspace, plan, callers=(*self.callers, self))
        called.refuse_endless()
        return called

    def refuse_endless(self) -> None:
        plans = [caller.plan for caller in self.callers]
        if self.plan in plans:
            path = " > ".join(plan.chain.name for plan in (*plans[plans.index(self.plan) :], self.plan))
            raise ChainsheetError(f"these chains call each other in a circle: {path}. To loop, use Repeat until.")
        if len(plans) > CALL_DEPTH:
            raise ChainsheetError(f"calls are nested more than {CALL_DEPTH} deep. Call the chains one after another.")


def _call_value(workspace: Workspace, name: str, value: object) -> Value:
    if isinstance(value, Piece):
        # Typed in the call, so it takes a type as a parameter's cell would.
        return workspace.typed(name, value.text if value.known else Unknown.VALUE, value.text)
    given = Value.of(name, value)
    declared = workspace.declared.get(fold(name))
    return workspace.typed(name, value, given.text) if declared and declared.type.text.strip() else given
