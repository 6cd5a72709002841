"""The files that a pattern matches."""

import glob
import re
from pathlib import Path

from .source import is_litter

_WILDCARD = re.compile(r"(?<!\[)[*?]|[*?](?!\])")
_ESCAPED = re.compile(r"\[([*?\[])\]")


def is_pattern(pattern: Path) -> bool:
    return _WILDCARD.search(str(pattern)) is not None


def unescaped(pattern: Path) -> Path:
    return Path(_ESCAPED.sub(r"\1", str(pattern)))


def matching_files(pattern: Path) -> tuple[Path, list[Path]]:
    """The folder in which the search starts, and the files in natural order. A folder stands for all in it.

    Letter case never matters, so that a workbook finds the same files on every system.
    """
    if not is_pattern(pattern):
        path = _as_spelt_on_disk(unescaped(pattern))
        if not path.is_dir():
            return path.parent, [path] if path.exists() else []
        pattern /= "*"
    fixed = next(place for place, part in enumerate(pattern.parts) if _WILDCARD.search(part))
    folder = _as_spelt_on_disk(unescaped(Path(*pattern.parts[:fixed])))
    found = _search(folder, "/".join(pattern.parts[fixed:]))
    return folder, sorted((path for path in found if not is_litter(path.name)), key=_natural_order)


def _as_spelt_on_disk(path: Path) -> Path:
    if path.exists() or path == path.parent:
        return path
    folder = _as_spelt_on_disk(path.parent)
    alike = list(folder.glob(glob.escape(path.name), case_sensitive=False))
    return alike[0] if len(alike) == 1 and not (folder / path.name).exists() else folder / path.name


def _search(folder: Path, pattern: str) -> list[Path]:
    either = re.sub(r"[^\W\d_]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", pattern)
    paths = (folder / name for name in glob.iglob(either, root_dir=folder, recursive=True))  # noqa: PTH207
    return [path for path in paths if path.is_file()]


def _natural_order(path: Path) -> list[str | int]:
    """Week 2 comes before week 10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", str(path).casefold()))]
