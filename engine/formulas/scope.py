"""What a formula can see besides the rows."""

from datetime import datetime
from typing import Protocol

import polars as pl


class Scope(Protocol):
    @property
    def locale(self) -> str | None:
        """The workbook's `locale` option, which settles ambiguous dates and numbers in text."""

    @property
    def now(self) -> datetime:
        """What NOW() gives; TODAY() is its day."""

    @property
    def checking(self) -> bool:
        """Whether the chain is only being validated, so that steps' columns have no rows."""

    def parameter(self, name: str) -> object:
        """A Python scalar or None. Raises `ChainsheetError` for an unknown name."""

    def step_column(self, step: str, column: str) -> pl.Series:
        """Raises `ChainsheetError` for an unknown step or column."""
