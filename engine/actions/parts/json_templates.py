"""Filling in JSON that holds `${names}`, so that no value can change its shape."""

import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from types import NoneType

from msgspec import Raw
from msgspec.json import encode

from ...model.problems import ChainsheetError
from ..context import Piece

_AS_IT_IS = {str, int, bool, NoneType}


def json_of(pieces: Sequence[Piece]) -> str:
    """Between quotes a value is escaped text. Elsewhere it is a JSON value of its own type."""
    text, quoted = "", False
    for piece in pieces:
        if piece.literal:
            quoted ^= re.sub(r"\\.", "", piece.text).count('"') % 2 == 1
            text += piece.text
        elif quoted:
            text += json.dumps(piece.text, ensure_ascii=False)[1:-1]
        else:
            text += json_value(piece.value)
    return text


def json_value(value: object) -> str:
    """Unlike `json.dumps`, this keeps a decimal's digits and never writes NaN."""
    return encode(_with_numbers_spelt(value), enc_hook=str).decode()


def _with_numbers_spelt(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): each if type(each) in _AS_IT_IS else _with_numbers_spelt(each) for key, each in value.items()}
    if isinstance(value, float):
        if math.isinf(value):
            raise ChainsheetError("a value is infinity, which JSON cannot hold. Filter it out or replace it.")
        return None if math.isnan(value) else Raw(f"{value:.15g}")
    if isinstance(value, list | tuple):
        return list(map(_with_numbers_spelt, value))
    return Raw(format(value, "f")) if isinstance(value, Decimal) else value
