"""The base of actions that work down the whole table, or down each group on its own."""

from pydantic import Field

from ..base import Action, Reach
from ..settings import Columns


class Grouped(Action):
    reach = Reach.TABLE

    by: Columns = Field(default=(), description="Do it separately for each group of rows with equal values here.")

    def reach_here(self) -> Reach:
        return Reach.KEYED if self.by else Reach.TABLE

    def keys(self) -> tuple[str, ...]:
        return self.by
