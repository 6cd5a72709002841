"""Why a row is bad."""

import polars as pl
from msgspec import Struct


class Fault(Struct, frozen=True, eq=False):
    """One way in which rows can be bad, as expressions over those rows.

    Only `where` is worked out for every row, so it should be cheap; the rest is for the bad rows alone.
    """

    where: pl.Expr
    """True for a bad row; false or blank for a good one."""
    column: str | pl.Expr
    code: str | pl.Expr
    """An Excel error value such as `#DIV/0!`, or a short label."""
    message: str | pl.Expr
    setting: str | None = None
    """The setting whose cell a failure should point at."""
