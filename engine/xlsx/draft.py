"""A package with changes that are not saved yet. A part that nobody edits is never unzipped."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import count
from typing import BinaryIO

from lxml import etree

from .markup import Element, add, local_name, namespace, parse, remove, serialise
from .package import Package, relationships_part
from .zipping import Packed, Piece, copied_member, new_member, write_zip

CONTENT_TYPES = "[Content_Types].xml"
SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"

_NO_RELATIONSHIPS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'


class Draft(Package):
    def __init__(self, original: Package) -> None:
        super().__init__(original.path, original.content)
        self.sheets_read = original.sheets_read
        self._changed: dict[str, Element | Sequence[Piece]] = {}
        self._added: dict[str, str] = {}
        self.strict = "purl.oclc.org" in namespace(self.tree(self.related("", "officeDocument")[0]))

    def schema(self, name: str) -> str:
        """A namespace such as `spreadsheetml/main`, in this workbook's dialect."""
        if self.strict:
            return f"http://purl.oclc.org/ooxml/{name}"
        return f"http://schemas.openxmlformats.org/{name.replace('/', '/2006/')}"

    def has(self, part: str) -> bool:
        return part.lower() in self._added or super().has(part)

    def read_sheet(self, part: str) -> bytes:
        if part not in self.sheets_read:
            self.sheets_read[part] = self.read(part)
        return self.sheets_read[part]

    def edit(self, part: str) -> Element:
        """A part's tree, which will be saved as it is left."""
        root = self._changed[part.lower()] = self.tree(part)
        return root

    def put(self, part: str, content: Element | Sequence[Piece]) -> None:
        if not self.has(part):
            self._added[part.lower()] = part
        self._changed[part.lower()] = content
        if isinstance(content, Element):
            self._trees[part.lower()] = content

    def create(self, pattern: str, content_type: str, content: Element | Sequence[Piece]) -> str:
        """Add a part under the first free name that the pattern gives."""
        part = next(name for name in map(pattern.format, count(1)) if not self.has(name))
        self.put(part, content)
        self._forget_type(part)
        add(self.edit(CONTENT_TYPES), "Override", {"PartName": f"/{part}", "ContentType": content_type})
        return part

    def drop(self, part: str) -> None:
        for name in (part.lower(), relationships_part(part).lower()):
            for kept in (self.members, self._added, self._changed, self._trees):
                kept.pop(name, None)
        self._forget_type(part)

    def drop_if_unused(self, part: str) -> None:
        lists = [name for name in (*self.members, *self._added) if name.endswith(".rels")]
        sources = (name.removesuffix(".rels").replace("_rels/", "") for name in lists)
        if all(link.part.lower() != part.lower() for source in sources for link in self.relationships(source)):
            self.drop(part)

    def relate(self, source: str, kind: str, target: str) -> str:
        part = relationships_part(source)
        if not self.has(part):
            self.put(part, parse(_NO_RELATIONSHIPS))
        links = self.edit(part)
        taken = {link.get("Id") for link in links}
        free = next(name for name in map("rId{}".format, count(1)) if name not in taken)
        relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}")
        link_type = f"{self.schema('officeDocument/relationships')}/{kind}"
        add(links, "Relationship", {"Id": free, "Type": link_type, "Target": relative})
        return free

    def unrelate(self, source: str, link_id: str) -> None:
        if link_id and self.has(relationships_part(source)):
            for link in self.edit(relationships_part(source)).findall("*"):
                if link.get("Id") == link_id:
                    remove(link)

    def drop_related(self, source: str, kind: str) -> None:
        for link in self.relationships(source):
            if link.kind == kind:
                self.unrelate(source, link.id)
                self.drop(link.part)

    def add_pointer(self, parent: Element, name: str, link_id: str) -> Element:
        """Append an element that points at a related part."""
        links = self.schema("officeDocument/relationships")
        tag = f"{{{namespace(parent)}}}{name}"
        return etree.SubElement(parent, tag, {f"{{{links}}}id": link_id}, nsmap={"r": links})

    def write(self, file: BinaryIO) -> None:
        write_zip(file, self._packed())

    def _packed(self) -> Iterator[Packed]:
        names = {key: member.filename for key, member in self.members.items()} | self._added
        for key, name in names.items():
            content = self._changed.get(key)
            if content is None:
                yield copied_member(self.members[key], self.compressed(self.members[key]))
            else:
                yield new_member(name, [serialise(content)] if isinstance(content, Element) else content)

    def _forget_type(self, part: str) -> None:
        for entry in self.edit(CONTENT_TYPES).findall("*"):
            if local_name(entry) == "Override" and entry.get("PartName", "").lower() == f"/{part}".lower():
                remove(entry)
