"""Formulas whose saved results no longer hold, because a run has rewritten the cells that they read."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..formulas import cell_references
from ..model.cells import Area
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from ..model.names import fold
from ..model.problems import ChainsheetError
from ..xlsx.workbook import SheetEntry, Workbook
from .sheet_scan import scan_sheet, sheet_pieces

Region = tuple[str, Area]
"""A folded sheet name and an area on it."""
_ROW_OR_NAME = r"""('[^']*'|"[^"]*"|[\w.]+(?::[\w.]+)?!|[\w.]+[\[(])|\b(\$?[A-Z]{1,3})[0-9]+\b"""
"""A cell whose row moves as the formula is filled down, or what may only look like one, such as the sheet Q1."""

_LOOSE_CELL = r"""('[^']*'|"[^"]*"|[\w.]+[!\[(])|(?<![\w$])(\$?[A-Z]{1,3}[0-9]+|[A-Z]{1,3}\$[0-9]+)\b"""
_WHOLE_SHEET = Area(1, 1, EXCEL_ROWS, EXCEL_COLUMNS)


class _Run(Struct, frozen=True):
    """Cells that were filled with one formula."""

    cells: list[tuple[int, int]]
    place: Region
    reads: list[Region]


class _Names:
    """What the workbook's tables and names read. A name that several sheets define reads all that they do."""

    def __init__(self, workbook: Workbook, anywhere: Sequence[Region]) -> None:
        self._anywhere = anywhere
        self._tables = {fold(each.name): each for each in workbook.named_areas() if each.is_table}
        self._formulas: dict[str, list[str]] = {}
        for name, formula in workbook.defined_names():
            self._formulas.setdefault(fold(name), []).append(formula)

    def reads(self, names: Sequence[str], sheet: str) -> list[Region]:
        regions: list[Region] = []
        followed = list(dict.fromkeys(map(fold, names)))
        for name in followed:
            if table := self._tables.get(name):
                regions.append((fold(table.sheet), table.area))
            for formula in self._formulas.get(name, ()):
                areas, further = _references(formula, sheet)
                # A reference with no $ in a name moves with the cell that uses it.
                moves = any(cell for _, cell in re.findall(_LOOSE_CELL, formula))
                regions += [(fold(owner), _WHOLE_SHEET if moves else area) for owner, area in areas]
                followed += [each for each in dict.fromkeys(map(fold, further)) if each not in followed]
        return _reached(regions, [text for name in followed for text in self._formulas.get(name, ())], self._anywhere)


def stale_cells(
    rewritten: Sequence[Region], fix: str, workbook: Workbook, sheet: SheetEntry, formulas: pl.DataFrame
) -> dict[tuple[int, int], tuple[str, str]]:
    """This sheet's formulas that depend on the rewritten cells, at any remove."""
    named = _Names(workbook, rewritten)
    runs = list(_runs(sheet.name, formulas, named, rewritten))
    seen = {fold(sheet.name)}
    for run in runs:
        for name in {name for name, _ in run.reads} - seen:
            seen.add(name)
            if (other := workbook.find_tab(name)) and other.is_worksheet:
                scan = scan_sheet(sheet_pieces(workbook, other))
                runs.extend(_runs(other.name, scan.formulas(), named, rewritten) if scan.formula_cells else ())
    stale, frontier = [], list(rewritten)
    while frontier:
        touched = [any(_meet(read, region) for read in run.reads for region in frontier) for run in runs]
        found = [run for run, hit in zip(runs, touched, strict=True) if hit]
        runs = [run for run, hit in zip(runs, touched, strict=True) if not hit]
        stale += found
        frontier = [run.place for run in found]
    why = ("depends on cells that a run has rewritten since Excel last calculated it", fix)
    return dict.fromkeys(chain.from_iterable(run.cells for run in stale if run.place[0] == fold(sheet.name)), why)


def _meet(first: Region, second: Region) -> bool:
    return first[0] == second[0] and first[1].overlaps(second[1])


def _runs(sheet: str, formulas: pl.DataFrame, named: _Names, anywhere: Sequence[Region]) -> Iterator[_Run]:
    shape = pl.concat_str("column", pl.col("text").str.replace_all(_ROW_OR_NAME, "${1}${2}"), separator=" ")
    # A sum such as =12+7.5 reads no cell.
    sums = pl.col("text").str.contains(r"^[-+*/^%()0-9., ]+$") & pl.col("shared").is_null()
    cells = formulas.drop_nulls("row").remove(sums).with_columns(run=pl.coalesce("shared", shape))
    farthest = _farthest(cells)
    for run, rows, columns in cells.group_by("run", maintain_order=True).agg("row", "column").rows():
        box, texts = Area(min(rows), min(columns), max(rows), max(columns)), farthest.get(run, [])
        references = [_references(text, sheet) for text in texts]
        # Only the first cell of a shared formula has its text. The others read as far again as they reach.
        down, across = (box.height - 1, box.width - 1) if len(texts) == 1 else (0, 0)
        reads = [
            (name, replace(area, bottom=area.bottom + down, right=area.right + across))
            for name, area in _swept([areas for areas, _ in references])
        ]
        reads += named.reads([name for _, names in references for name in names], sheet)
        yield _Run(list(zip(rows, columns, strict=True)), (fold(sheet), box), _reached(reads, texts, anywhere))


def _references(formula: str, sheet: str) -> tuple[list[tuple[str, Area]], list[str]]:
    try:
        return cell_references(f"={formula}", sheet)[:2]
    except ChainsheetError:
        return [], []


def _reached(regions: list[Region], formulas: Sequence[str], anywhere: Sequence[Region]) -> list[Region]:
    """With what these formulas can reach beyond the regions that they name."""
    if any("OFFSET(" in text.upper() for text in formulas):
        regions = [(name, _WHOLE_SHEET) for name, _ in regions]
    return [*regions, *anywhere] if any("INDIRECT(" in text.upper() for text in formulas) else regions


def _farthest(cells: pl.DataFrame) -> dict[str, list[str]]:
    """For each run, the formulas in which one of its references is at its highest or its lowest."""
    text, number = pl.col("text"), pl.col("number")
    rows = pl.element().str.extract("([0-9]+)$").cast(pl.Int64, strict=False).fill_null(0)
    numbered = (
        cells.drop_nulls("text")
        .select("run", text, number=text.str.extract_all(_ROW_OR_NAME).list.eval(rows))
        .with_columns(place=pl.int_ranges(number.list.len()))
        .explode("number", "place", empty_as_null=True)
        .with_columns(number.fill_null(0))
    )
    ends = numbered.group_by("run", "place").agg(low=text.get(number.arg_min()), high=text.get(number.arg_max()))
    return dict(ends.unpivot(["low", "high"], index="run").group_by("run").agg(pl.col("value").unique()).rows())


def _swept(formulas: list[list[tuple[str, Area]]]) -> list[Region]:
    """All that each reference passes over, from one of these formulas to another."""
    # An area that a formula names twice is listed once, and then places do not match.
    in_step = len(set(map(len, formulas))) == 1
    swept: dict[tuple[int, str, int, int], Area] = {}
    for areas in formulas:
        for place, (name, area) in enumerate(areas):
            key = (place if in_step else 0, fold(name), area.left, area.right)
            known = swept.get(key, area)
            swept[key] = replace(area, top=min(area.top, known.top), bottom=max(area.bottom, known.bottom))
    return [(name, area) for (_, name, _, _), area in swept.items()]
