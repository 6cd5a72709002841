"""Each parser, on seeded mutations of real input. `fuzz.py` goes on with the same checks for as long as it is told."""

from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest

from support import parsers
from support.fuzzing import Found, fuzz

TRIES = {parsers.formula: 300, parsers.format_code: 100, parsers.chain_sheet: 60}


@pytest.mark.parametrize("check", parsers.EXAMPLES, ids=lambda check: check.__name__)
def test_a_value_or_a_problem_with_its_place(check):
    for text in parsers.EXAMPLES[check]:
        check(text)
    tries = TRIES.get(check, 3_000)
    with closing(parsers.fuzzed(check, seed=0)) as texts:
        assert len(set(islice(texts, tries))) > tries / 3


def test_the_fuzzer_follows_branches_to_a_fault_that_chance_would_miss():
    def guarded(text):
        if "{" not in text:
            return
        if "%" not in text:
            return
        if "²" not in text:
            return
        if "🙂" in text:
            raise ZeroDivisionError

    with pytest.raises(Found) as found, closing(fuzz(guarded, ["a b"], folder=Path(__file__).parent)) as texts:
        list(islice(texts, 20_000))
    assert set("{%²🙂") <= set(found.value.text)
    with closing(fuzz(guarded, ["a b"], folder="unwatched")) as texts:
        assert len(list(islice(texts, 20_000))) == 20_000
