"""Running a chain both locally and with --spark, and a stand-in for Spark that needs no Java."""

import contextlib
import re
from types import SimpleNamespace
from unittest import mock

from polars.testing import assert_frame_equal

from chainsheet.engine.running.spark import cluster, sizes
from support import needs
from support.chains import run_chain
from support.random_chains import counts_of, outputs_of

_OF_PLACEMENT = re.compile("It ran on the driver|Its time covers|One worker took")


def finely_cut(**changed):
    """Even the smallest table goes to the workers, in pieces of two rows."""
    return mock.patch.multiple(sizes, **{"SPREAD_FROM_ROWS": 1, "SPREAD_FROM_BYTES": 0, "PIECE_ROWS": 2, **changed})


class TwiceOver:
    """Runs every task twice in this process, as if its first answer had been lost, and pickles what Spark would."""

    address = "stand-in"

    def __init__(self):
        self.pickle = needs.module("cloudpickle")
        self.tasks = 0

    def setJobGroup(self, *arguments, **options): ...  # noqa: N802

    def cancelJobGroup(self, group): ...  # noqa: N802

    def parallelize(self, shares, count):
        return SimpleNamespace(map=lambda task: SimpleNamespace(collect=lambda: self._run(task, shares)))

    def _run(self, task, shares):
        def sent(value):
            return self.pickle.loads(self.pickle.dumps(value))

        self.tasks += len(shares)
        return [sent([sent(task)(sent(share)) for _ in range(2)][-1]) for share in shares]

    def in_place_of_spark(self):
        return mock.patch.object(cluster, "spark_context", lambda address: contextlib.nullcontext(self))


def both_ways(folder, address, run):
    """`run` gets an empty folder, and the options of a run."""
    for name in ("here", "away"):
        (folder / name).mkdir()
    return run(folder / "here"), run(folder / "away", spark=address)


def log_of(ran):
    """The notes of each step, but for those that say where it ran."""
    home = re.compile(rf"{re.escape(str(ran.path.parent))}|127\.0\.0\.1:\d+")
    return [
        (step.step, sorted(home.sub("", note) for note in step.notes if not _OF_PLACEMENT.match(note)))
        for step in ran.report.steps
    ]


def on_the_driver(ran):
    return [step.step for step in ran.report.steps if any("ran on the driver" in note for note in step.notes)]


def assert_same_run(here, away):
    assert counts_of(away) == counts_of(here)
    assert log_of(away) == log_of(here)
    assert outputs_of(away) == outputs_of(here)
    assert away.status == here.status
    if here.report.result is not None:
        assert_frame_equal(away.frame, here.frame, check_exact=True)


def same_as_local(folder, address, chain, files=None, **contents):
    """Run the chain both ways, check that the runs agree, and give the one on Spark."""

    def run(place, **options):
        for name, content in (files or {}).items():
            (place / name).parent.mkdir(exist_ok=True)
            if callable(content):
                content(place / name)
            else:
                (place / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return run_chain(place, chain, **contents, **options)

    here, away = both_ways(folder, address, run)
    assert_same_run(here, away)
    return away
