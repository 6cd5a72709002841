"""Every action, function, reader and writer as a whole job, through each interface that users call.

A job reads Parquet, does its one thing and writes Parquet; a reader or writer takes the place of that end. The peer of
the Python API is pandas in this process. That of the others is a pandas script, which is what a button would start.
"""

import atexit
import inspect
import os
import tempfile
import time
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import cases_actions as actions
import cases_files as files
import cases_functions as functions
import cloudpickle
import pandas as pd
import polars as pl
from cases_clicks import click
from harness import Case, Race, chainsheet, script

from chainsheet.addin.resident.client import ask, connect, panel_address, stop
from chainsheet.engine.api import Workbook
from chainsheet.engine.commands.trust import approve, unapproved
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import make_book

SIZES = {"small": 1_000, "large": 200_000}
SCRIPT = "import pickle, pandas; pickle.load(open('job.pickle', 'rb'))()"


@cache
def shared_home():
    """One resident serves all the jobs, as it does a user's day."""
    home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    os.environ["CHAINSHEET_HOME"] = home.name
    contact = connect()
    atexit.register(lambda: (stop(contact), home.cleanup()))
    return home.name


def in_the_panel(path):
    (key,) = parse_qs(urlsplit(panel_address(path)).query)["book"]
    contact = connect()

    def post(route):
        return ask(contact, f"/panel/api/{route}?book={key}", {"chain": "Sales"})

    def run():
        post("run")
        while post("progress")["active"]:
            time.sleep(0.005)

    return run


@contextmanager
def pickled_whole(job):
    """The script must not import these modules, which would bring in polars and Chainsheet."""
    modules = {actions, files, functions, __import__(__name__), inspect.getmodule(getattr(job, "func", job))}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    yield
    for module in modules:
        cloudpickle.unregister_pickle_by_value(module)


def races(folder, chain, in_pandas, *, ending="parquet", sheets=None):
    os.environ["CHAINSHEET_HOME"] = shared_home()
    ours, theirs = folder / f"ours.{ending}", folder / f"theirs.{ending}"
    steps = [["Step", "Action", "Setting", "Value", "From"], *chain(ours.name)]
    path = make_book(folder / "book.xlsx", {"Chain Sales": steps, **(sheets or {})})
    approve(FileBook(path), unapproved(FileBook(path)))
    job = partial(in_pandas, theirs)
    with pickled_whole(in_pandas):
        (folder / "job.pickle").write_bytes(cloudpickle.dumps(job))

    def check(*_):
        mine, peers = map(files.READERS[ending], (ours, theirs))
        actions.agree(pl.from_pandas(mine), peers)

    def forget():
        ours.unlink(missing_ok=True)

    as_script = partial(script, SCRIPT, cwd=folder)
    ways = {
        "command line": (partial(chainsheet, "run", path, "Sales"), as_script),
        "Python API": (partial(Workbook(path).run, "Sales"), job),
        "ribbon": (partial(click, "run", path), as_script),
        "panel": (in_the_panel(path), as_script),
    }
    return {name: Race(*calls, check, forget) for name, calls in ways.items()}


def transforming(folder, tables, step, in_pandas, exits=None, as_text=lambda result: ()):
    """The last of the tables is the step's main input."""
    paths = [folder / f"{name}.parquet" for name in tables]
    for path, rows in zip(paths, tables.values(), strict=True):
        rows.write_parquet(path)

    def chain(target):
        return [*([path.stem, "Read file", None, path.name] for path in paths), *step, written(target, exits)]

    def job(target):
        frames = (pd.read_parquet(path, to_pandas_kwargs={"date_as_object": False}) for path in reversed(paths))
        result = pd.DataFrame(in_pandas(*frames)).rename(columns=str)
        result.astype(dict.fromkeys(as_text(result), str)).to_parquet(target)

    return races(folder, chain, job)


def written(target, link=None):
    return [None, "Write file", None, target, link]


def action(name, size, folder, scale):
    rows, pairs, others, in_pandas = actions.job(name, size * scale / actions.ROWS)
    first, *rest = pairs or [(None, None)]
    step = [["It", name.partition(",")[0], *first, "Rows"], *([None, None, *pair] for pair in rest)]
    # Parquet holds neither pandas' intervals nor a column of mixed types.
    as_text = {"Bin": lambda result: ["Band"], "Profile": list}.get(name, lambda result: ())
    return transforming(folder, {**others, "Rows": rows}, step, in_pandas, actions.EXITS.get(name), as_text)


def function(formula, size, folder, scale):
    peer = functions.RACES[formula]
    rows = functions.table(max(int(size * scale), 100))
    tables = {"Products": functions.PRODUCTS} if "Products[" in formula else {}
    tables["Rows"] = rows.select(
        name for name in rows.columns if f"[{name}]" in formula.replace("@", "") or name in "nx"
    )

    def in_pandas(frame, *_):
        answer = peer(frame)
        return frame.assign(Result=answer.array if isinstance(answer, pd.Series) else answer)

    return transforming(folder, tables, [[None, "Calculate", "[Result]", formula]], in_pandas)


def reader(ending, size, folder, scale):
    path, read = folder / f"in.{ending}", files.READERS[ending]
    files.save(files.rows_for(ending, size, scale), path)
    return races(
        folder,
        lambda target: [[None, "Read file", None, path.name], written(target)],
        lambda target: read(path).to_parquet(target),
    )


def writer(ending, size, folder, scale):
    path, write = Path(folder, "in.parquet"), files.WRITERS[ending]
    files.rows_for(ending, size, scale).write_parquet(path)
    return races(
        folder,
        lambda target: [[None, "Read file", None, path.name], written(target)],
        lambda target: write(pd.read_parquet(path), target),
        ending=ending,
    )


def cases():
    for size, rows in SIZES.items():
        jobs = {name: partial(action, name, rows) for name in actions.JOBS}
        jobs |= {formula: partial(function, formula, rows) for formula in functions.RACES}
        jobs |= {f"read {ending}": partial(reader, ending, size) for ending in files.READERS}
        jobs |= {f"write {ending}": partial(writer, ending, size) for ending in files.WRITERS}
        yield from (Case(f"{size}/{name}", "pandas", prepare, 0.5) for name, prepare in jobs.items())
