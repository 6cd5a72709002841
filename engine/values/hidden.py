"""Columns that travel with the rows and that users never see."""

from collections.abc import Iterable
from itertools import count

import polars as pl

HIDDEN = "\ue000"
"""Every hidden name starts with this private-use character, which no real header does."""

ORIGIN_FILE = f"{HIDDEN}file"
"""Text: the file or sheet that a row was read from."""
ORIGIN_ROW = f"{HIDDEN}row"
"""Whole number: the row that Excel would show it on there."""
ORIGINS = (ORIGIN_FILE, ORIGIN_ROW)


_serial = count()


def scratch_name() -> str:
    """A new name for a working column. The runner drops all such columns after each step."""
    return f"{HIDDEN}~{next(_serial)}"


def is_scratch(name: str) -> bool:
    return name.startswith(f"{HIDDEN}~")


def visible(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(HIDDEN)]


def column(name: str) -> pl.Expr:
    """The column of exactly this name. `pl.col` would take `*` and `^...$` for patterns."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


def only_visible[Frame: (pl.DataFrame, pl.LazyFrame)](rows: Frame) -> Frame:
    return rows.drop(name for name in rows.collect_schema() if name.startswith(HIDDEN))


def carried(rows: pl.LazyFrame) -> list[str]:
    """The hidden columns that a row-wise step must keep when it selects columns."""
    return [name for name in rows.collect_schema() if name.startswith(HIDDEN) and not is_scratch(name)]
