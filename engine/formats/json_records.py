"""Reading JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress, repeat, zip_longest
from operator import add, and_, itemgetter, methodcaller, or_
from typing import Any

import polars as pl
from msgspec.structs import replace

from ..model.names import find, fold, suggest
from ..model.problems import ChainsheetError
from ..values.bulk import are, as_lists, as_records, grouped, keyed, repeated, where
from ..values.column_names import unique_names
from ..values.inference import Note, ignore
from ..values.json_text import BadJson, parse_json
from ..values.json_values import VALUE, record_lanes
from .blocks import Block, Flaw, numbers_from
from .decoding import pieces, whole_text
from .flat_json import flat_block
from .kept import with_kept
from .options import ReadOptions, Request
from .source import SMALL_BYTES, Source

KEY = "key"
"""The column for the names of records that are the values of an object."""
_USUAL_NAME = re.compile(r"(?i)(?:^|\.)(?:data|results|items|records|rows|values?|features)$")
_HEADER_NAMES = ("columns", "column_names", "fields", "headers")
_STEP = re.compile(r"""\[\s*["']([^"']*)["']\s*\]|\[\s*([^\]]*?)\s*\]|([^.\[/]+)""")
_INDEX = re.compile("-?[0-9]{1,18}")
_SAMPLED = 200
_LISTED = 12


def read_json(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    if request.head is not None and source.size > SMALL_BYTES and not options.records and not options.keep:
        start = Source(source.name, data=source.head(SMALL_BYTES).rpartition(b"}")[0], charset=source.charset)
        with suppress(ChainsheetError):
            yield _block(_first_records(whole_text(start, options.encoding, request.note), request.head), more=True)
            return
    text = b"".join(piece for piece, _ in pieces(source, options.encoding, request.note))
    if not options.records and not options.keep and (block := flat_block(text, lines=False)):
        yield block
        return
    document = parse_json(text.decode().rstrip())
    records = _from_rows(records_at(document, options.records)) if options.records else _found(document, request.note)
    kept = {name: _value_at(document, path) for name, path in options.keep.items()}
    yield with_kept(_block(records), record_lanes([kept]))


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
            yield replace(_block(inner + [{}] * len(bad), more=not last), flaws=bad)
        else:
            yield Block(record_lanes(records), numbers, flaws, points=True, more=not last)


def _block(records: Sequence[Any], *, more: bool = False) -> Block:
    return Block(record_lanes(records), numbers_from(1, len(records)), points=True, more=more)


def find_path(document: object, path: str) -> object:
    """The value at a path such as `meta.pages[0].next`, or None."""
    try:
        return _value_at(document, path)
    except ChainsheetError:
        return None


def records_at(document: object, path: str) -> list[Any]:
    """Where the path passes through a list, each record also gets the plain fields of the one that holds it."""
    values: list[Any] = [document]
    above: list[dict[str, Any]] = [{}]
    holder, steps = "", _steps(path)
    while steps:
        step = steps.pop(0)
        if step in ("*", ""):
            values = _entries(values)
        elif _INDEX.fullmatch(step) and all(are(list, values)):
            reaches = list(map(max(int(step), ~int(step)).__lt__, map(len, values)))
            values = list(map(itemgetter(int(step)), compress(values, reaches)))
            above = list(compress(above, reaches))
        else:
            entries, above, listed = _opened(values, above, are(list, values))
            is_record = list(map(and_, are(dict, entries), map(bool, entries), strict=True))
            entries, above, listed = (list(compress(each, is_record)) for each in (entries, above, listed))
            keys = dict.fromkeys(chain.from_iterable(entries))
            fields = _plain_fields(entries, keys, step)
            inherits = map(and_, listed, map(bool, fields), strict=True)
            above = where(inherits, map(or_, above, keyed(holder or "parent", fields), strict=True), above)
            holder = _key(step, steps, keys, path) if entries else step
            values = list(map(dict.get, entries, repeat(holder)))
    is_whole = above == [{}]
    entries, above = _opened(values, above)
    return entries if is_whole else list(map(or_, above, as_records(entries, holder), strict=True))


def _opened(values: list[Any], *beside: list[Any]) -> list[list[Any]]:
    """The entries of all the lists, and for each entry what was beside its list."""
    lists = as_lists(values)
    return [list(chain.from_iterable(lists)), *(repeated(each, map(len, lists)) for each in beside)]


def _steps(path: str) -> list[str]:
    return [(quoted or index or name).strip() for quoted, index, name in _STEP.findall(path.strip().removeprefix("$"))]


def _key(step: str, later: list[str], keys: Mapping[str, object], path: str) -> str:
    """A key may hold dots, as `@odata.nextLink` does, in which case it uses up later steps."""
    for used in range(len(later) + 1):
        if key := find(".".join([step, *later[:used]]), keys):
            del later[:used]
            return key
    raise ChainsheetError(f"there is no '{step}' on the path {path}.{suggest(step, keys)}")


def _value_at(document: Any, path: str) -> object:
    steps = _steps(path)
    while steps and document is not None:
        step = steps.pop(0)
        if isinstance(document, list) and _INDEX.fullmatch(step):
            document = document[int(step)] if -len(document) <= int(step) < len(document) else None
        else:
            document = document[_key(step, steps, document if isinstance(document, dict) else {}, path)]
    return document


def _entries(values: list[Any]) -> list[Any]:
    """Each value as a list. An object gives a record for each of its names."""
    objects = where(are(dict, values), values, repeat({}))
    inner = as_records(list(chain.from_iterable(map(dict.values, objects))), VALUE)
    name = unique_names([*map(fold, set(chain.from_iterable(inner))), KEY])[-1]
    records = map(or_, keyed(name, chain.from_iterable(objects)), inner, strict=True)
    return where(are(list, values), values, grouped(records, map(len, objects)))


def _plain_fields(records: list[dict[str, Any]], keys: Iterable[str], leaving: str) -> list[dict[str, Any]]:
    fields = list(map(dict.copy, records))
    for key in keys:
        unwanted = repeat(True) if fold(key) == fold(leaving) else are(list, map(dict.get, records, repeat(key)))
        list(map(methodcaller("pop", key, None), compress(fields, unwanted)))
    return fields


def _found(document: object, note: Note) -> list[Any]:
    if not isinstance(document, dict):
        return _from_rows(document) if isinstance(document, list) else [document]
    lists = _lists(document)
    firsts = map(next, map(iter, lists.values()), repeat(None))
    of_records = dict.fromkeys(compress(lists, are(dict, firsts)))
    usual = list(filter(_USUAL_NAME.search, lists))
    tables = [path for path in usual if lists[path] and set(map(type, lists[path])) == {list}]
    choices = [path for path in usual if path in of_records or path in tables or not lists[path]] or list(of_records)
    if not choices and len(lists) == 1 and not any(lists.values()):
        choices = list(lists)
    if len(choices) > 1:
        listed = ", ".join(choices[:_LISTED]) + (" and more" if len(choices) > _LISTED else "")
        raise ChainsheetError(f"there are several lists of records: {listed}. Set records to one of them.")
    if choices:
        note(f"read the records at {choices[0]}. Set records for others, or to $ for the whole as one row.")
        holder = choices[0][: choices[0].rfind(".") + 1]
        beside = (lists.get(holder + name) for name in _HEADER_NAMES)
        return _from_rows(lists[choices[0]], next(filter(None, beside), None))
    if len(document) > 1 and lists.keys() == document.keys() and len(set(map(len, lists.values()))) == 1:
        note("each list was read as a column. Set records to $ for the whole as one row.")
        return _records(list(lists), zip(*lists.values(), strict=True))
    if len(document) > 1 and all(are(dict, document.values())) and len(set(map(tuple, document.values()))) == 1:
        keys = list(next(iter(document.values())))
        # This is how pandas saves a table: for each column, its values by row number.
        if keys == list(map(str, range(len(keys)))):
            note("each object was read as a column. Set records to * to read them as rows.")
            return _records(list(document), zip(*map(dict.values, document.values()), strict=True))
        records = list(_entries([document])[0])
        note(f"each value of the object was read as a row, with its name in [{next(iter(records[0]))}].")
        return records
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
    return _records(names, rows)


def _records(names: list[str], rows: Iterable[Sequence[Any]]) -> list[Any]:
    return list(map(dict, map(zip_longest, repeat(names), rows)))


def _is_header(names: list[Any], width: int) -> bool:
    return set(map(type, names)) == {str} and len(set(names)) == len(names) == width


def _lists(document: dict[str, Any]) -> dict[str, list[Any]]:
    """By path, each list that is not inside another."""
    lists: dict[str, list[Any]] = {}
    objects, prefixes = [document], [""]
    while objects:
        paths = list(map(add, repeated(prefixes, map(len, objects)), chain.from_iterable(objects), strict=True))
        values = list(chain.from_iterable(map(dict.values, objects)))
        lists.update(compress(zip(paths, values, strict=True), are(list, values)))
        is_object = are(dict, values)
        objects, prefixes = list(compress(values, is_object)), list(map("{}.".format, compress(paths, is_object)))
    return lists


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
    flaws: dict[int, Flaw] = {}

    def parsed(start: int, end: int) -> list[Any]:
        """All the lines at once, or else each half, down to the bad ones."""
        if end - start != 1:
            with suppress(BadJson):
                whole = parse_json(f"[{','.join(lines[start:end])}]")
                if isinstance(whole, list) and len(whole) == end - start:
                    return whole
            middle = (start + end) // 2
            return parsed(start, middle) + parsed(middle, end)
        try:
            return [parse_json(lines[start])]
        except BadJson as error:
            message = f"line {numbers[start]} is not JSON ({error.cause}): {lines[start].strip()[:500]}"
            flaws[start] = Flaw("JSON", message, "Mend the line")
            return [{}]

    return numbers, parsed(0, len(lines)), flaws
