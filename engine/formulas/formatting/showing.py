"""The text that Excel shows."""

import polars as pl

from .plain import as_text, general_number


def format_with(expr: pl.Expr, dtype: pl.DataType, code: str) -> pl.Expr:
    return expr.dt.to_string(code.replace("yyyy", "%Y").replace("mm", "%m").replace("dd", "%d"))


def show(value: object, number_format: str = "General") -> str:
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, float):
        return general_number(value)
    series = pl.Series([value])
    return str(series.to_frame().select(as_text(pl.first(), series.dtype)).item())
