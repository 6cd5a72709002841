"""The connection to Spark, and the running of tasks on it."""

import copyreg
import logging
import os
import shutil
import signal
import socket
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from threading import Thread, current_thread, main_thread
from types import LazyImportType
from urllib.parse import urlsplit
from uuid import uuid4

import polars as pl
lazy from pyspark import SparkConf, SparkContext

from ...model.problems import ChainsheetError, Refused
from ...planning.surprises import explaining_surprises
from ..spool import Table
from . import sizes
from .pieces import SharedTable, Store

FOLDER_VARIABLE = "CHAINSHEET_SPARK_FOLDER"
WAIT_FOR_WORKERS_SECONDS = 120.0

_CONNECT_SECONDS = 5.0
_POLL_SECONDS = 0.05
_ADDRESSES = "Give its master's address, such as spark://host:7077, yarn or local[4]."
_log = logging.getLogger("chainsheet")


def _itself[T](value: T) -> T:
    return value


# A task's closure may name a lazy import that nothing has used yet, and pickle cannot carry one.
copyreg.pickle(LazyImportType, lambda name: (_itself, (name.resolve(),)))


class NeedsDriver(Exception):
    """The step turns out not to be one that can be done piece by piece."""


class Cluster:
    def __init__(self, spark: SparkContext, store: Store, tick: Callable[[], None]) -> None:
        self.store = store
        self._spark = spark
        self._tick = tick

    def map[Given, Result](
        self, task: Callable[[Given], Result], shares: Sequence[Given], *, seconds: float = 0
    ) -> list[Result]:
        """Run a task for each share, within `seconds` if given. Of several faults, the first share's is raised."""
        if not shares:
            return []
        group, done = uuid4().hex, Future[list[Result | Exception]]()
        attempt = partial(_attempt, task, _fingerprint())

        def submit() -> None:
            try:
                self._spark.setJobGroup(group, "Chainsheet", interruptOnCancel=True)
                done.set_result(self._spark.parallelize(shares, len(shares)).map(attempt).collect())
            except BaseException as error:
                done.set_exception(error)

        began, thread = time.monotonic(), Thread(target=submit, daemon=True)
        self._tick()
        thread.start()
        try:
            while not wait([done], _POLL_SECONDS).done:
                self._tick()
                if seconds and time.monotonic() - began > seconds:
                    raise ChainsheetError(
                        f"no worker took a task in {seconds:.0f} seconds. Check that the cluster has free workers, "
                        "and that they can reach this computer."
                    )
        finally:
            # The job may not have reached Spark yet, and then one request would miss it.
            while not done.done():
                self._spark.cancelJobGroup(group)
                wait([done], _POLL_SECONDS)
        if error := done.exception():
            self._tick()
            _log.debug("A Spark job failed", exc_info=error)
            raise ChainsheetError(
                f"Spark could not finish its tasks: {_cause(error)}. Check the workers' memory and logs, and that "
                "PYSPARK_PYTHON is a Python that has chainsheet[spark]."
            ) from error
        return [_unless_fault(result) for result in done.result()]

    def share(self, table: Table) -> SharedTable:
        if isinstance(table, SharedTable):
            return table
        batches = table.lazy().collect_batches(chunk_size=sizes.PIECE_ROWS)
        slices = (rows for batch in batches for rows in batch.iter_slices(sizes.PIECE_ROWS))
        return SharedTable(table.schema, map(self.store.put, slices))


@contextmanager
def connected(address: str, beside: Path, tick: Callable[[], None]) -> Iterator[Cluster]:
    """Raises `Refused` unless a worker can run our code and see the work folder, which is gone afterwards."""
    with ExitStack() as stack:
        spark = stack.enter_context(spark_context(address.strip()))
        folder = Path(os.environ.get(FOLDER_VARIABLE) or beside).absolute() / f".chainsheet-spark-{uuid4().hex}"
        try:
            folder.mkdir()
        except OSError as error:
            raise Refused(
                f"cannot make a work folder in {folder.parent}: {error.strerror}. Set {FOLDER_VARIABLE} to a folder "
                "that every machine can write to."
            ) from error
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        cluster = Cluster(spark, Store(folder), tick)
        try:
            cluster.map(_check_folder, [folder], seconds=WAIT_FOR_WORKERS_SECONDS)
        except ChainsheetError as error:
            raise Refused(error.message) from error
        yield cluster


