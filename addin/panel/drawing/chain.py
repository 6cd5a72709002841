"""A chain as a graph: a card for each step, a frame around each group, and a wire for each link."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from . import looks
from .layout import Box, Point, Wire, arrange
from .shapes import (
    EDGE,
    GREEN,
    INK,
    LINE,
    MUTED,
    PALE_RED,
    PAPER,
    RED,
    Shape,
    canvas,
    fit,
    moved,
    shape,
    text,
    tooltip,
    wrap,
)

_WIDTH, _HEIGHT = 164, 42
_ERROR_SIZE, _ERROR_LINE, _ERROR_LINES = 11, 13, 4
_FRAME, _FRAME_TITLE = 6, 16
_WEIGHTS = {"rows": 3, "copy": 3, "true": 3, "information": 1, "error": 1, "off": 1, "failure": 0, "always": 0}


class Card(Struct, frozen=True):
    position: int
    """In the chain. That of the chain's input, which is no step, is negative."""
    name: str
    caption: str
    icon: str = ""
    fill: str = LINE
    group: str = ""
    group_fill: str = LINE
    note: str = ""
    errors: Sequence[str] = ()
    off: bool = False
    succeeded: bool = False


class Arrow(Struct, frozen=True):
    source: int
    target: int
    kind: str
    label: str = ""
    rows: int | None = None


def draw_chain(cards: Sequence[Card], arrows: Sequence[Arrow]) -> Shape:
    """Cards and wires are marked with their positions, and frames with their groups' names."""
    boxes = [_box(card, previous) for card, previous in zip(cards, [None, *cards], strict=False)]
    box_at = {card.position: box for card, box in zip(cards, boxes, strict=True)}
    names = {card.position: card.name for card in cards}
    wires = [
        Wire(
            box_at[arrow.source],
            box_at[arrow.target],
            looks.label_width(looks.LOOKS[arrow.kind], _words(arrow)),
            _WEIGHTS.get(arrow.kind, 2),
        )
        for arrow in arrows
    ]
    width, height = arrange(boxes, wires)
    frames = list(_frames(cards, boxes))
    return canvas(
        width,
        height,
        [
            *frames,
            *(_wire(number, arrows[number], wire, names) for number, wire in enumerate(wires)),
            *(_card(card, box) for card, box in zip(cards, boxes, strict=True)),
        ],
    )


def _box(card: Card, previous: Card | None) -> Box:
    lines = len(_error_lines(card))
    opens_group = card.group and (previous is None or previous.group != card.group)
    height = _HEIGHT + (lines * _ERROR_LINE + 4 if lines else 0)
    return Box(_WIDTH, height, headroom=_FRAME_TITLE if opens_group else 0)


def _error_lines(card: Card) -> list[str]:
    return wrap(" ".join(card.errors), _ERROR_SIZE, _WIDTH - 20, _ERROR_LINES)


def _card(card: Card, box: Box) -> Shape:
    room = _WIDTH - 46
    name = text(fit(card.name, 13.5, room), 38, 18.5, 13, MUTED if card.off else INK, font_weight=600)
    if card.off:
        name["attributes"]["text-decoration"] = "line-through"
    shapes = [
        tooltip(card.name, card.caption, card.note, *card.errors),
        shape(
            "rect",
            class_="outline",
            width=_WIDTH,
            height=box.height,
            rx=7,
            fill=PALE_RED if card.errors else PAPER,
            stroke=RED if card.errors else EDGE,
            stroke_width=2 if card.errors else 1,
            stroke_dasharray="4 3" if card.off else "none",
        ),
        shape("rect", x=7, y=9, width=24, height=24, rx=6, fill=card.fill, fill_opacity=0.4 if card.off else 1),
        text(card.icon, 19, 26, 14, MUTED if card.off else INK, text_anchor="middle"),
        name,
        text(fit(card.caption, 11, room), 38, 33, 11, MUTED),
        *(
            text(words, 10, _HEIGHT + 7 + number * _ERROR_LINE, _ERROR_SIZE, RED)
            for number, words in enumerate(_error_lines(card))
        ),
        # The page shows this handle, from which links are dragged. A picture leaves it unseen.
        shape("circle", class_="handle", cx=_WIDTH / 2, cy=box.height, r=7, opacity=0),
    ]
    if card.errors or card.succeeded:
        mark = looks.LOOKS["error" if card.errors else "true"].mark
        badge = shape("circle", r=7.5, fill=RED if card.errors else GREEN)
        shapes.append(moved(_WIDTH - 3, 3, badge, looks.drawn(mark, PAPER)))
    if card.position < 0:
        return moved(box.x - _WIDTH / 2, box.y, *shapes)
    state = "faulty" if card.errors else "off" if card.off else ""
    return moved(
        box.x - _WIDTH / 2,
        box.y,
        *shapes,
        class_=f"card {state}".strip(),
        data_step=card.position,
        aria_label=". ".join(filter(None, [card.name, card.caption, state, *card.errors])),
    )


