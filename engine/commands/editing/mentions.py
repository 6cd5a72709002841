"""Finding and rewriting every place where a step is named: links, conditions, formulas and templates."""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from ...actions.registry import find_action
from ...actions.settings import SettingKind
from ...formulas.tokens import tokenise
from ...model.chain import Chain, Entry, Step
from ...model.links import Link, When, parse_links, parse_when
from ...model.names import bracket_if_needed, fold, unbracket
from ...model.problems import ChainsheetError
from ...sheets.specs import spec_of

Namer = Callable[[str], str]
"""Gives the name to write for a step's name that was found."""
Rewriter = Callable[[str, Namer], str]

_FACTS = ("rows", "rejected", "status", "message")
_FACT = re.compile(r"\$\$\{|\$\{\s*(?P<step>\[[^\[\]]*\]|[^{}\[\]:]+?)\s*\.\s*(?P<fact>[\w ]+?)\s*(?=[:}])")


def rewritten(chain: Chain, step: Step, namer: Namer) -> Iterator[tuple[Entry, str]]:
    """Each of a step's cells whose text changes with the names, and its new text."""
    for entry, rewrite in _naming_cells(chain, step):
        try:
            text = rewrite(entry.text, namer)
        except ChainsheetError:
            continue
        if text != entry.text:
            yield entry, text


def mentions(chain: Chain, step: Step) -> list[str]:
    """The names of the steps that a step refers to, as typed."""
    found: list[str] = []

    def record(name: str) -> str:
        found.append(name)
        return name

    list(rewritten(chain, step, record))
    return found


def _naming_cells(chain: Chain, step: Step) -> Iterator[tuple[Entry, Rewriter]]:
    yield step.from_, _in_links
    yield step.when, _in_when
    for setting in step.settings:
        spec = spec_of(step, setting.name)
        kind = spec.kind if spec else None
        if kind in (SettingKind.LINK, SettingKind.LINKS):
            yield setting.entry, _in_links
        elif kind is SettingKind.FORMULA:
            yield setting.entry, _in_formula
        else:
            yield setting.entry, lambda text, namer: _in_template(text, namer, chain)


def _in_links(text: str, namer: Namer) -> str:
    links = parse_links(text)
    renamed = tuple(replace(link, step=namer(link.step)) for link in links)
    return text if renamed == links else links_text(renamed)


def links_text(links: Iterable[Link]) -> str:
    return ", ".join(map(str, links))


def _in_when(text: str, namer: Namer) -> str:
    when = parse_when(text)
    renamed = When(
        tuple(tuple(replace(term, step=term.step and namer(term.step)) for term in group) for group in when.any_of)
    )
    return text if renamed == when else str(renamed)


def _in_formula(text: str, namer: Namer) -> str:
    for token in reversed(list(tokenise(text))):
        if token.owner and (new := namer(token.owner)) != token.owner:
            start = token.position - 1
            typed = new if new.isidentifier() else "'" + new.replace("'", "''") + "'"
            text = text[:start] + typed + text[text.index("[", start) :]
    return text


def _in_template(text: str, namer: Namer, chain: Chain) -> str:
    def fact(match: re.Match[str]) -> str:
        if not match["step"]:
            return match[0]
        name = unbracket(match["step"])
        step = chain.step(name)
        action = find_action(step.action.text) if step else None
        if fold(match["fact"]) not in (*_FACTS, *(action.facts if action else ())) or (new := namer(name)) == name:
            return match[0]
        return "${" + (f"[{new}]" if ":" in new else bracket_if_needed(new)) + "." + match["fact"]

    return _FACT.sub(fact, text)


def stand_ins(test_input: str) -> dict[str, object]:
    """The rows, or the range's name, that a test's input supplies for each step."""
    try:
        given = json.loads(test_input)
    except ValueError, RecursionError:
        return {}
    steps = given.get("$steps") if isinstance(given, dict) else None
    return steps if isinstance(steps, dict) else {}


def in_test_input(text: str, namer: Namer) -> str:
    old = list(stand_ins(text))
    if (names := list(map(namer, old))) == old:
        return text
    # Only the names are spliced in: writing the JSON afresh would change its layout and its long decimals.
    decoder, pieces = json.JSONDecoder(), []
    position = text.index("{", text.index('"$steps"'))
    done = 0
    for name in names:
        start = text.index('"', position)
        end = decoder.raw_decode(text, start)[1]
        pieces += [text[done:start], json.dumps(name, ensure_ascii=False)]
        value = text.index(":", end) + 1
        done, position = end, decoder.raw_decode(text, len(text) - len(text[value:].lstrip()))[1]
    return "".join([*pieces, text[done:]])
