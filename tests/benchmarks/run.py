"""Times Chainsheet beside its peers: `python tests/benchmarks/run.py [REGEX]`. See docs/performance.md."""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent)]

from harness import Finished, Race, launcher  # noqa: E402

LONG_SECONDS = 8


def measure(case, scale, repeats):
    """The median seconds and the last answers of the two sides, taken in turn."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["CHAINSHEET_HOME"] = str(Path(folder, "home"))
        Path(folder, "work").mkdir()
        race = case.prepare(Path(folder, "work"), scale)
        race = race if isinstance(race, Race) else stack.enter_context(race)
        seconds, answers = ([], []), [None, None]
        for _ in range(repeats):
            for side, call in enumerate((race.ours, race.peer)):
                if sum(seconds[side]) < LONG_SECONDS:
                    race.reset()
                    began = time.perf_counter()
                    answers[side] = call()
                    seconds[side].append(time.perf_counter() - began)
            if len(seconds[0]) == len(seconds[1]) == 1:
                race.check(*answers)
        return [statistics.median(each) for each in seconds], answers


def verdict(ratio, goal):
    return f"{ratio:.3g}" + ("" if goal is None else f" ({'meets' if ratio <= goal else 'MISSES'} {goal:g})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases whose group/name matches")
    parser.add_argument("--scale", type=float, default=1, help="share of the full size")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Case | Peer | Ours (s) | Peer (s) | Time ratio | Peak memory (MiB) |\n|---|---|---|---|---|---|")
    launcher()
    broken = 0
    for file in sorted(HERE.glob("cases_*.py")):
        for case in import_module(file.stem).cases():
            name = f"{file.stem.removeprefix('cases_')}/{case.name}"
            if not re.search(options.pattern, name, re.IGNORECASE):
                continue
            try:
                (ours, peer), answers = measure(case, options.scale, options.repeats)
            except Exception as error:
                broken += 1
                print(f"| {name} | {case.peer} | BROKEN: {' '.join(repr(error).split())[:400]} | | | |", flush=True)
                continue
            memory = ""
            if all(isinstance(answer, Finished) for answer in answers):
                peaks = [answer.peak_bytes / 2**20 for answer in answers]
                memory = f"{peaks[0]:.0f} / {peaks[1]:.0f} = {verdict(peaks[0] / peaks[1], case.memory_goal)}"
            print(
                f"| {name} | {case.peer} | {ours:.3f} | {peer:.3f} | {verdict(ours / peer, case.goal)} | {memory} |",
                flush=True,
            )
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