@contextmanager
def spark_context(address: str) -> Iterator[SparkContext]:
    """One that this process already has is used, and left running."""
    _check_installed()
    # Its advice is about its own use of pandas, which a chain does not need.
    warnings.filterwarnings("ignore", "PySpark does not yet", FutureWarning)
    if active := SparkContext._active_spark_context:
        if active.master != address:
            raise Refused(f"this process is already using Spark at {active.master}. Give that address, or stop it.")
        yield active
        return
    _check_address(address)
    spark = _start(address)
    try:
        yield spark
    finally:
        spark.stop()


def _start(address: str) -> SparkContext:
    settings = {"spark.ui.enabled": "false", "spark.log.level": "OFF"}
    # Spark gives each task one core.
    settings["spark.executorEnv.POLARS_MAX_THREADS"] = "1"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if address.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        # Only once Java is running does a configuration hold the cluster's own defaults, which come first.
        SparkContext._ensure_initialized()
        configuration = SparkConf().setMaster(address).setAppName("Chainsheet")
        configuration.set("spark.ui.showConsoleProgress", "false")
        for name, value in settings.items():
            configuration.setIfMissing(name, value)
        return SparkContext(conf=configuration)
    except Exception as error:
        _log.debug("Spark did not start", exc_info=error)
        raise Refused(
            f"Spark could not start at {address}: {_cause(error)}. Check the address and Spark's settings, "
            "and that Java is 17 or later."
        ) from error
    finally:
        # pyspark takes over Ctrl+C, and a run must still end through Cancel.
        if current_thread() is main_thread():
            signal.signal(signal.SIGINT, on_interrupt)


def _check_installed() -> None:
    if not (find_spec("pyspark") and find_spec("cloudpickle")):
        raise Refused('--spark needs more packages. Install them with: pip install "chainsheet[spark]".')
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        where = f"in JAVA_HOME ({home})" if home else "on this computer"
        raise Refused(f"--spark needs Java, and there is none {where}. Install Java 17 or later, and set JAVA_HOME.")


def _check_address(address: str) -> None:
    """Spark itself would try an absent master for a minute."""
    if not address.startswith(("spark://", "local", "yarn", "k8s://")):
        what = "is for Spark Connect, which cannot run chains" if address.startswith("sc://") else "is not a cluster"
        raise Refused(f"'{address}' {what}. {_ADDRESSES}")
    if not address.startswith("spark://"):
        return
    for master in address.removeprefix("spark://").split(","):
        try:
            parts = urlsplit(f"//{master}")
            if not (parts.hostname and parts.port):
                raise ValueError
            socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
            return
        except ValueError:
            raise Refused(f"'{address}' needs a host and a port. {_ADDRESSES}") from None
        except OSError as error:
            reason = error.strerror or str(error)
    raise Refused(f"cannot reach Spark at {address}: {reason}. Check the address, and that the cluster is running.")


def _cause(error: BaseException) -> str:
    """The line that says most, out of a trace through Java and Python."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith(("\t", " "))]
    telling = [line for line in lines if "Error: " in line or "Exception: " in line] or lines or [type(error).__name__]
    return telling[-1].rpartition("Exception: ")[2][:300].rstrip(".")


def _fingerprint() -> tuple[str, int]:
    """Equal keys meet in one bucket only if every machine hashes them alike."""
    return f"chainsheet {_VERSION} and polars {pl.__version__}", pl.DataFrame({"a": ["key"], "b": [1]}).hash_rows()[0]


_VERSION = version("chainsheet")


def _attempt[Given, Result](
    task: Callable[[Given], Result], drivers: tuple[str, int], share: Given
) -> Result | Exception:
    """A fault in the chain or its rows is given back, since Spark would only try it again."""
    try:
        with explaining_surprises(NeedsDriver):
            if (own := _fingerprint()) != drivers:
                raise ChainsheetError(
                    f"the worker {socket.gethostname()} has {own[0]}, and this computer has {drivers[0]}. They need "
                    "the same versions, on the same kind of processor."
                )
            return task(share)
    except (ChainsheetError, NeedsDriver) as fault:
        return fault


def _unless_fault[Result](result: Result | Exception) -> Result:
    if isinstance(result, Exception):
        raise result
    return result


def _check_folder(folder: Path) -> None:
    if not os.access(folder, os.W_OK):
        raise ChainsheetError(
            f"the worker {socket.gethostname()} cannot write to {folder.parent}. Set {FOLDER_VARIABLE} to a folder "
            "that every machine has at the same path."
        )
