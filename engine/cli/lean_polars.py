"""Imports polars without its readers of clouds and catalogues, which a run seldom needs."""

import sys
from collections.abc import Iterable
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_READERS = """
    arrow_c_stream avro clipboard database delta external_reader.api iceberg ipc json lance lines ndjson parquet
    partition pyarrow_dataset scan_options spreadsheet
"""


def import_polars() -> None:
    """All of it still works: a part that is left out is loaded when it is first used."""
    if "polars" not in sys.modules:
        polars = _import("polars", later=["io", "io.cloud", "catalog.unity"])
        vars(polars)["io"] = _import("polars.io", later=_READERS.split())


def _import(package: str, later: Iterable[str]) -> ModuleType:
    spec = find_spec(package)
    assert spec and spec.loader
    module = sys.modules[package] = module_from_spec(spec)
    vars(module)["__lazy_modules__"] = {f"{package}.{part}" for part in later}
    spec.loader.exec_module(module)
    return module
