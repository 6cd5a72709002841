"""Finds every action: those in this package, and those that other packages add through an entry point."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from ..model.names import fold
from ..model.problems import ChainsheetError
from .base import Action, Category

ENTRY_POINT_GROUP = "chainsheet.actions"


def find_action(name: str) -> type[Action] | None:
    # Looking through installed packages is slow, so it waits until a name is not one of ours.
    return _built_in().get(fold(name)) or _added().get(fold(name))


def all_actions() -> list[type[Action]]:
    order = list(Category)
    return sorted({**_added(), **_built_in()}.values(), key=lambda action: order.index(action.category))


@cache
def _built_in() -> Mapping[str, type[Action]]:
    package = import_module(__name__.rpartition(".")[0])
    for module in walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)
    ours = (action for action in _declared(Action.__subclasses__()) if action.__module__.startswith(package.__name__))
    return {fold(action.name): action for action in sorted(ours, key=lambda action: action.__module__)}


@cache
def _added() -> Mapping[str, type[Action]]:
    from importlib.metadata import entry_points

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
