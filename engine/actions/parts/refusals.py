"""Bad rows that are found one by one, by a step that sends things."""

from collections.abc import Sequence

import polars as pl

from ...model.problems import ChainsheetError
from ...values.faults import Fault
from ...values.hidden import scratch_name
from ..context import Context


class Refusals:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._reasons: dict[int, tuple[str, str]] = {}

    def add(self, positions: Sequence[int], code: str, message: str) -> None:
        """If bad rows have nowhere to go, the step fails now, before anything more is sent."""
        if not positions or not self._context.takes_bad_rows:
            place = f"row {positions[0] + 1:,}: " if len(positions) == 1 else ""
            raise ChainsheetError(place + message)
        self._reasons |= dict.fromkeys(positions, (code, message))

    def applied_to(self, rows: pl.DataFrame) -> pl.LazyFrame:
        code, message = scratch_name(), scratch_name()
        marked = rows.with_columns(
            pl.repeat(None, rows.height, dtype=pl.String, eager=True)
            .scatter(list(self._reasons), pl.Series([each[part] for each in self._reasons.values()], dtype=pl.String))
            .alias(name)
            for part, name in enumerate((code, message))
        )
        fault = Fault(pl.col(code).is_not_null(), "", pl.col(code), pl.col(message))
        return self._context.reject(marked.lazy(), [fault])
