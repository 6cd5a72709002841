"""Every recipe in the manual gives the result that it shows."""

import re
from pathlib import Path

import pytest

from chainsheet.engine.actions.parts.text import text_of
from chainsheet.engine.values.converting import convert_value
from support.actions import as_rows
from support.chains import run_chain

PAGE = (Path(__file__).parents[3] / "docs" / "recipes.md").read_text(encoding="utf-8")
RECIPES = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


def tables_in(text):
    """By the line above each."""
    return {
        caption: [
            [cell.strip().strip("`") or None for cell in line.split("|")[1:-1]] for line in (header, *body.splitlines())
        ]
        for caption, header, body in re.findall(r"(.+)\n\n(\|.*)\n\|-.*\n((?:\|.*\n)+)", text)
    }


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(tmp_path, title):
    tables = tables_in(RECIPES[title])
    chain, result = tables.pop("Chain"), tables.pop("Result")
    sheets = {
        caption.split("**")[1]: [[convert_value(cell, None) for cell in row] for row in rows]
        for caption, rows in tables.items()
    }
    ran = run_chain(tmp_path, chain[1:], sheets=sheets)
    assert ran.status == "ok", ran.report.message
    assert as_rows(ran.frame.select(text_of(name, ran.frame.schema) for name in ran.frame.columns)) == result
