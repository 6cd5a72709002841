"""Each parser, on seeded mutations of real input. `fuzz.py` makes the same checks with coverage as its guide."""

import random
import re

import pytest

from support import parsers

ODD = [*"[]{}()\"'$#@.,:;!|%\\ \n\0\xa0é٣²🙂", "${", "0", "-1", "1e999", "9" * 30, "", "", ""]
TRIES = {parsers.formula: 300, parsers.format_code: 100, parsers.chain_sheet: 60}


def mutated(chance, examples):
    pieces = re.findall(r"\w+|.", chance.choice(examples), re.DOTALL)
    others = re.findall(r"\w+|.", "".join(examples), re.DOTALL)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(pieces) + 1)
        pieces[at : at + chance.choice([0, 1, 1, 4])] = [chance.choice(chance.choice([ODD, others]))]
    return "".join(pieces)


@pytest.mark.parametrize("check", parsers.EXAMPLES, ids=lambda check: check.__name__)
def test_a_value_or_a_problem_with_its_place(check):
    chance, examples = random.Random(check.__name__), parsers.EXAMPLES[check]
    for text in [*examples, *(mutated(chance, examples) for _ in range(TRIES.get(check, 3_000)))]:
        try:
            check(text)
        except Exception as error:
            error.add_note(f"typed: {text!r}")
            raise
