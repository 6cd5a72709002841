"""What a package says of itself as a workbook: its sheets, tables and names."""

from msgspec import Struct

from ..model.book import NamedArea
from ..model.cells import Area, split_sheet
from ..model.names import find, suggest
from ..model.problems import ChainsheetError, Refused
from .markup import is_on, local_name, relationship_id, unescape_text
from .package import SAVE_AS_XLSX, Package


class SheetEntry(Struct, frozen=True):
    name: str
    part: str
    position: int
    """Its place among all the tabs, from 0."""
    is_worksheet: bool
    hidden: bool


class Workbook:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.part = next(iter(package.related("", "officeDocument")), "")
        if not self.part or self.part.endswith(".bin") or local_name(package.tree(self.part)) != "workbook":
            raise Refused(f"{package.path.name} is not an .xlsx or .xlsm workbook. {SAVE_AS_XLSX}")
        self.root = package.tree(self.part)
        self.date1904 = is_on(self.root.find("{*}workbookPr"), "date1904")
        links = {link.id: link for link in package.relationships(self.part)}
        self.tabs: dict[str, SheetEntry] = {}
        for position, sheet in enumerate(self.root.iterfind("{*}sheets/{*}sheet")):
            name, link = unescape_text(sheet.get("name", "")), links.get(relationship_id(sheet))
            is_worksheet = link is not None and link.kind == "worksheet"
            hidden = sheet.get("state", "visible") != "visible"
            self.tabs[name] = SheetEntry(name, link.part if link else "", position, is_worksheet, hidden)

    def worksheets(self) -> list[SheetEntry]:
        return [tab for tab in self.tabs.values() if tab.is_worksheet]

    def find_tab(self, name: str) -> SheetEntry | None:
        return self.tabs.get(name) or self.tabs.get(find(name, self.tabs) or "")

    def worksheet(self, name: str) -> SheetEntry:
        tab = self.find_tab(name)
        if tab is None:
            known = [sheet.name for sheet in self.worksheets()]
            raise ChainsheetError(f"there is no sheet '{name}' in {self.package.path.name}.{suggest(name, known)}")
        if not tab.is_worksheet:
            raise ChainsheetError(f"'{tab.name}' is a chart or macro sheet, with no cells. Name another sheet.")
        return tab

    def part_of_kind(self, kind: str) -> str | None:
        """The workbook's `styles`, `sharedStrings` or `calcChain` part."""
        return next(iter(self.package.related(self.part, kind)), None)

    def tables(self, sheet: SheetEntry) -> dict[str, NamedArea]:
        """A sheet's tables, by the name of their part."""
        found = {}
        for part in self.package.related(sheet.part, "table"):
            table = self.package.tree(part)
            if area := Area.parse(table.get("ref", "")):
                name = unescape_text(table.get("displayName") or table.get("name", ""))
                found[part] = NamedArea(name, sheet.name, area, True, table.get("totalsRowCount", "0") != "0")
        return found

    def formula_of(self, name: str) -> str:
        """What a defined name stands for, or "" if there is no such name."""
        return next((formula for each, formula in self.defined_names() if each.lower() == name.lower()), "")

    def defined_names(self) -> list[tuple[str, str]]:
        """Each name and its formula: the workbook's, then those that belong to one sheet."""
        names = self.root.iterfind("{*}definedNames/{*}definedName")
        ordered = sorted(names, key=lambda name: "localSheetId" in name.attrib)
        return [(unescape_text(each.get("name", "")), (each.text or "").removeprefix("=")) for each in ordered]

    def named_areas(self) -> list[NamedArea]:
        """Tables, then the workbook's names, then the names that belong to one sheet."""
        areas = [table for sheet in self.worksheets() for table in self.tables(sheet).values()]
        for name, formula in self.defined_names():
            sheet, address = split_sheet(formula)
            tab, area = self.find_tab(sheet), Area.parse(address or "")
            if tab and tab.is_worksheet and area and not name.startswith("_xlnm."):
                areas.append(NamedArea(name, tab.name, area, False))
        return areas
