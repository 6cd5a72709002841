"""Trees kept as rows that each name their parent."""

from typing import Literal

import polars as pl
from pydantic import Field

from ..model.limits import JOIN_ROWS, PIVOT_COLUMNS
from ..model.names import plural
from ..model.problems import ChainsheetError, Unavailable
from ..values.faults import Fault
from ..values.hidden import column, scratch_name
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.keys import Sides
from .parts.literals import separator
from .parts.naming import new_names
from .parts.second_input import shown_keys
from .parts.text import text_of
from .settings import Column

_MOST_NAMED = 8


class Hierarchy(Action):
    """Work out a tree, such as an organisation or a chart of accounts, from each row's parent.

    `paths` adds Level (1 at the top), Top, Path and Is leaf. `levels` adds Level 1, Level 2 and so on, for a
    pivot table. `ancestors` gives a row for each row and everything above it, itself included, with Ancestor and
    Distance: group by Ancestor to roll totals up.

    A row is at the top if its parent is blank, itself, or not in the table. A repeated id, and a row that is in
    or under a loop, are bad rows.
    """

    name = "Hierarchy"
    category = Category.RESHAPE
    reach = Reach.TABLE
    example = Example(
        [("", "Unit"), ("parent", "Part of")],
        before=[["Unit", "Part of"], ["York", "North"], ["UK", None], ["North", "UK"]],
        after=[
            ["Unit", "Part of", "Level", "Top", "Path", "Is leaf"],
            ["York", "North", 3, "UK", "UK > North > York", True],
            ["UK", None, 1, "UK", "UK", False],
            ["North", "UK", 2, "UK", "UK > North", False],
        ],
    )

    id: Column = Field(description="The column that identifies a row.")
    parent: Column = Field(description="The column that has the id of the row above it.")
    give: Literal["paths", "levels", "ancestors"] = Field(default="paths", description="What is added.")
    label: Column | None = Field(default=None, description="The column that new columns show, if not the id.")
    separator: str = Field(default='" > "', description="What goes between the parts of a path.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if self.give == "levels" and context.checking:
            raise Unavailable("there is a column for each level, so the columns are known only when the step runs.")
        table, place = rows.collect(), scratch_name()
        parents, repeated = self._parents(table, context)
        looping = _jumps(parents)[-1].is_not_null()
        again, loop = scratch_name(), scratch_name()
        marks = {
            again: pl.lit(repeated),
            loop: self._loops(table, parents, looping) if looping.any() else pl.lit(None, pl.String),
        }
        faults = [
            Fault(pl.col(again), self.id, "duplicate", "an earlier row has the same id", "id"),
            Fault(pl.col(loop).is_not_null(), self.parent, "loop", pl.col(loop), "parent"),
        ]
        kept = context.reject(table.with_row_index(place).with_columns(**marks).lazy(), faults).collect()
        tree = _Tree(parents.set(looping | repeated, None))
        tree.refuse_if_too_deep()
        # With `on error: blank` a bad row stays, but has no place in the tree.
        nodes = kept[place].set((looping | repeated).gather(kept[place]), None)
        label = self.label or self.id
        if self.give == "ancestors":
            return _ancestors(kept, nodes, tree, table[label]).lazy()
        if self.give == "levels":
            added = _levels(nodes, tree, table[label])
        else:
            texts = table.select(text_of(label, table.schema).fill_null("")).to_series()
            added = {
                "Level": tree.depths.gather(nodes) + 1,
                "Top": table[label].gather(tree.above(nodes, tree.depths.gather(nodes))),
                "Path": tree.paths(texts, separator(self.separator)).gather(nodes),
                "Is leaf": ~nodes.is_in(tree.jumps[0].drop_nulls().implode()),
            }
        new_names(added, kept.columns, "give")
        return kept.with_columns(**added).lazy()

    def _parents(self, table: pl.DataFrame, context: Context) -> tuple[pl.Series, pl.Series]:
        """The position of each row's parent, and whether the row repeats an id."""
        key = Sides(table.schema, table.schema, "the same table").key(self.parent, "=", self.id, "parent")
        links = table.select(parent=key.left_value, id=key.right_value).with_row_index("row")
        repeated = ~links["id"].is_first_distinct() & links["id"].is_not_null()
        found = links.join(
            links.filter(~repeated).select(parent="id", above="row"), on="parent", how="left", maintain_order="left"
        )
        orphans = table.select(column(self.parent)).filter(found["parent"].is_not_null() & found["above"].is_null())
        if orphans.height:
            context.note(
                f"{plural(orphans.height, 'row')} went to the top, having a parent that is not in the table: "
                f"{shown_keys(orphans.unique(maintain_order=True))}."
            )
        return found["above"].set(found["above"].eq_missing(found["row"]), None), repeated

    def _loops(self, table: pl.DataFrame, parents: pl.Series, looping: pl.Series) -> pl.Expr:
        """For each row in or under a loop, a message that names it."""
        ids = table.select(text_of(self.id, table.schema)).to_series()
        # A jump longer than the table ends inside the loop. The walk from there stops when it comes round.
        start = _jumps(parents)[-1]
        steps, at, open_ = [ids.gather(start)], start, looping
        for _ in range(_MOST_NAMED):
            at = parents.gather(at)
            steps.append(ids.gather(at).set(~open_, None))
            open_ = open_ & at.ne_missing(start)
        walk = pl.concat_str(*steps, pl.when(open_).then(pl.lit("...")), separator=" > ", ignore_nulls=True)
        return pl.when(looping).then("its parents go round in a loop: " + walk)


def _jumps(parents: pl.Series) -> list[pl.Series]:
    """Each row's ancestor 1, 2, 4... levels up. The last is blank, except in and under loops."""
    jumps = [parents]
    while jumps[-1].count() and len(jumps) <= parents.len().bit_length():
        jumps.append(jumps[-1].gather(jumps[-1]))
    return jumps


class _Tree:
    """Doubling the jump each round makes the work grow with the logarithm of the depth."""

    def __init__(self, parents: pl.Series) -> None:
        self.jumps = _jumps(parents)
        self.depths = parents.is_not_null().cast(pl.Int64)
        for jump in self.jumps:
            self.depths += self.depths.gather(jump).fill_null(0)
        self.levels: int = pl.select(pl.lit(self.depths).max().fill_null(0) + 1).item()

    def refuse_if_too_deep(self) -> None:
        if (size := int(self.depths.sum())) > JOIN_ROWS:
            raise ChainsheetError(
                f"the tree is {self.levels:,} levels deep, so its rows have {size:,} ancestors in all, and the "
                f"limit is {JOIN_ROWS:,}. Check that 'parent' names the right column.",
                setting="parent",
            )

    def above(self, nodes: pl.Series, distances: pl.Series) -> pl.Series:
        for power, jump in enumerate(self.jumps):
            nodes = jump.gather(nodes).zip_with((distances // 2**power % 2 == 1).fill_null(False), nodes)
        return nodes

    def paths(self, labels: pl.Series, between: str) -> pl.Series:
        for jump in self.jumps[:-1]:
            labels = pl.select(
                pl.concat_str(labels.gather(jump), labels, separator=between, ignore_nulls=True)
            ).to_series()
        return labels


def _ancestors(kept: pl.DataFrame, nodes: pl.Series, tree: _Tree, labels: pl.Series) -> pl.DataFrame:
    new_names(["Ancestor", "Distance"], kept.columns, "give")
    steps = pl.DataFrame({"node": nodes}).with_row_index("row")
    steps = steps.with_columns(distance=pl.int_ranges(tree.depths.gather(nodes) + 1)).explode("distance")
    ancestors = labels.gather(tree.above(steps["node"], steps["distance"]))
    return kept.select(pl.all().gather(steps["row"])).with_columns(Ancestor=ancestors, Distance=steps["distance"])


def _levels(nodes: pl.Series, tree: _Tree, labels: pl.Series) -> dict[str, pl.Series]:
    if tree.levels > PIVOT_COLUMNS or tree.levels * nodes.len() > JOIN_ROWS:
        raise ChainsheetError(
            f"the tree is {tree.levels:,} levels deep, which is too many columns. Set 'give' to paths.", setting="give"
        )
    depths = tree.depths.gather(nodes)
    return {
        f"Level {level + 1}": labels.gather(
            tree.above(nodes.set((depths < level).fill_null(False), None), depths - level)
        )
        for level in range(tree.levels)
    }
