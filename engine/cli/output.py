"""What commands print. With `--json`, standard output is one JSON object and all else goes to standard error."""

import json
import sys
from collections.abc import Collection, Sequence
lazy import logging

from msgspec import Struct

from ..model.problems import Problem
lazy from ..services.secrets import redact

CANCELLED = 130

_WIDEST_CELL = 40


class _Mode(Struct):
    as_json: bool = False
    emitted: bool = False


_mode = _Mode()


def start_output(*, as_json: bool, verbose: bool) -> None:
    _mode.as_json, _mode.emitted = as_json, False
    if verbose:

        class Redacting(logging.Formatter):
            def format(self, record: logging.LogRecord) -> str:
                return redact(super().format(record))

        handler = logging.StreamHandler()
        handler.setFormatter(Redacting())
        logger = logging.getLogger("chainsheet")
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.DEBUG)


def emit_json(value: object) -> None:
    _mode.emitted = True
    print(json.dumps(value, default=str))


def json_was_emitted() -> bool:
    """True too if none is wanted."""
    return _mode.emitted or not _mode.as_json


def say(text: str = "") -> None:
    print(_harmless(text), file=sys.stderr if _mode.as_json else sys.stdout)


def warn(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def say_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[int] = (), *, cut_last: bool = False
) -> None:
    """Columns whose numbers are in `right` are aligned right."""
    last = len(header) - 1
    lines = [[_cut(text) if at < last or cut_last else text for at, text in enumerate(row)] for row in (header, *rows)]
    widths = [max(len(line[at]) for line in lines) for at in range(len(header))]
    lines.insert(1, ["-" * min(width, _WIDEST_CELL) for width in widths])
    for line in lines:
        say(
            "  ".join(
                text.rjust(widths[at]) if at in right else text.ljust(widths[at]) for at, text in enumerate(line)
            ).rstrip()
        )


def problem_json(problem: Problem) -> dict[str, object]:
    cell = problem.cell
    return {
        "severity": problem.severity.value,
        "sheet": cell and cell.sheet,
        "cell": cell and cell.address,
        "message": problem.message,
    }


def _cut(text: str) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 3]}..."


def _harmless(text: str) -> str:
    """A cell's text must not be able to steer the terminal."""
    if text.isprintable():
        return text
    return "".join("?" if (each < " " and each not in "\n\t") or "\x7f" <= each <= "\x9f" else each for each in text)
