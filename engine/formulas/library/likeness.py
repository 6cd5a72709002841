"""How alike two texts are, in spelling or in sound."""

from string import ascii_uppercase

import polars as pl
lazy from rapidfuzz import distance, process

from ..call import Call
from ..registry import Category
from ..value import TEXT, WHOLE, Value
from .text import subject

function = Category("Text")

# A vowel (0) parts two consonants of one sound, and H and W (-) do not.
_SOUNDS = dict(zip(ascii_uppercase, "0123012-02245501262301-202", strict=True))


@function(
    "EDITDISTANCE(text, other, [swaps])",
    "How many characters must be added, removed or changed to make one text the other. Letter case counts. "
    "With `swaps`, two swapped neighbours are one edit. Not in Excel.",
    'EDITDISTANCE("Smith", "Smythe")',
    "2",
)
def editdistance(call: Call) -> Value:
    pair, swaps = pl.struct(one=subject(call), other=subject(call, 1)), call.option(2, False)

    def count(batch: pl.Series) -> pl.Series:
        scorer = (distance.DamerauLevenshtein if swaps else distance.Levenshtein).distance
        return pl.Series(process.cpdist(*(side.to_list() for side in batch.struct.unnest()), scorer=scorer)).cast(WHOLE)

    return Value(pair.map_batches(count, WHOLE, is_elementwise=True), WHOLE)


@function(
    "SOUNDEX(text)",
    "A code that names which sound alike in English share. Not in Excel.",
    'SOUNDEX("Smythe")',
    "S530",
)
def soundex(call: Call) -> Value:
    letters = call.stage(subject(call).str.normalize("NFD").str.to_uppercase().str.replace_all("[^A-Z]+", ""))
    initial = call.stage(letters.str.head(1))
    sounds = initial.str.replace_many(_SOUNDS) + letters.str.slice(1).str.replace_many(_SOUNDS | {"H": "", "W": ""})
    runs = "|".join(f"({digit}){digit}+" for digit in range(1, 7))
    digits = sounds.str.replace_all(runs, "$1$2$3$4$5$6").str.slice(1).str.replace_all("0", "", literal=True)
    return Value(pl.when(initial != "").then(initial + digits.str.head(3).str.pad_end(3, "0")), TEXT)
