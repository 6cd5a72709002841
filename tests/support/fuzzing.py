"""Coverage-guided fuzzing: a text that takes a new branch is kept, and later texts are made from the kept ones."""

import re
import sys
from contextlib import contextmanager
from random import Random

_TOOL = sys.monitoring.COVERAGE_ID
_EVENTS = (sys.monitoring.events.PY_START, sys.monitoring.events.BRANCH_LEFT, sys.monitoring.events.BRANCH_RIGHT)
_TOKEN = re.compile(r"\w+|.", re.DOTALL)
_AWKWARD = [*map(chr, range(32, 127)), *"\t\n\r\0\u00a0\u200b“”’İß²٣🙂", "0", "-1", "0.5", "1e308", "9" * 20, '""']
_LONGEST = 2_000


class Found(Exception):
    """Its cause is what the check raised."""

    def __init__(self, text):
        super().__init__(repr(text))
        self.text = text


def fuzz(check, examples, *, folder, words=(), seed=0):
    """Give each text just before it is checked, for ever. Only the branches of code in `folder` count."""
    chance, kept, reached = Random(seed), list(examples), []
    tokens = [*_AWKWARD, *(token for text in examples for token in _TOKEN.findall(text))]
    with _watching(str(folder), reached):
        while True:
            text = chance.choice(kept)
            for _ in range(chance.choice((1, 1, 2, 3, 6))):
                text = _mutated(text, chance, kept, words if words and chance.random() < 0.3 else tokens)
            yield text
            reached.clear()
            try:
                check(text)
            except KeyboardInterrupt, SystemExit:
                raise
            except BaseException as error:
                raise Found(text) from error
            if reached:
                kept.append(text)


def _mutated(text, chance, kept, words):
    def stretch(tokens):
        start = chance.randint(0, len(tokens))
        return slice(start, start + chance.choice((0, 1, 1, 1, 2, 5, 20)))

    tokens, other = _TOKEN.findall(text), _TOKEN.findall(chance.choice(kept))
    place = stretch(tokens)
    word = [chance.choice(words)]
    tokens[place] = chance.choice(([], word, word, other[stretch(other)], tokens[place] * chance.choice((2, 3, 100))))
    return "".join(tokens)[:_LONGEST]


@contextmanager
def _watching(folder, reached):
    def first_time(code, *_):
        if code.co_filename.startswith(folder):
            reached.append(code)
        return sys.monitoring.DISABLE

    sys.monitoring.use_tool_id(_TOOL, "fuzzing")
    try:
        for event in _EVENTS:
            sys.monitoring.register_callback(_TOOL, event, first_time)
        sys.monitoring.restart_events()
        sys.monitoring.set_events(_TOOL, sum(_EVENTS))
        yield
    finally:
        sys.monitoring.free_tool_id(_TOOL)
