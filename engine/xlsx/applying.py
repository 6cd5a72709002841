"""From a batch of changes to the draft of a workbook that has them."""

from collections.abc import Callable, Sequence
from typing import Any

from lxml import etree

from ..model import changes
from . import cell_changes, cell_rules, pictures, row_changes, sheet_changes
from .batch import Batch
lazy from .table_writing import write_table

_HANDLERS: dict[type, Callable[[Batch, Any], None]] = {
    changes.AddSheet: sheet_changes.add_sheet,
    changes.ClearSheet: sheet_changes.clear_sheet,
    changes.SetCells: cell_changes.set_cells,
    changes.StyleCells: cell_changes.style_cells,
    changes.InsertRows: row_changes.insert_rows,
    changes.DeleteRows: row_changes.delete_rows,
    changes.MoveRows: row_changes.move_rows,
    changes.SetLinks: cell_changes.set_links,
    changes.SetValidation: cell_rules.set_validation,
    changes.SetHighlights: cell_rules.set_highlights,
    changes.SetColumns: sheet_changes.set_columns,
    changes.OutlineRows: sheet_changes.outline_rows,
    changes.FreezeRows: sheet_changes.freeze_rows,
    changes.SetFilter: sheet_changes.set_filter,
    changes.DefineName: sheet_changes.define_name,
    changes.PlacePicture: pictures.place_picture,
    # Only this change needs polars, so its lazy import waits for the call.
    changes.WriteTable: lambda batch, change: write_table(batch, change),
}


def apply_changes(batch: Batch, wanted: Sequence[changes.Change]) -> None:
    for change in wanted:
        # Rows are parsed only as they are needed, so broken ones come to light here.
        with batch.draft.explaining_damage((etree.XMLSyntaxError,)):
            _HANDLERS[type(change)](batch, change)
