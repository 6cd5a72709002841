"""What a formula compiles to: an expression, its type, and the ways in which it can fail."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..model.cells import ErrorValue
from ..values.kinds import DTYPES, Kind, kind_of

DECIMAL_DIGITS = 38

TEXT, WHOLE, NUMBER, BOOLEAN = (DTYPES[kind] for kind in (Kind.TEXT, Kind.WHOLE, Kind.NUMBER, Kind.BOOLEAN))
DATE, TIME, DATETIME = (DTYPES[kind] for kind in (Kind.DATE, Kind.TIME, Kind.DATETIME))
DURATION, BLANK = DTYPES[Kind.DURATION], DTYPES[Kind.BLANK]

_VARIES = sentinel("_VARIES")


class Error(StrEnum):
    """In the order in which ERROR.TYPE numbers them."""

    NULL = "#NULL!"
    DIV0 = "#DIV/0!"
    VALUE = "#VALUE!"
    REF = "#REF!"
    NAME = "#NAME?"
    NUM = "#NUM!"
    NA = "#N/A"


class Failure(Struct, frozen=True, eq=False):
    where: pl.Expr
    """True where it fails; false or blank elsewhere."""
    code: pl.Expr
    message: pl.Expr

    @classmethod
    def of(cls, where: pl.Expr, code: str, message: str | pl.Expr) -> Failure:
        return cls(where, pl.lit(str(code)), pl.lit(message) if isinstance(message, str) else message)

    @property
    def parts(self) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
        return self.where, self.code, self.message

    def only(self, where: pl.Expr) -> Failure:
        return replace(self, where=self.where & where)


def failed(failures: Sequence[Failure]) -> pl.Expr:
    """Whether any of them holds. Never blank."""
    if not failures:
        return pl.lit(False)
    return pl.any_horizontal(failure.where for failure in failures).fill_null(False)


def first_failure(failures: Sequence[Failure]) -> Failure:
    """One failure that stands for several: as in Excel, the first that holds."""
    return Failure(
        failed(failures),
        pl.coalesce(pl.when(failure.where).then(failure.code) for failure in failures),
        pl.coalesce(pl.when(failure.where).then(failure.message) for failure in failures),
    )


def carried(failures: Sequence[Failure], carry: Callable[[pl.Expr], pl.Expr]) -> tuple[Failure, ...]:
    """The failures taken to other rows. `carry` gets their code or message, blank where there is none."""
    if not failures:
        return ()
    failure = first_failure(failures)
    code = carry(failure.code)
    return (Failure(code.is_not_null(), code, carry(failure.message)),)


class Value(Struct, frozen=True, eq=False):
    expr: pl.Expr
    """It never raises. Where a failure holds, what it gives means nothing."""
    dtype: pl.DataType
    failures: tuple[Failure, ...] = ()
    constant: object = _VARIES
    integral: bool = False
    """A number that is known to have no fraction, so that a date plus it is still a date."""
    as_read: bool = False
    """It is a column as it came in, whose text may be numbers that a stray value kept from their type."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.dtype)

    @property
    def fixed(self) -> bool:
        """Whether it is the same for every row, and known already."""
        return self.constant is not _VARIES

    @property
    def scale(self) -> int:
        return self.dtype.scale if isinstance(self.dtype, pl.Decimal) else 0

    @property
    def masked(self) -> pl.Expr:
        """The expression, blank wherever it fails."""
        return pl.when(~failed(self.failures)).then(self.expr) if self.failures else self.expr

    def after(self, earlier: Iterable[Failure]) -> Value:
        """The same, failing first in these ways."""
        return replace(self, failures=tuple(dict.fromkeys((*earlier, *self.failures))))

    def becomes(self, expr: pl.Expr, dtype: pl.DataType, *failures: Failure) -> Value:
        return Value(expr, dtype, (*self.failures, *failures))


def constant(value: object, dtype: pl.DataType | None = None) -> Value:
    # Equal decimals or moments can differ in scale or time zone, so only the plainest values are remembered.
    plain = value is None or isinstance(value, int | str) or (isinstance(value, float) and value != 0)
    return _remembered(value, dtype) if plain else _constant(value, dtype)


def _constant(value: object, dtype: pl.DataType | None) -> Value:
    if isinstance(value, ErrorValue):
        return error(value.code, f"the formula holds the error {value.code}")
    if isinstance(value, int) and abs(value) >= 2**63 and dtype is None:
        value = Decimal(value) if abs(value) < 10**DECIMAL_DIGITS else float(value)
    series = pl.Series([value], dtype=dtype)
    if series.dtype not in DTYPES.values():
        given = normalised(pl.first(), series.dtype)
        series = series.to_frame().select(given.expr).to_series()
        value = series.to_list()[0]
    expr = pl.lit(series).first() if series.dtype.is_nested() else pl.lit(value, series.dtype)
    return Value(expr, series.dtype, constant=value, integral=isinstance(value, float) and value.is_integer())


_remembered = lru_cache(maxsize=1024, typed=True)(_constant)


def error(code: str, message: str, dtype: pl.DataType = BLANK) -> Value:
    return replace(constant(None, dtype), failures=(Failure.of(pl.lit(True), code, message),))


def normalised(expr: pl.Expr, dtype: pl.DataType) -> Value:
    """A column of any polars type, in the one type that formulas use for its kind."""
    wanted = DTYPES.get(kind_of(dtype), dtype)
    if isinstance(dtype, pl.Decimal):
        wanted = pl.Decimal(DECIMAL_DIGITS, dtype.scale)
    elif dtype in (pl.UInt64, pl.Int128):
        wanted = pl.Decimal(DECIMAL_DIGITS, 0)
    elif dtype == pl.Float32:
        # Through text, or 0.1 would become 0.100000001490116.
        expr = expr.cast(TEXT)
    elif isinstance(dtype, pl.Datetime) and dtype.time_zone:
        expr = expr.dt.replace_time_zone(None)
    return Value(expr if dtype == wanted else expr.cast(wanted, strict=False), wanted, as_read=True)
