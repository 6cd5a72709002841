"""The example workbook, made and run."""

from pathlib import Path

from ..model.problems import Refused
from ..model.report import RunReport
from ..sheets.reading import read_definitions
from .init import copy_data, init, missing_data
from .opening import open_book
from .options import Options
from .run import run

WORKBOOK = "Chainsheet demo.xlsx"

_TEMPLATE = "tour"
_CHAIN = "Monthly sales"


def demo(folder: Path, options: Options) -> tuple[Path, RunReport]:
    """A demo that is already there is run again as it stands, with whatever the user changed in it."""
    path = folder.absolute() / WORKBOOK
    if not path.exists():
        init(path, template=_TEMPLATE)
    elif read_definitions(open_book(path)).chain(_CHAIN):
        copy_data(missing_data(_TEMPLATE, path.parent, keep_changed=True))
    else:
        raise Refused(f"{path} has no chain {_CHAIN}, so it was left alone. Give demo another folder.")
    return path, run(open_book(path), [_CHAIN], options=options)
