"""Pictures on a sheet. The charts and shapes that share their drawing are left alone."""

import struct

from ..model.changes import PlacePicture
from ..model.problems import Refused
from .batch import Batch
from .markup import escape_attribute, parse, relationship_id
from .sheet import Sheet

_PNG = b"\x89PNG\r\n\x1a\n"
_UNITS_PER_PIXEL = 9525
_DRAWING_TYPE = "application/vnd.openxmlformats-officedocument.drawing+xml"
_SPACES = 'xmlns:xdr="{drawing}" xmlns:a="{shapes}" xmlns:r="{links}"'
_ANCHOR = (
    f"<xdr:oneCellAnchor {_SPACES}><xdr:from><xdr:col>{{column}}</xdr:col><xdr:colOff>0</xdr:colOff>"
    "<xdr:row>{row}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:from><xdr:ext {size}/>"
    '<xdr:pic><xdr:nvPicPr><xdr:cNvPr id="{number}"/><xdr:cNvPicPr><a:picLocks noChangeAspect="1"/>'
    '</xdr:cNvPicPr></xdr:nvPicPr><xdr:blipFill><a:blip r:embed="{link}"/><a:stretch><a:fillRect/></a:stretch>'
    '</xdr:blipFill><xdr:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm>'
    '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></xdr:spPr></xdr:pic><xdr:clientData/></xdr:oneCellAnchor>'
)


def place_picture(batch: Batch, change: PlacePicture) -> None:
    if not change.png.startswith(_PNG):
        raise Refused(f"the picture '{change.name}' is not a PNG. Save it as one.")
    sheet, draft = batch.sheet_to_change(change.sheet), batch.draft
    spaces = {
        "drawing": draft.schema("drawingml/spreadsheetDrawing"),
        "shapes": draft.schema("drawingml/main"),
        "links": draft.schema("officeDocument/relationships"),
    }
    remove_pictures(batch, sheet, change.name)
    part = _drawing(batch, sheet)
    if part is None:
        empty = parse(f"<xdr:wsDr {_SPACES}/>".format_map(spaces).encode())
        part = draft.create("xl/drawings/drawing{}.xml", _DRAWING_TYPE, empty)
        pointer = draft.add_pointer(sheet.root, "drawing", draft.relate(sheet.part, "drawing", part))
        sheet.root.replace(sheet.new_child("drawing"), pointer)
    drawing = draft.edit(part)
    width, height = (pixels * _UNITS_PER_PIXEL for pixels in struct.unpack_from(">II", change.png, 16))
    anchor = parse(
        _ANCHOR.format(
            **spaces,
            column=change.column - 1,
            row=change.row - 1,
            size=f'cx="{width}" cy="{height}"',
            number=max((int(shape.get("id", "0")) for shape in drawing.iter("{*}cNvPr")), default=1) + 1,
            link=draft.relate(part, "image", draft.create("xl/media/image{}.png", "image/png", [change.png])),
        ).encode()
    )
    next(anchor.iter("{*}cNvPr")).set("name", escape_attribute(change.name))
    drawing.append(anchor)


def remove_pictures(batch: Batch, sheet: Sheet, name: str | None = None) -> None:
    """Remove the picture of this name, or all of them."""
    draft, part = batch.draft, _drawing(batch, sheet)
    if part is None:
        return
    for anchor in draft.tree(part).findall("*"):
        picture = anchor.find("{*}pic/{*}nvPicPr/{*}cNvPr")
        if picture is not None and (name is None or picture.get("name") == escape_attribute(name)):
            draft.edit(part).remove(anchor)
    used = {value for element in draft.tree(part).iter("*") for value in element.attrib.values()}
    for link in draft.relationships(part):
        if link.kind == "image" and link.id not in used:
            draft.unrelate(part, link.id)
            draft.drop_if_unused(link.part)


def _drawing(batch: Batch, sheet: Sheet) -> str | None:
    pointer = sheet.find("drawing")
    wanted = None if pointer is None else relationship_id(pointer)
    return next((link.part for link in batch.draft.relationships(sheet.part) if link.id == wanted), None)
