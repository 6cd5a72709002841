"""Finding the columns that a setting names, and naming new ones so that none is overwritten."""

import re
from collections.abc import Collection, Iterable, Sequence

import polars as pl

from ...model.names import find, fold, no_such_column, unbracket
from ...model.problems import ChainsheetError
from ...values.hidden import column, is_scratch, visible

_RENAMED = re.compile(r"(\[.+\]|[^\[\]]+?)\s+as\s+(.+)", re.IGNORECASE | re.DOTALL)


def named_column(typed: str, columns: Iterable[str], setting: str, table: str = "") -> str:
    """The exact name of the column meant. `table` names the second input, if it is one of that."""
    known = visible(columns)
    found = find(typed, known) or find(unbracket(typed), known)
    if found is None:
        place = f"in {table}, " if table else ""
        raise ChainsheetError(place + no_such_column(unbracket(typed), known), setting=setting)
    return found


def with_alias(entry: str) -> tuple[str, str]:
    """An entry such as `Name` or `Name as Country`. The alias is empty if none was typed."""
    renamed = _RENAMED.fullmatch(entry)
    return (unbracket(renamed[1]), unbracket(renamed[2])) if renamed else (unbracket(entry), "")


def columns_and_aliases(
    entries: Iterable[str], columns: Collection[str], setting: str, table: str = ""
) -> dict[str, str]:
    aliases: dict[str, str] = {}
    for entry in entries:
        typed, alias = (entry, "") if find(unbracket(entry), columns) else with_alias(entry)
        if (name := named_column(typed, columns, setting, table)) in aliases:
            raise ChainsheetError(f"[{name}] is listed twice. Remove one.", setting=setting)
        aliases[name] = alias
    return aliases


def new_names(typed: Iterable[str], existing: Iterable[str], setting: str) -> list[str]:
    """The names without their brackets, once it is sure that each is free. Excel's tables ignore case."""
    taken = set(map(fold, existing))
    names = [unbracket(name) for name in typed]
    for name in names:
        if not name:
            raise ChainsheetError("a new column has no name. Type one.", setting=setting)
        if fold(name) in taken:
            raise ChainsheetError(
                f"there would be two columns called [{name}]. Choose another name in '{setting}', "
                "or rename the other column first.",
                setting=setting,
            )
        taken.add(fold(name))
    return names


def new_name(typed: str, existing: Iterable[str], setting: str) -> str:
    return new_names([typed], existing, setting)[0]


def numbered_apart(wanted: Iterable[str], existing: Iterable[str] = ()) -> list[str]:
    """For names that come from data: a repeated one is numbered from 2."""
    taken = set(map(fold, existing))
    last_number: dict[str, int] = {}
    names = []
    for stem in wanted:
        name = stem
        while fold(name) in taken:
            last_number[fold(stem)] = last_number.get(fold(stem), 1) + 1
            name = f"{stem} {last_number[fold(stem)]}"
        taken.add(fold(name))
        names.append(name)
    return names


def in_place_of(rows: pl.LazyFrame, old: Collection[str], new: Sequence[pl.Expr], keep: bool) -> pl.LazyFrame:
    """Put the new columns where the first of the old ones is, or with `keep` after the last."""
    names = [name for name in rows.collect_schema() if not is_scratch(name)]
    places = [place for place, name in enumerate(names) if name in old]
    split = places[-1] + 1 if keep else places[0]
    after = [name for name in names[split:] if name not in old]
    return rows.select(*map(column, names[:split]), *new, *map(column, after))
