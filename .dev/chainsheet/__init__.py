"""Lets an editable install and the type checker see the repository's root as the package."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[2])]
