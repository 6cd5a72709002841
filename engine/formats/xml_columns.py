"""XML elements as columns. All the elements that have the same path are handled together.

Their fields are a table of cells: `row` (whose field it is), `name`, `text`, and `branch`, the element itself if it has
fields of its own, as a place in a list.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, count
from operator import attrgetter, itemgetter

import polars as pl

from ..model.limits import XML_NESTING
from ..model.problems import ChainsheetError
from ..values.json_values import Columns, check_width, dotted, list_lanes, named
from ..values.lanes import LOOSE, Lanes, text_series, whole_characters
from ..values.nested import entry_rows
from ..xlsx.markup import ALL_TEXT, Element

_ESCAPE = re.compile("_x([0-9A-F]{4}|[0-9A-F]{8})_")
_LAID_OUT = r"(?s)^(?:\s*\n[ \t]+(?:.*\S\s*\n[ \t]*)?|\s+)$"


@lru_cache(maxsize=4096)
def local(tag: str) -> str:
    name = _ESCAPE.sub(lambda escape: chr(min(int(escape[1], 16), 0x10FFFF)), tag.rpartition("}")[2])
    return whole_characters(name)


def too_deep() -> ChainsheetError:
    return ChainsheetError(f"the XML is nested more than {XML_NESTING} levels deep. Flatten it first.")


def tags(elements: Iterable[Element]) -> Iterator[str]:
    return map(attrgetter("tag"), elements)


def element_lanes(records: Sequence[Element], levels: int) -> dict[str, Lanes]:
    """A row for each record. It also gets the fields, less the lists, of so many `levels` of elements around it."""
    cells, children = _children(records)
    texts = pl.DataFrame({"name": text_series(tags(records)), "text": _own_texts(records, cells, children)})
    cells = _with_attributes(records, pl.concat([cells, texts.with_row_index("row").drop_nulls()], how="diagonal"))
    return _inherited(records, levels) | named(_field_columns(cells, children, len(records), "", 0))


def value_lanes(element: Element, name: str) -> dict[str, Lanes]:
    cells = pl.DataFrame({"text": [None], "branch": [0]}, {"text": pl.String, "branch": pl.UInt32})
    return named(_value_columns(cells, [element], name, 0)) or {name: {}}


def _inherited(elements: Sequence[Element], levels: int) -> dict[str, Lanes]:
    if not levels:
        return {}
    parents: list[Element] = list(map(Element.getparent, elements))  # type: ignore[arg-type]
    holders = list(dict.fromkeys(parents))
    columns = _inherited(holders, levels - 1)
    rows = pl.Series(list(map(dict(zip(holders, count())).__getitem__, parents)), dtype=pl.UInt32)
    held = text_series(tags(elements)).filter(rows.is_first_distinct())
    names = _local(text_series(tags(holders)))
    cells, children = _children(holders)
    cells = cells.filter(pl.struct("row", "name").is_unique() & (cells["name"] != held.gather(cells["row"])))
    cells = _with_attributes(holders, cells)
    for name in names.unique(maintain_order=True):
        own = cells.filter(names.gather(cells["row"]) == name)
        columns |= named(_field_columns(own, children, len(holders), name, 1))
    return {name: _gathered(lanes, rows) for name, lanes in columns.items()}


def _field_columns(cells: pl.DataFrame, children: Sequence[Element], height: int, above: str, depth: int) -> Columns:
    if depth >= XML_NESTING and cells.height:
        raise too_deep()
    check_width(above, cells["name"].n_unique())
    for own in cells.sort("row", maintain_order=True).partition_by("name"):
        name, rows = dotted(above, own["name"][0]), own["row"]
        if rows.n_unique() == own.height == height:
            yield from _value_columns(own, children, name, depth + 1)
        elif rows.n_unique() == own.height:
            places = _scattered(pl.int_range(own.height, eager=True), rows, height)
            for inner, lanes in _value_columns(own, children, name, depth + 1):
                yield inner, _gathered(lanes, places)
        else:
            # What repeats anywhere is a list everywhere, but a lone empty element is a blank.
            own = own.filter(rows.is_duplicated() | own["text"].is_not_null() | own["branch"].is_not_null())
            runs = own["row"].rle().struct.unnest()
            sizes = _scattered(runs["len"].cast(pl.Int64), runs["value"], height)
            yield name, list_lanes(_value_columns(own, children, "", depth + 2), sizes)


def _value_columns(values: pl.DataFrame, branches: Sequence[Element], name: str, depth: int) -> Columns:
    """The text of an element that also has fields goes under the empty name, which is the element's own."""
    texts = values["text"]
    if values["branch"].null_count() == values.height:
        yield name, {LOOSE: texts} if texts.null_count() < values.height else {}
        return
    rows = values["branch"].is_not_null().arg_true()
    elements = list(map(branches.__getitem__, values["branch"].drop_nulls().to_list()))
    cells, children = _children(elements)
    texts = texts.clone().scatter(rows, _own_texts(elements, cells, children))
    own = texts.to_frame("text").with_row_index("row").drop_nulls().with_columns(name=pl.lit(""))
    cells = _with_attributes(elements, cells).with_columns(row=pl.lit(rows).gather("row"))
    yield from _field_columns(pl.concat([own, cells], how="diagonal"), children, values.height, name, depth)


