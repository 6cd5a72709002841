"""Large files in one pass: types come from the first rows, and every block is checked against them."""

from collections.abc import Callable, Iterator

import polars as pl
from msgspec.structs import replace
from polars.io.plugins import register_io_source

from ..model.names import fold
from ..model.problems import ChainsheetError
from ..values.converting import hangs_on_convention
from ..values.hidden import ORIGIN_FILE, column
from ..values.inference import Clues
from ..values.kinds import NUMERIC, Kind
from ..values.lanes import as_typed
from ..values.readings import is_filled
from .ahead import ahead
from .blocks import Block
from .options import ReadOptions
from .settling import Settlement, origin_labels
from .stacking import Stack

Blocks = Callable[[Callable[[str], bool] | None], Iterator[tuple[str, Block]]]


class Misfit(ChainsheetError):
    """The first rows were no guide to the rest, so all must be read before any type is chosen."""


def streamed(
    blocks: Blocks, sample: pl.LazyFrame, stack: Stack, settlement: Settlement, options: ReadOptions, clues: Clues
) -> pl.LazyFrame:
    """Rows of the settlement's values. Columns that the plan does not use are not parsed."""
    lanes = sample.collect_schema()
    known = {name: set(sorts) for name, sorts in stack.columns.items()}
    schema = sample.with_columns(**settlement.values).select(map(column, settlement.values)).collect_schema()
    typed = {name: as_typed(sample, stack.held(name)) for name in known}
    doubts = _doubts(settlement, typed, replace(clues, points=clues.points and all(stack.origins.values())))
    _refuse_doubts(sample.collect(), list(doubts.values()))
    ways = set(stack.origins.values())

    def frames(
        wanted: list[str] | None, where: pl.Expr | None, most: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        names = list(schema) if wanted is None else wanted
        needed = list(dict.fromkeys([*names, *(where.meta.root_names() if where is not None else ())]))
        sources = {settlement.sources[name] for name in needed if name in settlement.sources}
        folded = set(map(fold, sources))
        values = {name: settlement.values[name] for name in needed}
        labels = [label for label in origin_labels(options) if label != ORIGIN_FILE or label in needed]
        guessed = [name for name in needed if name in known and schema[name] != pl.String]
        used = {lane for value in values.values() for lane in value.meta.root_names()}
        used |= {lane for name in sources for lane in stack.columns[name].values()}
        for file, block in ahead(blocks(lambda name: bool({fold(name), fold(options.known_as(name))} & folded))):
            if most is not None and most <= 0:
                return
            raw = stack.frame(file, block, labels)
            grown = stack.columns.keys() != known.keys() or any(
                stack.columns[name].keys() - known[name] for name in sources
            )
            if (
                grown
                or block.points not in ways
                or any(raw.schema.get(lane, lanes[lane]) != lanes[lane] for lane in used)
            ):
                raise Misfit(f"later rows of {file} have other columns or types than the first.")
            raw = raw.with_columns(pl.lit(None, lanes[lane]).alias(lane) for lane in used - set(raw.columns))
            rows = raw.with_columns(**values)
            _refuse_doubts(raw, [doubt for name, doubt in doubts.items() if name in sources])
            for name in guessed:
                present = sum(raw[lane].count() for sort, lane in stack.columns[name].items())
                if (
                    rows[name].count() < present
                    and rows.select((column(name).is_null() & is_filled(typed[name])).any()).item()
                ):
                    raise Misfit(f"later values of [{name}] in {file} are not like the first.")
            if most is not None:
                rows, most = rows.head(most), most - rows.height
            yield (rows if where is None else rows.filter(where)).select(map(column, names))

    return register_io_source(frames, schema=schema, is_pure=True)


def _doubts(settlement: Settlement, typed: dict[str, pl.Expr], clues: Clues) -> dict[str, pl.Expr]:
    """For each declared column, the values that only a look at all its rows could settle."""
    doubts = {}
    for name, declared in settlement.declared.items():
        if declared.kind is Kind.DECIMAL and declared.needs_evidence("any"):
            doubts[name] = pl.lit(True)
        elif declared.needs_evidence(None if clues.points and declared.kind in NUMERIC else clues.locale):
            doubts[name] = hangs_on_convention(typed[name], declared.kind, clues)
    return doubts


def _refuse_doubts(rows: pl.DataFrame, doubts: list[pl.Expr]) -> None:
    if doubts and rows.select(pl.any_horizontal(doubts).any()).item():
        raise Misfit("a declared column needs a look at all its rows.")
