"""The manual's examples run, and what it lists is what the product has."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from chainsheet.engine.actions.registry import find_action
from chainsheet.engine.model import limits
from chainsheet.engine.planning.parameters import OPTIONS
from chainsheet.engine.values.converting import convert_value
from chainsheet.engine.values.plain import shown_text
from support.chains import command_line, make_book, run_chain

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in (*ROOT.glob("docs/*.md"), ROOT / "README.md")}
GENERATORS = runpy.run_path(str(Path(__file__).with_name("references.py")))["PAGES"]
EXAMPLES = {
    f"{name}: {section.splitlines()[0]}": section
    for name in ("chains.md", "parameters.md", "recipes.md")
    for section in PAGES[name].split("\n## ")
    if "\nResult\n" in section
}


def tables_in(text):
    """By the line above each."""
    return {
        caption: [
            [cell.strip().strip("`") or None for cell in line.split("|")[1:-1]] for line in (header, *body.splitlines())
        ]
        for caption, header, body in re.findall(r"(.+)\n\n(\|.*)\n\|-.*\n((?:\|.*\n)+)", text)
    }


def python_block(page):
    return re.search(r"```python\n(.*?)```", PAGES[page], re.DOTALL)[1]


@pytest.mark.parametrize("title", EXAMPLES)
def test_a_chain_gives_the_result_shown(tmp_path, title):
    tables = tables_in(EXAMPLES[title])
    sheets = {
        caption.split("**")[1]: [[convert_value(cell, None) for cell in row] for row in rows]
        for caption, rows in tables.items()
        if caption.startswith("Sheet **")
    }
    ran = run_chain(tmp_path, tables["Chain"], sheets=sheets)
    assert ran.status == "ok", ran.report.message
    assert [ran.frame.columns, *([shown_text(value) or None for value in row] for row in ran.frame.rows())] == tables[
        "Result"
    ]


@pytest.mark.parametrize("name", GENERATORS)
def test_a_reference_page_is_not_stale(name):
    assert PAGES[name] == GENERATORS[name](), "refresh it with: python tests/docs/references.py"


def test_the_python_example_runs(tmp_path, monkeypatch):
    tables = tables_in(PAGES["parameters.md"])
    make_book(
        tmp_path / "sales.xlsx", {"Chain Main": tables["Chain"], "ETL Parameters": tables["Sheet **ETL Parameters**"]}
    )
    monkeypatch.chdir(tmp_path)
    exec(python_block("command-line.md"), names := {})
    assert (names["rows"]["Qty"].tolist(), len(names["orders"])) == ([12], 2)


def test_the_example_action_can_be_added_by_another_package(tmp_path):
    (tmp_path / "my_package.py").write_text(python_block("contributing.md"))
    (info := tmp_path / "my_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[chainsheet.actions]\nreverse = my_package:Reverse\n")
    make_book(tmp_path / "b.xlsx", {"Chain Main": '| Records | | {"Word": "stop"}\n| Reverse | | word'})
    command = [sys.executable, "-m", "chainsheet", "preview", "b.xlsx", "Main"]
    assert "pots" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout


def test_every_limit_is_stated_with_its_value():
    stated = {name: text for text, name in re.findall(r"\| ([\d,]+(?: [MG]B)?) \| `(\w+)` \|", PAGES["limits.md"])}
    units = {"MB": 1024**2, "GB": 1024**3, "": 1}
    values = {
        name: int(text.partition(" ")[0].replace(",", "")) * units[text.partition(" ")[2]]
        for name, text in stated.items()
    }
    assert values == {name: value for name, value in vars(limits).items() if name.isupper()}


def test_every_command_run_option_and_workbook_option_is_documented():
    usage = subprocess.run(
        [sys.executable, "-m", "chainsheet", "--help"], capture_output=True, text=True, check=True
    ).stdout
    commands = re.findall(r"^  (\w+) ", usage.partition("Commands:")[2], re.MULTILINE)
    options = set(re.findall(r"--[a-z-]+", command_line("run", "--help")[1])) - {"--help"}
    assert len(commands) > 15
    assert [name for name in commands if f"`chainsheet {name}" not in PAGES["command-line.md"]] == []
    assert [name for name in options if f"`{name}" not in PAGES["command-line.md"]] == []
    assert [name for name in OPTIONS if f"| `{name}` |" not in PAGES["parameters.md"]] == []


def test_the_actions_that_newcomers_are_sent_to_exist():
    named = set(re.findall(r"`([A-Z][A-Za-z ]+)`", PAGES["coming-from.md"])) - {"From", "When"}
    assert [name for name in named if find_action(name) is None] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for name, text in PAGES.items():
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", text)):
            path = (ROOT if name == "README.md" else ROOT / "docs") / (target or name)
            assert path.exists(), f"{name} links to {target}"
            headings = re.findall(r"^#+ (.+)", PAGES.get(path.name, ""), re.MULTILINE)
            assert not heading or heading in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ], f"{name}: #{heading}"
    assert [name for name in PAGES if f"(docs/{name})" not in PAGES["README.md"]] == ["README.md"]


def test_ci_runs_the_readmes_test_command():
    command = next(line for line in PAGES["README.md"].splitlines() if "pytest" in line)
    assert command in (ROOT / ".ci" / "run").read_text()
