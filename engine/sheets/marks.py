"""The marks, colours and icons that a step can be given."""

from ..model.names import fold

MARK = "x"
"""What the product puts in `Off` and `Debug`."""

COLOURS = {
    "red": "F8CBCB",
    "orange": "FBD9B5",
    "yellow": "FFF0B3",
    "lime": "E4F2B8",
    "green": "C9E8C9",
    "teal": "BFE6E0",
    "sky": "CDEBFA",
    "blue": "C5D7F5",
    "purple": "DCCFF0",
    "pink": "F8D3E6",
    "brown": "E5D3C0",
    "grey": "DFE2E6",
}
"""Pale, so that black text stays readable on each."""

ICONS = {
    "star": "★",
    "flag": "⚑",
    "tick": "✓",
    "cross": "✗",
    "warning": "▲",
    "question": "?",
    "information": "ⓘ",
    "dot": "●",
    "diamond": "◆",
    "play": "►",
    "download": "⇩",
    "upload": "⇧",
    "exchange": "⇄",
    "repeat": "↻",
    "sort": "⇅",
    "filter": "▼",
    "sum": "∑",
    "formula": "ƒ",
    "percent": "%",
    "money": "¤",
    "table": "▦",
    "list": "☰",
    "mail": "✉",
    "cloud": "☁",
    "clock": "◷",
    "gear": "⚙",
    "pencil": "✎",
    "scissors": "✂",
    "lightning": "↯",
    "home": "⌂",
}
"""Plain symbols, since Excel draws few emoji and none in colour on Windows."""


def colour_name(text: str) -> str | None:
    name = fold(text).replace("gray", "grey")
    return name if name in COLOURS else None


def colour_of(text: str) -> str | None:
    """The `RRGGBB` that a `Colour` cell stands for."""
    return COLOURS.get(colour_name(text) or "")


def icon_of(text: str) -> str:
    """The symbol that an `Icon` cell stands for: that of a named icon, else whatever was typed."""
    return ICONS.get(fold(text), text.strip())
