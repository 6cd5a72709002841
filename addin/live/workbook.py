"""An open workbook's xlwings objects, for the length of one call on the Excel thread."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

from ...engine.model.book import NamedArea
from ...engine.model.cells import Area, split_sheet
from ...engine.model.names import find, suggest
from ...engine.model.problems import Refused
from .faults import ExcelRefused
from .native import native

OWN_NAME = "_chainsheet_"
_NOT_THE_USERS = (OWN_NAME, "_FilterDatabase", "Print_Area", "Print_Titles")


def area_of(cells: Any) -> Area:
    area = Area.parse(cells.address)
    assert area
    return area


def is_visible(sheet: Any) -> bool:
    """Windows answers -1 for a visible sheet, and 2 for one that only a macro can show."""
    return sheet.visible in (True, -1)


class Workbook:
    def __init__(self, app: Any, book: Any) -> None:
        self.app = app
        self.book = book
        self.notes: list[str] = []
        self.way_back: list[Callable[[], None]] = []
        """What takes back the changes made so far, when called from the last to the first."""
        self.afterwards: list[Callable[[], None]] = []
        """What is left to do once Excel calculates again."""
        self._found: dict[str, tuple[str, Any]] = {}

    @cached_property
    def sheets(self) -> dict[str, Any]:
        return {sheet.name: sheet for sheet in self.book.sheets}

    @cached_property
    def date1904(self) -> bool:
        return native.date1904(self.book)

    def sheet_name(self, name: str) -> str:
        return self._find(name)[0]

    def sheet(self, name: str) -> Any:
        return self._find(name)[1]

    def _find(self, name: str) -> tuple[str, Any]:
        # Listing the sheets costs two calls for each, so Excel is first asked for this one alone.
        if name not in self._found and "sheets" not in vars(self):
            try:
                sheet = self.book.sheets(name)
                if isinstance(spelled := sheet.name, str):
                    self._found[name] = spelled, sheet
            except Exception as error:
                if not isinstance(native.explain(error), ExcelRefused):
                    raise
        if name in self._found:
            return self._found[name]
        if listed := find(name, self.sheets):
            return listed, self.sheets[listed]
        raise Refused(f"there is no sheet '{name}'.{suggest(name, self.sheets)}")

    def cells(self, sheet: str, area: Area) -> Any:
        return self.sheet(sheet).range(str(area))

    def tables(self, sheet: str) -> list[NamedArea]:
        return [
            NamedArea(table.name, self.sheet_name(sheet), area_of(table.range), True, bool(table.show_totals))
            for table in self.sheet(sheet).tables
        ]

    def named_areas(self) -> list[NamedArea]:
        areas = [table for sheet in self.sheets for table in self.tables(sheet)]
        for name, formula in self._defined_names():
            sheet, address = split_sheet(formula)
            area = Area.parse(address or "")
            if area and sheet in self.sheets and not name.startswith(_NOT_THE_USERS):
                areas.append(NamedArea(name, sheet, area, False))
        return areas

    def formula_of(self, name: str) -> str:
        return next((formula for each, formula in self._defined_names() if each.lower() == name.lower()), "")

    def _defined_names(self) -> list[tuple[str, str]]:
        """Each name and its formula: the workbook's, then those that belong to one sheet."""
        names = sorted(((name.name, name.refers_to) for name in self.book.names), key=lambda pair: "!" in pair[0])
        return [(name.rpartition("!")[2], reference.removeprefix("=")) for name, reference in names]

    def recalculate(self) -> None:
        if self.app.calculation == "manual":
            self.app.calculate()

    def settle(self) -> None:
        """The steps refer to this object, and so would keep Excel's objects alive beyond its thread."""
        afterwards, self.afterwards, self.way_back = self.afterwards, [], []
        for step in afterwards:
            step()

    @contextmanager
    def or_else_note(self, note: str) -> Iterator[None]:
        """For what follows a batch, which stands even if Excel refuses this."""
        try:
            yield
        except Exception as error:
            if native.explain(error) is None:
                raise
            self.notes.append(note)

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """Excel neither draws, asks, calculates nor runs macros meanwhile, and is always put back."""
        settings = {"screen_updating": False, "enable_events": False, "display_alerts": False}
        with ExitStack() as stack:
            stack.enter_context(native.hands_off(self.app))
            # One at a time, so that a setting that is refused does not strand the earlier ones.
            for name, value in {**settings, "calculation": "manual"}.items():
                stack.enter_context(self.app.properties(**{name: value}))
            yield

    @contextmanager
    def keeping_place(self) -> Iterator[None]:
        """The workbook and the sheet that the user is looking at are in front again afterwards."""
        book, sheet = self.app.books.active, self.book.sheets.active
        try:
            yield
        finally:
            self.book.impl.activate()
            sheet.impl.activate()
            book.impl.activate()

    @contextmanager
    def in_front(self, name: str) -> Iterator[Any]:
        sheet = self.sheet(name)
        with ExitStack() as stack:
            if not is_visible(sheet):
                stack.callback(setattr, sheet, "visible", sheet.visible)
                sheet.visible = True
            stack.enter_context(self.keeping_place())
            self.bring_forward(sheet)
            yield sheet

    def bring_forward(self, sheet: Any) -> None:
        # xlwings' own `activate` also raises Excel's window above other programs'.
        self.book.impl.activate()
        sheet.impl.activate()
