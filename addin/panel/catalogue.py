"""What the page knows of actions, functions, colours and icons. None of it depends on the workbook."""

from collections.abc import Mapping
from functools import cache

from ...engine.actions.base import Action, Example, Rows, Source, settings_of
from ...engine.actions.registry import all_actions
from ...engine.actions.settings import SettingKind, SettingSpec
from ...engine.formulas.registry import functions
from ...engine.sheets.marks import COLOURS, ICONS
from .drawing.looks import LOOKS, legend
from .marks import action_marks
from .tables import Json, example_table


@cache
def catalogue() -> Json:
    return {
        "actions": [_action(action) for action in all_actions()],
        "functions": [
            {
                "name": function.name,
                "signature": function.signature,
                "help": function.summary,
            }
            for function in functions()
        ],
        "colours": [{"name": name, "fill": f"#{fill}"} for name, fill in COLOURS.items()],
        "icons": [{"name": name, "glyph": glyph} for name, glyph in ICONS.items()],
        "legend": legend(LOOKS),
    }


def _action(action: type[Action]) -> Json:
    category, _, subgroup = action.category.partition(" / ")
    icon, fill = action_marks(action)
    return {
        "name": action.name,
        "category": category,
        "subgroup": subgroup,
        "summary": action.summary(),
        "details": action.details(),
        "icon": icon,
        "fill": fill,
        "source": issubclass(action, Source),
        "settings": [_setting(action, spec) for spec in settings_of(action)],
        "example": _example(action.example),
    }


def _setting(action: type[Action], spec: SettingSpec) -> Json:
    return {
        "name": spec.name,
        "kind": spec.kind,
        "help": spec.help,
        "required": spec.required,
        "default": _typed(spec.default),
        "choices": ("yes", "no") if spec.kind is SettingKind.FLAG else spec.choices,
        "bracketed": spec.bracketed,
        "names_columns": spec.names_columns,
        "main": spec == action.main_setting(),
        "common": spec not in action.own_settings(),
    }


def _typed(default: object) -> str:
    if isinstance(default, bool):
        return "yes" if default else "no"
    return str(default) if isinstance(default, str | int | float) else ""


def _example(example: Example) -> Json:
    def tables(titled: Mapping[str, Rows]) -> list[Json]:
        return [{"title": title, "table": example_table(rows)} for title, rows in titled.items() if rows]

    sheets = {f"Sheet {name}": rows for name, rows in example.sheets.items()}
    exits = {f"Exit {name}": rows for name, rows in example.exits.items()}
    return {
        "settings": example.settings,
        "files": [{"name": name, "text": text} for name, text in example.files.items()],
        "before": tables({"Rows in": example.before, **example.tables, **sheets}),
        "after": tables({"Rows out": example.after, **exits}),
        "fails": example.fails,
    }
