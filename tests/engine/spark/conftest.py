from unittest import mock

import pytest

from chainsheet.engine.running.spark import sizes
from support import needs

ADDRESS = "local-cluster[2,1,512]"


@pytest.fixture(scope="package")
def cluster():
    """One driver and two executor processes, on loopback, for all the tests."""
    needs.program("java")
    needs.module("pyspark")
    from chainsheet.engine.running.spark.cluster import spark_context

    environment = {"SPARK_LOCAL_IP": "127.0.0.1", "POLARS_MAX_THREADS": "1"}
    with mock.patch.dict("os.environ", environment), spark_context(ADDRESS) as context:
        yield context


@pytest.fixture
def spark(cluster, monkeypatch):
    """The cluster's address. Even the smallest table goes to the workers, in pieces of two rows."""
    monkeypatch.setattr(sizes, "SPREAD_FROM_ROWS", 0)
    monkeypatch.setattr(sizes, "PIECE_ROWS", 2)
    return ADDRESS
