"""What a user can choose for any command that checks or runs a chain."""

import datetime
from collections.abc import Mapping

from msgspec import Struct, field

from ..model.report import Monitor


class Options(Struct, frozen=True):
    values: Mapping[str, object] = field(default_factory=dict)
    """Parameters, as they would be typed or as values."""
    date: datetime.date | None = None
    """The value of `run_date`."""
    test: str | None = None
    """The name of a test input in `ETL Tests`."""
    trust: bool = False
    """Approve, for this once, all that the workbook asks for."""
    monitor: Monitor = field(default_factory=Monitor)


DEFAULTS = Options()
