"""Finds what a package's modules declare. Importing them all takes longer than a small run does."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path


def import_all(package: str) -> None:
    for module in _sources(package):
        import_module(module)


def import_mentioning(package: str, *phrases: str) -> None:
    """Only the modules whose source has one of these phrases, in any letter case."""
    wanted = [phrase.lower().encode(errors="replace") for phrase in phrases]
    for module, source in _sources(package).items():
        if any(phrase in source for phrase in wanted):
            import_module(module)


@cache
def _sources(package: str) -> dict[str, bytes]:
    return dict(_modules_in(Path(import_module(package).__path__[0]), package))


def _modules_in(folder: Path, package: str) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.glob("[!_]*")):
        if path.suffix == ".py":
            yield f"{package}.{path.stem}", path.read_bytes().lower()
        elif path.is_dir():
            yield from _modules_in(path, f"{package}.{path.name}")
