"""Which rows of two tables go together, as pairs of row positions, found without trying every pair."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl
lazy import numpy as np

from ...model.limits import JOIN_ROWS
from ...model.problems import ChainsheetError
from ...values.hidden import column
from .keys import Key

LEFT, RIGHT = "left", "right"
"""The columns of a table of pairs. A blank position means that the other row has no partner."""

_BATCH = 1_000_000


def key_tables(left: pl.DataFrame, right: pl.DataFrame, keys: Sequence[Key]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each table's positions and key values, named `0`, `1` and so on, without the rows that have a blank."""
    ours = left.select(key.left_value.alias(str(number)) for number, key in enumerate(keys))
    theirs = right.select(key.right_value.alias(str(number)) for number, key in enumerate(keys))
    return ours.with_row_index(LEFT).drop_nulls(), theirs.with_row_index(RIGHT).drop_nulls()


def matching_pairs(left: pl.DataFrame, right: pl.DataFrame, keys: Sequence[Key]) -> Iterator[pl.DataFrame]:
    """In batches, in the order of the left rows and then of the right ones. With no keys, every pair."""
    if not keys:
        refuse_too_many(left.height * right.height)
        ours, theirs = positions(left, LEFT), positions(right, RIGHT)
        for some in _batches(ours, max(_BATCH // max(right.height, 1), 1)):
            yield some.join(theirs, how="cross", maintain_order="left_right")
        return
    ours, theirs = key_tables(left, right, keys)
    equal = [str(number) for number, key in enumerate(keys) if key.operator == "="]
    ranges = {str(number): key.operator for number, key in enumerate(keys) if key.operator != "="}
    yield from _batches(_ranged(ours, theirs, equal, ranges) if ranges else _equal(ours, theirs, equal), _BATCH)


def positions(table: pl.DataFrame, name: str) -> pl.DataFrame:
    return pl.int_range(table.height, dtype=pl.get_index_type(), eager=True).to_frame(name)


def unpaired(table: pl.DataFrame, paired: pl.Series) -> pl.Series:
    """True for each row whose position is not among these."""
    return pl.repeat(True, table.height, eager=True).scatter(paired, False)


def with_lone_left_rows(pairs: pl.DataFrame, alone: pl.Series) -> pl.DataFrame:
    """The pairs, and in their places the left rows that have no partner."""
    if not alone.any():
        return pairs
    lone = pl.concat([pairs.clear(), alone.arg_true().to_frame(LEFT)], how="diagonal")
    return pairs.merge_sorted(lone, LEFT)


def side_by_side(
    left: pl.DataFrame, right: pl.DataFrame, pairs: pl.DataFrame, names: Mapping[str, str]
) -> pl.DataFrame:
    """The left rows, and beside them these columns of the right rows under their new names."""
    added = right.select(column(name).gather(pairs[RIGHT]).alias(new) for name, new in names.items())
    return left.select(pl.all().gather(pairs[LEFT])).hstack(added.get_columns())


def refuse_too_many(count: int) -> None:
    if count > JOIN_ROWS:
        raise ChainsheetError(
            f"this would pair up {count:,} rows or more, and the limit is {JOIN_ROWS:,}. Add a key to 'on', or "
            "filter the tables or remove their duplicates first.",
            setting="on",
        )


def _batches(table: pl.DataFrame, size: int) -> Iterator[pl.DataFrame]:
    return table.iter_slices(size) if table.height else iter([table])


def _equal(ours: pl.DataFrame, theirs: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    if ours.height * theirs.height > JOIN_ROWS:
        their_sizes = theirs.group_by(names).len(RIGHT)
        if ours.height * (their_sizes.select(pl.max(RIGHT)).item() or 0) > JOIN_ROWS:
            sizes = ours.group_by(names).len(LEFT).join(their_sizes, on=names)
            refuse_too_many(sizes.select((pl.col(LEFT).cast(pl.Int64) * pl.col(RIGHT)).sum()).item())
    return ours.join(theirs, on=names, maintain_order="left_right").select(LEFT, RIGHT)


def _ranged(ours: pl.DataFrame, theirs: pl.DataFrame, equal: Sequence[str], ranges: Mapping[str, str]) -> pl.DataFrame:
    """polars joins on two inequalities by sorting, but tries every pair within an equal key. So the equal
    keys are folded into two inequalities: both hold only within a group, as one runs up the groups and the
    other down.
    """
    both = pl.concat([ours.drop(LEFT), theirs.drop(RIGHT)])
    group = pl.struct(equal).rank("dense").cast(pl.Int64) * (2 * both.height + 2) if equal else pl.lit(0, pl.Int64)
    # Each test becomes ours <= theirs, on ranks, so that a strict one can add 1.
    tests = sorted(ranges, key=lambda name: ranges[name][0])
    tests = [tests[0], tests[-1], *tests[1:-1]]
    smaller = min(ours, theirs, key=len)
    ranks = [_rank_among(smaller[name]) * (1 if ranges[name][0] == "<" else -1) for name in tests]
    ranks[0], ranks[1] = ranks[0] + group, ranks[1] - group
    coded = both.select(rank.alias(str(number)) for number, rank in enumerate(ranks))
    low = coded.head(ours.height).select(
        *(pl.col(str(number)) + int("=" not in ranges[name]) for number, name in enumerate(tests)), ours[LEFT]
    )
    high = coded.slice(ours.height).select(pl.all().name.prefix("their "), theirs[RIGHT])

    high = high.sort("their 0", "their 1", descending=[False, True])
    if len(tests) == 2 and high["their 1"].is_sorted(descending=True):
        return _in_stretches(low, high)
    if low.height * high.height > JOIN_ROWS:
        refuse_too_many(_count_pairs(low, high))
    holds = [pl.col(str(number)) <= pl.col(f"their {number}") for number in range(len(tests))]
    return low.lazy().join_where(high.lazy(), holds).select(LEFT, RIGHT).collect().sort(LEFT, RIGHT)


def _in_stretches(low: pl.DataFrame, high: pl.DataFrame) -> pl.DataFrame:
    """Where no range lies inside another, as in bands and periods, each left row's partners are neighbours."""
    start = high["their 0"].search_sorted(low["0"], "left").cast(pl.Int64)
    end = (-high["their 1"]).search_sorted(-low["1"], "right").cast(pl.Int64)
    refuse_too_many(int((end - start).clip(0).sum()))
    places = low.select(LEFT, pl.int_ranges(start, end).alias(RIGHT)).explode(RIGHT, empty_as_null=False)
    pairs = places.with_columns(high[RIGHT].gather(places[RIGHT]))
    return pairs.sort(LEFT, RIGHT) if (end - start > 1).any() else pairs


def _rank_among(values: pl.Series) -> pl.Expr:
    """Odd for a value that is one of these, and even for one that lies between them."""
    known = pl.lit(values.unique().sort())
    below, through = (known.search_sorted(pl.col(values.name), side) for side in ("left", "right"))
    return below.cast(pl.Int64) + through


def _count_pairs(low: pl.DataFrame, high: pl.DataFrame) -> int:
    """How many pairs pass the first two tests, without making them.

    Sorted by the first value, the right rows that pass it are a stretch for each left row. The second value is then
    compared one bit at a time, from the top, and each stretch follows the rows that are still level with it.
    """
    values = high["their 1"].unique().sort()
    theirs, ours = (values.search_sorted(side, "left").to_numpy() for side in (high["their 1"], low["1"]))
    start = high["their 0"].search_sorted(low["0"], "left").cast(pl.Int64).to_numpy()
    end, count = np.full_like(start, high.height), 0
    for bit in reversed(range(values.len().bit_length())):
        their_ones, our_ones = (theirs >> bit) & 1 == 1, (ours >> bit) & 1 == 1
        ones = np.concatenate([[0], their_ones.cumsum()])
        before, through, zeros = ones[start], ones[end], high.height - ones[-1]
        count += int((through - before)[~our_ones].sum())
        start, end = (
            np.where(our_ones, zeros + before, start - before),
            np.where(our_ones, zeros + through, end - through),
        )
        theirs = np.concatenate([theirs[~their_ones], theirs[their_ones]])
    return count + int((end - start).sum())