def _words(arrow: Arrow) -> str:
    count = "" if arrow.rows is None else f"{arrow.rows:,}"
    return " · ".join(filter(None, [fit(arrow.label, 11, 96), count]))


def _wire(number: int, arrow: Arrow, wire: Wire, names: Mapping[int, str]) -> Shape:
    look, points, slot = looks.LOOKS[arrow.kind], wire.points(), wire.slots[0]
    path = _path(points)
    title = f"{look.name}: {names[arrow.source]} to {names[arrow.target]}"
    return shape(
        "g",
        tooltip(title, arrow.label),
        shape("path", class_="halo", d=path, fill="none", stroke=PAPER, stroke_width=12, stroke_opacity=0),
        *looks.line(look, path),
        moved(*points[-1], looks.head(look)),
        moved(slot.x, slot.y + slot.height / 2, *looks.label(look, _words(arrow))),
        class_="wire",
        data_link=number,
        data_kind=arrow.kind,
        aria_label=title,
    )


def _path(points: Sequence[Point]) -> str:
    path = "M{:.1f} {:.1f}".format(*points[0])
    for (x, y), (next_x, next_y) in pairwise(points[:-1]):
        middle = (y + next_y) / 2
        if abs(x - next_x) > 0.1:
            path += f"C{x:.1f} {middle:.1f} {next_x:.1f} {middle:.1f} {next_x:.1f} {next_y:.1f}"
        else:
            path += f"V{next_y:.1f}"
    return f"{path}v4"


def _frames(cards: Sequence[Card], boxes: Sequence[Box]) -> Iterator[Shape]:
    """One frame for a group, or several where a single one would take in a step from outside it."""
    pairs = list(zip(cards, boxes, strict=True))
    for group in dict.fromkeys(card.group for card in cards if card.group):
        members = [(card, box) for card, box in pairs if card.group == group]
        outsiders = [box for card, box in pairs if card.group != group]
        parts: list[list[Box]] = []
        for _, box in members:
            if parts and not _encloses_any([*parts[-1], box], outsiders):
                parts[-1].append(box)
            else:
                parts.append([box])
        for part in parts:
            yield _frame(group, members[0][0].group_fill, part)


def _bounds(boxes: Sequence[Box]) -> tuple[float, float, float, float]:
    left, right = min(box.x for box in boxes) - _WIDTH / 2, max(box.x for box in boxes) + _WIDTH / 2
    return left, min(box.y - box.headroom for box in boxes), right, max(box.y + box.height for box in boxes)


def _encloses_any(boxes: Sequence[Box], others: Sequence[Box]) -> bool:
    left, top, right, bottom = _bounds(boxes)
    return any(
        left - _WIDTH / 2 < other.x < right + _WIDTH / 2 and top - other.height < other.y < bottom for other in others
    )


def _frame(group: str, colour: str, boxes: Sequence[Box]) -> Shape:
    left, top, right, bottom = _bounds(boxes)
    width, height = right - left + 2 * _FRAME, bottom - top + 2 * _FRAME
    titled = top < min(box.y for box in boxes)
    return moved(
        left - _FRAME,
        top - _FRAME,
        tooltip(group),
        shape("rect", width=width, height=height, rx=11, fill=colour, fill_opacity=0.55),
        *([text(fit(group, 11, _WIDTH / 2 - 8), 8, 15, 11, INK, font_weight=600)] if titled else []),
        class_="frame",
        data_group=group,
        aria_label=f"Group {group}",
    )
