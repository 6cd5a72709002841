"""Reading XML as records. Namespaces are left out of every name."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from operator import is_not_none, methodcaller

from lxml import etree

from ..model.names import fold, suggest
from ..model.problems import ChainsheetError
from ..values.inference import Note
from ..values.kinds import Kind
from ..values.lanes import LOOSE, Lanes, split_lanes
from ..xlsx.markup import Element
from .blocks import Block, numbers_from
from .decoding import whole_text
from .kept import with_kept
from .options import ReadOptions, Request
from .source import SMALL_BYTES, Source
from .xml_columns import element_lanes, local, tags, too_deep, value_lanes

_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance"
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")


def read_xml(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    cut = request.head is not None and source.size > 4 * SMALL_BYTES and not options.keep
    if cut:
        source = Source(source.name, data=source.head(SMALL_BYTES).rpartition(b"<")[0], charset=source.charset)
    root = parse_xml(source, options, request.note, cut=cut)
    steps = _steps(options.records or "")
    elements = _at(root, steps, allow_none=True) if steps else _found(root, request.note)
    elements = elements[:-1] if cut else elements
    outside = {name: _kept(root, path) for name, path in options.keep.items()}
    marked = root.xpath("/*/*[position() < 100]/*[contains(@i:type, 'string')]", namespaces={"i": _INSTANCE})
    texts = set(map(local, tags(marked)))
    etree.strip_attributes(root, f"{{{_INSTANCE}}}*")
    kept: dict[str, Lanes] = {}
    for name, value in outside.items():
        kept |= value_lanes(value, name) if isinstance(value, Element) else {name: split_lanes([value], LOOSE)}
    columns: dict[str, Lanes] = {
        name: {Kind.TEXT: lanes[LOOSE]} if name in texts and lanes.keys() == {LOOSE} else lanes
        for name, lanes in element_lanes(elements, max(len(steps) - 1, 0)).items()
    }
    yield with_kept(Block(columns, numbers_from(1, len(elements)), points=True, more=cut), kept)


def parse_xml(source: Source, options: ReadOptions, note: Note, *, cut: bool = False) -> Element:
    declared = _DECLARED_ENCODING.search(source.head(200))
    # A declaration of UTF-8 or UTF-16 is often left over from before the file was saved again.
    encoding = declared[1].decode() if declared and not declared[1].lower().startswith(b"utf") else None
    text = whole_text(source, options.encoding or encoding, note).lstrip().encode()
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True, recover=cut
    )
    try:
        root = etree.fromstring(text, parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise too_deep() from None
        cause = error.msg.rpartition(", line")[0]
        raise ChainsheetError(f"the XML is broken at line {error.lineno} ({cause}). Correct it there.") from None
    if (entity := next(root.iter(etree.Entity), None)) is not None:
        raise ChainsheetError(
            f"line {entity.sourceline} uses the entity {entity.text}, and entities are never expanded. "
            "Put its text in its place."
        )
    return root


def _steps(path: str) -> list[str]:
    return [fold(step.rpartition(":")[2]) for step in path.split("/" if "/" in path else ".") if step.strip()]


def _at(root: Element, steps: list[str], *, allow_none: bool = False) -> list[Element]:
    """The elements whose path ends with these steps."""
    known = set(tags(root.iter(etree.Element)))
    found: list[Element] = []
    for depth, step in enumerate(steps):
        wanted = [tag for tag in known if step in ("*", fold(local(tag)))]
        if not wanted and not (allow_none and depth == len(steps) - 1 and not any(map(len, found or [root]))):
            raise ChainsheetError(f"there is no element '{step}'.{suggest(step, sorted(set(map(local, known))))}")
        if not wanted:
            return []
        inside = chain.from_iterable(map(methodcaller("iterchildren", *wanted), found))
        found = list(inside if depth else root.iter(*wanted))
    return found


def _kept(root: Element, path: str) -> Element | str | None:
    """The first attribute, or else element, that the path names."""
    *above, last = _steps(path) or [""]
    holders = _at(root, above) if above else list(root.iter(etree.Element))
    for name in dict.fromkeys(chain.from_iterable(map(Element.keys, holders))):
        if fold(local(name)) == last.removeprefix("@"):
            return str(next(filter(is_not_none, map(methodcaller("get", name), holders))))
    return next(iter(_at(root, [*above, last])), None)


def _found(root: Element, note: Note) -> list[Element]:
    """The shallowest elements that repeat and have fields of their own."""
    level = [root]
    while level:
        groups = [group for holder in level for group in _repeats(holder)]
        if len(groups) > 1:
            names = ", ".join(f"{local(str(holder.tag))}/{local(tag)}" for holder, tag in groups)
            raise ChainsheetError(f"there are several lists of records: {names}. Set records to one of them.")
        if groups:
            holder, tag = groups[0]
            note(f"each <{local(tag)}> was read as a row. Set records for another element.")
            return list(holder.iterchildren(tag))
        level = list(filter(len, chain.from_iterable(level)))
    while len(root) == 1 and (len(root[0]) or root[0].attrib):
        root = root[0]
    if len(root) > 1 and len(set(tags(root))) == 1:
        return list(root)
    return [root] if len(root) or any(_INSTANCE not in name for name in root.attrib) else []


def _repeats(holder: Element) -> Iterator[tuple[Element, str]]:
    counts = Counter(tags(holder))
    for tag, count in counts.items():
        # <Orders> with one <Order> is a list too, and must read like the same file with two.
        plural = re.fullmatch(
            rf"(?:arrayof)?{re.escape(fold(local(tag)).removesuffix('y'))}y?(?:s|es|ies|_?list)",
            fold(local(str(holder.tag))),
        )
        if (count > 1 or plural) and any(any(map(has, holder.iterchildren(tag))) for has in (len, Element.keys)):
            yield holder, tag
