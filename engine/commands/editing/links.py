"""Edits of what joins steps: links that carry rows, second inputs, and outcomes."""

from dataclasses import dataclass

from msgspec.structs import replace

from ...actions.settings import SettingKind
from ...model.book import Book
from ...model.chain import Header, Setting, Step
from ...model.links import INPUT, OUTCOMES, Link, Outcome, When, parse_links, parse_when
from ...model.names import fold, split_list, split_outside_brackets
from ...model.problems import Refused
from ...sheets.marks import MARK
from ...sheets.specs import spec_of
from .edit import Edit, Edited, StepRef
from .editor import ChainEditor, action_of, is_source, reads_step_above
from .mentions import links_text

_SECOND_INPUTS = (SettingKind.LINK, SettingKind.LINKS)


@dataclass(frozen=True)
class AddLink(Edit):
    chain: str
    step: StepRef
    link: str
    """`Step`, `Step.exit`, or an outcome such as `Step.ok`."""
    replace: bool = False
    setting: str | None = None
    """The second input to set, such as `with`."""

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        step, link = editor.step(self.step), Link.parse(self.link)
        if fold(link.step) != fold(INPUT):
            source = editor.step(link.step)
            if source.row >= step.row:
                raise Refused(f"links point only upward. Move {source.name} above {step.name} first.")
            link = replace(link, step=editor.name_for_links(source))
        if self.setting is not None:
            _set_second_input(editor, step, self.setting, link, self.replace)
        elif _is_outcome(editor, link):
            _add_outcome(editor, step, Outcome(link.step, fold(link.exit)), self.replace)
        else:
            others = [] if self.replace else [old for old in _row_links(editor, step) if not _same(editor, old, link)]
            kept = [old for old in others if step.from_.text.strip() or old.step != INPUT]
            _write_from(editor, step, [*kept, link])
        return editor.finish(f"Linked {link} to {step.name}.", [step.row])


@dataclass(frozen=True)
class RemoveLink(Edit):
    chain: str
    step: StepRef
    link: str
    setting: str | None = None

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        step, link = editor.step(self.step), Link.parse(self.link)
        links = [] if self.setting is not None else _row_links(editor, step)
        kept = [old for old in links if not _same(editor, old, link)]
        if len(kept) < len(links):
            if not kept and not is_source(step):
                kept = [replace(old, off=True) for old in links]
                editor.notes.append(
                    f"A blank From would mean the step above, so the only link to {step.name} is switched off instead."
                )
            _write_from(editor, step, kept)
        elif second := _second_input(editor, step, link, self.setting):
            rest = [old for old in parse_links(second.entry.text) if not _same(editor, old, link)]
            editor.write({(second.entry.cell.row, Header.VALUE): links_text(rest)})
        else:
            _remove_outcome(editor, step, link)
        return editor.finish(f"Removed the link from {link} to {step.name}.", [step.row])


@dataclass(frozen=True)
class SwitchLink(Edit):
    chain: str
    step: StepRef
    link: str
    on: bool | None = None
    setting: str | None = None

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        step, link = editor.step(self.step), Link.parse(self.link)
        links = [] if self.setting is not None else _row_links(editor, step)
        if found := next((old for old in links if _same(editor, old, link)), None):
            on = found.off if self.on is None else self.on
            _write_from(editor, step, [replace(old, off=not on) if old is found else old for old in links])
        elif second := _second_input(editor, step, link, self.setting):
            on = second.off if self.on is None else self.on
            _switch_setting(editor, step, second, on)
        else:
            raise _no_such_link(step, link)
        return editor.finish(f"Switched the link to {step.name} {'on' if on else 'off'}.", [step.row])


@dataclass(frozen=True)
class SwapSides(Edit):
    chain: str
    step: StepRef

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        step = editor.step(self.step)
        seconds = [setting for setting in _second_inputs(step) if not setting.off]
        lefts = _row_links(editor, step)
        rights = [link for setting in seconds for link in parse_links(setting.entry.text)]
        if len(lefts) != 1 or len(rights) != 1:
            raise Refused(f"{step.name} does not have one link on each side, so there is nothing to swap.")
        editor.fix_names_in_links(links_text(lefts))
        texts = {(step.row, Header.FROM): str(rights[0]), (seconds[0].entry.cell.row, Header.VALUE): str(lefts[0])}
        for setting in step.settings:
            if fold(setting.name) == "on" and "=" in setting.entry.text:
                pairs = (split_outside_brackets(pair, "=") for pair in split_list(setting.entry.text))
                texts[setting.entry.cell.row, Header.VALUE] = ", ".join(" = ".join(pair[::-1]) for pair in pairs)
        editor.write(texts)
        return editor.finish(f"Swapped the sides of {step.name}.", [step.row])


def link_between_neighbours(editor: ChainEditor, first_row: int, last_row: int) -> None:
    """Put the new steps that start on these rows into the flow from the step above to the step below."""
    first, last = editor.step(first_row), editor.step(last_row)
    above, below = editor.above(first_row), editor.below(last_row)
    if above is None:
        return
    if is_source(last):
        if below and reads_step_above(below):
            _write_from(editor, below, [Link(above.name)])
        return
    if not reads_step_above(first):
        return
    action = action_of(above)
    routes = bool(action and action.routes)
    links = list(parse_links(below.from_.text)) if below else []
    cut = next((link for link in links if _leaves(link, above, by_any_exit=routes)), None)
    if below and cut:
        _write_from(editor, below, [Link(last.name) if link is cut else link for link in links])
    if routes:
        _write_from(editor, first, [cut or Link(above.name, _first_exit(above))])
    elif any(link.exit for link in parse_links(above.from_.text)):
        _write_from(editor, first, [Link(above.name)])


