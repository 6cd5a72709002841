"""An Excel format code, read into sections of tokens."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from ...model.problems import ChainsheetError

_LONGEST = 255
_TOKEN = re.compile(
    r"""(?P<literal>"[^"]*"|\\.|_.|\*.|\[\$[^\]]*\])
      | (?P<colour>\[(?:black|blue|cyan|green|magenta|red|white|yellow|color\ ?[0-9]{1,2})\])
      | (?P<condition>\[(?P<sign><>|<=|>=|[<>=])\ *(?P<bound>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))\])
      | (?P<elapsed>\[(?:h+|m+|s+)\])
      | (?P<general>general)
      | (?P<half>am/pm|a/p)
      | (?P<exponent>e[-+])
      | (?P<date>y+|m+|d+|h+|s+)
      | (?P<digit>[0#?])
      | (?P<mark>[.,%/@;])
      | (?P<unknown>\[[^\]]*\]?|["\\_*\]]|[begn]|jj+|tt+|aa+|qq+|ww+|[\x00-\x08])
      | (?P<plain>.)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
_ENGLISH = re.compile(r"\[\$[^-]*(-([0-9a-f]{0,2}09|en(-[a-z]+)?))?\]", re.IGNORECASE)


class Token(Struct, frozen=True):
    kind: str
    """A group's name in the pattern, or for a mark the mark itself."""
    text: str


class Section(Struct, frozen=True):
    code: str
    """The whole code, for messages."""
    tokens: tuple[Token, ...]
    condition: tuple[str, float] | None = None

    def has(self, *kinds: str) -> bool:
        return any(token.kind in kinds for token in self.tokens)

    def unsupported(self, why: str) -> ChainsheetError:
        return unsupported(self.code, why)


def unsupported(code: str, why: str) -> ChainsheetError:
    return ChainsheetError(
        f"the format code '{code[:_LONGEST]}' is not supported: {why}. "
        'Use English codes such as 0.00 or yyyy-mm-dd, and put other text in "quotes".'
    )


def words(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


@lru_cache(maxsize=1024)
def read_code(code: str) -> tuple[Section, ...]:
    if len(code) > _LONGEST:
        raise unsupported(code, f"it has more than {_LONGEST} characters")
    sections: list[Section] = []
    tokens: list[Token] = []
    condition, foreign = None, False
    for match in _TOKEN.finditer(code):
        kind, text = match.lastgroup or "", match[0]
        if kind == "unknown":
            raise unsupported(code, f"{text!r} at character {match.start() + 1} has no meaning here")
        if text == ";":
            sections.append(Section(code, tuple(tokens), condition))
            tokens, condition = [], None
        elif kind == "condition":
            condition = match["sign"], float(match["bound"])
        elif kind in ("literal", "plain"):
            foreign |= text.startswith("[$") and not _ENGLISH.fullmatch(text)
            tokens.append(Token("literal", _literal(text)))
        elif kind != "colour":
            tokens.append(Token(text if kind == "mark" else kind, text))
    sections.append(Section(code, tuple(tokens), condition))
    named = (
        token.kind == "date" and re.fullmatch("(?i)mmm+|ddd+", token.text) for each in sections for token in each.tokens
    )
    if foreign and any(named):
        raise unsupported(code, "names of months and days are in English only")
    if len(sections) > 4 or any(section.has("@") for section in sections[:-1]):
        raise unsupported(code, "there can be three sections for numbers, and then one for text")
    return tuple(sections)


def _literal(text: str) -> str:
    """`_x` leaves a space, and `*x` fills the cell's width, of which text has none."""
    if text.startswith("[$"):
        return text[2:-1].partition("-")[0]
    return {'"': text[1:-1], "\\": text[1:], "_": " ", "*": ""}.get(text[0], text)
