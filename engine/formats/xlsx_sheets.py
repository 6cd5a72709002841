"""What an xlsx sheet holds besides values: formulas with no result, and formats that are part of a code."""

import re
from collections.abc import Mapping
from functools import partial

import polars as pl

from ..model.problems import ChainsheetError
from ..values.kinds import Kind
from ..values.lanes import Lanes
from ..values.plain_text import plain_text
from ..xlsx.markup import is_on
from ..xlsx.reading import CellReader
from ..xlsx.workbook import SheetEntry, Workbook
from .grids import Position, Shown
from .options import ReadOptions, Request
from .sheet_scan import SheetScan, cell_styles
lazy from ..formulas import format_with

RECALCULATE = "Open the workbook in Excel and save it"
NO_RESULT = ("has no saved result", RECALCULATE)
_PADDED = re.compile(r"00[0\\\- ]*")


def awaits_calculation(workbook: Workbook) -> bool:
    """Whether a program other than Excel saved it last, and left the calculating to Excel."""
    return is_on(workbook.root.find("{*}calcPr"), "fullCalcOnLoad")


def untrusted_cells(
    workbook: Workbook, sheet: SheetEntry, scan: SheetScan, request: Request
) -> dict[Position, tuple[str, str]]:
    if not scan.formula_cells:
        return {}
    formulas = scan.formulas()
    # Some programs that cannot calculate save 0 for every formula, and ask Excel to start afresh.
    all_zero = (formulas["result"] == "0").all() and awaits_calculation(workbook)
    missing = formulas if all_zero else formulas.filter(pl.col("result").is_null())
    if missing["row"].has_nulls():
        raise ChainsheetError(f"'{sheet.name}' has formulas with no saved result. {RECALCULATE}.")
    untrusted = dict.fromkeys(missing.select("row", "column").rows(), NO_RESULT)
    return (request.stale(workbook, sheet, formulas) if request.stale else {}) | untrusted


def shower(workbook: Workbook, sheet: SheetEntry, options: ReadOptions, request: Request) -> Shown:
    return partial(_shown, workbook, sheet, options, request)


def _shown(
    workbook: Workbook,
    sheet: SheetEntry,
    options: ReadOptions,
    request: Request,
    columns: dict[str, Lanes],
    names: Mapping[int, str],
    rows: pl.Series,
) -> dict[str, Lanes]:
    """A column declared as text, or one whose format shows 417 as 000417, becomes the text that Excel shows."""
    typed = {place: name for place, name in names.items() if columns[name].keys() - {Kind.TEXT}}
    asked = [place for place, name in typed.items() if options.declares_text(name)]
    part = workbook.part_of_kind("styles")
    if not typed or not part or not (asked or b'formatCode="00' in workbook.package.read(part)):
        return columns
    codes = CellReader(workbook).formats
    padded = [style for style, code in codes.items() if _PADDED.fullmatch(code)]
    if not (asked or padded):
        return columns
    styles = cell_styles(workbook, sheet, asked, padded, rows[-1]).filter(pl.col("row").is_in(rows.implode()))
    for place, name in typed.items():
        own = styles.filter(pl.col("column") == place)
        undeclared = options.declaration(name) is None and Kind.WHOLE in columns[name] and own.height
        if place in asked or undeclared:
            formats = rows.replace_strict(
                own["row"], own["style"].replace_strict(codes, default=None), default=None, return_dtype=pl.String
            )
            columns[name] = {Kind.TEXT: _as_shown(columns[name], formats)}
            if place not in asked:
                request.note(f"[{name}] is shown with leading zeros, so it was read as text.")
    return columns


def _as_shown(lanes: Lanes, formats: pl.Series) -> pl.Series:
    codes = [code for code in formats.unique().drop_nulls() if code not in ("General", "@")]
    texts: list[pl.Expr] = []
    for sort, values in lanes.items():
        for code in codes if sort not in (Kind.TEXT, Kind.BOOLEAN) else ():
            texts.append(pl.when(pl.col("format") == code).then(format_with(pl.col(sort), values.dtype, code)))
        texts.append(plain_text(pl.col(sort), values.dtype))
    frame = pl.DataFrame({"format": formats} | {str(sort): values for sort, values in lanes.items()})
    return frame.select(pl.coalesce(texts).alias("shown")).to_series()
