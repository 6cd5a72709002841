"""A Book that is nowhere, holding a chain of one step, so that a file can be read with no workbook."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..model.book import NamedArea, Saved
from ..model.cells import Area, Cell, Grid
from ..model.chain import CHAIN_PREFIX, PARAMETERS_SHEET, Header
from ..model.changes import Change
from ..model.problems import Refused


class LoneStepBook:
    chain = "Peek"
    live = False

    def __init__(self, folder: Path, action: str, settings: Mapping[str, str], texts: Mapping[str, str]) -> None:
        """`texts` are parameters that stay text."""
        self.path = folder / self.chain
        steps = [["" if at else action, *setting] for at, setting in enumerate(settings.items())]
        parameters = [[name, text, "text"] for name, text in {**texts, "preview cache": "no"}.items()]
        self._sheets: dict[str, list[list[str]]] = {
            CHAIN_PREFIX + self.chain: [[Header.ACTION, Header.SETTING, Header.VALUE], *steps],
            PARAMETERS_SHEET: [["Name", "Value", "Type"], *parameters],
        }

    def sheet_names(self) -> list[str]:
        return list(self._sheets)

    def named_areas(self) -> list[NamedArea]:
        return []

    def formula_of(self, name: str) -> str:
        return ""

    def read_grid(self, sheet: str, area: Area | None = None) -> Grid:
        rows = enumerate(self._sheets[sheet], 1)
        return Grid(sheet, {row: {at: Cell(text) for at, text in enumerate(texts, 1) if text} for row, texts in rows})

    def data_file(self, sheet: str) -> Path:
        raise Refused("there is no workbook to read a sheet from. Give a file's path.")

    def check(self, changes: Sequence[Change]) -> None:
        self.apply(changes)

    def apply(self, changes: Sequence[Change]) -> Saved:
        raise Refused("there is no workbook to write to.")
