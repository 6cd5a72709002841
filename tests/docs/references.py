"""Makes the manual's reference pages from the declarations. Run it to refresh them."""

from itertools import groupby
from pathlib import Path

from chainsheet.engine.actions.base import Action, settings_of
from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.commands.catalogue import action_markdown, markdown_table, settings_table
from chainsheet.engine.formulas import EXAMPLE_ROWS, functions

DOCS = Path(__file__).parents[2] / "docs"
GENERATED = "<!-- Made from the declarations by tests/docs/references.py. -->"


def actions_page():
    groups = [(category, list(actions)) for category, actions in groupby(all_actions(), key=lambda each: each.category)]
    index = [
        [category, ", ".join(f"[{each.name}](#{each.name.lower().replace(' ', '-')})" for each in actions)]
        for category, actions in groups
    ]
    parts = [GENERATED, "# Actions", markdown_table([["Category", "Actions"], *index])]
    parts += ["Every action has an `error` exit, and takes these settings:", settings_table(settings_of(Action))]
    for category, actions in groups:
        parts += [f"## {category}", *(action_markdown(each).strip() for each in actions)]
    return "\n\n".join(parts) + "\n"


def functions_page():
    parts = [
        GENERATED,
        "# Functions",
        "[Formulas](formulas.md) describes the language. The examples use these rows, which are also the step `Stock`. Where the answer differs from row to row, each is shown.",
    ]
    parts.append(markdown_table([list(EXAMPLE_ROWS), *zip(*EXAMPLE_ROWS.values(), strict=True)]))
    for category in dict.fromkeys(each.category for each in functions()):
        rows = [
            [f"`{each.signature}`", each.summary, f"`{each.example}`", each.answer]
            for each in functions()
            if each.category == category
        ]
        parts += [f"## {category}", markdown_table([["Function", "Gives", "Example", "Answer"], *rows])]
    return "\n\n".join(parts) + "\n"


PAGES = {"actions.md": actions_page, "functions.md": functions_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8", newline="\n")
