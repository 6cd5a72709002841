import subprocess
import sys

EVERY_NAME = """
import polars as pl
pl.read_csv, pl.Catalog, pl.CredentialProvider
print(pl.io.plugins.__name__, pl.io.iceberg.__name__, pl.io.external_reader.__name__, pl.catalog.unity.__name__)
for package in (pl, pl.io):
    print(*(f"{name}: {type(getattr(package, name)).__name__}" for name in package.__all__))
"""
LEAN = "from chainsheet.engine.cli.lean_polars import import_polars; import_polars()\n"


def printed(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_every_public_name_is_what_a_plain_import_gives():
    assert printed(LEAN + EVERY_NAME) == printed(EVERY_NAME)


def test_a_reader_is_loaded_only_when_it_is_used():
    use = """
import io, sys, polars as pl
rows = pl.read_csv(b"a\\n1")
print("polars.io.parquet" in sys.modules, "polars.io.iceberg" in sys.modules)
rows.write_parquet(file := io.BytesIO())
print(pl.read_parquet(file.getvalue()).item())
"""
    assert printed(LEAN + use).split() == ["False", "False", "1"]
