"""Pairing rows so that none is used twice: each left row in turn takes a right row that is still free."""

from collections.abc import Callable, Sequence

import polars as pl
lazy import numpy as np

from ...model.limits import COMPARISONS
from ...model.problems import ChainsheetError
from .keys import Key
from .pairs import LEFT, RIGHT, key_tables
from .tolerance import Tolerance, measure

_TICK = 20_000


def one_to_one(
    left: pl.DataFrame,
    right: pl.DataFrame,
    equal: Sequence[Key],
    near: Sequence[tuple[Key, Tolerance]],
    *,
    closest: bool,
    tick: Callable[[], None],
) -> pl.DataFrame:
    """The pairs of positions, in the order of the left rows."""
    ours, theirs = key_tables(left, right, [*equal, *(key for key, _ in near)])
    exact, loose = ours.columns[1 : 1 + len(equal)], ours.columns[1 + len(equal) :]
    if not near or ours.is_empty() or theirs.is_empty():
        return _in_turn(ours, theirs, ours.columns[1:])
    both = pl.concat([ours.drop(LEFT), theirs.drop(RIGHT)]).select(
        (pl.struct(exact).rank("dense") if exact else pl.lit(0)).cast(pl.Int64).alias("group"),
        *(measure(pl.col(name), key.dtype) for name, (key, _) in zip(loose, near, strict=True)),
    )
    allowed = {f"±{name}": margin.around(pl.col(name)) for name, (_, margin) in zip(loose, near, strict=True)}
    ours, theirs = (
        both.head(ours.height).with_columns(ours[LEFT], **allowed),
        both.slice(ours.height).with_columns(theirs[RIGHT]),
    )
    # Right rows that are alike queue in one bucket, so that a thousand equal fees are one candidate.
    buckets = theirs.group_by("group", *loose).agg(RIGHT)
    ours, buckets = min((_windows(ours, buckets, name) for name in loose), key=lambda found: _work(found[0]))
    if _work(ours) > COMPARISONS:
        raise ChainsheetError(
            f"the tolerances let in {_work(ours):,} pairs to compare, and the limit is {COMPARISONS:,}. Narrow "
            "them, or add a key to 'on'.",
            setting="on",
        )
    settled, contested = _split_contested(ours, buckets, loose)
    queued = buckets.select(RIGHT).with_row_index("start").explode(RIGHT)
    easy = _in_turn(settled, queued, ["start"])
    return pl.concat([easy, _take_turns(contested, buckets, loose, closest, tick)]).sort(LEFT)


def _in_turn(ours: pl.DataFrame, theirs: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The first left row with a key gets the first right row with it, the second the second, and so on."""
    pairs = _with_turns(ours, names).join(_with_turns(theirs, names), on=[*names, "turn"], maintain_order="left")
    return pairs.select(LEFT, RIGHT)


def _with_turns(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    # Counting within groups is slow when there are many, so only the repeats are counted.
    repeats = table.select(~pl.struct(names).is_first_distinct()).to_series()
    later = table.filter(repeats).select(pl.int_range(pl.len()).over(names) + 1).to_series()
    turns = pl.zeros(table.height, pl.Int64, eager=True).scatter(repeats.arg_true(), later)
    return table.with_columns(turn=turns)


def _windows(ours: pl.DataFrame, buckets: pl.DataFrame, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The buckets sorted by this value, and for each left row the `start` and `end` of those in its reach."""
    buckets = buckets.sort("group", name)
    values = pl.lit(buckets[name].unique().sort())
    base = pl.col("group") * (buckets.height + 1)
    codes = pl.lit(buckets.select(base + values.search_sorted(pl.col(name), "left")).to_series())
    low, high = pl.col(name) - pl.col(f"±{name}"), pl.col(name) + pl.col(f"±{name}")
    reach = ours.with_columns(
        start=codes.search_sorted(base + values.search_sorted(low, "left"), "left"),
        end=codes.search_sorted(base + values.search_sorted(high, "right"), "left"),
    )
    return reach.filter(pl.col("end") > pl.col("start")), buckets


def _work(ours: pl.DataFrame) -> int:
    return int((ours["end"] - ours["start"]).cast(pl.Int64).sum())


def _split_contested(
    ours: pl.DataFrame, buckets: pl.DataFrame, loose: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Most rows can reach one bucket, which no row with a choice can reach. Those need no turns taken."""
    wide = ours.filter(pl.col("end") - pl.col("start") > 1)
    begun, ended = (pl.lit(wide[edge].sort()).search_sorted(pl.col("start"), "right") for edge in ("start", "end"))
    contested = ours.select(begun > ended).to_series()
    fits = [
        (pl.lit(buckets[name]).gather(pl.col("start")) - pl.col(name)).abs() <= pl.col(f"±{name}") for name in loose
    ]
    return ours.filter(~contested).filter(fits), ours.filter(contested)


def _take_turns(
    ours: pl.DataFrame, buckets: pl.DataFrame, loose: Sequence[str], closest: bool, tick: Callable[[], None]
) -> pl.DataFrame:
    """Each choice depends on those before it, so this goes row by row."""
    used_up = np.iinfo(np.uint32).max
    queued = buckets.select(RIGHT, after=pl.col(RIGHT).list.shift(-1)).explode(RIGHT, "after")
    next_in_queue = np.full(queued.select(pl.max(RIGHT)).item() + 1, used_up, np.uint32)
    next_in_queue[queued[RIGHT].to_numpy()] = queued["after"].fill_null(used_up).to_numpy()
    heads = buckets[RIGHT].list.first().to_numpy().copy()
    columns = [_arrays(ours[name], ours[f"±{name}"], buckets[name]) for name in loose]
    taken = np.full(ours.height, used_up, np.uint32)
    for row, (start, end) in enumerate(ours.select("start", "end").iter_rows()):
        if not row % _TICK:
            tick()
        free = heads[start:end]
        if len(columns) > 1:
            for value, allowed, theirs in columns:
                free = np.where(abs(theirs[start:end] - value[row]) <= allowed[row], free, used_up)
        if closest:
            for value, _, theirs in columns:
                distance = abs(theirs[start:end] - value[row])
                least = distance.min(where=free != used_up, initial=distance.max())
                noise = abs(value[row]) * 1e-15 if value.dtype.kind == "f" else 0
                free = np.where(distance <= least + noise, free, used_up)
        best = free.argmin()
        if (partner := free[best]) != used_up:
            taken[row], heads[start + best] = partner, next_in_queue[partner]
    return ours.select(LEFT, pl.Series(RIGHT, taken)).filter(pl.col(RIGHT) != used_up)


def _arrays(*columns: pl.Series) -> list[np.ndarray]:
    """Whole numbers whose differences may not fit in 64 bits are left to Python."""
    if columns[0].dtype.is_float():
        return [values.to_numpy() for values in columns]
    if all((values.abs() < 2**62).all() for values in columns):
        return [values.cast(pl.Int64).to_numpy() for values in columns]
    return [np.array(values.to_list(), object) for values in columns]
