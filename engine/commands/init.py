"""Starting a workbook: from nothing, from a template or from an export. Nothing of the user's is overwritten."""

import shutil
import tomllib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from ..model.book import Book
from ..model.cells import Cell, CellRef, Grid
from ..model.chain import ACTIONS_SHEET, CHAIN_PREFIX
from ..model.changes import AddSheet, DefineName, Position
from ..model.names import find, fold, suggest
from ..model.problems import Refused
from ..sheets.exported import Exported, from_text
from ..sheets.layout import CHAIN_TAB, SETUP_TAB, listing_look, range_look
from ..sheets.reading import read_definitions
from ..sheets.welcome import WELCOME_SHEET, About, new_workbook_with_chart, welcome
from ..values.publishing import explaining_write_faults, publishing
from ..xlsx.blank import new_workbook
from ..xlsx.file_book import FileBook
from ..xlsx.references import Reference, rewrite
from .editing import DraftBook, TidyChains
from .editing.snapshot import is_chain_sheet, writing
from .opening import open_book
lazy from .tree import tree

TEMPLATES = Path(__file__).parents[2] / "templates"

_STARTER, _STARTER_RESULT = "Starter", "Starter result"


class Started(Struct, frozen=True):
    path: Path
    created: bool
    """Whether the workbook is new."""
    sheets: tuple[str, ...] = ()
    """Those that were added."""
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()


def template_names() -> list[str]:
    return sorted(file.parent.name for file in TEMPLATES.glob("*/about.toml"))


def about_template(name: str) -> About:
    return About.model_validate(tomllib.loads((TEMPLATES / name / "about.toml").read_text(encoding="utf-8")))


def init(path: Path, *, template: str | None = None, export: Path | None = None) -> Started:
    """Make the workbook, or add to the one that is there. With neither source it gets a starter chain."""
    path = path.absolute()
    if template and export:
        raise Refused("a workbook starts from a template or from an export, not both. Leave one out.")
    book = open_book(path) if path.exists() else None
    if book is None and path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise Refused(f"{path.name} is not a workbook's name. End it in .xlsx.")
    about, data = None, {}
    if template:
        name = _known_template(template)
        about, exported = about_template(name), _read_export(TEMPLATES / name / "workbook.toml")
        data = missing_data(name, path.parent)
    elif export:
        exported = _read_export(export)
    elif book and (starter := _starter_in(book)):
        return Started(path, False, notes=(f"{path.name} already has the chain {starter}, so nothing was added.",))
    else:
        exported = _starter(book)
    if book is None:
        sheets, notes = _create(path, exported, about)
    else:
        _check_free(book, exported, about)
        sheets, notes = _build(book, exported, about, path.name)
    copy_data(data)
    if book is None and about and about.tree:
        tree(open_book(path), save=True)
    return Started(path, book is None, sheets, tuple(data), notes)


def _known_template(name: str) -> str:
    names = template_names()
    if found := find("-".join(name.replace("_", " ").split()), names):
        return found
    raise Refused(f"there is no template '{name}'.{suggest(name, names)}")


def _read_export(path: Path) -> Exported:
    try:
        return from_text(path.read_text(encoding="utf-8-sig"))
    except OSError as fault:
        raise Refused(f"{path} cannot be read: {fault.strerror}. Check its name.") from None
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text. Make it with: chainsheet export BOOK FILE") from None
    except Refused as fault:
        raise Refused(f"{path}: {fault.message}") from None


def _starter_in(book: Book) -> str | None:
    names = (chain.name for chain in read_definitions(book).chains.values())
    return next((name for name in names if fold(name).rstrip("0123456789 ") == fold(_STARTER)), None)


def _starter(book: Book | None) -> Exported:
    """It uses no parameter and no file, so that it runs in any workbook. A new one also gets the two lists."""
    taken = [*book.sheet_names(), *(named.name for named in book.named_areas())] if book else []

    def free(name: str) -> str:
        numbered = (f"{name} {number}" if number > 1 else name for number in count(1))
        return next(candidate for candidate in numbered if fold(candidate) not in map(fold, taken))

    text = (TEMPLATES / "starter.toml").read_text(encoding="utf-8")
    for name in (CHAIN_PREFIX + _STARTER, _STARTER_RESULT):
        text = text.replace(name, free(name))
    sheets = from_text(text).sheets
    return Exported([sheet for sheet in sheets if book is None or is_chain_sheet(sheet.grid.sheet)])


