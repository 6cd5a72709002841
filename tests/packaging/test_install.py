"""The built package works away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_demo_runs_and_the_add_in_builds_from_the_wheel_alone(tmp_path):
    wheel = next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert {name.partition("/")[0].partition("-")[0] for name in archive.namelist()} == {"chainsheet"}

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "import chainsheet.engine as e; print(e.__file__)").startswith(str(tmp_path))
    python("-m", "chainsheet", "demo", "tour")
    (book,) = tmp_path.glob("tour/*.xlsx")
    python("-m", "chainsheet", "test", book)
    python("-m", "chainsheet", "addin", "build", "built.xlam")
    assert zipfile.is_zipfile(tmp_path / "built.xlam")
