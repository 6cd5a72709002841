"""Filling in the address of a site or a database, so that each value stays one part of it."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from ...model.problems import ChainsheetError
from ...model.template import Template
from ...services.secrets import MASK
from ..context import Piece

_IN_THE_HOST = re.compile(r"[^/]*://[^/?#]*")


def address_of(pieces: Sequence[Piece]) -> str:
    """A value is encoded, unless it begins the address."""
    address = ""
    for position, piece in enumerate(pieces):
        is_stand_in = not piece.known or (piece.secret and piece.text == MASK)
        is_host = _IN_THE_HOST.fullmatch(address) and re.fullmatch(r"[\w.-]+:\d+", piece.text)
        if piece.literal or is_stand_in or is_host or not address.strip():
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
