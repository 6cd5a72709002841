"""Taking the secrets that a site sent back out of its reply, and out of the table that is read from it."""

import re

import polars as pl

from ..values.column_names import unique_names
from ..values.plain_text import plain_text
from .secrets import MASK, pattern_of


def body_without(secrets: frozenset[str], body: bytes) -> bytes:
    """Only text can be cleaned before it is read, and a bare number in JSON only after."""
    words = frozenset(secret for secret in secrets if not secret.isdecimal())
    if not words or b"\0" in body:
        return body
    pattern = pattern_of(words)
    if not pl.Series([body.decode(errors="replace")]).str.contains(pattern).item():
        return body
    return re.sub(pattern, MASK, body.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def rows_without(secrets: frozenset[str], rows: pl.DataFrame) -> pl.DataFrame:
    """The very same frame if it holds none. A column that holds one becomes text."""
    pattern = pattern_of(secrets)
    numeric = any(secret.isdecimal() for secret in secrets)
    names = unique_names([re.sub(pattern, MASK, name) for name in rows.columns])
    cleaned = {}
    for position, dtype in enumerate(rows.dtypes):
        if dtype in (pl.String, pl.Categorical) or dtype.is_nested() or (numeric and dtype.is_numeric()):
            texts = rows.select(plain_text(pl.nth(position), dtype)).to_series()
            if texts.str.contains(pattern).any():
                cleaned[position] = texts.str.replace_all(pattern, MASK)
    if not cleaned and names == rows.columns:
        return rows
    return pl.DataFrame({name: cleaned.get(place, rows.to_series(place)) for place, name in enumerate(names)})
