"""A workbook's styles. Entries are only ever added, and only when no equal one is there."""

from copy import deepcopy
from functools import cached_property

from lxml import etree

from ..model.changes import Style
from ..model.problems import Refused
from .blank import STYLES
from .draft import SPREADSHEET_TYPE, Draft
from .markup import Element, add, assign, ensure, escape_attribute, is_on, local_name, parse, remove
from .reading import custom_formats
from .serials import BUILT_IN_FORMATS
from .workbook import Workbook

_SECTIONS = "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst".split()  # noqa: SIM905
_FONT = "b i strike condense extend outline shadow u vertAlign sz color name family charset scheme".split()  # noqa: SIM905
_BORDER = ("start", "left", "end", "right", "top", "bottom", "diagonal", "vertical", "horizontal")
_STYLE = ("alignment", "protection", "extLst")
_SAME_EVERYWHERE = {BUILT_IN_FORMATS[number]: number for number in (0, 1, 2, 3, 4, 9, 10, 11, 49)}
_FIRST_CUSTOM_FORMAT = 164
_MOST_STYLES = 65_490


class Styles:
    """A style is known by its index as text, which is how cells hold it."""

    def __init__(self, draft: Draft, workbook: Workbook) -> None:
        self._draft = draft
        part = workbook.part_of_kind("styles")
        if part is None:
            blank = parse(STYLES.format(main=draft.schema("spreadsheetml/main")).encode())
            part = draft.create("xl/styles{}.xml", SPREADSHEET_TYPE.format("styles"), blank)
            draft.relate(workbook.part, "styles", part)
        self._part, self._root = part, draft.tree(part)
        self._derived: dict[tuple[str, Style], str] = {}
        self._layouts: dict[str, tuple[bool, float]] = {}
        self._entries: dict[str, list[Element]] = {}
        self._indexes: dict[str, dict[object, int]] = {}

    def number_format(self, style: str) -> str:
        return self._codes.get(int(self._entry("cellXfs", style).get("numFmtId", "0")), "General")

    def number_formats(self) -> dict[str, str]:
        return {style: self.number_format(style) for style in map(str, range(len(self._section("cellXfs"))))}

    def is_locked(self, style: str) -> bool:
        protection = self._entry("cellXfs", style).find("{*}protection")
        return protection is None or protection.get("locked") not in ("0", "false")

    def text_layout(self, style: str) -> tuple[bool, float]:
        """Whether text wraps, and the size of its font."""
        if style not in self._layouts:
            entry = self._entry("cellXfs", style)
            size = self._entry("fonts", entry.get("fontId", "0")).find("{*}sz")
            points = 0 if size is None else float(size.get("val", "0"))
            self._layouts[style] = is_on(entry.find("{*}alignment"), "wrapText"), points or 11
        return self._layouts[style]

    def derive(self, style: str, change: Style) -> str:
        """The style that is this one with a change made."""
        if (style, change) not in self._derived:
            self._derived[style, change] = self._index("cellXfs", self._changed(style, change))
            if len(self._section("cellXfs")) > _MOST_STYLES:
                raise Refused("the workbook has all the cell formats that Excel allows. Clear unused ones.")
        return self._derived[style, change]

    def differential(self, change: Style) -> str:
        """The index of the look that a conditional format lays over a cell."""
        look = add(etree.Element(self._root.tag), "dxf")
        font = add(look, "font")
        _change_font(font, change, explicit=True)
        if not len(font):
            remove(font)
        if change.number_format is not None:
            code = change.number_format
            add(look, "numFmt", {"numFmtId": self._format_id(code), "formatCode": escape_attribute(code)})
        if change.fill:
            add(add(add(look, "fill"), "patternFill"), "bgColor", {"rgb": _opaque(change.fill)})
        if change.top_border:
            _change_border(add(look, "border"), change.top_border)
        return self._index("dxfs", look)

    def _changed(self, style: str, change: Style) -> Element:
        entry = deepcopy(self._entry("cellXfs", style))

        def use(attribute: str, index: object, flag: str) -> None:
            if entry.get(attribute, "0") != str(index):
                entry.attrib.update({attribute: str(index), flag: "1"})

        if change.number_format not in (None, self.number_format(style)):
            use("numFmtId", self._format_id(change.number_format or "General"), "applyNumberFormat")
        font = deepcopy(self._entry("fonts", entry.get("fontId", "0")))
        before = _shape(font)
        _change_font(font, change, explicit=False)
        if _shape(font) != before:
            # openpyxl saves these in an order that the Open XML SDK calls an error.
            font[:] = sorted(font, key=lambda part: [*_FONT, local_name(part)].index(local_name(part)))
            use("fontId", self._index("fonts", font), "applyFont")
        if change.fill is not None:
            use("fillId", self._index("fills", self._solid(change.fill)) if change.fill else 0, "applyFill")
        if change.top_border is not None:
            border = deepcopy(self._entry("borders", entry.get("borderId", "0")))
            _change_border(border, change.top_border)
            use("borderId", self._index("borders", border), "applyBorder")
        _change_alignment(entry, change)
        return entry

    def _solid(self, colour: str) -> Element:
        fill = add(etree.Element(self._root.tag), "fill")
        pattern = add(fill, "patternFill", {"patternType": "solid"})
        add(pattern, "fgColor", {"rgb": _opaque(colour)})
        add(pattern, "bgColor", {"indexed": 64})
        return fill

    @cached_property
    def _codes(self) -> dict[int, str]:
        return BUILT_IN_FORMATS | custom_formats(self._root)

    def _format_id(self, code: str) -> int:
        custom = custom_formats(self._root)
        usual = {text: number for text, number in _SAME_EVERYWHERE.items() if number not in custom}
        known = {text: number for number, text in custom.items()} | usual
        if code not in known:
            in_looks = (int(used.get("numFmtId", "0")) for used in self._root.iter("{*}numFmt"))
            known[code] = max(_FIRST_CUSTOM_FORMAT - 1, 0, *in_looks) + 1
            self._codes[known[code]] = code
            formats = ensure(self._draft.edit(self._part), "numFmts", _SECTIONS)
            add(formats, "numFmt", {"numFmtId": known[code], "formatCode": escape_attribute(code)})
            formats.set("count", str(len(formats)))
        return known[code]

    def _section(self, name: str) -> list[Element]:
        if name not in self._entries:
            self._entries[name] = self._root.findall(f"{{*}}{name}/*")
            if not self._entries[name] and name != "dxfs":
                blank = parse(STYLES.format(main=self._draft.schema("spreadsheetml/main")).encode())
                for entry in blank.findall(f"{{*}}{name}/*"):
                    self._index(name, entry)
        return self._entries[name]

    def _entry(self, section: str, index: str) -> Element:
        entries = self._section(section)
        return entries[int(index) if int(index) < len(entries) else 0]

    def _index(self, section: str, entry: Element) -> str:
        entries = self._section(section)
        if section not in self._indexes:
            self._indexes[section] = {_shape(old): index for index, old in reversed(list(enumerate(entries)))}
        index = self._indexes[section].setdefault(_shape(entry), len(entries))
        if index == len(entries):
            entries.append(entry)
            parent = ensure(self._draft.edit(self._part), section, _SECTIONS)
            parent.append(entry)
            parent.set("count", str(len(entries)))
        return str(index)


