"""The palette and styles that all of the product's sheets share."""

from ..model.changes import Style
from ..model.problems import Severity
from ..model.report import Status

INK = "1F2937"
MUTED = "6B7280"
BRAND = "1F4E5F"
BAND = "E8F1F4"
RULE = "C9D6DC"
LINK = "0B62A4"
GOOD, GOOD_FILL = "166534", "DCFCE7"
BAD, BAD_FILL = "991B1B", "FEE2E2"
CAUTION, CAUTION_FILL = "854D0E", "FEF3C7"

TITLE = Style(bold=True, size=15, colour=BRAND)
SUBTITLE = Style(colour=MUTED)
HEADER = Style(bold=True, colour="FFFFFF", fill=BRAND, vertical="center")
SECTION = Style(bold=True, fill=BAND, top_border=RULE)
LINKED = Style(colour=LINK, underline=True)
COUNT = Style(number_format="#,##0")
SECONDS = Style(number_format="0.00")
MOMENT = Style(number_format="yyyy-mm-dd hh:mm:ss", align="left")

STATUS_STYLES = {
    Status.OK: Style(colour=GOOD, fill=GOOD_FILL),
    Status.EMPTY: Style(colour=CAUTION, fill=CAUTION_FILL),
    Status.FAILED: Style(colour=BAD, fill=BAD_FILL, bold=True),
    Status.SKIPPED: Style(colour=MUTED),
    Status.OFF: Style(colour=MUTED, italic=True),
    Status.CANCELLED: Style(colour=CAUTION, fill=CAUTION_FILL, italic=True),
    Status.IN_PROGRESS: Style(colour=LINK, fill=BAND),
}
SEVERITY_STYLES = {
    Severity.ERROR: STATUS_STYLES[Status.FAILED],
    Severity.WARNING: STATUS_STYLES[Status.EMPTY],
    Severity.NOTE: Style(colour=MUTED),
}
