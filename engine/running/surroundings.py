"""What a step asks of the run of its chain."""

from typing import Protocol

from ..model.links import Link
from ..planning.invocation import Invocation
from ..planning.parameters import Value
from ..planning.plan import PlannedStep
from .spool import Table
from .step_run import StepRun


class Surroundings(Protocol):
    @property
    def invocation(self) -> Invocation: ...

    @property
    def stopped(self) -> bool:
        """Whether a failure has stopped the chain, so that only handlers run."""

    @property
    def exact(self) -> bool:
        """Whether sources must settle their types on all rows before any are used."""

    def in_handler(self, planned: PlannedStep) -> bool: ...

    def limit_for(self, planned: PlannedStep) -> int | None: ...

    def table(self, link: Link) -> Table | None: ...

    def above(self, planned: PlannedStep) -> list[StepRun]: ...

    def call(self, caller: StepRun, called: Invocation, rows: Table) -> Table: ...

    def value_from_chain(self, key: str) -> Value: ...
