"""Adding a step, and changing what one says."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from msgspec.structs import replace

from ...actions.base import Action
from ...actions.registry import all_actions, find_action
from ...actions.settings import SettingKind
from ...model.book import Book
from ...model.chain import TESTS_SHEET, Header, Setting, Step
from ...model.changes import DeleteRows, SetCells
from ...model.names import fold, suggest, unbracket
from ...model.problems import Refused
from ...sheets.marks import MARK
from ...sheets.specs import listed_settings
from .edit import Edit, Edited, StepRef
from .editor import ChainEditor
from .links import link_between_neighbours
from .mentions import in_test_input
from .snapshot import writing


@dataclass(frozen=True, slots=True)
class SettingText:
    name: str
    """As typed: blank, `sheet` or `[Price]`."""
    value: str = ""
    off: bool = False


@dataclass(frozen=True)
class AddStep(Edit):
    chain: str
    action: str
    after: StepRef | None = None
    name: str = ""
    settings: Sequence[SettingText] | None = None
    """By default the required ones, blank."""
    from_: str | None = None

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        action, name = _known_action(self.action), _clean(self.name)
        if name:
            editor.check_name(name)
        # The names in it are those from before the new step, which may renumber unnamed ones.
        editor.fix_names_in_links(self.from_ or "")
        row = editor.row_below(self.after)
        editor.insert_rows(row, 1)
        editor.write(
            {(row, Header.STEP): name, (row, Header.ACTION): action.name, (row, Header.FROM): self.from_ or ""}
        )
        _write_settings(editor, editor.step(row), _to_fill_in(action) if self.settings is None else self.settings)
        editor.keep_default_names()
        if self.from_ is None:
            link_between_neighbours(editor, row, row)
        editor.join_surrounding_group(row)
        step = editor.step(row)
        blank = next((setting for setting in step.settings if not setting.entry.text), None)
        to_fill = replace(step.cell, row=blank.name_cell.row, column=editor.column(Header.VALUE)) if blank else None
        return editor.finish(f"Added {step.name}.", [row], to_fill)


@dataclass(frozen=True)
class SetStep(Edit):
    """None leaves a part as it is."""

    chain: str
    step: StepRef
    name: str | None = None
    action: str | None = None
    settings: Sequence[SettingText] | None = None
    from_: str | None = None
    when: str | None = None
    note: str | None = None
    off: bool | None = None
    debug: bool | None = None

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        old = editor.step(self.step)
        action = None if self.action is None else _known_action(self.action).name
        texts = {
            Header.ACTION: (action, old.action.text),
            Header.FROM: (self.from_, old.from_.text),
            Header.WHEN: (self.when, old.when.text),
            Header.NOTE: (self.note, old.note),
            Header.OFF: (None if self.off is None else MARK * self.off, MARK * old.off),
            Header.DEBUG: (None if self.debug is None else MARK * self.debug, MARK * old.debug),
        }
        editor.write({(old.row, header): new for header, (new, was) in texts.items() if new is not None and new != was})
        if self.settings is not None:
            _write_settings(editor, editor.step(old.row), self.settings)
        editor.keep_default_names()
        editor.fix_names_used_by(old.row)
        _rename(editor, old, None if self.name is None else _clean(self.name))
        return editor.finish(f"Changed {editor.step(old.row).name}.", [old.row])


def _to_fill_in(action: type[Action]) -> list[SettingText]:
    """The required settings, and those that a step is seldom of use without."""
    specs = listed_settings(action)
    needed = [spec for spec in specs if spec.required or spec.name == "on"]
    if not needed and any(spec.bracketed and spec.kind is SettingKind.FORMULA for spec in specs):
        needed = [spec for spec in specs if spec.bracketed or spec is specs[0]]
    return [SettingText(spec.name) for spec in needed]


def _clean(name: str) -> str:
    return unbracket(" ".join(name.split()))


def _known_action(name: str) -> type[Action]:
    if action := find_action(name):
        return action
    raise Refused(f"there is no action '{name}'.{suggest(name, [action.name for action in all_actions()])}")


def _rename(editor: ChainEditor, old: Step, name: str | None) -> None:
    """An unnamed step is also renamed by a change of its action."""
    named_before = editor.chain
    if name is not None and name != old.name:
        if name:
            editor.check_name(name, old)
        editor.write({(old.row, Header.STEP): name})
    step = editor.step(old.row)
    if step.name == old.name or fold(old.name) not in editor.names_in_use():
        return
    new_names = {fold(old.name): editor.name_for_links(step)}
    editor.repoint(named_before, editor.chain.steps, new_names)
    for test in editor.tests():
        text = in_test_input(test.input.text, lambda name: new_names.get(fold(name), name))
        if text != test.input.text and not test.input.formula:
            editor.draft.apply([SetCells(TESTS_SHEET, {(test.input.cell.row, test.input.cell.column): text})])


def _write_settings(editor: ChainEditor, step: Step, wanted: Sequence[SettingText]) -> None:
    """Settings that stay keep their rows, and with them the user's own cells."""
    wanted = [setting for setting in wanted if setting.name.strip() or setting.value.strip()]
    first = next((setting for setting in step.settings if setting.name_cell.row == step.row), None)
    later = [setting for setting in step.settings if setting is not first]
    # A mark in Off on the first row would switch off the whole step.
    on_first_row = bool(wanted) and not wanted[0].off and (first is not None or not later)
    rest = wanted[1:] if on_first_row else wanted
    kept = {(fold(setting.name), setting.entry.text): editor.cell(setting.entry) for setting in step.settings}

    def put(row: int, old: Setting | None, new: SettingText) -> None:
        texts = {}
        if new.name.strip() != (old.name if old else ""):
            texts[row, Header.SETTING] = new.name.strip()
        if row != step.row and new.off != bool(old and old.off):
            texts[row, Header.OFF] = MARK * new.off
        if new.value != (old.entry.text if old else ""):
            if new.value and (cell := kept.get((fold(new.name), new.value))):
                editor.apply(writing(editor.sheet, {(row, editor.column(Header.VALUE)): cell}))
            else:
                texts[row, Header.VALUE] = new.value
        editor.write(texts)

    put(step.row, first, wanted[0] if on_first_row else SettingText(""))
    matcher = SequenceMatcher(None, [fold(old.name) for old in later], [fold(new.name) for new in rest], autojunk=False)
    # From the bottom, so that inserting and deleting never shifts a row that is still to be done.
    for _, old_start, old_end, new_start, new_end in reversed(matcher.get_opcodes()):
        olds, news = later[old_start:old_end], rest[new_start:new_end]
        below = (later[old_end - 1].name_cell.row if old_end else step.row) + 1
        if added := news[len(olds) :]:
            editor.insert_rows(below, len(added))
            for row, new in enumerate(added, below):
                put(row, None, new)
        for old in reversed(olds[len(news) :]):
            put(old.name_cell.row, old, SettingText(""))
            if old.name_cell.row not in editor.grid.rows:
                editor.apply([DeleteRows(editor.sheet, old.name_cell.row, 1)])
        for old, new in zip(olds, news, strict=False):
            put(old.name_cell.row, old, new)
