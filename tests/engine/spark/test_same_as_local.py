"""Spark must give the rows, order, counts and messages that a local run gives."""

import pytest
from polars.testing import assert_frame_equal

from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.running.spark import sizes
from support.chains import run_chain
from support.examples import run_example
from support.random_chains import counts_of, outputs_of, random_chain, write_sources

pytestmark = pytest.mark.xdist_group("spark")


def both_ways(folder, spark, run):
    for name in ("local", "spark"):
        (folder / name).mkdir()
    return run(folder / "local"), run(folder / "spark", spark=spark)


def assert_same_exits(here, there):
    assert counts_of(there.ran) == counts_of(here.ran)
    for name, rows in here.kept.items():
        if rows is not None:
            assert_frame_equal(there.kept[name], rows, check_exact=True)


@pytest.mark.parametrize("action", all_actions(), ids=lambda action: action.name)
def test_example(action, spark, tmp_path):
    assert_same_exits(*both_ways(tmp_path, spark, lambda folder, **options: run_example(action, folder, **options)))


@pytest.mark.parametrize("seed", range(8))
def test_random_chain(seed, spark, tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "PIECE_ROWS", 25)
    monkeypatch.setattr(sizes, "BROADCAST_ROWS", 1000 * (seed % 2))

    def run(folder, **options):
        write_sources(folder, seed)
        return run_chain(folder, random_chain(seed), **options)

    here, there = both_ways(tmp_path, spark, run)
    assert counts_of(there) == counts_of(here)
    assert outputs_of(there) == outputs_of(here)
    assert there.status == here.status
