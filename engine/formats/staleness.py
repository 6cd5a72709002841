"""Formulas whose saved results no longer hold, because a run has rewritten the cells that they read."""

from collections.abc import Iterator, Sequence

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..formulas import cell_references
from ..model.cells import Area
from ..model.names import fold
from ..model.problems import ChainsheetError
from ..xlsx.workbook import SheetEntry, Workbook
from .sheet_scan import scan_sheet

Region = tuple[str, Area]
"""A folded sheet name and an area on it."""


class _Run(Struct, frozen=True):
    """Cells that were filled with one formula."""

    cells: list[tuple[int, int]]
    place: Region
    reads: list[Region]


def stale_cells(
    rewritten: Sequence[Region], fix: str, workbook: Workbook, sheet: SheetEntry, formulas: pl.DataFrame
) -> dict[tuple[int, int], tuple[str, str]]:
    """This sheet's formulas that depend on the rewritten cells, at any remove."""
    named = {fold(each.name): (fold(each.sheet), each.area) for each in reversed(workbook.named_areas())}
    runs = list(_runs(sheet.name, formulas, named))
    seen = {fold(sheet.name)}
    for run in runs:
        for name in {name for name, _ in run.reads} - seen:
            seen.add(name)
            if (other := workbook.find_tab(name)) and other.is_worksheet:
                scan = scan_sheet(workbook, other)
                runs.extend(_runs(other.name, scan.formulas(), named) if scan.formula_cells else ())
    stale, frontier = [], list(rewritten)
    while frontier:
        touched = [any(_meet(read, region) for read in run.reads for region in frontier) for run in runs]
        found = [run for run, hit in zip(runs, touched, strict=True) if hit]
        runs = [run for run, hit in zip(runs, touched, strict=True) if not hit]
        stale += found
        frontier = [run.place for run in found]
    why = ("depends on cells that a run has rewritten since Excel last calculated it", fix)
    return {cell: why for run in stale if run.place[0] == fold(sheet.name) for cell in run.cells}


def _meet(first: Region, second: Region) -> bool:
    return first[0] == second[0] and first[1].overlaps(second[1])


def _runs(sheet: str, formulas: pl.DataFrame, named: dict[str, Region]) -> Iterator[_Run]:
    shape = pl.concat_str("column", pl.col("text").str.replace_all(r"\b(\$?[A-Z]{1,3})[0-9]+\b", "${1}"), separator=" ")
    grouped = formulas.drop_nulls("row").group_by(pl.coalesce("shared", shape).alias("run"), maintain_order=True)
    texts = pl.col("text").drop_nulls()
    for _, rows, columns, first, last in grouped.agg("row", "column", first=texts.first(), last=texts.last()).rows():
        box = Area(min(rows), min(columns), max(rows), max(columns))
        try:
            (areas, names, _), (last_areas, _, _) = (cell_references(f"={text}", sheet) for text in (first, last))
        except ChainsheetError:
            areas, last_areas, names = [], [], []
        # Only the first cell of a shared formula has its text. The others read as far again as they reach.
        down, across = (box.height - 1, box.width - 1) if first == last else (0, 0)
        ends = last_areas if len(last_areas) == len(areas) else areas
        reads = [
            (
                fold(name),
                replace(
                    area,
                    top=min(area.top, end.top),
                    bottom=max(area.bottom, end.bottom) + down,
                    right=area.right + across,
                ),
            )
            for (name, area), (_, end) in zip(areas, ends, strict=True)
        ]
        reads += [named[fold(name)] for name in names if fold(name) in named]
        yield _Run(list(zip(rows, columns, strict=True)), (fold(sheet), box), reads)
