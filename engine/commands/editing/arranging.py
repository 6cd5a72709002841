"""Moving and deleting steps."""

from dataclasses import dataclass
from typing import Literal

from ...model.book import Book
from ...model.chain import Header, Step
from ...model.changes import DeleteRows, MoveRows
from .edit import Edit, Edited, StepRefs
from .editor import ChainEditor, described, is_source, reads_step_above, selected_steps

Place = Literal["up", "down", "top", "bottom"] | int


@dataclass(frozen=True)
class MoveSteps(Edit):
    chain: str
    steps: StepRefs
    to: Place
    """A number counts, from 0, the steps that stay above."""

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        moving = selected_steps(editor.chain, self.steps)
        order = _reordered(list(editor.chain.steps), moving, self.to)
        if order == list(editor.chain.steps):
            return editor.finish(f"{described(moving)} cannot go further.", [step.row for step in moving])
        # From the last, each goes above the step that is to follow it, which is then already in place.
        following: Step | None = None
        for old in reversed(order):
            step, successor = editor.now(old), following and editor.now(following)
            assert step
            if old in moving and editor.below(step.row) != successor:
                rows = editor.rows_of(step)
                before = successor.row if successor else editor.row_below(None)
                editor.apply([MoveRows(editor.sheet, rows.start, len(rows), before)])
            following = old
        return editor.finish(f"Moved {described(moving)}.", [step.row for step in map(editor.now, moving) if step])


def _reordered(steps: list[Step], moving: list[Step], to: Place) -> list[Step]:
    if to == "down":
        return _reordered(steps[::-1], moving, "up")[::-1]
    if to == "up":
        for index in range(1, len(steps)):
            if steps[index] in moving and steps[index - 1] not in moving:
                steps[index - 1], steps[index] = steps[index], steps[index - 1]
        return steps
    staying = [step for step in steps if step not in moving]
    place = max(to, 0) if isinstance(to, int) else 0 if to == "top" else len(staying)
    return [*staying[:place], *moving, *staying[place:]]


@dataclass(frozen=True)
class DeleteSteps(Edit):
    chain: str
    steps: StepRefs

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        doomed = selected_steps(editor.chain, self.steps)
        lost_source: dict[int, str] = {}
        for old in reversed(doomed):
            follower = editor.below(old.row)
            if follower and reads_step_above(follower):
                if is_source(old):
                    survivor = next(step for step in editor.before.steps if editor.now(step) == follower)
                    lost_source.setdefault(survivor.row, old.name)
                elif old.from_.text.strip() or old.when.text.strip():
                    # Its rows, and the condition that it ran under, pass to the step that it fed.
                    editor.write(
                        {(follower.row, Header.FROM): old.from_.text, (follower.row, Header.WHEN): old.when.text}
                    )
            rows = editor.rows_of(old)
            editor.apply([DeleteRows(editor.sheet, rows.start, len(rows))])
        for old in editor.before.steps:
            if (step := editor.now(old)) is None:
                continue
            if old.row in lost_source:
                editor.notes.append(
                    f"{step.cell}: {step.name} took its rows from {lost_source[old.row]}, now gone. Check its From."
                )
            elif reads_step_above(old) and not reads_step_above(step):
                editor.notes += editor.unknown_names(step)
        next_step = editor.below(doomed[0].row - 1) or editor.above(doomed[0].row)
        return editor.finish(f"Deleted {described(doomed)}.", [next_step.row] if next_step else [])


def other_steps(book: Book, chain: str, steps: StepRefs) -> Edited:
    """Invert a selection, which may hold no step."""
    editor = ChainEditor(book, chain)
    rows = {editor.step(step).row if isinstance(step, str) else step for step in steps}
    others = [step for step in editor.chain.steps if rows.isdisjoint(range(step.row, step.last_row + 1))]
    return editor.finish(f"Selected {described(others)}.", [step.row for step in others])
