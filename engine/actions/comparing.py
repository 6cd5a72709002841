"""What differs between two versions of a table."""

from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl
from pydantic import Field

from ..model.names import find
from ..model.problems import ChainsheetError
from ..values.hidden import column, only_visible, scratch_name
from ..values.kinds import NUMERIC, kind_of
from .base import Example, Reach
from .context import Context
from .parts.keys import Key, Sides
from .parts.long_numbers import long_wholes, spelt_out, would_round
from .parts.naming import named_column, new_names
from .parts.pairs import LEFT, RIGHT, positions, unpaired
from .parts.second_input import Combining, ignore_case_setting, ignore_spaces_setting, shown_keys
from .parts.text import text_of
from .parts.tolerance import Tolerance, measure
from .settings import Names

_CHANGES = ("added", "removed", "changed", "same")


class Compare(Combining):
    """Find the rows that were added, removed or changed since an older version of the table.

    The incoming rows are the new version, and `with` is the old. Rows show their new values, and removed ones,
    which come last, their old values. Each kind of change is also copied to an exit of its own. A key must occur
    only once in each table.
    """

    name = "Compare"
    exits = _CHANGES
    facts = _CHANGES
    reach = Reach.TABLE
    example = Example(
        [("with", "Before"), ("on", "SKU")],
        before=[["SKU", "Price"], ["A1", 5], ["B2", 8], ["D4", 1]],
        tables={"Before": [["SKU", "Price"], ["A1", 5], ["B2", 7], ["C3", 2]]},
        after=[
            ["SKU", "Price", "Change", "Changed columns"],
            ["A1", 5, "same", None],
            ["B2", 8, "changed", "Price"],
            ["D4", 1, "added", None],
            ["C3", 2, "removed", None],
        ],
    )

    on: Names = Field(description="The key: a column of both tables, or Code = SKU where the names differ.")
    columns: Names = Field(default=(), description="The columns to compare. Left blank, all that both tables have.")
    tolerance: str | None = Field(default=None, description="How far any number may be out, such as 0.01 or 2%.")
    tolerances: dict[str, str] = Field(
        default={}, title="Column", description="How far this column may be out: 0.01, 2% or 3 days."
    )
    each: Literal["row", "field"] = Field(
        default="row", description="With field: a row for each value that differs, with Column, Old and New as text."
    )
    old_values: bool = Field(default=False, description="Whether to add a column such as Old Price for each.")
    ignore_case: bool = ignore_case_setting()
    ignore_spaces: bool = ignore_spaces_setting()

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        new, old = only_visible(rows).collect(), context.table(self.with_).collect()
        sides = Sides(new.schema, old.schema, str(self.with_), self.ignore_case, self.ignore_spaces)
        keys = [sides.key(key.left, "=", key.right, "on", measured=True) for key in sides.keys(self.on, "on")]
        fields = self._fields(sides, keys, context)
        pairs = self._pairs(new, old, keys)
        new, old = new.select(pl.all().gather(pairs[LEFT])), old.select(pl.all().gather(pairs[RIGHT]))
        added, removed = pairs[RIGHT].is_null(), pairs[LEFT].is_null()

        tolerances = self._tolerances(fields)
        differs = {key.left: _differs(new, old, key, tolerances.get(key.left)) & ~added & ~removed for key in fields}
        change = (
            pl.when(added).then(0).when(removed).then(1).when(pl.any_horizontal(False, *differs.values())).then(2)
        ).otherwise(3)
        changes = pl.Series("Change", _CHANGES).gather(pl.select(change).to_series())
        twins = {name: twin for name in new.columns if (twin := find(name, old.columns))}
        twins = {name: twin for name, twin in twins.items() if sides.comparable(name, twin)}
        twins |= {key.left: key.right for key in (*keys, *fields)}
        shown = new.with_columns(_merged(new[name], old[twin], removed) for name, twin in twins.items())
        if self.each == "field":
            result = _by_field(shown, new, old, keys, fields, differs, changes)
        else:
            result = self._by_row(shown, old, fields, differs, changes)
        for kind in _CHANGES:
            context.emit(kind, result.lazy().filter(pl.col("Change") == kind))
            context.set_fact(kind, int((changes == kind).sum()))
        return result.lazy()

    def _fields(self, sides: Sides, keys: Sequence[Key], context: Context) -> list[Key]:
        pairs = [(key.left, key.right) for key in sides.keys(self.columns, "columns")]
        if not self.columns:
            ours = [name for name in sides.left if all(name != key.left for key in keys)]
            theirs = [name for name in sides.right if all(name != key.right for key in keys)]
            pairs = [(name, twin) for name in ours if (twin := find(name, theirs))]
            paired = {name for pair in pairs for name in pair}
            if lone := [f"[{name}]" for name in (*ours, *theirs) if name not in paired]:
                context.note(f"Only one table has {', '.join(lone)}, which cannot be compared.")
        return [sides.key(left, "=", right, "columns", measured=True) for left, right in pairs]

    def _tolerances(self, fields: Sequence[Key]) -> dict[str, Tolerance]:
        by_name = {key.left: key for key in fields}
        tolerances = {
            key.left: Tolerance.parse(self.tolerance, key, "tolerance")
            for key in fields
            if self.tolerance and kind_of(key.dtype) in NUMERIC
        }
        for typed, text in self.tolerances.items():
            name = named_column(typed, by_name, f"[{typed}]", "the columns compared")
            tolerances[name] = Tolerance.parse(text, by_name[name], f"[{typed}]")
        return tolerances

    def _pairs(self, new: pl.DataFrame, old: pl.DataFrame, keys: Sequence[Key]) -> pl.DataFrame:
        names = [str(number) for number in range(len(keys))]
        both = [_equatable(new, old, key) for key in keys]
        ours, theirs = (pl.DataFrame(dict(zip(names, side, strict=True))) for side in zip(*both, strict=True))
        for table, where in ((ours, "the incoming rows"), (theirs, str(self.with_))):
            if table.n_unique() < table.height:
                repeats = table.filter(table.is_duplicated()).unique(maintain_order=True)
                raise ChainsheetError(
                    f"a key occurs more than once in {where}: {shown_keys(repeats)}. Add a column to 'on', or "
                    "use Match, which pairs repeated keys in turn.",
                    setting="on",
                )
        pairs = ours.with_row_index(LEFT).join(
            theirs.with_row_index(RIGHT), on=names, how="left", nulls_equal=True, maintain_order="left"
        )
        gone = positions(old, RIGHT).filter(unpaired(old, pairs[RIGHT].drop_nulls()))
        return pl.concat([pairs.select(LEFT, RIGHT), gone], how="diagonal")

    def _by_row(
        self,
        shown: pl.DataFrame,
        old: pl.DataFrame,
        fields: Sequence[Key],
        differs: Mapping[str, pl.Series],
        changes: pl.Series,
    ) -> pl.DataFrame:
        earlier = {f"Old {key.left}": old[key.right] for key in fields if self.old_values}
        new_names(["Change", "Changed columns", *earlier], shown.columns, "columns")
        marks = [pl.when(differing).then(pl.lit(name)) for name, differing in differs.items()]
        listed = pl.concat_str(pl.lit(None, pl.String), *marks, separator=", ", ignore_nulls=True)
        return shown.with_columns(
            changes, pl.when(changes == "changed").then(listed).alias("Changed columns"), **earlier
        )


