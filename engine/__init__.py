"""Everything that runs with no Excel."""

from .model.memory import set_budget

set_budget()
