"""What a step reaches outside its rows. The tree, the order of chains and approval all rest on these."""

from enum import StrEnum

from msgspec import Struct


class Place(StrEnum):
    FILE = "file"
    SHEET = "sheet"
    ADDRESS = "address"
    DATABASE = "database"
    MAIL = "mail server"
    CODE = "code"
    CHAIN = "chain"


class Touch(Struct, frozen=True):
    place: Place
    target: str
    """An absolute path or pattern, a sheet, table or chain, or a URL with its secrets as `****`.

    A part that is known only when the step runs stays as `${name}`.
    """
    part: str = ""
    """Within the target: a file's sheet, a database's table, a sheet's anchor, or a chain's workbook."""
    writes: bool = False
    replaces: bool = False
    """It overwrites what was there, which may happen only once in a run."""
    secrets: tuple[str, ...] = ()
    """The names of the secrets that are sent there."""

    def __str__(self) -> str:
        return f"{self.target} ({self.part})" if self.part else self.target
