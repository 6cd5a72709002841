"""`ETL Actions`: the dictionary of actions and, in hidden columns beside it, the lists behind the dropdowns."""

from collections.abc import Iterator, Mapping, Sequence

from ..actions.base import Action, settings_of
from ..actions.registry import all_actions
from ..actions.settings import SettingKind, SettingSpec
from ..model.book import Book
from ..model.cells import Area, CellValue, column_letters, quote_sheet
from ..model.chain import ACTIONS_SHEET
from ..model.changes import (
    AddSheet,
    Change,
    ClearSheet,
    FreezeRows,
    Position,
    SetCells,
    SetColumns,
    SetFilter,
    Style,
    StyleCells,
)
from ..model.names import fold
from . import look
from .ownership import ACTIONS_HEADER_ROW, ACTIONS_HEADERS, refuse_if_users
from .reading import read_definitions
from .specs import default_of, listed_settings

_WIDTHS = dict(zip(ACTIONS_HEADERS, (15, 23, 17, 17), strict=True))
_WIDTHS |= {"Takes": 24, "Default": 11, "What it does": 78, "Example": 38}
_EVERY_ACTION = "(every action)"

# Each keyed list has three columns: a key, an entry and, beside a key's first entry, how far down that is.
_ACTIONS, _LINK_KEYS, _SETTINGS, _CHOICES, _LAST = 11, 12, 13, 16, 18

_TAKES = {
    SettingKind.TEMPLATE: "text",
    SettingKind.LINK: "a step above",
    SettingKind.LINKS: "steps above",
    SettingKind.CHAIN: "a chain",
    SettingKind.COLUMN: "a column",
    SettingKind.LIST: "a list",
    SettingKind.PATH: "a path",
    SettingKind.FORMULA: "a formula",
}


def actions_sheet(book: Book) -> list[Change]:
    refuse_if_users(book, ACTIONS_SHEET)
    chains = [chain.name for chain in read_definitions(book).chains.values()]
    sheet, actions, last = ACTIONS_SHEET, all_actions(), len(_WIDTHS)
    entries = [entry for action in actions for entry in _entries(action)]
    entries += [["", "", _EVERY_ACTION, "", "", "", "Settings that any step can have."]]
    entries += [["", "", _EVERY_ACTION, *_setting_entry(spec, main=False)] for spec in settings_of(Action)]
    cells: dict[Position, CellValue] = {
        (1, 1): "Actions",
        (2, 1): "All that a step can do. Filter by category or action, or search with Ctrl+F. "
        "A setting in [brackets] stands for names of your own.",
    }
    for row, entry in enumerate([list(_WIDTHS), *entries], ACTIONS_HEADER_ROW):
        cells |= {(row, column): text for column, text in enumerate(entry, 1) if text}
    table = Area(ACTIONS_HEADER_ROW, 1, ACTIONS_HEADER_ROW + len(entries), last)
    heads = [row for row, entry in enumerate(entries, ACTIONS_HEADER_ROW + 1) if not entry[3]]
    return [
        AddSheet(sheet, gridlines=False),
        ClearSheet(sheet),
        SetCells(sheet, cells | _lists(actions, chains)),
        StyleCells(sheet, [table], Style(vertical="top", wrap=True)),
        StyleCells(sheet, [Area(table.top, 1, table.bottom, 3)], Style(colour="A0AAB4")),
        StyleCells(sheet, [Area(row, 1, row, last) for row in heads], Style(fill=look.BAND, top_border=look.RULE)),
        StyleCells(sheet, [Area(row, 1, row, 3) for row in heads], Style(bold=True, colour=look.BRAND)),
        StyleCells(sheet, [Area.of_cell(1, 1)], look.TITLE),
        StyleCells(sheet, [Area.of_cell(2, 1)], look.SUBTITLE),
        StyleCells(sheet, [Area(ACTIONS_HEADER_ROW, 1, ACTIONS_HEADER_ROW, last)], look.HEADER),
        *(SetColumns(sheet, column, column, width) for column, width in enumerate(_WIDTHS.values(), 1)),
        SetColumns(sheet, _ACTIONS, _LAST, hidden=True),
        SetFilter(sheet, table),
        FreezeRows(sheet, ACTIONS_HEADER_ROW),
    ]


