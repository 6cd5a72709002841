"""Marks on steps: off, debug, colour, icon, group and note."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...model.book import Book
from ...model.chain import Header, Step
from ...model.names import suggest
from ...model.problems import Refused
from ...sheets.marks import COLOURS, MARK, colour_name, icon_of
from .edit import Edit, Edited, StepRefs
from .editor import ChainEditor, described, selected_steps


@dataclass(frozen=True)
class _Marking(Edit):
    chain: str
    steps: StepRefs

    def _mark(self, draft: Book, texts: Mapping[Header, str], summary: str) -> Edited:
        editor = ChainEditor(draft, self.chain)
        steps = selected_steps(editor.chain, self.steps)
        editor.write({(step.row, header): text for step in steps for header, text in texts.items()})
        return editor.finish(summary.format(described(steps)), [step.row for step in steps])

    def _toggled(self, draft: Book, on: bool | None, is_on: Callable[[Step], bool]) -> bool:
        chain = ChainEditor(draft, self.chain).chain
        return not all(map(is_on, selected_steps(chain, self.steps))) if on is None else on


@dataclass(frozen=True)
class EnableSteps(_Marking):
    on: bool | None = None
    """None enables them, unless all are enabled already."""

    def perform(self, draft: Book) -> Edited:
        on = self._toggled(draft, self.on, lambda step: not step.off)
        return self._mark(draft, {Header.OFF: "" if on else MARK}, "Enabled {}." if on else "Disabled {}.")


@dataclass(frozen=True)
class DebugSteps(_Marking):
    on: bool | None = None

    def perform(self, draft: Book) -> Edited:
        on = self._toggled(draft, self.on, lambda step: step.debug)
        return self._mark(draft, {Header.DEBUG: MARK * on}, "Debug is on for {}." if on else "Debug is off for {}.")


@dataclass(frozen=True)
class ColourSteps(_Marking):
    colour: str

    def perform(self, draft: Book) -> Edited:
        return self._mark(draft, {Header.COLOUR: _known_colour(self.colour)}, "Changed the colour of {}.")


@dataclass(frozen=True)
class IconSteps(_Marking):
    icon: str

    def perform(self, draft: Book) -> Edited:
        return self._mark(draft, {Header.ICON: icon_of(self.icon)}, "Changed the icon of {}.")


@dataclass(frozen=True)
class GroupSteps(_Marking):
    group: str
    colour: str | None = None

    def perform(self, draft: Book) -> Edited:
        texts = {Header.GROUP: self.group.strip()}
        if self.colour is not None:
            texts[Header.COLOUR] = _known_colour(self.colour)
        return self._mark(draft, texts, "Grouped {}." if self.group.strip() else "Ungrouped {}.")


@dataclass(frozen=True)
class NoteSteps(_Marking):
    note: str

    def perform(self, draft: Book) -> Edited:
        return self._mark(draft, {Header.NOTE: self.note.strip()}, "Changed the note of {}.")


def _known_colour(text: str) -> str:
    if not text.strip():
        return ""
    if name := colour_name(text):
        return name
    raise Refused(f"'{text}' is not one of the colours.{suggest(text, COLOURS)}")
