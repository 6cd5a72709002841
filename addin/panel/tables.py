"""Rows for the page. Every value goes as text, since a browser would round a long number."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import polars as pl

from ...engine.actions.base import Rows
from ...engine.model.report import ColumnProfile
from ...engine.values.hidden import column, only_visible
from ...engine.values.kinds import NUMERIC, kind_of
from ...engine.values.plain import shown_text
from ...engine.values.plain_text import plain_text

Json = dict[str, Any]

SHOWN_ROWS = 100
_SHOWN_CHARACTERS = 500


def table_of(rows: pl.DataFrame, total: int, profiles: Sequence[ColumnProfile] = ()) -> Json:
    rows = only_visible(rows).head(SHOWN_ROWS)
    texts = rows.select(
        plain_text(column(name), dtype).str.head(_SHOWN_CHARACTERS).alias(name) for name, dtype in rows.schema.items()
    )
    described = {profile.name: _profile(profile) for profile in profiles}
    columns = [
        {"name": name, "type": kind_of(dtype), "numeric": kind_of(dtype) in NUMERIC, "profile": described.get(name)}
        for name, dtype in rows.schema.items()
    ]
    return {"columns": columns, "rows": texts.rows(), "total": total}


def example_table(rows: Rows) -> Json:
    """An example's sheet may have rows of any length."""
    header, *body = zip(*zip_longest(*rows), strict=True)
    columns = [
        {"name": shown_text(name), "numeric": any(type(row[position]) in (int, float) for row in body)}
        for position, name in enumerate(header)
    ]
    return {"columns": columns, "rows": [list(map(shown_text, row)) for row in body]}


def _profile(profile: ColumnProfile) -> str:
    span = "" if profile.minimum is None else f", from {shown_text(profile.minimum)} to {shown_text(profile.maximum)}"
    return f"{profile.blanks:,} blank, {profile.distinct:,} distinct{span}"[:_SHOWN_CHARACTERS]
