"""Putting tables one below another, with columns matched by name and types widened without loss."""

from collections.abc import Iterable, Sequence

import polars as pl

from ..model.names import fold
from ..model.problems import ChainsheetError
from .kinds import DTYPES, NUMERIC, Kind, kind_of


def append_by_name(frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """Columns come in the order and spelling in which they are first met, and are blank where missing."""
    if len(frames) < 2:
        return frames[0] if frames else pl.LazyFrame()
    layouts = [tuple(frame.collect_schema().items()) for frame in frames]
    distinct = list(dict.fromkeys(layouts))
    if len(distinct) == 1:
        return pl.concat(frames)
    renames = dict(zip(distinct, match_names([name for name, _ in layout] for layout in distinct), strict=True))
    schema: dict[str, pl.DataType] = {}
    for layout in distinct:
        for name, (_, dtype) in zip(renames[layout], layout, strict=True):
            schema[name] = widen(schema.get(name, dtype), dtype, name)
    selections = {layout: _conformed(renames[layout], layout, schema) for layout in distinct}
    return pl.concat(
        frame.with_columns(selections[layout]).select(pl.selectors.by_name(list(schema)))
        for frame, layout in zip(frames, layouts, strict=True)
    )


def match_names(headers: Iterable[Sequence[str]]) -> list[list[str]]:
    """Each header with its names spelt as they first were, whatever their case and spaces."""
    known: dict[str, list[str]] = {}
    matched = []
    for header in headers:
        names: list[str] = []
        taken = set(header)
        for name in header:
            alike = known.setdefault(fold(name), [])
            if name in alike:
                names.append(name)
            elif len(alike) == 1 and alike[0] not in taken:
                names.append(alike[0])
                taken.add(alike[0])
            else:
                names.append(name)
                alike.append(name)
        matched.append(names)
    return matched


def widen(first: pl.DataType, second: pl.DataType, name: str) -> pl.DataType:
    """The type that holds the values of both."""
    kinds = {kind_of(first), kind_of(second)}
    if first == second or second == pl.Null:
        return first
    if first == pl.Null:
        return second
    if kinds <= NUMERIC:
        if Kind.NUMBER in kinds:
            return pl.Float64()
        scales = [dtype.scale for dtype in (first, second) if isinstance(dtype, pl.Decimal)]
        return pl.Decimal(38, max(scales)) if scales else pl.Int64()
    if kinds <= {Kind.DATE, Kind.DATETIME}:
        return DTYPES[Kind.DATETIME]
    if isinstance(first, pl.List | pl.Array) and isinstance(second, pl.List | pl.Array):
        return pl.List(widen(_instance(first.inner), _instance(second.inner), name))
    if isinstance(first, pl.Struct) and isinstance(second, pl.Struct):
        fields: dict[str, pl.DataType] = {}
        for field in (*first.fields, *second.fields):
            dtype = _instance(field.dtype)
            fields[field.name] = widen(fields.get(field.name, dtype), dtype, f"{name}.{field.name}")
        return pl.Struct(fields)
    if len(kinds) == 1:
        return DTYPES[kinds.pop()]
    raise ChainsheetError(
        f"[{name}] is {kind_of(first)} in one table and {kind_of(second)} in another, so they cannot be "
        f"appended. Give [{name}] one type in both, with Convert or in the step that reads it."
    )


def _instance(dtype: pl.DataType | type[pl.DataType] | pl.datatypes.DataTypeClass) -> pl.DataType:
    return dtype if isinstance(dtype, pl.DataType) else dtype()


def _conformed(
    names: Sequence[str], layout: Sequence[tuple[str, pl.DataType]], schema: dict[str, pl.DataType]
) -> list[pl.Expr]:
    """What must be added to a table, or replaced in it, for it to have every column of `schema`."""
    own = dict(layout)
    places = {name: place for place, name in enumerate(names)}
    return [
        _cast(pl.nth(places[name]), layout[places[name]][1], dtype).alias(name)
        if name in places
        else pl.lit(None, dtype).alias(name)
        for name, dtype in schema.items()
        if name not in own or own[name] != dtype
    ]


def _cast(values: pl.Expr, old: pl.DataType, new: pl.DataType) -> pl.Expr:
    """A cast that matches the fields of records by name."""
    if old == new:
        return values
    if isinstance(old, pl.Struct) and isinstance(new, pl.Struct):
        had = {field.name: (place, _instance(field.dtype)) for place, field in enumerate(old.fields)}
        fields = [
            _cast(values.struct[had[field.name][0]], had[field.name][1], _instance(field.dtype))
            if field.name in had
            else pl.lit(None, field.dtype)
            for field in new.fields
        ]
        record = pl.struct(value.alias(field.name) for value, field in zip(fields, new.fields, strict=True))
        return pl.when(values.is_not_null()).then(record)
    if isinstance(old, pl.List) and isinstance(new, pl.List):
        return values.list.eval(_cast(pl.element(), _instance(old.inner), _instance(new.inner)))
    return values.cast(new)
