"""Seeded random chains: however a chain is run, it gives the same rows and counts."""

import random

import pytest

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.running import spool
from support.chains import book_with, preview_book, run_book
from support.random_chains import counts_of, outputs_of, random_chain, write_sources


def run_in(folder, seed, chain, **options):
    folder.mkdir()
    write_sources(folder, seed)
    ran = run_book(book_with(folder, chain), **options)
    return counts_of(ran), outputs_of(ran)


@pytest.mark.parametrize("seed", range(40))
def test_fused_and_step_by_step_runs_agree(tmp_path, seed, monkeypatch):
    chain = random_chain(seed)
    stepwise = run_in(tmp_path / "stepwise", seed, chain)
    if seed % 4 == 0:
        monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    assert run_in(tmp_path / "fused", seed, chain, fused=True) == stepwise


@pytest.mark.parametrize("seed", range(20))
def test_counts_tie_for_steps_that_neither_add_nor_merge_rows(tmp_path, seed):
    write_sources(tmp_path, seed)
    steps = run_book(book_with(tmp_path, random_chain(seed)), fused=seed % 2).report.steps
    tying = [
        step for step in steps if step.action not in ("Read file", "Group", "Join") and step.status in ("ok", "empty")
    ]
    assert tying or any(step.status == "failed" for step in steps)
    for step in tying:
        assert step.rows_in == step.rows_out + step.filtered + step.rejected, step


@pytest.mark.parametrize("seed", range(15))
def test_a_disabled_transformation_equals_its_absence(tmp_path, seed):
    chain = random_chain(seed)
    starts = [at for at, row in enumerate(chain) if row[1] and row[1] != "Read file"]
    at = random.Random(seed).choice(starts)
    giver = chain[at][4]
    extra = [
        "Extra",
        *random.Random(seed).choice([("Filter", None, "FALSE"), ("Select", None, "Id"), ("Sort", None, "Id desc")]),
    ]
    with_extra = [*chain[:at], [*extra, giver, None, "x"], [*chain[at][:4], "Extra", *chain[at][5:]], *chain[at + 1 :]]
    counts, outputs = run_in(tmp_path / "with", seed, with_extra, fused=seed % 2)
    del counts["Extra"]
    assert (counts, outputs) == run_in(tmp_path / "without", seed, chain)


@pytest.mark.parametrize("seed", range(15))
def test_a_cached_preview_equals_a_fresh_one(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("chainsheet.engine.running.cache._WORTH_KEEPING_SECONDS", 0)

    def shown(chain, cache):
        try:
            preview = preview_book(book_with(tmp_path, chain, parameters={"preview cache": cache}), limit=25)
        except ChainsheetError as error:
            return str(error)
        counts = [(step.step, step.status, step.rows_in, step.rows_out, step.rejected) for step in preview.steps]
        return preview.rows.schema, preview.rows.rows(), preview.partial, preview.notes, counts

    write_sources(tmp_path, seed)
    for chain in (random_chain(seed), random_chain(seed), random_chain(seed, steps=9), random_chain(seed + 1)):
        assert shown(chain, "yes") == shown(chain, "no")
    write_sources(tmp_path, seed + 1)
    assert shown(random_chain(seed), "yes") == shown(random_chain(seed), "no")
