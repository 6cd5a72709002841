"""Long lists of plain, alike JSON records, which polars can parse with nothing lost.

Polars rounds long numbers, and overlooks late and repeated keys, so a pattern first proves that there are none.
"""

import json
import re
from itertools import chain

import polars as pl

from ..values.kinds import Kind
from ..values.lanes import QUOTED
from .blocks import Block, numbers_from

LEAST_BYTES = 64 * 1024
_SAMPLE_BYTES = 16 * 1024
_MOST_FIELDS = 200
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:[0-9a-cA-CefEF][0-9a-fA-F]{3}|[dD][0-7][0-9a-fA-F]{2}))*"'
_FLAT_RECORD = re.compile(rb'\{(?:[^{}\[\]"]++|"(?:[^"\\]++|\\.)*+")*+\}')
_TOO_PRECISE = "[1-9][0-9.]{18}"
_FORMS: dict[frozenset[type], tuple[str, pl.DataType, str]] = {
    frozenset(): (QUOTED, pl.String(), _STRING),
    frozenset({str}): (QUOTED, pl.String(), _STRING),
    frozenset({bool}): (Kind.BOOLEAN, pl.Boolean(), "true|false"),
    frozenset({int}): (Kind.WHOLE, pl.Int64(), "-?(?:0|[1-9][0-9]{0,14})"),
    **dict.fromkeys(
        (frozenset({float}), frozenset({int, float})),
        (Kind.NUMBER, pl.Float64(), r"-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?"),
    ),
}
"""By the types in a field's first values: its lane, its type, and the pattern that every value must fit."""


def flat_block(text: bytes, *, lines: bool, first_row: int = 1) -> Block | None:
    """None, unless `text` is such a list, or has one such record on each of its `lines`."""
    if len(text) < LEAST_BYTES or not re.match(rb"\{" if lines else rb"\s*\[\s*\{", text):
        return None
    forms = _forms(text[:_SAMPLE_BYTES])
    if not forms:
        return None
    gap = "[ \t]*" if lines else "[ \t\r\n]*"
    fields = (f"{gap}{_key(name)}{gap}:{gap}(?:{form}|null){gap}" for name, (_, _, form) in forms.items())
    record = rf"\{{{','.join(fields)}\}}"
    whole = rf"^(?:{record}\r?\n)+$" if lines else rf"^{gap}\[{gap}{record}(?:{gap},{gap}{record})*{gap}\]{gap}$"
    schema = {name: dtype for name, (_, dtype, _) in forms.items()}
    try:
        held = pl.Series([text]).cast(pl.String).str
        if not held.contains(whole).item() or (pl.Float64 in schema.values() and held.contains(_TOO_PRECISE).item()):
            return None
        rows = pl.read_ndjson(text if lines else _as_lines(text), schema=schema)
    except pl.exceptions.PolarsError, UnicodeError:
        return None
    columns = {values.name: {forms[values.name][0]: values} if values.count() else {} for values in rows}
    return Block(columns, numbers_from(first_row, rows.height), points=True)


def _as_lines(text: bytes) -> bytes:
    """Polars reads lines on all cores. A break that lands inside a text leaves it unclosed, which is an error."""
    joined = pl.Series([text.replace(b"\n", b"")]).cast(pl.String).str.strip_chars("[] \t\r")
    lines: bytes = joined.str.replace_all(r"\}[ \t\r]*,[ \t\r]*\{", "}\n{").cast(pl.Binary).item()
    return lines


def _forms(start: bytes) -> dict[str, tuple[str, pl.DataType, str]]:
    try:
        records = json.loads(b"[%s]" % b",".join(_FLAT_RECORD.findall(start)))
    except ValueError:
        return {}
    names = dict.fromkeys(chain.from_iterable(records))
    types = {name: frozenset(type(record.get(name)) for record in records) - {type(None)} for name in names}
    if "" in names or len(names) > _MOST_FIELDS or not _FORMS.keys() >= set(types.values()):
        return {}
    return {name: _FORMS[found] for name, found in types.items()}


def _key(name: str) -> str:
    spellings = {json.dumps(name, ensure_ascii=escaped) for escaped in (True, False)}
    return f"(?:{'|'.join(pl.escape_regex(each) for each in sorted(spellings))})"
