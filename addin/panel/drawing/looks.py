"""How each kind of link looks. No two share both their line and their mark, so colour is never the only sign."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from .layout import LABEL_HEIGHT
from .shapes import GREEN, MUTED, PAPER, RED, Shape, canvas, moved, shape, text, text_width

_LABEL_SIZE = 11
_LEGEND_COLUMNS = 2
_LEGEND_COLUMN, _LEGEND_ROW = 172, 24
_HEADS = {
    "solid": "M-4 -8L0 -1L4 -8Z",
    "hollow": "M-4 -8L0 -1L4 -8Z",
    "open": "M-4.5 -7L0 -1L4.5 -7",
    "bar": "M-5 -3H5",
}


class Look(Struct, frozen=True):
    name: str
    colour: str
    dashes: str = "none"
    mark: str = ""
    """A path about 10 wide around the origin, so that it needs no font."""
    head: Literal["solid", "hollow", "open", "bar"] = "solid"
    doubled: bool = False


LOOKS = {
    "rows": Look("Rows", MUTED),
    "copy": Look("Copy to each", MUTED, mark="M-4 -1.5h5.5v5.5h-5.5zM-1.5 -4h5.5v5.5", doubled=True),
    "distribute": Look("Distribute", "#0b7285", "12 3", "M0 -4V4M0 -2L-4 4M0 -2L4 4"),
    "case": Look("Switch case", "#6741d9", mark="M0 -4.5L4.5 0L0 4.5L-4.5 0Z"),
    "true": Look("True", GREEN, mark="M-4 0.5L-1.5 3L4 -3"),
    "false": Look("False", "#b45309", "6 3", "M-3 -3L3 3M3 -3L-3 3"),
    "side": Look("Side exit", "#0b7285", mark="M-4 -4V1H4M1.5 -1.5L4 1L1.5 3.5"),
    "information": Look("Information", "#1864ab", "8 3 1 3", "M0 -4v0.2M-1.2 -1H0V4M-1.5 4h3", "hollow"),
    "error": Look("Error rows", RED, "0.1 4", "M0 -4V1M0 4v0.1"),
    "off": Look("Switched off", "#737d8a", "2 7", "M-2 -3.5V3.5M2 -3.5V3.5", "bar"),
    "success": Look("On success", GREEN, "3 4", "M-3 4.5V-4H4L2 -1.5L4 1H-3", "open"),
    "failure": Look("On failure", RED, "9 4", "M1.5 -4.5L-3 0.5H3L-1.5 4.5", "open"),
    "always": Look("Always", "#364152", "8 3 1 3 1 3", "M0 0C6 -7 6 7 0 0C-6 -7 -6 7 0 0", "open"),
}


def line(look: Look, path: str) -> list[Shape]:
    def stroke(colour: str, width: float) -> Shape:
        ends = "butt" if look.doubled else "round"
        return shape(
            "path",
            d=path,
            fill="none",
            stroke=colour,
            stroke_width=width,
            stroke_dasharray=look.dashes,
            stroke_linecap=ends,
        )

    if look.doubled:
        return [stroke(look.colour, 4.2), stroke(PAPER, 1.8)]
    return [stroke(look.colour, 2.2 if look.dashes.startswith("0.") else 1.5)]


def head(look: Look) -> Shape:
    """Pointing down at the origin."""
    return drawn(_HEADS[look.head], look.colour, {"solid": look.colour, "hollow": PAPER}.get(look.head, "none"))


def label_width(look: Look, words: str) -> float:
    if not words:
        return LABEL_HEIGHT if look.mark else 0
    return text_width(words, _LABEL_SIZE) + (26 if look.mark else 14)


def label(look: Look, words: str) -> list[Shape]:
    """Centred on the origin."""
    width, half = label_width(look, words), LABEL_HEIGHT / 2
    if not width:
        return []
    left = -width / 2
    shapes = [shape("rect", x=left, y=-half, width=width, height=2 * half, rx=half, fill=PAPER, stroke=look.colour)]
    if look.mark:
        shapes.append(moved(left + half + bool(words), 0, drawn(look.mark, look.colour)))
    if words:
        shapes.append(text(words, 6 if look.mark else 0, 3.8, _LABEL_SIZE, look.colour, text_anchor="middle"))
    return shapes


def legend(kinds: Iterable[str]) -> Shape:
    wanted = set(kinds)
    looks = [look for kind, look in LOOKS.items() if kind in wanted]
    entries = [
        moved(
            8 + number % _LEGEND_COLUMNS * _LEGEND_COLUMN,
            14 + number // _LEGEND_COLUMNS * _LEGEND_ROW,
            *line(look, "M0 0H66"),
            shape("g", head(look), transform="translate(72 0) rotate(-90)"),
            moved(32, 0, *label(look, "")),
            text(look.name, 80, 4, 12),
        )
        for number, look in enumerate(looks)
    ]
    rows = -(-len(looks) // _LEGEND_COLUMNS)
    return canvas(min(_LEGEND_COLUMNS, len(looks)) * _LEGEND_COLUMN, rows * _LEGEND_ROW + 6, entries)


def drawn(path: str, colour: str, fill: str = "none") -> Shape:
    return shape(
        "path", d=path, fill=fill, stroke=colour, stroke_width=1.4, stroke_linecap="round", stroke_linejoin="round"
    )
