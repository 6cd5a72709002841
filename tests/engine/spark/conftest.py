from pathlib import Path
from unittest import mock

import pytest

from chainsheet.engine.running.spark.cluster import spark_context
from support import needs
from support.spark import TwiceOver, finely_cut

ADDRESS = "local-cluster[2,1,1024]"


@pytest.fixture(scope="module")
def cluster():
    """One driver and two executor processes, on loopback."""
    needs.program("java")
    needs.module("pyspark")
    # Java that compiles less starts sooner, and these jobs are tiny.
    environment = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1", "PYTHONPATH": str(Path(needs.__file__).parents[1])}
    with mock.patch.dict("os.environ", environment), spark_context(ADDRESS) as context:
        yield context


@pytest.fixture
def spark(cluster):
    """The cluster's address."""
    with finely_cut():
        yield ADDRESS


@pytest.fixture
def stand_in():
    twice_over = TwiceOver()
    with finely_cut(), twice_over.in_place_of_spark():
        yield twice_over
