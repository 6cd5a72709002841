"""Filling in JSON that holds `${names}`, so that no value can change its shape."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal

from ..context import Piece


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
    match value:
        case dict():
            return "{" + ",".join(f"{json_value(str(key))}:{json_value(each)}" for key, each in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(json_value, value)) + "]"
        case Decimal():
            return format(value, "f")
        case float():
            return f"{value:.15g}" if math.isfinite(value) else "null"
        case date() | time():
            return json.dumps(value.isoformat())
    return json.dumps(value, ensure_ascii=False, default=str)
