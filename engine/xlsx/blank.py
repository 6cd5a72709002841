"""A workbook, a sheet and a set of styles with nothing in them."""

import io
import zipfile
from pathlib import Path
lazy from html import escape

from ..values.publishing import explaining_write_faults
from .markup import DECLARATION, escape_text
from .rules import check_sheet_name

WORKSHEET = (
    '<worksheet xmlns="{main}" xmlns:r="{links}"><dimension ref="A1"/>'
    '<sheetViews><sheetView workbookViewId="0"/></sheetViews><sheetFormatPr defaultRowHeight="15"/><sheetData/>'
    '<pageMargins left="0.7" right="0.7" top="0.75" bottom="0.75" header="0.3" footer="0.3"/></worksheet>'
)
STYLES = (
    '<styleSheet xmlns="{main}">'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)

_SCHEMAS = "http://schemas.openxmlformats.org"
_TYPE = "application/vnd.openxmlformats-officedocument"
# Table styles take their colours from the theme.
_COLOURS = {
    "dk1": "000000",
    "lt1": "FFFFFF",
    "dk2": "44546A",
    "lt2": "E7E6E6",
    "accent1": "4472C4",
    "accent2": "ED7D31",
    "accent3": "A5A5A5",
    "accent4": "FFC000",
    "accent5": "5B9BD5",
    "accent6": "70AD47",
    "hlink": "0563C1",
    "folHlink": "954F72",
}
_FONT = '<latin typeface="Calibri"/><ea typeface=""/><cs typeface=""/>'
_FILL = '<solidFill><schemeClr val="phClr"/></solidFill>'
_LINE = f'<ln w="9525">{_FILL}</ln>'
_THEME = (
    f'<theme xmlns="{_SCHEMAS}/drawingml/2006/main" name="Plain"><themeElements><clrScheme name="Plain">'
    + "".join(f'<{name}><srgbClr val="{colour}"/></{name}>' for name, colour in _COLOURS.items())
    + f'</clrScheme><fontScheme name="Plain"><majorFont>{_FONT}</majorFont><minorFont>{_FONT}</minorFont>'
    f'</fontScheme><fmtScheme name="Plain"><fillStyleLst>{_FILL * 3}</fillStyleLst>'
    f"<lnStyleLst>{_LINE * 3}</lnStyleLst>"
    f"<effectStyleLst>{'<effectStyle><effectLst/></effectStyle>' * 3}</effectStyleLst>"
    f"<bgFillStyleLst>{_FILL * 3}</bgFillStyleLst></fmtScheme></themeElements></theme>"
)
_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        '<Override PartName="/xl/workbook.xml" ContentType="{workbook_type}"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.spreadsheetml.worksheet+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.spreadsheetml.styles+xml"/>'
        f'<Override PartName="/xl/theme/theme1.xml" ContentType="{_TYPE}.theme+xml"/></Types>'
    ),
    "_rels/.rels": (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        '<Relationship Id="rId1" Type="{links}/officeDocument" Target="xl/workbook.xml"/></Relationships>'
    ),
    "xl/workbook.xml": (
        '<workbook xmlns="{main}" xmlns:r="{links}"><workbookPr/><bookViews><workbookView/></bookViews>'
        '<sheets><sheet name="{sheet}" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
    "xl/_rels/workbook.xml.rels": (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        '<Relationship Id="rId1" Type="{links}/worksheet" Target="worksheets/sheet1.xml"/>'
        '<Relationship Id="rId2" Type="{links}/styles" Target="styles.xml"/>'
        '<Relationship Id="rId3" Type="{links}/theme" Target="theme/theme1.xml"/></Relationships>'
    ),
    "xl/worksheets/sheet1.xml": WORKSHEET.replace("<sheetView ", '<sheetView tabSelected="1" '),
    "xl/styles.xml": STYLES,
    "xl/theme/theme1.xml": _THEME,
}


def new_workbook(path: Path, first_sheet: str, *, macros: bool = False) -> None:
    """Write a workbook of one empty sheet. `macros` makes it an .xlsm even if the path does not say so."""
    check_sheet_name(first_sheet)
    macros = macros or Path(path).suffix.lower() == ".xlsm"
    kind = "application/vnd.ms-excel.sheet.macroEnabled" if macros else f"{_TYPE}.spreadsheetml.sheet"
    fields = {
        "main": f"{_SCHEMAS}/spreadsheetml/2006/main",
        "links": f"{_SCHEMAS}/officeDocument/2006/relationships",
        "workbook_type": f"{kind}.main+xml",
        "sheet": escape(escape_text(first_sheet)),
    }
    with explaining_write_faults(path), zipfile.ZipFile(path, "w") as archive:
        for name, text in _PARTS.items():
            content = DECLARATION + text.format_map(fields).encode()
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def with_plain_styles(saved: io.BytesIO, path: Path) -> None:
    """Write out a cell-less workbook that openpyxl made, without its styles, which the Open XML SDK faults."""
    plain = DECLARATION + STYLES.format(main=f"{_SCHEMAS}/spreadsheetml/2006/main").encode()
    with zipfile.ZipFile(saved) as source, explaining_write_faults(path), zipfile.ZipFile(path, "w") as archive:
        for member in source.infolist():
            archive.writestr(member, plain if member.filename == "xl/styles.xml" else source.read(member))
