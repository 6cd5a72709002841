"""Rows on their way to and from a Python function, with no value changed by the trip."""

from collections.abc import Mapping

import polars as pl
lazy import pandas as pd
lazy import pyarrow as pa

from ...model.problems import ChainsheetError
from ...services.sql.columns import series_of
from ...values.column_names import unique_names
from ...values.kinds import DTYPES, kind_of


def to_pandas(rows: pl.DataFrame) -> pd.DataFrame:
    """Whole numbers with blanks would otherwise become floats, and lose digits."""
    frame = rows.to_pandas()
    for values in rows:
        if values.has_nulls() and values.dtype in (pl.Int64, pl.Boolean):
            exact = values.to_pandas(use_pyarrow_extension_array=True)
            frame[values.name] = exact.astype("Int64" if values.dtype == pl.Int64 else "boolean")
    return frame


def from_function(result: object, function: str, before: Mapping[str, pl.DataType]) -> pl.DataFrame:
    if isinstance(result, pl.LazyFrame):
        result = result.collect()
    if isinstance(result, pl.Series):
        result = result.to_frame()
    if isinstance(result, list) and all(isinstance(row, dict) for row in result):
        names = dict.fromkeys(name for row in result for name in row)
        result = pl.DataFrame(_of_objects([row.get(name) for row in result]).alias(str(name)) for name in names)
    if not isinstance(result, pl.DataFrame):
        result = _from_pandas(result, function)
    return pl.DataFrame(_usual(values, before.get(values.name)) for values in result)


def _from_pandas(result: object, function: str) -> pl.DataFrame:
    if isinstance(result, pd.Series):
        result = result.to_frame("value" if result.name is None else result.name)
    if not isinstance(result, pd.DataFrame):
        gave = "nothing" if result is None else f"a {type(result).__name__}"
        raise ChainsheetError(f"{function} returned {gave}. End it with a return of a DataFrame.")
    # The index is data if it has a name, as after groupby, or labels, as after describe.
    named = any(name is not None and name not in result.columns for name in result.index.names)
    labelled = result.index.names == [None] and len(result) and not pd.api.types.is_integer_dtype(result.index)
    frame = result.reset_index(allow_duplicates=True) if named or labelled else result
    labels = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    columns = {}
    for place, name in enumerate(unique_names(labels)):
        values = frame.iloc[:, place]
        if isinstance(values.dtype, pd.CategoricalDtype | pd.PeriodDtype | pd.IntervalDtype) or values.dtype == object:
            columns[name] = _of_objects(values.astype(object).where(values.notna(), None).tolist())
        else:
            columns[name] = pl.from_pandas(values)
    return pl.DataFrame(columns)


def _of_objects(values: list[object]) -> pl.Series:
    try:
        return pl.Series(pa.array(values, from_pandas=True))
    except pa.ArrowException, OverflowError, TypeError:
        return series_of(values)


def _usual(values: pl.Series, before: pl.DataType | None) -> pl.Series:
    """In the one type that the product has for its kind. pandas has no dates, so those are restored."""
    dtype = values.dtype
    if isinstance(dtype, pl.Datetime):
        if before == pl.Date and not dtype.time_zone and (values == values.dt.truncate("1d")).all():
            return values.dt.date()
        return values.dt.cast_time_unit("us")
    if dtype in (pl.Object, pl.Binary):
        return series_of(values.to_list()).alias(values.name)
    if isinstance(dtype, pl.Decimal):
        return values.cast(pl.Decimal(38, dtype.scale))
    if dtype.is_float():
        # Through text, or a 32-bit 0.1 would become 0.100000001490116.
        return (values if dtype == pl.Float64 else values.cast(pl.String).cast(pl.Float64)).fill_nan(None)
    return values.cast(DTYPES.get(kind_of(dtype), dtype))
