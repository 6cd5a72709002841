"""Apache Hop's integration cases give their golden rows, compared as each one's task.md says."""

import csv
import re
import shutil
from datetime import datetime

import pytest

from support import needs
from support.chains import run_chain
from support.hop_chains import CHAINS


def comparable(value, numeric):
    if value is None or value == "" or (numeric and value == "NaN"):
        return None
    if numeric:
        return round(float(str(value).replace(",", "")), 9)
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat() if isinstance(value, datetime) else str(value)


def listed_after(words, task):
    line = re.search(f"{words}(.*)", task)
    return re.findall("`(.+?)`", line[1]) if line else []


def test_every_golden_file_has_a_chain():
    files = (needs.corpus() / "hop").glob("*/golden*.csv")
    assert {f"{file.parent.name}/{file.stem}" for file in files if not file.parent.name.startswith("read-")} == set(
        CHAINS
    )


@pytest.mark.parametrize("case", CHAINS)
def test_golden_rows(tmp_path, case):
    golden = needs.corpus() / "hop" / f"{case}.csv"
    task = golden.with_name("task.md").read_text(encoding="utf-8")
    inputs = [file for file in golden.parent.glob("*.csv") if not file.stem.startswith("golden")]
    inputs.sort(key=lambda file: file.stem in ("input", "left"))
    for file in inputs:
        shutil.copyfile(file, tmp_path / file.name)
    reading = [f"{file.stem.replace('input', 'rows')} | Read file | | {file.name}" for file in inputs]

    ran = run_chain(tmp_path, "\n".join([*reading, CHAINS[case]]), parameters={"NOT_DEFINED": "Not defined"})

    assert ran.status == "ok", ran.report.message
    with golden.open(encoding="utf-8", newline="") as file:
        expected = list(csv.DictReader(file))
    names = [name for name in expected[0] if name not in listed_after("Leave out of the comparison", task)]
    numeric = listed_after("Compare as numbers", task)
    ours, theirs = (
        [[comparable(row[name], name in numeric) for name in names] for row in rows] for rows in (ran.rows, expected)
    )
    if "Row order matters" in task:
        assert ours == theirs
    else:
        assert sorted(ours, key=repr) == sorted(theirs, key=repr)
