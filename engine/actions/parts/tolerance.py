"""How far apart two numbers or moments may be and still count as the same."""

import re

import polars as pl
from msgspec import Struct

from ...model.problems import ChainsheetError
from ...values.kinds import NUMERIC, TEMPORAL, kind_of
from .keys import Key

_TYPED = re.compile(r"(?:±|\+/?-)? ?(\d*\.?\d+) ?(%|day|hour|minute|second)?s?", re.IGNORECASE)
_SECONDS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_MICROSECONDS = 1_000_000
_ROUNDING_NOISE = 1e-15
_WIDEST = 1e37


def measure(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A number to subtract. For all but floats it is whole, and so exact: microseconds, or a decimal's last place."""
    if dtype in (pl.Date, pl.Datetime):
        return value.dt.epoch("us")
    if dtype in (pl.Time, pl.Duration):
        return value.cast(pl.Duration("us")).dt.total_microseconds()
    return value if dtype.is_float() else value.to_physical().cast(pl.Int128)


def expect_measurable(key: Key, setting: str) -> None:
    if kind_of(key.dtype) not in NUMERIC | TEMPORAL:
        raise ChainsheetError(
            f"[{key.left}] is {kind_of(key.dtype)}, and only numbers, dates and times can be near each other. "
            "Convert it first, or use Fuzzy match for text.",
            setting=setting,
        )


class Tolerance(Struct, frozen=True):
    amount: float = 0.0
    """In the unit of `measure`."""
    share: float = 0.0
    noise: float = 0.0
    """The share of a value by which rounding may have moved it. Only floats have any."""

    @classmethod
    def parse(cls, text: str, key: Key, setting: str) -> Tolerance:
        expect_measurable(key, setting)
        typed = _TYPED.fullmatch(text.strip())
        unit = (typed[2] or "").lower() if typed else ""
        if typed and kind_of(key.dtype) in NUMERIC and unit in ("", "%"):
            number = float(typed[1])
            noise = _ROUNDING_NOISE if key.dtype.is_float() else 0.0
            scale = getattr(key.dtype, "scale", 0)
            return cls(share=number / 100, noise=noise) if unit else cls(number * 10**scale, noise=noise)
        # A percentage of no moment makes sense, and the same goes for hours of a number.
        if typed and kind_of(key.dtype) in TEMPORAL and unit != "%":
            return cls(float(typed[1]) * _SECONDS[unit or "day"] * _MICROSECONDS)
        examples = "0.05 or 2%" if kind_of(key.dtype) in NUMERIC else "3 days or 15 minutes"
        raise ChainsheetError(f"'{text}' is no tolerance for [{key.left}]. Type one like {examples}.", setting=setting)

    def around(self, measured: pl.Expr) -> pl.Expr:
        """The greatest distance allowed from this value. 100.01 is within 0.01 of 100, despite rounding."""
        allowed = self.exactly_around(measured)
        if self.noise:
            return allowed + measured.abs() * self.noise
        return allowed.clip(upper_bound=_WIDEST).floor().cast(pl.Int128)

    def exactly_around(self, measured: pl.Expr) -> pl.Expr:
        """For a distance that was worked out with no rounding."""
        return (measured.cast(pl.Float64).abs() * self.share + self.amount) * (1 + _ROUNDING_NOISE)