def _differs(new: pl.DataFrame, old: pl.DataFrame, key: Key, tolerance: Tolerance | None) -> pl.Series:
    if tolerance is None:
        return pl.Series.ne_missing(*_equatable(new, old, key))
    ours, theirs = _values(new, old, key)
    now, before = measure(pl.lit(ours), key.dtype), measure(pl.lit(theirs), key.dtype)
    beyond = (now - before).abs() > tolerance.around(before)
    if would_round(new[key.left], old[key.right]):
        gap = (long_wholes(new[key.left]) - long_wholes(old[key.right])).cast(pl.Float64)
        beyond = (gap.abs() > tolerance.exactly_around(before)).fill_null(beyond)
    return pl.select(beyond.fill_null(pl.lit(ours.is_null() != theirs.is_null()))).to_series()


def _values(new: pl.DataFrame, old: pl.DataFrame, key: Key) -> tuple[pl.Series, pl.Series]:
    return new.select(key.left_value).to_series(), old.select(key.right_value).to_series()


def _equatable(new: pl.DataFrame, old: pl.DataFrame, key: Key) -> tuple[pl.Series, pl.Series]:
    """Values that are equal only where the two tables' are, to the last digit of a long whole number."""
    ours, theirs = _values(new, old, key)
    if not would_round(new[key.left], old[key.right]):
        return ours, theirs
    return spelt_out(new[key.left], ours), spelt_out(old[key.right], theirs)


def _merged(ours: pl.Series, theirs: pl.Series, removed: pl.Series) -> pl.Series:
    """As text if no type of number holds both, with the old value in a row that was removed."""
    if would_round(ours, theirs):
        ours, theirs = spelt_out(ours, ours), spelt_out(theirs, theirs)
    return pl.select(pl.when(removed).then(theirs).otherwise(ours)).to_series().alias(ours.name)


def _by_field(
    shown: pl.DataFrame,
    new: pl.DataFrame,
    old: pl.DataFrame,
    keys: Sequence[Key],
    fields: Sequence[Key],
    differs: Mapping[str, pl.Series],
    changes: pl.Series,
) -> pl.DataFrame:
    """An added or removed row is one line, with no column named."""
    names, place = list(dict.fromkeys(key.left for key in keys)), scratch_name()
    new_names(["Change", "Column", "Old", "New"], names, "on")
    lines = shown.select(*map(column, names), changes).with_row_index(place)
    blank = pl.lit(None, pl.String)
    parts = [lines.filter(changes.is_in(["added", "removed"])).with_columns(Column=blank, Old=blank, New=blank)]
    for key in fields:
        differing = differs[key.left]
        values = {
            label: table.select(column(name)).filter(differing).select(text_of(name, table.schema)).to_series()
            for label, table, name in (("Old", old, key.right), ("New", new, key.left))
        }
        parts.append(lines.filter(differing).with_columns(Column=pl.lit(key.left), **values))
    return pl.concat(parts).sort(place, maintain_order=True).drop(place)
