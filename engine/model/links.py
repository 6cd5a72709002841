"""What `From` and `When` cells say: links carry rows, and conditions carry outcomes."""

import re

from msgspec import Struct

from .names import bracket_if_needed, fold, split_list, split_outside_brackets, suggest, unbracket
from .problems import ChainsheetError

INPUT = "Input"
MAIN_EXIT = ""
ERROR_EXIT = "error"

OUTCOMES = ("ok", "empty", "success", "failed")
_ANY_STEP_OUTCOMES = ("failed", "always")


class Link(Struct, frozen=True):
    step: str
    exit: str = MAIN_EXIT
    off: bool = False

    @classmethod
    def parse(cls, text: str) -> Link:
        """`Step`, `Step.exit` or `[Step v1.2].exit`, with `#` before it if it is switched off."""
        text = text.strip()
        parts = split_outside_brackets(text.removeprefix("#"), ".")
        if len(parts) > 2 or not all(map(unbracket, parts)):
            raise ChainsheetError(
                f"'{text}' is not a link. Type Step or Step.exit, with brackets around a name that holds a dot."
            )
        return cls(unbracket(parts[0]), unbracket(parts[1]) if parts[1:] else MAIN_EXIT, text.startswith("#"))

    def __str__(self) -> str:
        names = [bracket_if_needed(name) for name in (self.step, self.exit) if name]
        return ("#" if self.off else "") + ".".join(names)


def parse_links(text: str) -> tuple[Link, ...]:
    return tuple(Link.parse(entry) for entry in split_list(text))


class Outcome(Struct, frozen=True):
    """`Step.ok` and the like, or with no step `failed` or `always`."""

    step: str | None
    outcome: str

    def __str__(self) -> str:
        if not self.step:
            return self.outcome
        like_a_condition = re.match("(?i)(failed|always) (and|or) ", self.step)
        return f"{f'[{self.step}]' if like_a_condition else bracket_if_needed(self.step)}.{self.outcome}"


class When(Struct, frozen=True):
    any_of: tuple[tuple[Outcome, ...], ...]
    """It holds if every outcome of any one group does: `and` binds more tightly than `or`."""

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        return tuple(outcome for group in self.any_of for outcome in group)

    @property
    def is_handler(self) -> bool:
        return any(outcome.outcome in _ANY_STEP_OUTCOMES for outcome in self.outcomes)

    def __str__(self) -> str:
        return " or ".join(" and ".join(map(str, group)) for group in self.any_of)


# A step's name may itself hold "and", so a joining word counts only straight after an outcome.
_TERM = re.compile(
    r"(?:(?P<bare>failed|always)|(?P<step>\[[^\]]+\]|[^.\[\]]+?) ?\. ?(?P<outcome>\w+))"
    r"(?: (?P<join>and|or) |$)",
    re.IGNORECASE,
)


def parse_when(text: str) -> When:
    text = " ".join(text.split())
    groups: list[list[Outcome]] = [[]]
    position = 0
    while position < len(text):
        term = _TERM.match(text, position)
        if term is None or not (term["bare"] or unbracket(term["step"])):
            raise ChainsheetError(
                f"'{text[position:]}' is not a condition. Type Step.ok, Step.empty, Step.success, "
                "Step.failed, failed or always, joined by 'and' or 'or'."
            )
        if term["bare"]:
            groups[-1].append(Outcome(None, fold(term["bare"])))
        elif fold(term["outcome"]) in OUTCOMES:
            groups[-1].append(Outcome(unbracket(term["step"]), fold(term["outcome"])))
        else:
            raise ChainsheetError(f"'{term['outcome']}' is not an outcome.{suggest(term['outcome'], OUTCOMES)}")
        if fold(term["join"] or "") == "or":
            groups.append([])
        position = term.end()
    return When(tuple(map(tuple, groups)))
