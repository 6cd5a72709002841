"""Steps over a whole column of Python values, made of iterators that run no Python code for a value."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import getitem, is_, setitem
from types import NoneType
from typing import Any


def are(wanted: type, values: Iterable[object]) -> list[bool]:
    return list(map(is_, map(type, values), repeat(wanted)))


def where(conditions: Iterable[bool], then: Iterable[Any], otherwise: Iterable[Any]) -> list[Any]:
    return list(map(getitem, zip(otherwise, then, strict=False), conditions, strict=False))


def for_each(call: Callable[..., object], *arguments: Iterable[Any]) -> None:
    deque(map(call, *arguments, strict=False), maxlen=0)


def put(lists: Iterable[list[Any]], places: Iterable[int], values: Iterable[object]) -> None:
    """Each value into its own list."""
    for_each(setitem, lists, places, values)


def repeated[T](values: Iterable[T], counts: Iterable[int]) -> list[T]:
    return list(chain.from_iterable(map(repeat, values, counts, strict=True)))


def grouped[T](values: Iterable[T], sizes: Iterable[int]) -> list[list[T]]:
    return list(map(list, map(islice, repeat(iter(values)), sizes)))


def keyed(key: str, values: Iterable[object]) -> Iterator[dict[str, Any]]:
    """A record of one field for each value."""
    return map(dict.fromkeys, repeat([key]), values)


def as_records(values: Sequence[Any], key: str) -> list[dict[str, Any]]:
    """What is not a record becomes the field `key` of one."""
    is_record = are(dict, values)
    return list(values) if all(is_record) else where(is_record, values, keyed(key, values))


def as_lists(values: Sequence[Any]) -> list[Sequence[Any]]:
    """A lone value is a list of one, and a blank is a list of none."""
    is_list = are(list, values)
    if all(is_list):
        return list(values)
    return where(is_list, values, where(are(NoneType, values), repeat(()), zip(values)))
