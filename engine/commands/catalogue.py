"""The help on actions, derived from their declarations."""

import re
from collections.abc import Iterator

from ..actions.base import Action, Rows
from ..actions.registry import all_actions
from ..actions.settings import SettingSpec
from ..model.links import ERROR_EXIT
from ..model.problems import Refused
from ..sheets.specs import default_of
from ..values.plain import plain, shown_text


def search_actions(pattern: str = "") -> list[type[Action]]:
    try:
        wanted = re.compile(pattern, re.IGNORECASE)
    except re.error as error:
        raise Refused(
            f"'{pattern}' is not a regular expression: {error}. Put \\ before a special character."
        ) from error
    return [each for each in all_actions() if any(map(wanted.search, (each.name, each.category, each.summary())))]


def action_json(action: type[Action]) -> dict[str, object]:
    fields = ("name", "kind", "help", "required", "default", "choices")
    return {
        "name": action.name,
        "category": action.category.value,
        "summary": action.summary(),
        "help": action.details(),
        "settings": [
            {**{name: plain(getattr(spec, name)) for name in fields}, "main": spec is action.main_setting()}
            for spec in action.own_settings()
        ],
        "exits": [*filter(None, [action.main_exit]), *action.exits, ERROR_EXIT],
        "facts": action.facts,
    }


def action_markdown(action: type[Action]) -> str:
    paragraphs = [f"### {action.name}", action.summary(), action.details()]
    if specs := action.own_settings():
        paragraphs.append(settings_table(specs, action.main_setting()))
    if exits := [*filter(None, [action.main_exit]), *action.exits]:
        paragraphs.append(f"Exits: {', '.join(f'`{name}`' for name in exits)}.")
    if action.facts:
        paragraphs.append(f"Facts: {', '.join(f'`{name}`' for name in action.facts)}.")
    return "\n\n".join(filter(None, (*paragraphs, *_example(action)))) + "\n"


def settings_table(specs: tuple[SettingSpec, ...], main: SettingSpec | None = None) -> str:
    def takes(spec: SettingSpec) -> str:
        return ", ".join(f"`{choice}`" for choice in spec.choices) or spec.kind.value

    def default(spec: SettingSpec) -> str:
        text = default_of(spec)
        return text if spec.required or isinstance(spec.default, bool) or not text else f"`{text}`"

    rows = [
        [f"`{each.name}`{' (main)' if each is main else ''}", takes(each), default(each), each.help] for each in specs
    ]
    return markdown_table([["Setting", "Takes", "Default", "Meaning"], *rows])


def markdown_table(rows: Rows) -> str:
    lines = [[shown_text(value).replace("|", "\\|").replace("\n", "<br>") for value in row] for row in rows]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _example(action: type[Action]) -> Iterator[str]:
    example = action.example
    for name, text in example.files.items():
        yield f"With the file `{name}`:\n\n```\n{text.strip()}\n```"
    for kind, tables in (("sheet", example.sheets), ("step", example.tables)):
        for name, rows in tables.items():
            yield f"With the {kind} `{name}`:\n\n{markdown_table(rows)}"
    if example.before:
        yield f"Given:\n\n{markdown_table(example.before)}"
    settings = example.settings or [("", "")]
    cells = [
        ["" if at else action.name, name and f"`{name}`", value and f"`{value}`"]
        for at, (name, value) in enumerate(settings)
    ]
    yield f"{'the' if example.before else 'The'} step\n\n{markdown_table([['Action', 'Setting', 'Value'], *cells])}"
    if example.fails:
        yield f"fails with: {example.fails}"
    if example.after:
        yield f"gives:\n\n{markdown_table(example.after)}"
    for name, rows in example.exits.items():
        yield f"On `{name}`:\n\n{markdown_table(rows)}"