def _leaves(link: Link, step: Step, *, by_any_exit: bool) -> bool:
    action = action_of(step)
    main = ("", action.main_exit if action else "")
    return not link.off and fold(link.step) == fold(step.name) and (by_any_exit or fold(link.exit) in main)


def _first_exit(router: Step) -> str:
    return next((setting.name.strip("[]") for setting in router.settings if setting.name.startswith("[")), "1")


def _row_links(editor: ChainEditor, step: Step) -> list[Link]:
    """Those in `From`, or the one that a blank `From` stands for."""
    if step.from_.text.strip() or is_source(step):
        return list(parse_links(step.from_.text))
    if step.when.text.strip():
        when = parse_when(step.when.text)
        return [] if when.is_handler else [Link(when.outcomes[0].step or "")]
    above = editor.above(step.row)
    return [Link(above.name if above else INPUT)]


def _write_from(editor: ChainEditor, step: Step, links: list[Link]) -> None:
    editor.fix_names_in_links(links_text(links))
    editor.write({(step.row, Header.FROM): links_text(links)})


def _same(editor: ChainEditor, one: Link, other: Link) -> bool:
    source = editor.chain.step(one.step)
    action = action_of(source) if source else None
    exits = {fold(link.exit) or (action.main_exit if action else None) for link in (one, other)}
    return fold(one.step) == fold(other.step) and len(exits) == 1


def _no_such_link(step: Step, link: Link) -> Refused:
    return Refused(f"{step.name} has no such link from {link}. Refresh, and select the link again.")


def _is_outcome(editor: ChainEditor, link: Link) -> bool:
    """An exit that the user named `ok` or `empty` is still an exit."""
    source = editor.chain.step(link.step)
    action = action_of(source) if source else None
    exits = (
        [fold(setting.name.strip("[]")) for setting in source.settings] if source and action and action.routes else []
    )
    return fold(link.exit) in OUTCOMES and fold(link.exit) not in exits


def _add_outcome(editor: ChainEditor, step: Step, outcome: Outcome, replacing: bool) -> None:
    groups = ((),) if replacing else parse_when(step.when.text).any_of
    when = When(tuple(group if outcome in group else (*group, outcome) for group in groups))
    _write_when(editor, step, when)


def _remove_outcome(editor: ChainEditor, step: Step, link: Link) -> None:
    old = parse_when(step.when.text)
    groups = (tuple(term for term in group if fold(str(term)) != fold(str(link))) for group in old.any_of)
    when = When(tuple(filter(None, groups)))
    if when.outcomes == old.outcomes:
        raise _no_such_link(step, link)
    _write_when(editor, step, when)


def _write_when(editor: ChainEditor, step: Step, when: When) -> None:
    """A `When` decides what a blank `From` means, so the rows' link is spelt out where it would change."""
    had = _row_links(editor, step)
    editor.write({(step.row, Header.WHEN): str(when)})
    if had and not when.is_handler and _row_links(editor, editor.step(step.row)) != had:
        _write_from(editor, step, had)


def _second_inputs(step: Step) -> list[Setting]:
    specs = ((setting, spec_of(step, setting.name)) for setting in step.settings)
    return [setting for setting, spec in specs if spec and spec.kind in _SECOND_INPUTS]


def _second_input(editor: ChainEditor, step: Step, link: Link, name: str | None) -> Setting | None:
    for setting in _second_inputs(step):
        wanted = name is None or spec_of(step, name) == spec_of(step, setting.name)
        if wanted and any(_same(editor, old, link) for old in parse_links(setting.entry.text)):
            return setting
    return None


def _set_second_input(editor: ChainEditor, step: Step, name: str, link: Link, replacing: bool) -> None:
    spec = spec_of(step, name)
    if spec is None or spec.kind not in _SECOND_INPUTS:
        raise Refused(f"{step.action.text} has no second input called '{name}'. Link to its From instead.")
    setting = next((old for old in step.settings if spec_of(step, old.name) == spec), None)
    if setting is None:
        row = step.last_row + 1
        editor.insert_rows(row, 1)
        editor.write({(row, Header.SETTING): spec.name, (row, Header.VALUE): str(link)})
        return
    several = spec.kind is SettingKind.LINKS and not replacing
    others = [old for old in parse_links(setting.entry.text) if several and not _same(editor, old, link)]
    editor.write({(setting.entry.cell.row, Header.VALUE): links_text([*others, link])})


def _switch_setting(editor: ChainEditor, step: Step, setting: Setting, on: bool) -> None:
    row = setting.entry.cell.row
    if row > step.row:
        editor.write({(row, Header.OFF): "" if on else MARK})
    elif not on:
        # On the step's first row the mark would switch off the whole step.
        editor.insert_rows(row + 1, 1)
        texts = {Header.SETTING: setting.name, Header.VALUE: setting.entry.text}
        editor.write({(row, header): "" for header in texts})
        editor.write({(row + 1, header): text for header, text in {**texts, Header.OFF: MARK}.items()})
