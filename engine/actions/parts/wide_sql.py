"""Whole numbers in a query wrap round in silence, so they get room for a result that is too large to show itself."""

from collections.abc import Sequence

_GROWING = {"+", "-", "sum", "abs"}
_WHOLE_TYPES = {"tinyint", "smallint", "int", "integer", "bigint", "int2", "int4", "int8"}
_CHOOSING = {"case", "if(", "coalesce(", "ifnull(", "nullif(", "greatest(", "least("}


def may_grow(tokens: Sequence[str]) -> bool:
    words = [token.lower() for token in tokens]
    return any(
        word in _GROWING or (word == "*" and before not in ("select", ",", ".", "("))
        for before, word in zip(["", *words], words, strict=False)
    )


def widened(tokens: Sequence[str]) -> list[str]:
    """polars gives 32 bits to a cast to INT, and to a typed number that becomes a column.

    An expression must come out alike wherever it stands, or GROUP BY would not know it again.
    """
    words = [token.lower() for token in tokens]
    within, result = [""], []
    is_constant = False
    for token, before, word, after in zip(tokens, ["", *words], words, [*words[1:], ""], strict=False):
        closed = ""
        if word == "case":
            within.append(word)
        elif word == "(":
            within.append(f"{before}(")
        elif within[1:] and word == ("end" if within[-1] == "case" else ")"):
            closed = within.pop()
        is_constant = word in ("select", "distinct", ",") or (is_constant and (word.isdecimal() or word in "+-*"))
        is_column = within[-1] in _CHOOSING or (is_constant and after == "as")
        ends_cast = (before == ":" and word in _WHOLE_TYPES and after != "[") or (
            closed.endswith("cast(") and before in _WHOLE_TYPES
        )
        if ends_cast or (word.isdecimal() and is_column and before != "interval"):
            token += "::HUGEINT"
        elif word == "(" and before in ("pow", "power"):
            # No room is enough for a power, so it is a number, as in PostgreSQL.
            token += "1e0 * "
        result.append(token)
    return result
