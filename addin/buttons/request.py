"""What the launcher says of a click."""

from msgspec import Struct

from ...engine.model.cells import Area
from ...engine.model.problems import Refused


class Click(Struct, frozen=True):
    control: str
    workbook: str
    """Its full name: a path, a web address, or a bare name if it was never saved."""
    sheet: str
    selection: tuple[Area, ...]
    window: int | None
    """Excel's window on Windows, and 0 on macOS. With none, the click is on a file."""

    @classmethod
    def parse(cls, text: str) -> Click:
        """The fields are joined by dots, with the two names in hexadecimal UTF-16."""
        try:
            control, workbook, sheet, selection, window = text.split(".")
            areas = tuple(filter(None, map(Area.parse, selection.split(","))))
            return cls(control, _from_hex(workbook), _from_hex(sheet), areas, int(window) if window else None)
        except ValueError:
            raise outdated_addin() from None


def outdated_addin() -> Refused:
    return Refused("the add-in does not match this Chainsheet. Run 'chainsheet addin install', and restart Excel.")


def _from_hex(digits: str) -> str:
    return bytes.fromhex(digits).decode("utf-16-be")
