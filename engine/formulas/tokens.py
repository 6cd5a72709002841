"""A formula's text, cut into tokens."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ..model.problems import ChainsheetError

_NAME = r"(?:[^\W\d]|\\)[\w.]*"
_QUOTED = r"(?:'(?:[^']|'')++'|[‘’][^‘’]++[‘’])"
# As in Excel's tables, an apostrophe takes the special meaning from the mark after it.
_IN_BRACKETS = r"(?:'[\[\]#'@](?=[^\[\]]*\])|\[[^\[\]]*\]|[^\[\]])*+"
_CELL = r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}"
_AREA = rf"{_CELL}(?::{_CELL})?|\$?[A-Za-z]{{1,3}}:\$?[A-Za-z]{{1,3}}|\$?[0-9]{{1,7}}:\$?[0-9]{{1,7}}"

_REFERENCE = rf"(?P<reference>(?:(?P<sheet>{_QUOTED}|[\w.]+)!)?(?P<area>{_AREA})(?![\w.(\[!]))"
_TOKEN = rf"""
    (?P<space>[\s\u200b\ufeff]+)
  | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
  | (?P<text>"(?:[^"]|"")*+"|[“”„](?:[^"“”]|["“”]{{2}})*+["“”])
  | (?P<curled>"[^"“”]*+[“”])
  | (?P<column>(?P<step>{_NAME}|{_QUOTED})?\[(?P<inside>{_IN_BRACKETS})\])
  | (?P<function>{_NAME})\s*\(
  | (?P<name>{_NAME}|{_QUOTED})
  | (?P<error>\#(?i:NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|N/A))
  | (?P<mark><>|<=|>=|[-+*/^&=<>%(),;{{}}−–×÷≤≥≠])
"""
_TYPESET = {"−": "-", "–": "-", "×": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "<>"}
_ADVICE = {
    '"': "this quotation mark is never closed. Add the closing one",
    "[": "this [ is never closed. Add the ]",
    "'": "this apostrophe is never closed. Put text in double quotes",
    "!": "! has no meaning here. Type <> for 'is not', and Step[Column] for another step's column",
    "$": "$ has no meaning here. Type a column as [Column], and a parameter by its bare name",
    ":": "a formula cannot use a range of cells. Type [Column] or Step[Column]",
    "|": "| has no meaning here. Use OR(a, b)",
}


class Token(Struct, frozen=True):
    kind: str
    """The name of the pattern that matched, or `stray` for a character that fits none, or `end`."""
    text: str
    position: int
    """Counted from 1."""
    owner: str = ""
    """A column's step or a reference's sheet."""


def fault_at(position: int, cause: str) -> ChainsheetError:
    return ChainsheetError(f"at character {position} of the formula, {cause}")


def stray(token: Token) -> ChainsheetError:
    mark = '"' if token.text in "“”„" else token.text
    return fault_at(token.position, _ADVICE.get(mark, f"{mark!r} has no meaning here. Remove it") + ".")


def tokenise(text: str, *, references: bool = False) -> Iterator[Token]:
    """`references` is for the formula of a real cell, in which `B5` is an address and not a name."""
    pattern = re.compile(f"{_REFERENCE}|{_TOKEN}" if references else _TOKEN, re.VERBOSE)
    position = 0
    while position < len(text):
        match = pattern.match(text, position)
        if match is None:
            yield Token("stray", text[position], position + 1)
        elif match.lastgroup != "space":
            yield _token(match)
        position = match.end() if match else position + 1
    yield Token("end", "", len(text) + 1)


def refuse_decimal_commas(tokens: list[Token]) -> None:
    """Whoever types `;` between arguments means one number by 0,5, which would be read here as two."""
    in_array, outside = False, []
    for token in tokens:
        in_array = token.text == "{" if token.kind == "mark" and token.text in "{}" else in_array
        outside += [] if in_array else [token]
    if not any(token.kind == "mark" and token.text == ";" for token in outside):
        return
    for whole, comma, rest in zip(outside, outside[1:], outside[2:], strict=False):
        touching = rest.position == whole.position + len(whole.text) + 1
        if whole.kind == rest.kind == "number" and comma.text == "," and touching:
            raise fault_at(comma.position, f"a number needs a decimal point. Type {whole.text}.{rest.text}.")


def _token(match: re.Match[str]) -> Token:
    kind, position = match.lastgroup or "", match.start() + 1
    text = match[kind]
    if kind == "reference":
        return Token(kind, match["area"], position, _unquote(match["sheet"] or ""))
    if kind == "column":
        return Token(kind, match["inside"], position, _unquote(match["step"] or ""))
    if kind in ("text", "curled"):
        doubled = '""' if text[0] == '"' else '["“”]{2}'
        return Token("text", re.sub(doubled, '"', text[1:-1]), position)
    return Token(kind, _unquote(text) if kind == "name" else _TYPESET.get(text, text), position)


def _unquote(name: str) -> str:
    return name[1:-1].replace("''", "'") if name.startswith(("'", "‘", "’")) else name
