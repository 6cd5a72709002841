"""What some tests need besides Python. A missing one skips the test, or fails it where CI provides it."""

import os
import shutil
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path

import pytest


def missing(what):
    if os.environ.get("CHAINSHEET_REQUIRE_ALL"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])


def module(name):
    try:
        return import_module(name)
    except ImportError:
        return missing(f"the package {name}")


def variable(name, what):
    return os.environ.get(name) or missing(f"{what} (set {name})")


def corpus_folder():
    """The public test files, or None. For listing cases while tests are collected."""
    folder = os.environ.get("CHAINSHEET_CORPUS")
    return Path(folder) if folder else None


def corpus():
    return corpus_folder() or pytest.skip("needs the corpus of public test files (set CHAINSHEET_CORPUS)")


def libreoffice(*arguments, timeout=300):
    """Run LibreOffice with a profile of its own, so that several can run at once."""
    soffice = program("soffice", "libreoffice")
    with tempfile.TemporaryDirectory() as profile:
        command = [
            soffice,
            f"-env:UserInstallation={Path(profile).as_uri()}",
            "--headless",
            *map(str, arguments),
        ]
        return subprocess.run(command, check=True, capture_output=True, text=True, timeout=timeout)


def convert_with_libreoffice(files, ending, folder):
    libreoffice("--convert-to", ending, "--outdir", folder, *files)
    return [Path(folder, f"{Path(file).stem}.{ending.partition(':')[0]}") for file in files]
