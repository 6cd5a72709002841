"""From stacked lanes to the columns that the user gets."""

from collections.abc import Callable, Sequence
from functools import reduce

import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from ..model.names import find, no_such_column
from ..model.problems import ChainsheetError
from ..values.appending import widen
from ..values.converting import Declared, misfit_fault
from ..values.faults import Fault
from ..values.hidden import ORIGIN_FILE, ORIGIN_ROW, column, scratch_name
from ..values.inference import Ambiguous, Clues, Contradictory, Note
from ..values.kinds import Kind
from ..values.lanes import LOOSE, Held, as_declared, as_typed, settled
from .headers import DATE, NUMBER, sort_of
from .options import ReadOptions
from .stacking import FILE, FLAW_CODE, FLAW_COLUMN, FLAW_COLUMNS, FLAW_MESSAGE, SHEET, Stack

Reject = Callable[[pl.LazyFrame, Sequence[Fault]], pl.LazyFrame]

_GLANCE = 20
_FEW_CELLS = 4_000_000


class Settlement(Struct):
    values: dict[str, pl.Expr] = field(default_factory=dict)
    """Over the lanes. A declared column is here twice: as it was typed, and converted under a scratch name."""
    sources: dict[str, str] = field(default_factory=dict)
    """The column of the file that each value is made from."""
    converted: dict[str, str] = field(default_factory=dict)
    declared: dict[str, Declared] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    def finish(self, rows: pl.LazyFrame, reject: Reject) -> pl.LazyFrame:
        """From rows of `values` to the good rows in their declared types."""
        good = reject(rows, self.faults) if self.faults else rows
        return good.with_columns(column(scratch).alias(name) for name, scratch in self.converted.items()).drop(
            *self.converted.values(), *FLAW_COLUMNS, strict=False
        )


def origin_labels(options: ReadOptions) -> list[str]:
    return [ORIGIN_FILE, *([FILE] if options.file_column else []), *([SHEET] if options.sheet_column else [])]


def settle(rows: pl.LazyFrame, stack: Stack, options: ReadOptions, clues: Clues, note: Note) -> Settlement:
    result = Settlement()
    for name, declared in options.declared.items():
        found = find(name, stack.columns)
        if found is None and stack.columns:
            raise ChainsheetError(no_such_column(name, stack.columns), setting=f"[{name}]")
        result.declared[found or name] = declared
    if stack.flawed:
        result.values |= {name: column(name) for name in FLAW_COLUMNS}
        where = column(FLAW_CODE).is_not_null()
        result.faults.append(Fault(where, column(FLAW_COLUMN), column(FLAW_CODE), column(FLAW_MESSAGE)))
    # Each look at a lazy table costs time for every column that it has.
    whole = rows.collect() if stack.cells < _FEW_CELLS else None
    for name in stack.columns or result.declared:
        held = Held(name, stack.columns.get(name, {}))
        lanes = [*held.lanes.values(), ORIGIN_FILE]
        own = rows.select(map(column, lanes)) if whole is None else pl.LazyFrame([whole[lane] for lane in lanes])
        result.sources[name] = name
        wanted = result.declared.get(name, Declared(Kind.TEXT) if options.types == "text" else None)
        if wanted is None:
            result.values[name] = _by_origin(own, held, stack, clues, note, None)
            _note_stored_as_text(own, held, note)
            continue
        result.values[name] = as_typed(own, held)
        if wanted.kind is not Kind.TEXT or wanted.format:
            scratch = result.converted[name] = scratch_name()
            result.sources[scratch] = name
            result.values[scratch] = _by_origin(own, held, stack, clues, note, wanted)
            result.faults.append(misfit_fault(column(name), pl.String(), column(scratch), name, wanted.kind))
    labels = {
        "file column": (options.file_column, FILE),
        "sheet column": (options.sheet_column, SHEET),
        "row column": (options.row_column, ORIGIN_ROW),
    }
    for setting, (title, label) in labels.items():
        if title and find(title, result.values):
            raise ChainsheetError(f"there is already a column [{title}]. Choose another name.", setting=setting)
        if title:
            result.values[title] = column(label)
    result.values |= {ORIGIN_FILE: column(ORIGIN_FILE), ORIGIN_ROW: column(ORIGIN_ROW)}
    return result


def _note_stored_as_text(rows: pl.LazyFrame, held: Held, note: Note) -> None:
    if held.lanes.keys() == {Kind.TEXT}:
        texts = rows.select(column(held.lanes[Kind.TEXT])).head(_GLANCE).collect().to_series().drop_nulls()
        if len(texts) and all(sort_of(text) in (NUMBER, DATE) for text in texts):
            note(f"[{held.name}] is stored as text, such as '{texts[0]}', and stays so unless you declare its type.")


def _by_origin(
    rows: pl.LazyFrame, held: Held, stack: Stack, clues: Clues, note: Note, declared: Declared | None
) -> pl.Expr:
    """All files are read alike where they can be, so that one can hold the proof for the others."""

    def of(files: Sequence[str], said: Note) -> pl.Expr:
        own = rows if len(files) == len(stack.origins) else rows.filter(column(ORIGIN_FILE).is_in(files))
        here = replace(clues, points=clues.points and all(stack.origins[file] for file in files))
        return as_declared(own, held, declared, here) if declared else settled(own, held, here, said)

    def dtype_of(value: pl.Expr) -> pl.DataType:
        return rows.select(value.alias("value")).collect_schema()["value"]

    everyone = list(stack.origins)
    groups = [group for way in (True, False) if (group := [one for one in everyone if stack.origins[one] == way])]
    notes: list[str] = []
    try:
        value = of(everyone, notes.append)
        # 1.250 in a file with commas is not settled by a decimal comma in one with semicolons.
        if len(groups) == 1 or LOOSE not in held.lanes or not dtype_of(value).is_numeric():
            for message in notes:
                note(message)
            return value
    except (Ambiguous, Contradictory) as doubt:
        if isinstance(doubt, Contradictory):
            groups = [[file] for file in everyone]
        if len(groups) == 1 or clues.must_prove:
            raise
    values = [of(group, note) for group in groups]
    try:
        dtype = reduce(lambda first, second: widen(first, second, held.name), map(dtype_of, values))
    except ChainsheetError:
        return as_typed(rows, held)
    return pl.coalesce(
        pl.when(column(ORIGIN_FILE).is_in(group)).then(value.cast(dtype))
        for group, value in zip(groups, values, strict=True)
    )