def _children(elements: Sequence[Element]) -> tuple[pl.DataFrame, list[Element]]:
    sizes = list(map(len, elements))
    children = list(chain.from_iterable(compress(elements, sizes)))
    has_fields = _flags(children, len) | _flags(children, Element.keys)
    cells = pl.DataFrame({"row": _rows(sizes), "name": text_series(tags(children)), "text": _plain_texts(children)})
    return cells.with_columns(branch=pl.when(has_fields).then(pl.int_range(pl.len(), dtype=pl.UInt32))), children


def _with_attributes(elements: Sequence[Element], cells: pl.DataFrame) -> pl.DataFrame:
    """Names also lose their namespaces. An attribute that is named like a child of its element gets an @."""
    held = list(map(Element.items, elements))
    pairs = list(chain.from_iterable(held))
    cells = cells.with_columns(name=_local(cells["name"]))
    if not pairs:
        return cells
    names, texts = (text_series(map(itemgetter(part), pairs)) for part in (0, 1))
    attributes = pl.DataFrame({"row": _rows(map(len, held)), "name": _local(names), "text": texts.replace("", None)})
    alike = cells.filter(pl.col("name").is_in(attributes["name"].unique().implode())).select(pl.struct("row", "name"))
    clashes = pl.struct("row", "name").is_in(alike.to_series().implode())
    marked = attributes.with_columns(name=pl.when(clashes).then("@" + pl.col("name")).otherwise("name"))
    return pl.concat([marked, cells], how="diagonal")


def _plain_texts(elements: Iterable[Element]) -> pl.Series:
    """Space around a value is dropped only where it is there to lay the file out."""
    text = pl.col("text")
    trimmed = pl.when(text.str.contains(_LAID_OUT)).then(text.str.strip_chars()).otherwise(text)
    return text_series(map(attrgetter("text"), elements)).to_frame("text").select(trimmed.replace("", None)).to_series()


def _own_texts(elements: Sequence[Element], cells: pl.DataFrame, children: Sequence[Element]) -> pl.Series:
    """An element with text among its children is a sentence with markup, and gets all its words."""
    texts = _plain_texts(elements)
    has_tail = text_series(map(attrgetter("tail"), children)).str.contains(r"\S")
    mixed = cells["row"].filter(has_tail | texts.is_not_null().gather(cells["row"])).unique()
    if mixed.is_empty():
        return texts
    words = text_series(map(ALL_TEXT, map(elements.__getitem__, mixed.to_list())))
    return texts.scatter(mixed, words.str.replace_all(r"\s+", " ").str.strip_chars())


def _local(names: pl.Series) -> pl.Series:
    changed = {name: local(name) for name in names.unique() if local(name) != name}
    return names.replace(changed) if changed else names


def _flags(elements: Iterable[Element], has: Callable[[Element], object]) -> pl.Series:
    return pl.Series(list(map(bool, map(has, elements))), dtype=pl.Boolean)


def _rows(sizes: Iterable[int]) -> pl.Series:
    return entry_rows(pl.Series(list(sizes), dtype=pl.Int64))


def _scattered(values: pl.Series, rows: pl.Series, height: int) -> pl.Series:
    return pl.Series([None], dtype=values.dtype).new_from_index(0, height).scatter(rows, values)


def _gathered(lanes: Lanes, places: pl.Series) -> Lanes:
    return {sort: values.gather(places) for sort, values in lanes.items()}
