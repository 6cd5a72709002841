"""Which columns a step's settings name, so that the others need not be moved."""

from collections.abc import Iterator

import polars as pl

from ...actions.base import Action
from ...actions.profiling import Profile
from ...formulas import Formula
from ...model.names import fold
from ...values.hidden import HIDDEN


def formulas_of(action: Action) -> list[Formula]:
    return [value for value in _values(action) if isinstance(value, Formula)]


def columns_named(action: Action, schema: pl.Schema) -> list[str]:
    """Those that the settings may mean, and the hidden ones. One too many costs only time."""
    if isinstance(action, Profile) and not action.columns:
        return schema.names()
    named = {fold(name) for formula in formulas_of(action) for name in formula.columns}
    texts = [fold(value) for value in _values(action) if isinstance(value, str)]
    return [
        name
        for name in schema
        if name.startswith(HIDDEN)
        or fold(name) in named
        or any(fold(name) in text or "]" in name or "'" in name for text in texts)
    ]


def _values(action: Action) -> Iterator[object]:
    for spec in action.own_settings():
        value = getattr(action, spec.field)
        yield from (
            [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, tuple) else [value]
        )
