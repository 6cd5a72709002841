"""Times Chainsheet beside its peers: `python tests/benchmarks/run.py [REGEX]`. See docs/performance.md."""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent)]

from harness import Finished, Race, launcher  # noqa: E402


def measure(case, scale, repeats, most_seconds):
    """For each race, the median seconds and the last answers of its two sides, taken in turn."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["CHAINSHEET_HOME"] = str(Path(folder, "home"))
        Path(folder, "work").mkdir()
        made = case.prepare(Path(folder, "work"), scale)
        made = made if isinstance(made, Race | dict) else stack.enter_context(made)
        races = made if isinstance(made, dict) else {"": made}
        seconds, answers = defaultdict(list), {}
        for turn in range(repeats):
            for race in races.values():
                for call in (race.ours, race.peer):
                    if len(seconds[call]) == turn and sum(seconds[call]) < most_seconds:
                        if call is race.ours or len(races) == 1:
                            race.reset()
                        began = time.perf_counter()
                        answers[call] = call()
                        seconds[call].append(time.perf_counter() - began)
                if not turn:
                    race.check(answers[race.ours], answers[race.peer])
        return {
            way: [(statistics.median(seconds[call]), answers[call]) for call in (race.ours, race.peer)]
            for way, race in races.items()
        }


def line(name, case, sides):
    (ours, peer), answers = zip(*sides, strict=True)
    memory = ""
    if all(isinstance(answer, Finished) for answer in answers):
        peaks = [answer.peak_bytes / 2**20 for answer in answers]
        memory = f"{peaks[0]:.0f} / {peaks[1]:.0f} = {verdict(peaks[0] / peaks[1], case.memory_goal)}"
    return f"| {name} | {case.peer} | {ours:.3f} | {peer:.3f} | {verdict(ours / peer, case.goal)} | {memory} |"


def verdict(ratio, goal):
    return f"{ratio:.3g}" + ("" if goal is None else f" ({'meets' if ratio <= goal else 'MISSES'} {goal:g})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases whose group/name matches")
    parser.add_argument("--scale", type=float, default=1, help="share of the full size")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=8, help="a side takes no more turns once it has used so many")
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
                measured = measure(case, options.scale, options.repeats, options.seconds)
            except Exception as error:
                broken += 1
                print(f"| {name} | {case.peer} | BROKEN: {' '.join(repr(error).split())[:400]} | | | |", flush=True)
                continue
            for way, sides in measured.items():
                print(line(f"{name}/{way}" if way else name, case, sides), flush=True)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
