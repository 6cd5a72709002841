"""Draws the ribbon's icons from the few SVG shapes that they are made of."""

from io import BytesIO

from lxml import etree
from PIL import Image, ImageDraw

_SIZE = 32
_OVERSAMPLING = 8


def draw_icon(symbol: etree._Element) -> bytes:
    image = Image.new("RGBA", (_SIZE * _OVERSAMPLING,) * 2)
    for shape in symbol.iterchildren("{*}*"):
        _draw(ImageDraw.Draw(image), shape)
    png = BytesIO()
    # Unpacked, so that the bytes do not depend on the compression library's version.
    image.resize((_SIZE, _SIZE), Image.Resampling.BOX).save(png, "PNG", compress_level=0)
    return png.getvalue()


def draw_swatch(colour: str) -> bytes:
    square = f'<rect x="3" y="3" width="26" height="26" rx="3" fill="#{colour}" stroke="#76808C"/>'
    return draw_icon(etree.fromstring(f"<symbol>{square}</symbol>"))


def _draw(pen: ImageDraw.ImageDraw, shape: etree._Element) -> None:
    def length(name: str, default: str = "0") -> float:
        return float(shape.get(name, default)) * _OVERSAMPLING

    kind, fill, stroke = etree.QName(shape).localname, shape.get("fill"), shape.get("stroke")
    width = round(length("stroke-width", "2")) if stroke else 0
    half = width / 2
    if kind == "circle":
        pen.circle((length("cx"), length("cy")), length("r") + half, fill, stroke, width)
    elif kind == "rect":
        x, y = length("x"), length("y")
        box = (x - half, y - half, x + length("width") + half - 1, y + length("height") + half - 1)
        pen.rounded_rectangle(box, length("rx") + half, fill, stroke, width)
    else:
        pairs = (pair.split(",") for pair in shape.get("points", "").split())
        points = [(float(x) * _OVERSAMPLING, float(y) * _OVERSAMPLING) for x, y in pairs]
        if kind == "polygon":
            pen.polygon(points, fill)
            points.append(points[0])
        if stroke:
            pen.line(points, stroke, width)
            for point in points:
                pen.circle(point, half, stroke)
