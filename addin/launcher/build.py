"""Builds the add-in from text. The same sources and interpreter always give the same bytes."""

import os
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile, ZipInfo

from lxml import etree
from pyopenvba import ExcelFile  # type: ignore[import-untyped]

from .ribbon import ribbon_pictures, ribbon_xml

_SOURCES = Path(__file__).parent
_RIBBON_PART = "customUI/customUI14.xml"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
_RIBBON_TYPE = "http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"
_IMAGE_TYPE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/image"
_HEX_PER_LINE = 400


def this_interpreter() -> Path:
    """On Windows, the twin that opens no console."""
    python = Path(sys.executable)
    return python.with_name("pythonw.exe") if sys.platform == "win32" else python


def launcher_source(interpreter: Path) -> str:
    digits = str(interpreter).encode("utf-16-be").hex().upper()
    # A line of VBA holds at most 1,023 characters.
    lines = (digits[start : start + _HEX_PER_LINE] for start in range(0, len(digits), _HEX_PER_LINE))
    source = (_SOURCES / "Launcher.bas").read_text("ascii")
    return source.replace("{interpreter}", '" & _\n    "'.join(lines))


def mac_script(interpreter: Path) -> bytes:
    """In octal, the path needs no quoting for AppleScript or the shell, and no encoding."""
    octal = "".join(rf"\\{byte:03o}" for byte in os.fsencode(interpreter))
    script = (_SOURCES / "chainsheet.applescript").read_text("ascii")
    return script.replace("{interpreter}", rf"\"$(printf '{octal}')\"").encode("ascii")


def addin_bytes(interpreter: Path) -> bytes:
    parts = _vba_parts(launcher_source(interpreter))
    _add_ribbon(parts)
    properties = etree.fromstring(parts["docProps/core.xml"])
    for author in properties.iter("{*}creator", "{*}lastModifiedBy"):
        author.text = "Chainsheet"
    parts["docProps/core.xml"] = _serialised(properties)
    built = BytesIO()
    with ZipFile(built, "w") as archive:
        for name, content in parts.items():
            member = ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, content)
    return built.getvalue()


def _vba_parts(source: str) -> dict[str, bytes]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "Chainsheet.xlam")
        with ExcelFile.create_new(path) as addin:
            addin.set_module("Module1", source.replace("\n", "\r\n"))
            addin.save()
        with ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def _add_ribbon(parts: dict[str, bytes]) -> None:
    parts[_RIBBON_PART] = _serialised(ribbon_xml())
    root = etree.fromstring(parts["_rels/.rels"])
    _relate(root, "ribbon", _RIBBON_TYPE, _RIBBON_PART)
    parts["_rels/.rels"] = _serialised(root)

    pictures = etree.fromstring(f'<Relationships xmlns="{_RELATIONSHIPS}"/>')
    for name, png in ribbon_pictures().items():
        parts[f"customUI/images/{name}.png"] = png
        _relate(pictures, name, _IMAGE_TYPE, f"images/{name}.png")
    parts["customUI/_rels/customUI14.xml.rels"] = _serialised(pictures)

    types = etree.fromstring(parts["[Content_Types].xml"])
    types.insert(0, etree.Element(f"{{{types.nsmap[None]}}}Default", Extension="png", ContentType="image/png"))
    parts["[Content_Types].xml"] = _serialised(types)


def _relate(relationships: etree._Element, name: str, kind: str, target: str) -> None:
    etree.SubElement(relationships, f"{{{_RELATIONSHIPS}}}Relationship", Id=name, Type=kind, Target=target)


def _serialised(root: etree._Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
