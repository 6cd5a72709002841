"""Text with `${name}` in it."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from .names import fold, split_outside_brackets, unbracket
from .problems import ChainsheetError

_PLACEHOLDER = re.compile(r"\$\$\{|\$\{(?P<inside>(?:\[[^\[\]]*\]|[^{}])*+)(?P<end>\})?")
ANY_NAME = re.compile(r"(?:\$\{[^}]*\})+")


class Placeholder(Struct, frozen=True):
    name: str
    kind: Literal["any", "field", "param", "secret"] = "any"
    """`any` is a field, a parameter, or a fact about a step such as `Step.rows`."""
    format: str = ""


class Template(Struct, frozen=True):
    text: str
    parts: tuple[str | Placeholder, ...]

    @property
    def placeholders(self) -> tuple[Placeholder, ...]:
        return tuple(part for part in self.parts if isinstance(part, Placeholder))


@lru_cache(maxsize=4096)
def parse_template(text: str) -> Template:
    parts: list[str | Placeholder] = []
    literal, position = "", 0
    for match in _PLACEHOLDER.finditer(text):
        literal += text[position : match.start()]
        position = match.end()
        if match["inside"] is None:
            literal += "${"
            continue
        if not match["end"]:
            raise ChainsheetError(
                f"the ${{ at character {match.start() + 1} is never closed. Add the }}, or type $${{ for a literal."
            )
        parts += [literal] if literal else []
        parts.append(_placeholder(match["inside"], match.start() + 1))
        literal = ""
    literal += text[position:]
    return Template(text, (*parts, literal) if literal else tuple(parts))


def could_be(typed: str, name: str) -> bool:
    """Whether some values for its `${names}` would make the text this name."""
    return re.fullmatch(".*".join(map(re.escape, ANY_NAME.split(fold(typed)))), fold(name)) is not None


def _placeholder(inside: str, position: int) -> Placeholder:
    kind: Literal["any", "field", "param", "secret"] = "any"
    prefix, colon, rest = inside.partition(":")
    if colon and prefix.strip().casefold() in ("param", "secret"):
        kind, inside = "param" if prefix.strip().casefold() == "param" else "secret", rest
    name = split_outside_brackets(inside, ":")[0]
    code = inside[inside.index(name) + len(name) :].lstrip().removeprefix(":")
    if name.startswith("[") and name.endswith("]"):
        kind, name = "field" if kind == "any" else kind, unbracket(name)
    if not name:
        raise ChainsheetError(f"the ${{}} at character {position} has no name. Put a field or parameter in it.")
    return Placeholder(name, kind, code)
