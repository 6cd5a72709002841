"""The real command line in a process of its own, with faults arranged around it."""

import os
import subprocess
import sys

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions, signals or limits")


def start(*arguments, before="", cwd=None):
    """`before` is Python code that the process runs first."""
    script = f"import os, sys\n{before}\nfrom chainsheet.__main__ import main\nmain()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], cwd=cwd, text=True, **pipes)


def finish(process):
    """Its exit code, and all that it said."""
    try:
        said = "".join(process.communicate(timeout=300))
    finally:
        process.kill()
    assert "Traceback" not in said
    assert "did not foresee" not in said
    return process.returncode, said


def chainsheet(*arguments, **options):
    return finish(start(*arguments, **options))


def capped(**limits):
    """Code for `before` that sets resource limits, such as `CPU=10`."""
    lines = (f"resource.setrlimit(resource.RLIMIT_{name}, ({most}, {most}))" for name, most in limits.items())
    return "\n".join(["import resource", *lines])
