"""Whole numbers in a query wrap round in silence, so they get room for a result that is too large to show itself."""

from collections.abc import Sequence

_GROWING = {"+", "-", "sum", "abs"}
_WHOLE_TYPES = {"tinyint", "smallint", "int", "integer", "bigint", "int2", "int4", "int8"}
_CHOOSING = {"case", "if", "coalesce", "ifnull", "nullif", "greatest", "least"}


def may_grow(tokens: Sequence[str]) -> bool:
    words = [token.lower() for token in tokens]
    return any(
        word in _GROWING or (word == "*" and before not in ("select", ",", ".", "("))
        for before, word in zip(["", *words], words, strict=False)
    )


def widened(tokens: Sequence[str]) -> list[str]:
    """polars gives 32 bits to a cast to INT, and to a typed number that becomes a column."""
    words = [token.lower() for token in tokens]
    within, result = [""], []
    for token, before, word, after in zip(tokens, ["", *words], words, [*words[1:], ""], strict=False):
        if word in ("(", "case"):
            within.append(before if word == "(" else word)
        elif within[1:] and word == ("end" if within[-1] == "case" else ")"):
            within.pop()
        if word in _WHOLE_TYPES and (before == ":" or (before == "as" and within[-1].endswith("cast"))):
            token = "HUGEINT"
        elif word.isdecimal() and (within[-1] in _CHOOSING or after == "as"):
            token += "::HUGEINT"
        elif word == "(" and before in ("pow", "power"):
            # No room is enough for a power, so it is a number, as in PostgreSQL.
            token += "1e0 * "
        result.append(token)
    return result
