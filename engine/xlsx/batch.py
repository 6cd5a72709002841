"""A batch of changes in progress: the workbook's draft, and the sheets that have been opened in it."""

from collections.abc import Iterator
from functools import cached_property

from ..model.problems import Refused
from .blank import WORKSHEET
from .draft import SPREADSHEET_TYPE, Draft
from .markup import DECLARATION, Element, add, assign, ensure, escape_attribute, is_on
from .package import Package
from .reading import CellReader
from .row_heights import fit_rows
from .rules import USE_A_COPY, check_sheet_name
from .sheet import Sheet
from .styles import Styles
from .workbook import SheetEntry, Workbook

_ORDER = """bookViews sheets functionGroups externalReferences definedNames calcPr oleSize customWorkbookViews
    pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr webPublishObjects extLst""".split()  # noqa: SIM905


class Batch:
    def __init__(self, package: Package, heed_protection: bool, is_rehearsal: bool) -> None:
        self.draft = Draft(package)
        self.workbook = Workbook(self.draft)
        self.heed_protection = heed_protection
        self.is_rehearsal = is_rehearsal
        self.notes: list[str] = []
        self._reader = CellReader(self.workbook)
        self._sheets: dict[str, Sheet] = {}

    @cached_property
    def styles(self) -> Styles:
        return Styles(self.draft, self.workbook)

    def sheet(self, name: str) -> Sheet:
        """A sheet to look at. It is saved only if it is marked as changed."""
        entry = self.workbook.worksheet(name)
        if entry.part not in self._sheets:
            with self.draft.explaining_damage():
                self._sheets[entry.part] = Sheet(entry, self.draft.read_sheet(entry.part))
        return self._sheets[entry.part]

    def sheet_to_change(self, name: str) -> Sheet:
        sheet = self.sheet(name)
        if sheet.is_protected and self.heed_protection:
            raise Refused(f"the sheet '{sheet.name}' is protected. Choose Review > Unprotect Sheet, {USE_A_COPY}")
        sheet.changed = True
        return sheet

    def sheets_holding(self, mark: bytes) -> Iterator[Sheet]:
        """The sheets that are open already, and the others whose XML holds this one byte."""
        for entry in self.workbook.worksheets():
            if entry.part in self._sheets or any(mark in chunk for chunk in self.draft.chunks(entry.part)):
                yield self.sheet(entry.name)

    def add_sheet(self, name: str, hidden: bool = False) -> Sheet:
        check_sheet_name(name)
        if is_on(self.workbook.root.find("{*}workbookProtection"), "lockStructure") and self.heed_protection:
            raise Refused(
                f"the structure of {self.draft.path.name} is protected, so the sheet '{name}' cannot be added. "
                f"Switch off Review > Protect Workbook, {USE_A_COPY}"
            )
        draft = self.draft
        part = draft.create("xl/worksheets/sheet{}.xml", SPREADSHEET_TYPE.format("worksheet"), [])
        # A sheet's view must belong to a view of the workbook.
        if not len(views := self.workbook_child("bookViews")):
            add(views, "workbookView")
        tabs = self.workbook_child("sheets")
        number = max((int(tab.get("sheetId", "0")) for tab in tabs.findall("*")), default=0) + 1
        tab = draft.add_pointer(tabs, "sheet", draft.relate(self.workbook.part, "worksheet", part))
        tab.attrib.update({"name": escape_attribute(name), "sheetId": str(number)})
        assign(tab, "state", "hidden" if hidden else None)
        entry = self.workbook.tabs[name] = SheetEntry(name, part, len(self.workbook.tabs), True, hidden)
        xml = WORKSHEET.format(
            main=draft.schema("spreadsheetml/main"), links=draft.schema("officeDocument/relationships")
        )
        self._sheets[part] = Sheet(entry, DECLARATION + xml.encode())
        return self.sheet_to_change(name)

    def workbook_child(self, name: str) -> Element:
        return ensure(self.draft.edit(self.workbook.part), name, _ORDER)

    def recalculate_on_load(self) -> None:
        """Cells have changed, so saved results may be stale, and the saved order of calculation wrong."""
        if not is_on(self.workbook.root.find("{*}calcPr"), "fullCalcOnLoad"):
            self.workbook_child("calcPr").set("fullCalcOnLoad", "1")
        self.draft.drop_related(self.workbook.part, "calcChain")

    def fit_rows(self, sheet: Sheet) -> None:
        """Done late, when the columns have their widths, but before rows change their numbers."""
        if sheet.rows_to_fit:
            fit_rows(sheet, self.styles, self._reader)

    def finished(self) -> Draft:
        for sheet in self._sheets.values():
            if sheet.changed:
                self.fit_rows(sheet)
                self.draft.put(sheet.part, sheet.pieces())
        return self.draft
