"""SVG as plain data. The page makes one element of each shape and parses no markup, so text stays text."""

from collections.abc import Iterable
from typing import TypedDict
from unicodedata import category, east_asian_width

INK = "#1f2933"
MUTED = "#5f6b7a"
LINE = "#c3cad4"
EDGE = "#9aa5b1"
PAPER = "#ffffff"
RED = "#c62828"
PALE_RED = "#fdf0ef"
GREEN = "#1b7a43"

_FONTS = "'Segoe UI', -apple-system, BlinkMacSystemFont, Calibri, Carlito, sans-serif"


class Shape(TypedDict):
    tag: str
    attributes: dict[str, str | float]
    children: list[Shape | str]


def shape(tag: str, *children: Shape | str, **attributes: str | float) -> Shape:
    """`stroke_width` stands for `stroke-width`, and `class_` for `class`."""
    return {
        "tag": tag,
        "attributes": {
            name.rstrip("_").replace("_", "-"): round(value, 1) if isinstance(value, float) else value
            for name, value in attributes.items()
        },
        "children": list(children),
    }


def canvas(width: float, height: float, shapes: Iterable[Shape]) -> Shape:
    width, height = round(width), round(height)
    box = f"0 0 {width} {height}"
    return shape("svg", *shapes, width=width, height=height, viewBox=box, font_family=_FONTS)


def moved(x: float, y: float, *children: Shape, **attributes: str | float) -> Shape:
    return shape("g", *children, transform=f"translate({x:.1f} {y:.1f})", **attributes)


def text(words: str, x: float, y: float, size: float, colour: str = INK, **attributes: str | float) -> Shape:
    return shape("text", one_line(words), x=x, y=y, font_size=size, fill=colour, **attributes)


def title(words: str) -> Shape:
    width = text_width(words, 17) + 20
    return canvas(width, 32, [text(words, width / 2, 26, 16, font_weight=600, text_anchor="middle")])


def tooltip(*lines: str) -> Shape:
    return shape("title", "\n".join(one_line(line) for line in lines if line))


def one_line(words: str) -> str:
    """Also without the control characters that a picture's XML cannot hold."""
    return " ".join("".join(" " if category(mark) in ("Cc", "Cs", "Cn") else mark for mark in words).split())


def text_width(words: str, size: float) -> float:
    """A generous estimate, since the font is the viewer's."""
    return size * sum(map(_ems, words))


def fit(words: str, size: float, width: float) -> str:
    words = one_line(words[: int(width)])
    if text_width(words, size) <= width:
        return words
    while words and text_width(f"{words}…", size) > width:
        words = words[:-1]
    return f"{words.rstrip()}…"


def wrap(words: str, size: float, width: float, most_lines: int) -> list[str]:
    lines: list[str] = []
    for word in words.split():
        if lines and (len(lines) == most_lines or text_width(f"{lines[-1]} {word}", size) <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [fit(line, size, width) for line in lines]


def _ems(mark: str) -> float:
    if east_asian_width(mark) in "WF":
        return 1.1
    if mark in " .,:;'|!()[]/iljtfrI":
        return 0.33
    if mark in "mwMW@%…":
        return 0.9
    return 0.68 if mark.isupper() else 0.57
