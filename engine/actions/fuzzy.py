"""Finding the rows of another table whose text is most alike."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import polars as pl
from pydantic import Field
lazy import numpy as np
lazy from rapidfuzz import distance, fuzz, process, utils

from ..model.limits import COMPARISONS
from ..model.names import plural
from ..model.problems import ChainsheetError
from .base import Example, Reach
from .context import Context
from .parts.keys import Key, Sides
from .parts.naming import new_name
from .parts.pairs import LEFT, RIGHT, key_tables, refuse_too_many, side_by_side, unpaired, with_lone_left_rows
from .parts.second_input import Combining, take_setting
from .settings import Names

_SCORES_AT_ONCE = 20_000_000
_WORTH_THREADS = 100_000
_SCORE = "score"


class FuzzyMatch(Combining):
    """Add columns from the row of another table whose text is most alike.

    Every row comes out, with the text that it matched and a score. Rows with nothing close enough get blanks,
    and are copied to the `unmatched` exit. Of equally good matches the first is taken. The methods:
    `spelling` counts letters added, removed or changed; `typing` also counts two swapped letters as one edit;
    `words` ignores the order of words and punctuation; `contains` looks for the shorter text within the longer;
    `jaro` and `jaro winkler` suit short names.
    """

    name = "Fuzzy match"
    exits = ("unmatched",)
    facts = ("misses",)
    reach = Reach.TABLE
    example = Example(
        [("with", "Customers"), ("on", "Payer = Name")],
        before=[["Payer"], ["ASH GROVE LTD"], ["Birch & Sun"], ["Cedar"]],
        tables={"Customers": [["Name", "Account"], ["Birch & Son", 7], ["Ash Grove Ltd", 4]]},
        after=[
            ["Payer", "Name", "Account", "Score"],
            ["ASH GROVE LTD", "Ash Grove Ltd", 4, 1.0],
            ["Birch & Sun", "Birch & Son", 7, 0.9091],
            ["Cedar", None, None, None],
        ],
    )

    on: Names = Field(
        description="The text to compare, such as Name or Payer = Name. Any further keys must be equal, which is "
        "also much faster."
    )
    method: Literal["spelling", "typing", "words", "contains", "jaro", "jaro winkler"] = Field(
        default="spelling", description="How likeness is measured."
    )
    threshold: float = Field(default=0.8, ge=0, le=1, description="The least likeness, from 0 to 1 for the same.")
    max_edits: int | None = Field(
        default=None, ge=0, le=1000, description="Instead: the most edits allowed. The score is then their number."
    )
    matches: int = Field(default=1, ge=0, le=1000, description="The most matches for a row, best first. 0 is all.")
    score: str = Field(default="Score", description="The new column for the score.")
    take: Names = take_setting()
    ignore_case: bool = Field(default=True, description="With no, a letter in the other case is an edit.")
    ignore_spaces: bool = Field(default=True, description="With no, stray or doubled spaces are edits.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        left, right = rows.collect(), context.table(self.with_).collect()
        sides = Sides(left.schema, right.schema, str(self.with_), self.ignore_case, self.ignore_spaces)
        keys = sides.keys(self.on, "on")
        if keys[0].dtype != pl.String and {left.schema[keys[0].left], right.schema[keys[0].right]} != {pl.Null}:
            raise ChainsheetError(f"[{keys[0].left}] is not text. Put the text to compare first.", setting="on")
        if self.max_edits is not None and self.method not in ("spelling", "typing"):
            raise ChainsheetError(f"'{self.method}' counts no edits. Use 'threshold' instead.", setting="max edits")
        names = self.added_names(self.take, sides, (key.right for key in keys[1:]), context)
        score = new_name(self.score, [*left.columns, *names.values()], "score")

        pairs = self._pairs(left, right, keys, context)
        alone = unpaired(left, pairs[LEFT])
        context.emit("unmatched", left.lazy().filter(alone))
        context.set_fact("misses", misses := int(alone.sum()))
        if misses:
            context.note(f"{plural(misses, 'row')} found nothing close enough in {self.with_}.")
        pairs = with_lone_left_rows(pairs, alone)
        scores = pairs[_SCORE].round(4) if self.max_edits is None else pairs[_SCORE].cast(pl.Int64)
        return side_by_side(left, right, pairs, names).with_columns(scores.alias(score)).lazy()

    def _pairs(self, left: pl.DataFrame, right: pl.DataFrame, keys: Sequence[Key], context: Context) -> pl.DataFrame:
        """Each distinct text is scored once, against those of the other table that share its other keys."""
        ours, theirs = key_tables(left, right, keys)
        names = ours.columns[1:]
        if self.matches == 1:
            theirs = theirs.unique(names, keep="first", maintain_order=True)
        block = names[1:] or ["1"]
        if not names[1:]:
            ours, theirs = (table.with_columns(pl.lit(0).alias("1")) for table in (ours, theirs))
        queries = ours.unique(names).group_by(block).agg(pl.col("0").alias("queries"), LEFT)
        choices = theirs.group_by(block).agg(pl.col("0").alias("choices"), RIGHT)
        blocks = queries.join(choices, on=block).select("queries", LEFT, "choices", RIGHT)
        work = (blocks[LEFT].list.len().cast(pl.Int64) * blocks[RIGHT].list.len()).sum()
        if work > COMPARISONS:
            raise ChainsheetError(
                f"there are {work:,} pairs of texts to compare, and the limit is {COMPARISONS:,}. Add a key that "
                "must be equal to 'on', such as a postcode.",
                setting="on",
            )
        index = pl.get_index_type()
        found = [pl.DataFrame(schema={LEFT: index, RIGHT: index, _SCORE: pl.Float64})]
        count = 0
        for texts, places, their_texts, their_places in blocks.iter_rows():
            for batch in self._scored(texts, places, their_texts, their_places):
                context.tick()
                refuse_too_many(count := count + batch.height)
                found.append(batch.cast(found[0].schema))
        scored = pl.concat(found)
        scored = scored.sort(_SCORE, RIGHT, descending=[self.max_edits is None, False])
        by_text = scored.join(ours, on=LEFT, maintain_order="left").drop(LEFT)
        return ours.join(by_text, on=names, maintain_order="left_right").select(LEFT, RIGHT, _SCORE)

    def _scored(
        self, texts: list[str], places: list[int], their_texts: list[str], their_places: list[int]
    ) -> Iterator[pl.DataFrame]:
        edits = distance.DamerauLevenshtein if self.method == "typing" else distance.Levenshtein
        scorers: dict[str, tuple[Callable[..., float], int]] = {
            "words": (fuzz.token_sort_ratio, 100),
            "contains": (fuzz.partial_ratio, 100),
            "jaro": (distance.Jaro.similarity, 1),
            "jaro winkler": (distance.JaroWinkler.similarity, 1),
        }
        scorer, full_marks = scorers.get(
            self.method, (edits.normalized_similarity if self.max_edits is None else edits.distance, 1)
        )
        # The slack lets in a score that equals the threshold but for rounding.
        cutoff = max(self.threshold * full_marks - 1e-7, 0) if self.max_edits is None else self.max_edits
        # Two texts of punctuation alone have no words, which must not count as the same words.
        processor = (lambda text: utils.default_process(text) or None) if self.method == "words" else None
        matcher = process.Matcher(their_texts, scorer=scorer, processor=processor)
        ours, theirs = np.array(places), np.array(their_places)
        size = max(_SCORES_AT_ONCE // len(their_texts), 1)
        for start in range(0, len(texts), size):
            some = texts[start : start + size]
            workers = -1 if len(some) * len(their_texts) > _WORTH_THREADS else 1
            if self.matches:
                best = matcher.topk(some, k=self.matches, score_cutoff=cutoff, workers=workers)
                hit = best.indices >= 0
                rows, choices, scores = hit.nonzero()[0], best.indices[hit], best.scores[hit]
            else:
                bounds, choices, scores = matcher.within(some, score_cutoff=cutoff, workers=workers)
                rows = np.repeat(np.arange(len(some)), np.diff(bounds))
            yield pl.DataFrame({LEFT: ours[start + rows], RIGHT: theirs[choices], _SCORE: scores / full_marks})
