"""Finds every action: those in this package, and those that other packages add through an entry point."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
lazy from importlib.metadata import entry_points

from ..model.discovery import import_all, import_mentioning
from ..model.names import fold
from ..model.problems import ChainsheetError
from .base import Action, Category

ENTRY_POINT_GROUP = "chainsheet.actions"
_PACKAGE = __name__.rpartition(".")[0]


def find_action(name: str) -> type[Action] | None:
    # Looking through installed packages is slow, so it waits until a name is not one of ours.
    return _ours(fold(name)) or _added().get(fold(name))


def all_actions() -> list[type[Action]]:
    order = list(Category)
    return sorted({**_added(), **_built_in()}.values(), key=lambda action: order.index(action.category))


@lru_cache(1_000)
def _ours(folded: str) -> type[Action] | None:
    import_mentioning(_PACKAGE, f' name = "{folded}"')
    return _imported().get(folded) or _built_in().get(folded)


@cache
def _built_in() -> Mapping[str, type[Action]]:
    import_all(_PACKAGE)
    return _imported()


def _imported() -> Mapping[str, type[Action]]:
    ours = (action for action in _declared(Action.__subclasses__()) if action.__module__.startswith(_PACKAGE))
    return {fold(action.name): action for action in sorted(ours, key=lambda action: action.__module__)}


@cache
def _added() -> Mapping[str, type[Action]]:
    added = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            action = entry.load()
            added[fold(action.name)] = action
        except Exception as error:
            raise ChainsheetError(
                f"the added action {entry.value} cannot be loaded: {error}. Upgrade or uninstall its package."
            ) from error
    return added


def _declared(classes: list[type[Action]]) -> Iterator[type[Action]]:
    for action in classes:
        if "name" in vars(action):
            yield action
        yield from _declared(action.__subclasses__())
