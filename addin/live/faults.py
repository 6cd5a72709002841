"""The ways in which Excel says no."""

from ...engine.model.problems import ChainsheetError, Refused


class ExcelBusy(Refused):
    def __init__(self) -> None:
        super().__init__(
            "Excel is busy: a cell is being edited, or a dialog is open. Press Enter or Esc there, and try again."
        )


class ExcelGone(ChainsheetError):
    def __init__(self, workbook: str = "the workbook") -> None:
        super().__init__(f"{workbook} is no longer open in Excel under that name. Open it, and try again.")


class ExcelRefused(ChainsheetError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"Excel refused a request: {reason.strip().rstrip('.')}.")
