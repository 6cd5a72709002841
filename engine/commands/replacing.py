"""Files that a command makes on request. A slip in their name must not cost the user a workbook."""

from pathlib import Path

from ..model.problems import Refused
from ..values.publishing import explaining_write_faults, publishing

_OPENING_BYTES = 200


def write_over_earlier(path: Path, content: bytes, kind: str, mark: bytes) -> None:
    """Only a file of the same kind is replaced. It has `mark` in its first lines."""
    with explaining_write_faults(path):
        if path.exists() and path.stat().st_size and mark not in path.read_bytes()[:_OPENING_BYTES]:
            raise Refused(f"{path} is not an earlier {kind}, so it was left alone. Choose another name.")
    with publishing(path) as temporary:
        temporary.write_bytes(content)
