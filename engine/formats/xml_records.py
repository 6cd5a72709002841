"""Reading XML as records. Namespaces are left out of every name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

import polars as pl
from lxml import etree
from msgspec.structs import replace

from ..model.limits import EXCEL_COLUMNS, XML_NESTING
from ..model.names import fold, suggest
from ..model.problems import ChainsheetError
from ..values.inference import Note
from ..values.kinds import Kind
from ..values.lanes import LOOSE, Lanes
from ..xlsx.markup import Element
from .blocks import Block, numbers_from
from .decoding import whole_text
from .json_records import records_block
from .options import ReadOptions, Request
from .source import SMALL_BYTES, Source

_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance"
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_LAID_OUT = re.compile(r"\s*\n[ \t]+(?:.*\S\s*\n[ \t]*)?|\s+", re.DOTALL)
_IS_UNEVEN = etree.XPath(
    "boolean(*/*/*) or count(*/*/@*) > count(*/*/@i:*) or boolean(*/text()[normalize-space()])",
    namespaces={"i": _INSTANCE},
)
_ESCAPE = re.compile("_x([0-9A-F]{4}|[0-9A-F]{8})_")


def read_xml(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    cut = request.head is not None and source.size > 4 * SMALL_BYTES and not options.keep
    if cut:
        source = Source(source.name, data=source.head(SMALL_BYTES).rpartition(b"<")[0], charset=source.charset)
    root = parse_xml(source, options, request.note, cut=cut)
    steps = _steps(options.records or "")
    elements = _at(root, steps, allow_none=True) if steps else _found(root, request.note)
    elements = elements[:-1] if cut else elements
    kept = {name: _kept(root, path) for name, path in options.keep.items()}
    if len(steps) < 2 and not kept and (flat := _flat_columns(elements)):
        block = Block(flat, numbers_from(1, len(elements)), points=True, more=cut)
    else:
        holders = dict[Element, dict[str, Any]]()
        records = [_inherited(element, max(len(steps) - 1, 0), holders) | _record(element) for element in elements]
        block = records_block(records, LOOSE, kept, more=cut)
    marked = root.xpath("/*/*[position() < 100]/*[contains(@i:type, 'string')]", namespaces={"i": _INSTANCE})
    texts = {local(str(element.tag)) for element in marked}
    columns: dict[str, Lanes] = {
        name: {Kind.TEXT: lanes[LOOSE]} if name in texts and lanes.keys() == {LOOSE} else lanes
        for name, lanes in block.columns.items()
    }
    yield replace(block, columns=columns)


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
            raise _too_deep() from None
        cause = error.msg.rpartition(", line")[0]
        raise ChainsheetError(f"the XML is broken at line {error.lineno} ({cause}). Correct it there.") from None
    if b"<!DOCTYPE" in text[:4096] and (entity := next(root.iter(etree.Entity), None)) is not None:
        raise ChainsheetError(
            f"line {entity.sourceline} uses the entity {entity.text}, and entities are never expanded. "
            "Put its text in its place."
        )
    return root


@lru_cache(maxsize=4096)
def local(tag: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(min(int(escape[1], 16), 0x10FFFF)), tag.rpartition("}")[2])


def _too_deep() -> ChainsheetError:
    return ChainsheetError(f"the XML is nested more than {XML_NESTING} levels deep. Flatten it first.")


def _steps(path: str) -> list[str]:
    return [fold(step.rpartition(":")[2]) for step in path.split("/" if "/" in path else ".") if step.strip()]


def _at(root: Element, steps: list[str], *, allow_none: bool = False) -> list[Element]:
    """The elements whose path ends with these steps."""
    tags = {str(element.tag) for element in root.iter(etree.Element)}
    found: list[Element] = []
    for depth, step in enumerate(steps):
        wanted = [tag for tag in tags if step in ("*", fold(local(tag)))]
        if not wanted and not (allow_none and depth == len(steps) - 1 and not any(map(len, found or [root]))):
            raise ChainsheetError(f"there is no element '{step}'.{suggest(step, sorted(set(map(local, tags))))}")
        if not wanted:
            return []
        found = (
            [child for holder in found for child in holder.iterchildren(*wanted)] if depth else list(root.iter(*wanted))
        )
    return found


def _kept(root: Element, path: str) -> object:
    *above, last = _steps(path) or [""]
    holders = _at(root, above) if above else root.iter(etree.Element)
    for holder in holders:
        for name, value in holder.items():
            if fold(local(name)) == last.removeprefix("@"):
                return value
    return next(map(_value, _at(root, [*above, last])), None)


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
        level = [child for holder in level for child in holder if len(child)]
    while len(root) == 1 and (len(root[0]) or root[0].attrib):
        root = root[0]
    if len(root) > 1 and len({str(child.tag) for child in root}) == 1:
        return list(root)
    return [root] if len(root) or _attributes(root) else []


def _repeats(holder: Element) -> Iterator[tuple[Element, str]]:
    counts = Counter[str](map(attrgetter("tag"), holder))
    for tag, count in counts.items():
        # <Orders> with one <Order> is a list too, and must read like the same file with two.
        plural = re.fullmatch(
            rf"(?:arrayof)?{re.escape(fold(local(tag)).removesuffix('y'))}y?(?:s|es|ies|_?list)",
            fold(local(str(holder.tag))),
        )
        if (count > 1 or plural) and any(len(child) or child.attrib for child in holder.iterchildren(tag)):
            yield holder, tag


def _flat_columns(records: list[Element]) -> dict[str, Lanes]:
    """Nothing, unless the records lie side by side and hold only plain fields, which need no visit one by one."""
    holder = records[0].getparent() if records else None
    if holder is None or len(set(map(methodcaller("getparent"), records))) > 1 or _IS_UNEVEN(holder):
        return {}
    attributes, fields = list(map(methodcaller("items"), records)), list(chain.from_iterable(records))
    pairs = list(chain.from_iterable(attributes))
    text = pl.col("text")
    laid_out = text.str.contains(f"(?s)^(?:{_LAID_OUT.pattern})$")
    cells = pl.concat(
        [
            _cells(map(len, attributes), map(itemgetter(0), pairs), map(itemgetter(1), pairs)),
            _cells(map(len, records), map(attrgetter("tag"), fields), map(attrgetter("text"), fields)).with_columns(
                pl.when(laid_out).then(text.str.strip_chars()).otherwise(text)
            ),
        ]
    ).sort("row", maintain_order=True)
    tags = cells["tag"].unique(maintain_order=True).to_list()
    if len(tags) > EXCEL_COLUMNS or len(set(map(local, tags))) < len(tags) or any(_INSTANCE in tag for tag in tags):
        return {}
    columns: dict[str, Lanes] = {}
    for tag, own in zip(tags, cells.with_columns(text.replace("", None)).partition_by("tag"), strict=True):
        if own["row"].n_unique() < own.height:
            return {}
        values = pl.repeat(None, len(records), dtype=pl.String, eager=True).scatter(own["row"], own["text"])
        columns[local(tag)] = {LOOSE: values} if values.count() else {}
    return columns


def _cells(counts: Iterable[int], tags: Iterable[str], texts: Iterable[str | None]) -> pl.DataFrame:
    """`counts` says how many of them each record has."""
    rows = pl.DataFrame({"count": list(counts)}, {"count": pl.Int64}).select(
        row=pl.int_range(pl.len()).repeat_by("count").explode(empty_as_null=False)
    )
    return rows.with_columns(tag=pl.Series(list(tags), dtype=pl.String), text=pl.Series(list(texts), dtype=pl.String))


def _inherited(element: Element, levels: int, known: dict[Element, dict[str, Any]]) -> dict[str, Any]:
    """The fields of the enclosing elements that the path names, less their lists."""
    holder = element.getparent()
    if holder is None or not levels:
        return {}
    if holder not in known:
        counts = Counter(str(child.tag) for child in holder)
        single = [child for child in holder if counts[str(child.tag)] == 1 and str(child.tag) != str(element.tag)]
        own = _fields(holder, single, 0)
        known[holder] = _inherited(holder, levels - 1, known) | ({local(str(holder.tag)): own} if own else {})
    return known[holder]


def _record(element: Element) -> dict[str, Any]:
    fields = _fields(element, element, 0)
    return fields | {local(str(element.tag)): text} if (text := _text(element)) else fields


def _attributes(element: Element) -> dict[str, Any]:
    return {local(name): value or None for name, value in element.items() if _INSTANCE not in name}


def _fields(element: Element, children: Iterable[Element], depth: int) -> dict[str, Any]:
    if depth > XML_NESTING:
        raise _too_deep()
    fields: dict[str, Any] = {}
    for child in children:
        name, value = local(str(child.tag)), _value(child, depth + 1)
        if name not in fields:
            fields[name] = value
        elif isinstance(fields[name], list):
            fields[name].append(value)
        else:
            fields[name] = [fields[name], value]
    if not element.attrib:
        return fields
    return {f"@{name}" if name in fields else name: value for name, value in _attributes(element).items()} | fields


def _value(element: Element, depth: int = 0) -> object:
    """The text of an element that also has fields goes under the empty name, which is the element's own."""
    if not len(element) and not element.attrib:
        return _text(element)
    fields, text = _fields(element, element, depth), _text(element)
    return text if not fields else {"": text} | fields if text else fields


def _text(element: Element) -> str | None:
    text = element.text
    if len(element):
        around = (text or "") + "".join(child.tail or "" for child in element)
        return " ".join("".join(element.itertext()).split()) if around.strip() else None
    if text and text[0].isspace() and _LAID_OUT.fullmatch(text):
        return text.strip() or None
    return text or None
