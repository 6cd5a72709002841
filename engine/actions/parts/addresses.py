"""Filling in the address of a site or a database, so that each value stays one part of it."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from ...model.problems import ChainsheetError
from ...model.template import Template
from ..context import Piece

_IN_THE_HOST = re.compile(r"[^/]*://[^/?#]*")


def address_of(pieces: Sequence[Piece]) -> str:
    """A value is encoded, unless it begins the address."""
    address = ""
    for position, piece in enumerate(pieces):
        if piece.literal or not piece.known or not address.strip() or (piece.secret and piece.text == "****"):
            address += piece.text
        elif _IN_THE_HOST.fullmatch(address) and re.fullmatch(r"[\w.-]+:\d+", piece.text):
            address += piece.text
        else:
            address += quote(piece.text, safe="")
            # Encoded or not, servers and clients take these two for a step up the path.
            ends = position + 1 == len(pieces) or pieces[position + 1].text[:1] in "/?#"
            if ends and "?" not in address and address.endswith(("/.", "/..")):
                raise ChainsheetError(f"the value '{piece.text}' would lead to another address. Filter it out.")
    return address.strip()


def secrets_in(templates: Iterable[Template | None]) -> tuple[str, ...]:
    placeholders = (each for template in templates if template for each in template.placeholders)
    return tuple(dict.fromkeys(each.name for each in placeholders if each.kind == "secret"))
