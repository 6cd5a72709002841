"""What each chain calls, reads and writes, worked out from the definitions alone."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from ..actions import calls
from ..actions.base import Action
from ..model.chain import Chain
from ..model.changes import Change
from ..model.links import INPUT, Link
from ..model.problems import ChainsheetError, Problem
from ..model.template import could_be
from ..model.touch import Place, Touch
from .binding import bind
from .invocation import Invocation
from .plan import PlannedStep
from .rehearsal import ColumnsUnknown, Rehearsal
from .workspace import Workspace


class Call(Struct, frozen=True):
    caller: Chain
    step: PlannedStep
    touch: Touch
    called: Chain
    certain: bool = True
    """False where a field names the chain, and this is one of those that it could name."""


class _Bystander(Struct):
    """Lets a step be bound with nothing checked."""

    changes: list[tuple[Invocation, Change]] = field(default_factory=list)

    def add(self, invocation: Invocation, problem: Problem) -> None: ...

    def check_chain(self, invocation: Invocation, incoming: pl.Schema | None) -> pl.Schema | None:
        return None

    def excuse(self, scope: Rehearsal, name: str) -> bool:
        return True


class Survey:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.chains = list(workspace.definitions.chains.values())
        self._touches: dict[str, list[tuple[PlannedStep, Touch]]] = {}
        self._replacements: dict[str, list[Touch]] = {}

    def touches(self, chain: Chain) -> list[tuple[PlannedStep, Touch]]:
        if chain.sheet not in self._touches:
            invocation = Invocation(self.workspace, self.workspace.plan(chain), open_ended=True)
            self._touches[chain.sheet] = [
                (planned, touch)
                for planned in invocation.plan.steps
                if not planned.step.off
                for touch in dict.fromkeys(self._touches_of(invocation, planned))
            ]
        return self._touches[chain.sheet]

    def calls_from(self, chain: Chain) -> list[Call]:
        return self._calls[0].get(chain.sheet, [])

    def calls_to(self, chain: Chain) -> list[Call]:
        return self._calls[1].get(chain.sheet, [])

    def uncalled(self) -> list[Chain]:
        serving = {self.workspace.chain(each.from_chain.text).sheet for each in self.workspace.from_chain.values()}
        return [chain for chain in self.chains if not self.calls_to(chain) and chain.sheet not in serving]

    def reachable(self, chain: Chain) -> list[Chain]:
        """The chain and all that it calls, however indirectly."""
        found = {chain.sheet: chain}
        waiting = [chain]
        while waiting:
            for call in self.calls_from(waiting.pop()):
                if call.called.sheet not in found:
                    found[call.called.sheet] = call.called
                    waiting.append(call.called)
        return list(found.values())

    def all_touches(self, chain: Chain) -> list[Touch]:
        return [touch for each in self.reachable(chain) for _, touch in self.touches(each)]

    def fixed_replacements(self, chain: Chain) -> list[Touch]:
        """What every run of the chain overwrites, whatever its parameters, through its calls too."""
        if chain.sheet not in self._replacements:
            self._replacements[chain.sheet] = []
            found = (touch for step, touch in self.replacements(chain) if not step.names_used)
            self._replacements[chain.sheet] = list(dict.fromkeys(found))
        return self._replacements[chain.sheet]

    def replacements(self, chain: Chain) -> Iterator[tuple[PlannedStep, Touch]]:
        """What each step is sure to overwrite. Steps with a `When` may exclude each other, so those are left out."""
        for step, touch in self.touches(chain):
            if step.conditional or "${" in str(touch):
                continue
            if touch.replaces:
                yield step, touch
            elif step.action is calls.Call and touch.place is Place.CHAIN and not (touch.part or step.names_used):
                called = self.workspace.definitions.chain(touch.target)
                yield from ((step, each) for each in (self.fixed_replacements(called) if called else ()))

    def is_elsewhere(self, touch: Touch) -> bool:
        """Whether a called chain is in another workbook."""
        return bool(touch.part) and Path(touch.part) != self.workspace.book.path

    def is_lost(self, touch: Touch) -> bool:
        """Whether it is a call to a chain that this workbook should have and has not."""
        is_here = touch.place is Place.CHAIN and not self.is_elsewhere(touch) and "${" not in touch.target
        return is_here and self.workspace.definitions.chain(touch.target) is None

    def _touches_of(self, invocation: Invocation, planned: PlannedStep) -> list[Touch]:
        served = (self.workspace.from_chain.get(name) for name in sorted(planned.names_used))
        touches = [Touch(Place.CHAIN, parameter.from_chain.text.strip()) for parameter in served if parameter]
        if planned.action and planned.action.touches is not Action.touches:
            scope = Rehearsal(invocation, planned, None, {}, _Bystander())
            with suppress(ChainsheetError, ColumnsUnknown):
                touches += bind(scope).touches(scope)
        return [
            replace(touch, target=chain.name)
            if touch.place is Place.CHAIN
            and not touch.part
            and (chain := self.workspace.definitions.chain(touch.target))
            else touch
            for touch in touches
        ]

    @cached_property
    def _calls(self) -> tuple[dict[str, list[Call]], dict[str, list[Call]]]:
        outgoing: dict[str, list[Call]] = {}
        incoming: dict[str, list[Call]] = {}
        for chain in self.chains:
            for planned, touch in self.touches(chain):
                if touch.place is Place.CHAIN and not self.is_elsewhere(touch):
                    for call in self._calls_by_name(chain, planned, touch):
                        outgoing.setdefault(chain.sheet, []).append(call)
                        incoming.setdefault(call.called.sheet, []).append(call)
        return outgoing, incoming

    def _calls_by_name(self, caller: Chain, planned: PlannedStep, touch: Touch) -> list[Call]:
        name = touch.target
        if "${" not in name:
            called = self.workspace.definitions.chain(name)
            return [Call(caller, planned, touch, called)] if called else []
        could_be_any = could_be(name, "")
        return [
            Call(caller, planned, touch, chain, certain=False)
            for chain in self.chains
            if chain is not caller and could_be(name, chain.name) and (not could_be_any or self.takes_input(chain))
        ]

    def takes_input(self, chain: Chain) -> bool:
        return any(Link(INPUT) in planned.links for planned in self.workspace.plan(chain).steps)
