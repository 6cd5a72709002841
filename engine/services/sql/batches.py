"""The batches of a result as one table, though each batch found its types from its own values."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

import polars as pl

from ...values.hidden import column
from ...values.plain_text import plain_text
from .columns import DIGITS, EXACT_WHOLES


def as_one_table(
    batches: Iterable[pl.DataFrame], gather: Callable[[Iterator[pl.DataFrame]], pl.LazyFrame]
) -> pl.LazyFrame:
    """A column whose batches share no type becomes text. Appended as they are, dates would turn into numbers."""
    lanes: dict[str, dict[str, bool]] = {}

    def lane_of(values: pl.Series) -> str:
        """Each type of a column travels under a name of its own, and is marked once it holds a value."""
        dtype, known = values.dtype, lanes.setdefault(values.name, {})
        kind = "number" if dtype.is_numeric() or dtype == pl.Boolean else dtype
        if dtype == pl.Int64 and not values.is_between(-EXACT_WHOLES, EXACT_WHOLES).all():
            kind = "long"
        lane = f"{kind}:{values.name}"
        known[lane] = known.get(lane, False) or values.count() > 0
        return lane

    rows = gather(batch.rename({each.name: lane_of(each) for each in batch}) for batch in _within_digits(batches))
    schema = rows.collect_schema()

    def merged(known: dict[str, bool]) -> pl.Expr:
        used = [lane for lane, has_values in known.items() if has_values] or list(known)[:1]
        if len(used) == 1:
            return column(used[0])
        if all(lane.startswith(("number:", "long:")) and not schema[lane].is_float() for lane in used):
            return pl.coalesce(map(column, used))
        return pl.coalesce(plain_text(column(lane), schema[lane]) for lane in used)

    return rows.select(merged(known).alias(name) for name, known in lanes.items())


def _within_digits(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Decimals become numbers from the batch at which 38 digits no longer hold the whole column."""
    wholes, scales = Counter[str](), Counter[str]()
    for batch in batches:
        for values in batch:
            if isinstance(values.dtype, pl.Decimal):
                whole = format(values.abs().max() or Decimal(), "f").partition(".")[0].lstrip("0")
                wholes[values.name] = max(wholes[values.name], len(whole))
                scales[values.name] = max(scales[values.name], values.dtype.scale)
        too_long = [name for name in scales if wholes[name] + scales[name] > DIGITS]
        yield batch.with_columns(column(name).cast(pl.String).cast(pl.Float64) for name in too_long)