def _entries(action: type[Action]) -> Iterator[list[str]]:
    """Every row repeats its action and category, so that a filter keeps an action's rows together."""
    place = [*action.category.split(" / "), action.name]
    exits = f"Side exits: {', '.join(action.exits)}." if action.exits else ""
    details = [" ".join(paragraph.replace("`", "").split()) for paragraph in action.details().split("\n\n")]
    yield [*place, "", "", "", "\n".join(filter(None, [action.summary(), *details, exits]))]
    main_setting = action.main_setting()
    for spec in listed_settings(action):
        main = spec is main_setting
        examples = [
            f"{name}  {value}" if spec.bracketed else value
            for name, value in action.example.settings
            if (name.startswith("[") if spec.bracketed else fold(name) == spec.name or (main and not name))
        ]
        yield [*place, *_setting_entry(spec, main=main), "\n".join(examples)]


def _setting_entry(spec: SettingSpec, *, main: bool) -> list[str]:
    return [f"{spec.name} (main)" if main else spec.name, takes(spec), default_of(spec), spec.help]


def takes(spec: SettingSpec) -> str:
    return ", ".join(spec.choices) or _TAKES.get(spec.kind, spec.kind.value)


def _lists(actions: Sequence[type[Action]], chains: Sequence[str]) -> dict[Position, CellValue]:
    """A setting's key is its action's name and its own, run together; the main setting's is also the bare name."""
    choices: dict[str, Sequence[str]] = {}
    link_keys = []
    for action in actions:
        main = action.main_setting()
        for spec in settings_of(action):
            for key in (action.name + spec.name, action.name) if spec is main else (action.name + spec.name,):
                offered = {SettingKind.FLAG: ("yes", "no"), SettingKind.CHAIN: chains}.get(spec.kind, spec.choices)
                choices[key] = offered
                link_keys += [key] * (spec.kind in (SettingKind.LINK, SettingKind.LINKS))
    settings = {
        action.name: [spec.name for spec in (*listed_settings(action), *settings_of(Action))] for action in actions
    }
    return {
        **{(row, _ACTIONS): name for row, name in enumerate(sorted(settings, key=fold), 1)},
        **{(row, _LINK_KEYS): key for row, key in enumerate(link_keys, 1)},
        **_keyed(settings, _SETTINGS),
        **_keyed(choices, _CHOICES),
    }


def _keyed(lists: Mapping[str, Sequence[str]], column: int) -> dict[Position, CellValue]:
    """Row 1 stays empty: it is the list for a key that has none."""
    cells: dict[Position, CellValue] = {}
    row = 2
    for key, entries in lists.items():
        cells |= {(row, column + 2): row - 1} if entries else {}
        for entry in entries:
            cells |= {(row, column): key, (row, column + 1): entry}
            row += 1
    return cells


# The dropdowns' formulas. Excel refuses one that gives an error or has more than 255 characters.


def _column(column: int) -> str:
    return f"{quote_sheet(ACTIONS_SHEET)}!${column_letters(column)}:${column_letters(column)}"


def _top(column: int) -> str:
    return f"{quote_sheet(ACTIONS_SHEET)}!${column_letters(column)}$1"


def _entries_of(key: str, column: int) -> str:
    keys = _column(column)
    return f"OFFSET({_top(column + 1)},SUMIF({keys},{key},{_column(column + 2)}),0,MAX(1,COUNTIF({keys},{key})))"


def action_list() -> str:
    return f"=OFFSET({_top(_ACTIONS)},0,0,COUNTA({_column(_ACTIONS)}))"


def setting_list(action: str) -> str:
    """The arguments here and below are parts of a formula."""
    return "=" + _entries_of(action, _SETTINGS)


def value_list(action: str, setting: str, steps: str) -> str:
    key = f"{action}&{setting}"
    return f"=IF(COUNTIF({_column(_LINK_KEYS)},{key}),{steps},{_entries_of(key, _CHOICES)})"
