"""The rows that a formula is worked out on, with the working columns that it adds to them."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..values.hidden import column, scratch_name
from .scope import Scope
from .value import Failure, Value, constant, error, first_failure

# Beyond this many, a value's failures are stored as one, or LET could double them at every name.
_MOST_FAILURES = 24
# A column lives for about this many stages, or a long formula's plan would grow with its square.
_SPAN = 16


class Rules(Struct, frozen=True):
    scope: Scope
    cell: bool = False
    """The formula is a real cell's, so Excel is followed even where it misleads."""


class Table:
    """Each result is staged as a column, so an expression that uses it twice does not grow twice as large."""

    def __init__(self, rules: Rules, known: pl.DataFrame | None = None, by: Sequence[str] = ()) -> None:
        self.rules = rules
        self.known = known
        """The rows themselves, unless they are the chain's, which stream past later."""
        self.by = tuple(by)
        self._layers: list[dict[str, pl.Expr]] = []
        self._depths: dict[str, int] = {}
        self._last_use: dict[str, int] = {}

    def single(self) -> Table:
        return Table(self.rules, pl.DataFrame(height=1))

    def stage(self, expr: pl.Expr) -> pl.Expr:
        return expr if expr.meta.is_column() else self.copy(expr)

    def copy(self, expr: pl.Expr) -> pl.Expr:
        """A new column even for one that exists, which the caller may be about to overwrite."""
        name = scratch_name()
        roots = expr.meta.root_names()
        depth = max(0, len(self._layers) - _SPAN, *(self._depths.get(root, 0) for root in roots))
        self._last_use |= {root: max(depth, self._last_use.get(root, 0)) for root in (name, *roots)}
        if depth == len(self._layers):
            self._layers.append({})
        self._layers[depth][name] = expr
        self._depths[name] = depth + 1
        return pl.col(name)

    def keep(self, value: Value) -> Value:
        if len(value.failures) > _MOST_FAILURES:
            one = first_failure(value.failures)
            stored = Failure(*map(self.stage, one.parts))
            value = replace(value, failures=(stored,))
        return value if value.fixed else replace(value, expr=self.stage(value.expr))

    def within_groups(self, expr: pl.Expr) -> pl.Expr:
        return self.stage(expr.over([column(name) for name in self.by]) if self.by else expr)

    def extend(self, rows: pl.LazyFrame, wanted: Iterable[pl.Expr] | None = None) -> pl.LazyFrame:
        """The rows with the staged columns: at least those that the `wanted` expressions use, or all."""
        kept = {root for expr in wanted or () for root in expr.meta.root_names()}
        live: list[str] = []
        for depth, layer in enumerate(self._layers):
            rows = rows.with_columns(**layer)
            live += [name for name in layer if name not in kept]
            if wanted is not None and depth % _SPAN == _SPAN - 1:
                rows = rows.drop(name for name in live if self._last_use[name] <= depth)
                live = [name for name in live if self._last_use[name] > depth]
        return rows

    def collect(self, *exprs: pl.Expr) -> list[pl.Series]:
        """Work these out now, which only known rows allow."""
        assert self.known is not None
        named = {str(index): expr for index, expr in enumerate(exprs)}
        rows = self.extend(self.known.lazy()).with_columns(**named).collect(engine="in-memory")
        self.known, self._layers, self._depths = rows.drop(named), [], {}
        return [rows[name] for name in named]

    def select(self, expr: pl.Expr) -> pl.Series:
        """Like `collect`, for something that need not have a value for each row."""
        self.collect()
        assert self.known is not None
        return self.known.select(expr).to_series()

    def settle(self, value: Value) -> Value:
        """The constant that a value of a one-row table comes to."""
        if not value.failures:
            return value if value.fixed else constant(self.collect(value.expr)[0].to_list()[0], value.dtype)
        failure = first_failure(value.failures)
        answer, code, message = self.collect(value.masked, failure.code, failure.message)
        if code[0]:
            return error(code[0], message[0], value.dtype)
        return constant(answer.to_list()[0], value.dtype)

    def work(self, build: Callable[[Table], Value], *inputs: Value) -> Value:
        """Build a value from `inputs`: at once if they are all constants, else as a staged column."""
        if all(value.fixed for value in inputs):
            single = self.single()
            return single.settle(build(single))
        return self.keep(build(self))