def missing_data(template: str, folder: Path, *, keep_changed: bool = False) -> dict[Path, Path]:
    """Where each of a template's data files must go that is not there yet, and where it comes from."""
    wanted = {}
    for source in sorted(filter(Path.is_file, (TEMPLATES / template).glob("*/**/*"))):
        target = folder / source.relative_to(TEMPLATES / template)
        if not target.exists():
            wanted[target] = source
        elif not (keep_changed or (target.is_file() and target.read_bytes() == source.read_bytes())):
            raise Refused(f"{target} is in the way of this template's own data. Make the workbook in another folder.")
    return wanted


def copy_data(files: dict[Path, Path]) -> None:
    for target, source in files.items():
        _publish_copy(source, target)


def _publish_copy(source: Path, target: Path) -> None:
    with explaining_write_faults(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    with publishing(target) as temporary:
        shutil.copyfile(source, temporary)


def _create(path: Path, exported: Exported, about: About | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """It is built aside, so that a fault leaves no half-made workbook."""
    with TemporaryDirectory() as folder:
        aside = Path(folder, path.name)
        if about and about.chart and path.suffix.lower() == ".xlsx":
            new_workbook_with_chart(aside, about.chart, list(about.tables[about.chart.sheet]))
        else:
            new_workbook(aside, WELCOME_SHEET if about else exported.sheets[0].grid.sheet)
        book = FileBook(aside)
        _, notes = _build(book, exported, about, path.name)
        _publish_copy(aside, path)
        return tuple(book.sheet_names()), notes


def _sheets_of(exported: Exported, about: About | None) -> list[str]:
    return [*([WELCOME_SHEET, *about.results] if about else []), *(grid.sheet for grid in exported.grids)]


def _check_free(book: Book, exported: Exported, about: About | None) -> None:
    names = [title for title, each in exported.ranges.items() if each.named]
    taken = [*book.sheet_names(), *(named.name for named in book.named_areas()), *filter(book.formula_of, names)]
    for name in (*_sheets_of(exported, about), *names):
        if fold(name) in map(fold, taken):
            raise Refused(
                f"{book.path.name} already has '{name}', so nothing was added. Give init a new workbook's name."
            )


def _build(book: Book, exported: Exported, about: About | None, name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Gives the sheets that were added, and what to tell the user."""
    had, added = book.sheet_names(), _sheets_of(exported, about)
    draft, notes = DraftBook(book), list[str]()
    greeting = welcome(about, name, [*added, ACTIONS_SHEET]) if about else []
    draft.apply([change for change in greeting if isinstance(change, AddSheet)])
    for grid in exported.grids:
        tab = CHAIN_TAB if is_chain_sheet(grid.sheet) else SETUP_TAB
        cells = dict(_with_sound_formulas(grid, [*had, *added], notes))
        draft.apply([AddSheet(grid.sheet, tab_colour=tab), *writing(grid.sheet, cells)])
    # A title on a sheet that a test reads whole would be taken for its header.
    untitled = {each.grid.sheet for each in exported.ranges.values() if not each.named}
    untitled |= {sheet.grid.sheet for sheet in exported.sheets}
    for title, each in exported.ranges.items():
        if each.named:
            draft.apply([DefineName(title, each.grid.sheet, each.area)])
        if each.grid.sheet not in untitled:
            draft.apply(range_look(title, draft.read_grid(each.grid.sheet), each.area))
    for sheet in exported.sheets:
        if not is_chain_sheet(sheet.grid.sheet):
            draft.apply(listing_look(sheet.grid, sheet.header_row))
    draft.edit(TidyChains([sheet.grid.sheet for sheet in exported.sheets if is_chain_sheet(sheet.grid.sheet)]))
    saved = book.apply([*draft.changes, *greeting])
    return tuple(sheet for sheet in draft.sheet_names() if sheet not in had), tuple(filter(None, [*notes, saved.note]))


def _with_sound_formulas(grid: Grid, sheets: list[str], notes: list[str]) -> Iterator[tuple[Position, Cell]]:
    """An export holds no data sheets, and Excel takes a formula over a missing sheet for a link to a file."""
    for row, cells in grid.rows.items():
        for column, cell in cells.items():
            references: list[Reference] = []
            rewrite(cell.formula or "", references.append)
            if all(reference.sheet is None or find(reference.sheet, sheets) for reference in references):
                yield (row, column), cell
                continue
            place = CellRef(grid.sheet, row, column)
            notes.append(
                f"{place}: {cell.formula} reads a sheet that is not here, so it holds its last result instead."
            )
            yield (row, column), Cell(cell.value, None, cell.number_format)
