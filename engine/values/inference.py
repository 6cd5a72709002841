"""Giving text a type, only where every value fits and nothing is lost.

A few values suggest a reading, which is then tried on the whole column. Those that it cannot read join
the sample, and so on until one reading fits all or none is left.
"""

from collections.abc import Callable, Sequence
from itertools import chain

import polars as pl
from msgspec import Struct

from ..model.problems import ChainsheetError
from .date_texts import ORDER_NAMES, clock_readings, date_readings, looks_like_date
from .locales import conventions_of
from .number_texts import looks_like_number, number_readings
from .readings import Reading, is_filled

Note = Callable[[str], None]

TEXT = pl.nth(0)
"""The functions here take a table of one column."""
BLANK = Reading(pl.Null(), "blank", lambda text: pl.lit(None))
_SAMPLE = 40
_TRUTHS = {"true": True, "false": False}
_TRUTH = Reading(
    pl.Boolean(),
    "plain",
    lambda text: text.str.strip_chars().str.to_lowercase().replace_strict(_TRUTHS, default=None),
)


class Ambiguous(ChainsheetError):
    """Every value of a column reads two ways."""


class Contradictory(ChainsheetError):
    """Some values of a column read only one way, and some only another."""


class Clues(Struct, frozen=True):
    """What decides where a column's own values do not."""

    locale: str | None = None
    points: bool = False
    """The file's format is one in which 1.250 has a decimal point."""
    provisional: bool = False
    """These are only the first rows, shown in a preview, and later ones may hold the proof."""
    must_prove: bool = False
    """These are only the first rows, and the reading chosen will be used for the rest."""


def ignore(message: str) -> None: ...


def infer_series(texts: pl.Series, locale: str | None = None, note: Note | None = None) -> pl.Series:
    frame = texts.to_frame()
    reading = infer(frame.lazy(), texts.name, Clues(locale), note or ignore)
    if reading is None or reading is BLANK:
        return texts
    return frame.with_columns(reading.parse(TEXT).alias(texts.name)).to_series()


def infer(texts: pl.LazyFrame, name: str, clues: Clues, note: Note) -> Reading | None:
    """How to read the column, or None if it stays text."""
    sample = misfits(texts, BLANK)
    if not sample:
        return BLANK
    tried: list[list[Reading]] = []
    odd: list[list[str]] = []
    while (rivals := _suggested(sample, clues.locale)) and rivals not in tried:
        tried.append(rivals)
        odd = [misfits(texts, reading) for reading in rivals]
        if fitting := [reading for reading, values in zip(rivals, odd, strict=True) if not values]:
            chosen = choose(texts, name, fitting, clues, note)
            if chosen.note:
                note(f"[{name}] was read as {chosen.note}.")
            return chosen
        sample = list(dict.fromkeys(value for values in (sample, *odd) for value in values))
    if len(rivals) > 1:
        odd = [misfits(texts, *rivals)]
        if not odd[0]:
            raise contradiction(texts, name, rivals)
    if culprit := _culprit(sample, [value for values in odd for value in values], clues.locale):
        note(f"[{name}] stays text, because of '{culprit}'.")
    return None


def misfits(texts: pl.LazyFrame, *readings: Reading) -> list[str]:
    """The first few values that none of these can read."""
    unread = texts.filter(TEXT.is_not_null(), *(one.parse(TEXT).is_null() for one in readings if one != BLANK))
    values = unread.head(_SAMPLE).collect().to_series().to_list()
    if len(values) == _SAMPLE and not any(map(str.strip, values)):
        values = unread.filter(is_filled(TEXT)).head(_SAMPLE).collect().to_series().to_list()
    return list(dict.fromkeys(filter(str.strip, values)))


def choose(texts: pl.LazyFrame, name: str, rivals: Sequence[Reading], clues: Clues, note: Note) -> Reading:
    """One of the readings that the values leave possible."""
    first = rivals[0]
    differs = [first.parse(TEXT) != rival.parse(TEXT) for rival in rivals[1:]]
    example = _first(texts, pl.any_horizontal(differs)) if differs else None
    if example is None:
        if differs and clues.must_prove:
            raise Ambiguous(f"the first rows do not show how to read [{name}].")
        return first
    by_convention = {reading.convention: reading for reading in rivals}
    if "." in by_convention and clues.points and "," not in example:
        return by_convention["."]
    if clues.locale:
        conventions = conventions_of(clues.locale)
        if chosen := by_convention.get(conventions.decimal_mark) or by_convention.get(conventions.date_order):
            return chosen
    if "." in by_convention and "," in example and example.lstrip("-( ").startswith(("$", "£")):
        return by_convention["."]
    if "." in by_convention:
        ways, examples = "with a decimal point or a decimal comma", "en-GB for 1,234.5 or de-DE for 1.234,5"
    else:
        ways = " or ".join(ORDER_NAMES[order] for order in by_convention)
        examples = "en-GB for day first or en-US for month first"
    doubt = f"'{example.strip()}' in [{name}] can be read {ways}"
    if clues.provisional:
        note(f"{doubt}. It is shown the first way, and a run looks for proof in the other rows.")
        return first
    raise Ambiguous(
        f"{doubt}, and no value in the column shows which. Set locale ({examples}), or declare [{name}] as text."
    )


def contradiction(texts: pl.LazyFrame, name: str, rivals: Sequence[Reading]) -> Contradictory:
    readable = pl.any_horizontal(reading.parse(TEXT).is_not_null() for reading in rivals)
    examples = dict.fromkeys(_first(texts, readable & one.parse(TEXT).is_null()) for one in rivals)
    shown = " and ".join(f"'{example}'" for example in examples)
    what = "decimal marks" if rivals[0].convention in ".," else "orders of day and month"
    return Contradictory(
        f"[{name}] mixes {what}: it holds {shown}. Correct the values, declare [{name}] as text, or declare "
        "its type and set locale, which makes the others bad rows."
    )


def _first(texts: pl.LazyFrame, where: pl.Expr) -> str | None:
    return next(iter(texts.filter(where).head(1).collect().to_series()), None)


def _suggested(sample: Sequence[str], locale: str | None) -> list[Reading]:
    if all(text.strip().lower() in _TRUTHS for text in sample):
        return [_TRUTH]
    if len(sample[0]) > 80 or not any(map(str.isdigit, sample[0])):
        return []
    return number_readings(sample) or date_readings(sample, locale) or clock_readings(sample)


def _culprit(sample: Sequence[str], unread: Sequence[str], locale: str | None) -> str | None:
    """The value that keeps a column of what are mostly numbers or dates from being one."""
    texts = [text.strip()[:80] for text in sample]
    for looks_right in (looks_like_date, looks_like_number):
        if 2 * sum(map(looks_right, texts)) >= len(texts):
            odd = [text for text in texts if not looks_right(text) or not _suggested([text], locale)]
            clashing = (text for end, text in enumerate(texts, 1) if not _suggested(texts[:end], locale))
            return next(chain(odd, unread, clashing), texts[-1])
    return None
