"""Wildcards and regular expressions."""

import re

import polars as pl

from ..model.problems import ChainsheetError

_WILD = {"~~": "~", "~*": r"\*", "~?": r"\?", "*": ".*?", "?": "."}
_SPECIAL = {mark: f"\\{mark}" for mark in "\\.+()|[]{}^$"}
# Code points that Unicode keeps out of text, for a program's own use.
_FENCE = "\ufdd0\ufdef"


def has_wildcards(text: str) -> bool:
    return any(mark in text for mark in "*?~")


def wildcard_pattern(text: pl.Expr, *, whole: bool) -> pl.Expr:
    """The regular expression for text in which * is any run of characters and ? is any one."""
    body = text.str.replace_many(_WILD | _SPECIAL, leftmost=True)
    return pl.format("(?is)^{}$" if whole else "(?is){}", body)


def group_in_every_match(text: pl.Expr, pattern: str, group: int) -> pl.Expr:
    """A list, with empty text where the group took no part.

    A match cannot be searched again by itself, since a pattern such as \\B depends on the text around it.
    """
    fenced = text.str.replace_all(pattern, f"{_FENCE}${{{group}}}{_FENCE}")
    return fenced.str.split(_FENCE).list.gather_every(2, offset=1)


def check_regex(pattern: str, setting: str | None = None) -> int:
    """Gives the number of capturing groups. Raises `ChainsheetError` for a pattern that cannot be used."""
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.ComputeError as fault:
        found = re.search(r"^error: (.*)", str(fault), re.MULTILINE)
        cause = found[1] if found else "it is too large"
        advice = "Correct it; a \\ before a mark such as ( or + makes it plain text."
        advice = "Use a (group) to pick out a part." if "look-around" in cause else advice
        message = f"the regular expression '{pattern}' cannot be used: {cause}. {advice}"
        raise ChainsheetError(message, setting=setting) from None
    return len(pl.Series([""]).str.extract_groups(f"({pattern})").struct.fields) - 1
