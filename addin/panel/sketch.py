"""A chain as the page sees it: the workbook's cells with the page's pending edits on top."""

from functools import cache
from typing import Any

from msgspec import Struct
from pydantic import BaseModel, TypeAdapter

from ...engine.commands import editing
from ...engine.model.book import Book
from ...engine.model.chain import TESTS_SHEET, Chain
from ...engine.model.problems import Refused


class Conflict(Refused):
    """The cells are no longer those that the page's edits were made on."""


class _Places(BaseModel):
    """The fields of an edit that name steps."""

    step: int | None = None
    after: int | None = None
    steps: list[int] | None = None


class Sketch(BaseModel):
    chain: str = ""
    fingerprint: str | None = None
    edits: list[dict[str, Any]] = []
    """Each has a `type`, and names steps by position, since names can change or clash."""


class Replayed(Struct, frozen=True):
    book: editing.DraftBook
    fingerprint: str
    """Of the cells under the edits."""
    edited: editing.Edited | None


def fingerprint(book: Book, chain: str) -> str:
    sheets = [editing.find_chain(book, chain).sheet, TESTS_SHEET] if chain else []
    return " ".join(editing.fingerprint(book, sheet) for sheet in sheets)


def replay(book: Book, sketch: Sketch) -> Replayed:
    draft = editing.DraftBook(book)
    found = fingerprint(draft, sketch.chain)
    if sketch.fingerprint not in (None, found):
        raise Conflict("the cells of this chain were changed outside the panel, so nothing was overwritten.")
    edited = None
    for described in sketch.edits:
        edited = draft.edit(_edit(draft, sketch.chain, described))
    return Replayed(draft, found, edited)


def positions(chain: Chain, edited: editing.Edited) -> list[int]:
    """Of the steps to select after an edit."""
    rows = edited.rows if edited.sheet == chain.sheet else ()
    return [position for position, step in enumerate(chain.steps) if step.row in rows]


def _edit(book: Book, chain: str, described: dict[str, Any]) -> editing.Edit:
    fields = {**described, "chain": chain}
    rows = [step.row for step in editing.find_chain(book, chain).steps] if chain else []

    def row(position: int) -> int:
        if position not in range(-1, len(rows)):
            raise Refused("that step is no longer there. Select it again.")
        return rows[position] if position >= 0 else 0

    for name, place in _Places.model_validate(described).model_dump(exclude_none=True).items():
        fields[name] = list(map(row, place)) if isinstance(place, list) else row(place)
    kind = str(fields.pop("type", ""))
    if kind not in editing.EDITS:
        raise Refused(f"there is no edit '{kind}'. Open the panel again.")
    return _reader(kind).validate_python(fields)


@cache
def _reader(kind: str) -> TypeAdapter[editing.Edit]:
    return TypeAdapter(editing.EDITS[kind])
