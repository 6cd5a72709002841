"""The ribbon's XML and pictures, as they go into the add-in."""

from pathlib import Path

from lxml import etree

from ...engine.sheets.marks import COLOURS, ICONS
lazy from .icons import draw_icon, draw_swatch

_FOLDER = Path(__file__).parents[2] / "ribbon"


def ribbon_xml() -> etree._Element:
    root = etree.fromstring((_FOLDER / "customUI14.xml").read_bytes())
    colours, icons = root.iterfind(".//{*}gallery")
    item = f"{{{root.nsmap[None]}}}item"
    for name in COLOURS:
        etree.SubElement(colours, item, id=f"colour_{name}", label=name.title(), image=f"colour_{name}")
    etree.SubElement(colours, item, id="colour_none", label="No colour", image="no_colour")
    for name, glyph in ICONS.items():
        etree.SubElement(icons, item, id=f"icon_{name}", label=f"{glyph}  {name.title()}")
    etree.SubElement(icons, item, id="icon_none", label="No icon")
    return root


def ribbon_pictures() -> dict[str, bytes]:
    symbols = etree.fromstring((_FOLDER / "icons.svg").read_bytes()).iterfind("{*}symbol")
    drawn = {symbol.get("id", ""): draw_icon(symbol) for symbol in symbols}
    return drawn | {f"colour_{name}": draw_swatch(colour) for name, colour in COLOURS.items()}
