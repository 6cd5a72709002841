"""XML as workbooks use it: safe parsing, Excel's escapes, and children kept in the schema's order."""

import re
from collections.abc import Mapping, Sequence

from lxml import etree

Element = etree._Element

DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
ALL_TEXT = etree.XPath("string()", smart_strings=False)

_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f])")


def parse(data: bytes) -> Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, huge_tree=False))


def serialise(root: Element) -> bytes:
    return DECLARATION + etree.tostring(root, encoding="utf-8")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def namespace(element: Element) -> str:
    return str(element.tag).rpartition("}")[0][1:]


def child(parent: Element, name: str) -> Element | None:
    """Several times faster than `find`, which counts where it is done for each cell."""
    return next(parent.iterchildren("{*}" + name), None)


def is_on(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


def relationship_id(element: Element) -> str:
    """The `r:id` attribute, in the strict namespace or the usual one."""
    return next((value for name, value in element.items() if name.endswith("relationships}id")), "")


def add(parent: Element, name: str, attributes: Mapping[str, object] | None = None) -> Element:
    """Append a child in its parent's namespace, leaving out the attributes that are None."""
    given = {key: str(value) for key, value in (attributes or {}).items() if value is not None}
    return etree.SubElement(parent, f"{{{namespace(parent)}}}{name}", given)


def add_in_order(parent: Element, name: str, order: Sequence[str]) -> Element:
    later = order[order.index(name) + 1 :]
    follower = next((other for other in parent if local_name(other) in later), None)
    element = add(parent, name)
    if follower is not None:
        follower.addprevious(element)
    return element


def ensure(parent: Element, name: str, order: Sequence[str]) -> Element:
    found = parent.find(f"{{*}}{name}")
    return add_in_order(parent, name, order) if found is None else found


def remove(element: Element | None) -> None:
    if element is not None and (parent := element.getparent()) is not None:
        parent.remove(element)


def recount(collection: Element | None) -> None:
    """Bring a collection's count up to date. Excel rejects an empty one, so that is removed."""
    if collection is None:
        return
    if not len(collection):
        remove(collection)
    elif "count" in collection.attrib:
        collection.set("count", str(len(collection)))


def assign(element: Element, attribute: str, value: object) -> None:
    """Set an attribute, or remove it for None."""
    if value is None:
        element.attrib.pop(attribute, "")
    else:
        element.set(attribute, str(value))


def escape_text(text: str) -> str:
    """Spell the characters that XML cannot hold as `_xHHHH_`."""
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def escape_attribute(text: str) -> str:
    return re.sub("[\t\n\r]", lambda found: f"_x{ord(found[0]):04x}_", escape_text(text))


def unescape_text(text: str) -> str:
    if "_x" not in text:
        return text
    spelled = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
    return spelled.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def rich_text(item: Element) -> str:
    """The text of a shared or inline string: its runs joined, without phonetic guides."""
    pieces = (piece if local_name(piece) == "t" else child(piece, "t") for piece in item.iterchildren("{*}t", "{*}r"))
    return unescape_text("".join([piece.text or "" for piece in pieces if piece is not None]))