def _shape(element: Element) -> object:
    return local_name(element), frozenset(element.items()), frozenset(map(_shape, element.findall("*")))


def _opaque(colour: str) -> str:
    return f"FF{colour.upper()}"


def _change_font(font: Element, change: Style, explicit: bool) -> None:
    """`explicit` spells out what is switched off, as a look that is laid over another must."""
    for name, wanted, off in (("b", change.bold, "0"), ("i", change.italic, "0"), ("u", change.underline, "none")):
        if wanted is not None:
            remove(font.find(f"{{*}}{name}"))
            if wanted or explicit:
                assign(ensure(font, name, _FONT), "val", None if wanted else off)
    if change.size is not None and not explicit:
        ensure(font, "sz", _FONT).set("val", f"{change.size:g}")
    if change.colour is not None:
        remove(font.find("{*}color"))
        if change.colour:
            ensure(font, "color", _FONT).set("rgb", _opaque(change.colour))


def _change_border(border: Element, colour: str) -> None:
    top = ensure(border, "top", _BORDER)
    top.clear()
    if colour:
        top.set("style", "thin")
        add(top, "color", {"rgb": _opaque(colour)})


def _change_alignment(style: Element, change: Style) -> None:
    wrap = None if change.wrap is None else int(change.wrap)
    wanted = {"horizontal": change.align, "vertical": change.vertical, "indent": change.indent, "wrapText": wrap}
    if given := {name: str(value) for name, value in wanted.items() if value is not None}:
        alignment = ensure(style, "alignment", _STYLE)
        alignment.attrib.update(given)
        # Excel shows an indent only from a side.
        if change.indent and alignment.get("horizontal", "general") == "general":
            alignment.set("horizontal", "left")
        style.set("applyAlignment", "1")
