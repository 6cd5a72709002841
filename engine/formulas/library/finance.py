"""Loans and savings. As in Excel, money paid out is negative."""

import polars as pl
from msgspec import Struct

from ..call import Call
from ..pooling import Pool
from ..precision import divide
from ..registry import Category
from ..value import NUMBER, Error, Value, error

function = Category("Finance")

_NO_ANSWER = "these terms have no answer"


class _Terms(Struct, frozen=True):
    """present × growth + payment × annuity + future = 0."""

    growth: pl.Expr
    annuity: pl.Expr

    @classmethod
    def of(cls, call: Call, rate: pl.Expr, periods: pl.Expr, due: pl.Expr) -> _Terms:
        growth = call.stage((1 + rate).pow(periods))
        annuity = pl.when(rate == 0).then(periods).otherwise((1 + rate * due) * divide(growth - 1, rate))
        return cls(growth, call.stage(annuity))

    def payment(self, present: pl.Expr, future: pl.Expr) -> pl.Expr:
        return divide(0.0 - present * self.growth - future, self.annuity)

    def future(self, payment: pl.Expr, present: pl.Expr) -> pl.Expr:
        return 0.0 - present * self.growth - payment * self.annuity


def _due(call: Call, index: int) -> pl.Expr:
    return (call.number(index) != 0).cast(NUMBER)


def _terms(call: Call) -> _Terms:
    return _Terms.of(call, call.number(0), call.number(1), _due(call, 4))


@function(
    "PMT(rate, periods, present, [future], [at_start])",
    "The payment for each period of a loan.",
    "ROUND(PMT(8% / 12, 10, 10000), 2)",
    "-1037.03",
)
def pmt(call: Call) -> Value:
    return call.finite(_terms(call).payment(call.number(2), call.number(3)), _NO_ANSWER)


@function(
    "FV(rate, periods, payment, [present], [at_start])",
    "What regular payments grow to.",
    "ROUND(FV(1%, 12, -1000), 2)",
    "12682.5",
)
def fv(call: Call) -> Value:
    return call.finite(_terms(call).future(call.number(2), call.number(3)), _NO_ANSWER)


@function(
    "PV(rate, periods, payment, [future], [at_start])",
    "What regular payments are worth now.",
    "ROUND(PV(8% / 12, 240, 500), 2)",
    "-59777.15",
)
def pv(call: Call) -> Value:
    terms = _terms(call)
    return call.finite(divide(0.0 - call.number(2) * terms.annuity - call.number(3), terms.growth), _NO_ANSWER)


@function(
    "NPER(rate, payment, present, [future], [at_start])",
    "How many payments a loan takes.",
    "ROUND(NPER(1%, -100, 1000), 2)",
    "10.59",
)
def nper(call: Call) -> Value:
    rate, payment, present, future = map(call.number, range(4))
    level = call.stage(divide(payment * (1 + rate * _due(call, 4)), rate))
    periods = divide(divide(level - future, level + present).log(), (1 + rate).log())
    return call.finite(pl.when(rate == 0).then(divide(0.0 - present - future, payment)).otherwise(periods), _NO_ANSWER)


@function(
    "IPMT(rate, period, periods, present, [future], [at_start])",
    "The interest in one payment of a loan.",
    "ROUND(IPMT(10%, 3, 3, 8000), 2)",
    "-292.45",
)
@function(
    "PPMT(rate, period, periods, present, [future], [at_start])",
    "The principal in one payment of a loan.",
    "ROUND(PPMT(10% / 12, 1, 24, 2000), 2)",
    "-75.62",
)
def part_of_payment(call: Call) -> Value:
    (rate, period, periods, present, future), due = map(call.number, range(5)), _due(call, 5)
    call.fail((period < 1) | (period > periods), Error.NUM, "there is no period {} of {}", period, periods)
    payment = call.stage(_Terms.of(call, rate, periods, due).payment(present, future))
    owed = _Terms.of(call, rate, period - 1, due).future(payment, present)
    interest = pl.when((period == 1) & (due == 1)).then(0.0).otherwise(divide(owed * rate, 1 + rate * due))
    return call.finite(interest if call.name == "IPMT" else payment - interest, _NO_ANSWER)


@function(
    "NPV(rate, values, ...)",
    "What a series of amounts, one at the end of each period, is worth now.",
    "ROUND(NPV(10%, -10000, 3000, 4200, 6800), 2)",
    "1188.44",
    ranges=["values"],
)
def npv(call: Call) -> Value:
    growth = 1 + call.option(0, 0.0)
    if growth == 0:
        return error(Error.DIV0, "the rate of NPV cannot be -100%")

    def worth(items: pl.Expr) -> pl.Expr:
        return (items / pl.lit(growth).pow(items.cum_count())).sum()

    return call.finite(Pool.of(call, given=call.many(1)).reduce(worth))


@function("SLN(cost, salvage, life)", "Straight-line depreciation for one period.", "SLN(30000, 7500, 10)", "2250")
def sln(call: Call) -> Value:
    cost, salvage, life = map(call.number, range(3))
    call.fail(life == 0, Error.DIV0, "the life of SLN cannot be 0")
    return call.finite(divide(cost - salvage, life))
