"""Fuzzes one of our parsers for a time: `python tests/engine/faults/fuzz.py formula --seconds 300`."""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from support.parsers import EXAMPLES, fuzzed

SLOW_SECONDS = 10


def main():
    checks = {check.__name__: check for check in EXAMPLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parser", choices=checks)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    began = last = time.monotonic()
    checked = None
    with closing(fuzzed(checks[options.parser], options.seed)) as texts:
        for count, text in enumerate(texts):
            now = time.monotonic()
            if now - last > SLOW_SECONDS:
                sys.exit(f"{checked!r} took {now - last:.0f} s.")
            if now - began > options.seconds:
                print(f"No fault in {count:,} texts.")
                break
            checked, last = text, now


if __name__ == "__main__":
    main()
