"""Parsing JSON with no digit lost."""

import json
import re
from array import array
from collections.abc import Callable
from functools import partial
from itertools import accumulate, chain, compress
from operator import eq, getitem, itemgetter, ne
from typing import Any

import msgspec
import polars as pl

from ..model.limits import JSON_NESTING
from ..model.problems import ChainsheetError
from .bulk import are, repeated, where
from .number_texts import PLAIN

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_LONG_NUMBER = (
    r"(?:^|[:,\[])\s*-?[0-9.]*(?:[0-9]{13}\.[0-9]|[1-9][0-9.]{18}|\.0*[1-9][0-9]{17}|[0-9][eE][-+]?[0-9]{3})[-+0-9.eE]*"
)
_FRACTION = r"^[:,\[]?\s*(-?[0-9]+(?:\.[0-9]+|(?:\.[0-9]+)?[eE][-+]?[0-9]+))$"
_EXPONENT = re.compile("[eE]")
_ESCAPED_COLON = re.compile(r"\\u003[aA]")
_CONSTANTS = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}
_SHORT = 4_000
_STRAIGHTENED = str.maketrans("“”„\u00a0", '""" ')


class BadJson(ChainsheetError):
    def __init__(self, error: json.JSONDecodeError) -> None:
        self.cause = error.msg.removesuffix(" at").removesuffix(" starting").replace("Expecting", "expected")
        self.cause = self.cause[0].lower() + self.cause[1:]
        near = error.doc[error.pos : error.pos + 20].partition("\n")[0].strip()
        super().__init__(
            f"the JSON is broken at line {error.lineno}, column {error.colno}"
            f"{f' (at {near})' if near else ''}: {self.cause}. Correct it there."
        )


class _Fractions(dict[str, float | str]):
    """The long fractions by their digits. Looking up any other converts it, with no call into Python."""

    __missing__ = float


def parse_json(text: str) -> object:
    """A fraction with more digits than a number can hold comes as text. NaN is a blank."""
    text = text.removeprefix("\ufeff")
    too_deep = ChainsheetError(f"the JSON is nested more than {JSON_NESTING} levels deep. Flatten it first.")
    if _depth(text) > JSON_NESTING and _depth(_STRING.sub("", text)) > JSON_NESTING:
        raise too_deep
    try:
        return _parsed(text)
    except json.JSONDecodeError as error:
        # Word processors and mail programs curl the quotes of JSON that is pasted through them.
        if text[error.pos : error.pos + 1] in ("“", "”", "„", "\u00a0"):
            return parse_json(text.translate(_STRAIGHTENED))
        raise BadJson(error) from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise ChainsheetError("the JSON holds a number thousands of digits long. Put it in quotes.") from None


def _parsed(text: str) -> object:
    fraction = _fraction_reader(text)
    leniently = partial(json.loads, text, strict=False, parse_float=fraction, parse_constant=_CONSTANTS.get)
    try:
        document = msgspec.json.Decoder(float_hook=fraction).decode(text)
    except msgspec.DecodeError, UnicodeError:
        document = leniently()
    if not _has_every_key(document, text):
        _refuse_rival_values(leniently(object_pairs_hook=tuple))
    return document


def _has_every_key(document: object, text: str) -> bool:
    """A parser keeps only the last value of a repeated key, and so loses a colon."""
    try:
        return msgspec.json.encode(document).count(b":") == text.count(":") + len(_ESCAPED_COLON.findall(text))
    except UnicodeError:
        return False


def _fraction_reader(text: str) -> Callable[[str], float | str] | None:
    """None if no fraction is long. A long whole number, such as an id, loses nothing and does not count."""
    # Polars searches far faster than `re`, but takes longer to start than a short text does.
    if len(text) < _SHORT:
        long = list(chain.from_iterable(map(re.compile(_FRACTION).findall, re.findall(_LONG_NUMBER, text))))
    else:
        found = pl.Series([text]).str.extract_all(_LONG_NUMBER).explode(empty_as_null=False)
        long = found.str.extract(_FRACTION).drop_nulls().unique().to_list()
    return _Fractions(zip(long, _fractions(long), strict=True)).__getitem__ if long else None


def _depth(text: str) -> int:
    steps = text.encode(errors="replace").translate(_STEPS, _NOT_BRACKETS)
    return max(accumulate(array("b", steps)), default=0)


def _refuse_rival_values(document: object) -> None:
    """Its objects are tuples of pairs. All those at one depth are checked together."""
    level: list[Any] = [document]
    while level:
        objects = list(compress(level, are(tuple, level)))
        pairs = list(chain.from_iterable(objects))
        keys, values = (list(map(itemgetter(part), pairs)) for part in (0, 1))
        kept = list(map(getitem, repeated(map(dict, objects), map(len, objects)), keys, strict=True))
        rivals = zip(keys, kept, values, strict=True)
        for key, *both in compress(rivals, map(ne, kept, values, strict=True)):
            if ne(*map(_as_parsed, both)):
                raise ChainsheetError(f"an object in the JSON has two values for '{key}'. Remove or rename one.")
        level = [*values, *chain.from_iterable(compress(level, are(list, level)))]


def _as_parsed(value: object) -> object:
    """In which the order of keys means nothing."""
    if isinstance(value, tuple):
        return {key: _as_parsed(inner) for key, inner in value}
    return list(map(_as_parsed, value)) if isinstance(value, list) else value


def _fractions(digits: list[str]) -> list[float | str]:
    """Each as a number if that loses nothing, and otherwise as it is."""
    numbers = list(map(float, digits))
    shown = list(map(repr, numbers))
    sizes = list(map(abs, numbers))
    scientific = zip(
        map(_EXPONENT.search, digits), map((1e-300).__lt__, sizes), map((1e300).__gt__, sizes), strict=True
    )
    safe = zip(map(all, scientific), map(PLAIN.fullmatch, digits), map(eq, shown, digits, strict=True), strict=True)
    return where(map(any, safe), numbers, digits)
