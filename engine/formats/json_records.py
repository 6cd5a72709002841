"""Reading JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress, zip_longest
from typing import Any

import polars as pl
from msgspec.structs import replace

from ..model.names import find, fold, suggest
from ..model.problems import ChainsheetError
from ..values.inference import Note, ignore
from ..values.json_text import BadJson, parse_json
from ..values.json_values import record_lanes
from ..values.lanes import QUOTED, Lanes
from .blocks import Block, Flaw, numbers_from
from .decoding import pieces, whole_text
from .flat_json import flat_block
from .options import ReadOptions, Request
from .source import SMALL_BYTES, Source

KEY = "key"
"""The column for the names of records that are the values of an object."""
_USUAL_NAMES = ("data", "results", "items", "records", "rows", "value", "values", "features")
_HEADER_NAMES = ("columns", "column_names", "fields", "headers")
_STEP = re.compile(r"""\[\s*["']([^"']*)["']\s*\]|\[\s*([^\]]*?)\s*\]|([^.\[/]+)""")
_SAMPLED = 200


def read_json(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    if request.head is not None and source.size > SMALL_BYTES and not options.records and not options.keep:
        start = Source(source.name, data=source.head(SMALL_BYTES).rpartition(b"}")[0], charset=source.charset)
        with suppress(ChainsheetError):
            yield records_block(
                _first_records(whole_text(start, options.encoding, request.note), request.head), QUOTED, more=True
            )
            return
    text = b"".join(piece for piece, _ in pieces(source, options.encoding, request.note))
    if not options.records and not options.keep and (block := flat_block(text, lines=False)):
        yield block
        return
    document = parse_json(text.decode().rstrip())
    records = _from_rows(records_at(document, options.records)) if options.records else _found(document, request.note)
    kept = {name: _value_at(document, path) for name, path in options.keep.items()}
    yield records_block(records, QUOTED, kept)


def read_json_lines(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    first_line = 1
    for piece, last in pieces(source, options.encoding, request.note):
        if not options.records and (block := flat_block(piece, lines=True, first_row=first_line)):
            yield replace(block, more=not last)
            first_line += len(block)
            continue
        lines = piece.decode()[:-1].split("\n")
        numbers, records, flaws = _parsed_lines(lines, first_line)
        first_line += len(lines)
        if options.records:
            inner = records_at(records, options.records)
            bad = {len(inner) + place: flaw for place, flaw in enumerate(flaws.values())}
            yield replace(records_block(inner + [{}] * len(bad), QUOTED, more=not last), flaws=bad)
        else:
            yield Block(record_lanes(records, QUOTED), numbers, flaws, points=True, more=not last)


def records_block(
    records: Sequence[Any], text_sort: str, kept: Mapping[str, object] = {}, *, more: bool = False
) -> Block:
    columns = record_lanes(records, text_sort)
    constants: dict[str, Lanes] = record_lanes([dict(kept)], text_sort)
    if clash := constants.keys() & columns.keys():
        raise ChainsheetError(f"there is already a column [{min(clash)}]. In keep, write Another name = the path.")
    return Block(columns, numbers_from(1, len(records)), points=True, more=more).with_constants(constants)


def find_path(document: object, path: str) -> object:
    """The value at a path such as `meta.pages[0].next`, or None."""
    try:
        return _value_at(document, path)
    except ChainsheetError:
        return None


def records_at(document: object, path: str) -> list[Any]:
    """Where the path passes through a list, each record also gets the plain fields of the one that holds it."""
    found: list[tuple[Any, dict[str, Any]]] = [(document, {})]
    holder, steps = "", _steps(path)
    while steps:
        step = steps.pop(0)
        if step in ("*", ""):
            found = [(_entries(value), above) for value, above in found]
        elif step.lstrip("-").isdecimal() and all(isinstance(value, list) for value, _ in found):
            found = [(value[int(step)], above) for value, above in found if -len(value) <= int(step) < len(value)]
        else:
            holders = [
                (entry, above | _plain_fields(entry, holder, step) if isinstance(value, list) else above)
                for value, above in found
                for entry in (value if isinstance(value, list) else [value])
                if isinstance(entry, dict) and entry
            ]
            key = (
                _key(step, steps, dict.fromkeys(key for entry, _ in holders for key in entry), path)
                if holders
                else step
            )
            found, holder = [(entry.get(key), above) for entry, above in holders], key
    if len(found) == 1 and not found[0][1]:
        value = found[0][0]
        return value if isinstance(value, list) else [] if value is None else [value]
    return [
        above | (entry if isinstance(entry, dict) else {holder: entry})
        for value, above in found
        for entry in (value if isinstance(value, list) else [] if value is None else [value])
    ]


def _steps(path: str) -> list[str]:
    return [(quoted or index or name).strip() for quoted, index, name in _STEP.findall(path.strip().removeprefix("$"))]


def _key(step: str, later: list[str], keys: Mapping[str, object], path: str) -> str:
    """A key may hold dots, as `@odata.nextLink` does, in which case it uses up later steps."""
    for count in range(len(later) + 1):
        if key := find(".".join([step, *later[:count]]), keys):
            del later[:count]
            return key
    raise ChainsheetError(f"there is no '{step}' on the path {path}.{suggest(step, keys)}")


def _value_at(document: Any, path: str) -> object:
    steps = _steps(path)
    while steps and document is not None:
        step = steps.pop(0)
        if isinstance(document, list) and step.lstrip("-").isdecimal():
            document = document[int(step)] if -len(document) <= int(step) < len(document) else None
        else:
            document = document[_key(step, steps, document if isinstance(document, dict) else {}, path)]
    return document


def _entries(value: object) -> list[Any]:
    if isinstance(value, dict):
        return [{KEY: key} | (entry if isinstance(entry, dict) else {"value": entry}) for key, entry in value.items()]
    return value if isinstance(value, list) else []


def _plain_fields(record: dict[str, Any], holder: str, leaving: str) -> dict[str, Any]:
    fields = {key: value for key, value in record.items() if fold(key) != fold(leaving) and not isinstance(value, list)}
    return {holder or "parent": fields} if fields else {}


def _found(document: object, note: Note) -> list[Any]:
    if not isinstance(document, dict):
        return _from_rows(document) if isinstance(document, list) else [document]
    lists = dict(_lists(document, ""))
    of_records = [path for path, entries in lists.items() if entries and isinstance(entries[0], dict)]
    usual = [path for path in lists if fold(path.rpartition(".")[2]) in _USUAL_NAMES]
    tables = [path for path in usual if lists[path] and set(map(type, lists[path])) == {list}]
    choices = [path for path in usual if path in of_records or path in tables or not lists[path]] or of_records
    if not choices and len(lists) == 1 and not any(lists.values()):
        choices = list(lists)
    if len(choices) > 1:
        raise ChainsheetError(f"there are several lists of records: {', '.join(choices)}. Set records to one of them.")
    if choices:
        note(f"read the records at {choices[0]}. Set records for others, or to $ for the whole as one row.")
        holder = choices[0][: choices[0].rfind(".") + 1]
        beside = (lists.get(holder + name) for name in _HEADER_NAMES)
        return _from_rows(lists[choices[0]], next(filter(None, beside), None))
    if len(document) > 1 and lists.keys() == document.keys() and len(set(map(len, lists.values()))) == 1:
        note("each list was read as a column. Set records to $ for the whole as one row.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    shapes = {tuple(value) if isinstance(value, dict) else None for value in document.values()}
    if len(document) > 1 and len(shapes) == 1 and None not in shapes:
        note(f"each value of the object was read as a row, with its name in [{KEY}].")
        return _entries(document)
    return [document] if document else []


def _from_rows(entries: list[Any], names: list[Any] | None = None) -> list[Any]:
    """A list of lists is a table. Unless `names` fit it, its first row is the header if it is all text."""
    if not entries or set(map(type, entries)) != {list}:
        return entries
    width = max(map(len, entries))
    if names and _is_header(names, width):
        rows = entries
    elif _is_header(entries[0], width):
        names, *rows = entries
    elif min(map(len, entries)) == width:
        names, rows = [f"Column {number + 1}" for number in range(width)], entries
    else:
        return entries
    return [dict(zip_longest(names, row)) for row in rows]


def _is_header(names: list[Any], width: int) -> bool:
    return set(map(type, names)) == {str} and len(set(names)) == len(names) == width


def _lists(record: dict[str, Any], above: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in record.items():
        if isinstance(value, list):
            yield above + key, value
        elif isinstance(value, dict):
            yield from _lists(value, f"{above}{key}.")


def _first_records(text: str, count: int) -> list[Any]:
    """The start of a list of objects that is too long to parse for a preview."""
    decoder, end = json.JSONDecoder(strict=False), 0
    try:
        for _ in range(count + _SAMPLED):
            end = decoder.raw_decode(text, text.index("{", end))[1]
    except ValueError, RecursionError:
        raise ChainsheetError("the start of the file is not a list of enough records.") from None
    return _found(parse_json(text[:end] + "]"), ignore)


def _parsed_lines(lines: list[str], first_line: int) -> tuple[pl.Series, list[Any], dict[int, Flaw]]:
    filled = list(map(bool, map(str.strip, lines)))
    numbers, lines = numbers_from(first_line, len(lines)).filter(filled), list(compress(lines, filled))
    with suppress(BadJson):
        whole = parse_json(f"[{','.join(lines)}]")
        if isinstance(whole, list) and len(whole) == len(lines):
            return numbers, whole, {}
    records, flaws = list[Any](), {}
    for place, (number, line) in enumerate(zip(numbers, lines, strict=True)):
        try:
            records.append(parse_json(line))
        except BadJson as error:
            records.append({})
            flaws[place] = Flaw(
                "JSON", f"line {number} is not JSON ({error.cause}): {line.strip()[:500]}", "Mend the line"
            )
    return numbers, records, flaws
