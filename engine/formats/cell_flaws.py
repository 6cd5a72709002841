"""Error cells, and formulas with no result to trust, as the flaws of their rows."""

from itertools import repeat

import polars as pl

from ..model.cells import column_letters
from .blocks import Flaw


def cell_name(sheet: str, row: int, column: int) -> str:
    return f"{column_letters(column)}{row}{_on(sheet)}"


def error_flaws(errors: pl.DataFrame, sheet: str, column: int, name: str) -> dict[int, Flaw]:
    """For the cells of one column, each with its `place` in the block, its `row` and its `code`."""
    code = pl.col("code")
    fix = pl.concat_str(pl.lit(f"Mend the cell, declare [{name}] as text, list "), code, pl.lit(" in blanks"))
    return _flaws(errors, code, pl.format("{} holds {}", _names(sheet, column), code), fix, name)


def formula_flaws(formulas: pl.DataFrame, sheet: str, column: int, name: str) -> dict[int, Flaw]:
    """Likewise, but each has a `fault` and a `fix`."""
    message = pl.format("the formula in {} {}", _names(sheet, column), "fault")
    return _flaws(formulas, pl.lit("no result"), message, pl.col("fix"), name)


def _flaws(cells: pl.DataFrame, code: pl.Expr, message: pl.Expr, fix: pl.Expr, name: str) -> dict[int, Flaw]:
    places, *parts = map(pl.Series.to_list, cells.select("place", code=code, message=message, fix=fix))
    return dict(zip(places, map(Flaw, *parts, repeat(name)), strict=True))


def _names(sheet: str, column: int) -> pl.Expr:
    return pl.concat_str(pl.lit(column_letters(column)), "row", pl.lit(_on(sheet)))


def _on(sheet: str) -> str:
    return f" on '{sheet}'" if sheet else ""
