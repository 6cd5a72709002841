"""The actions that do more than transform a table, as whole jobs through each interface: sources, flow, the outside."""

import json
import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import date, timedelta
from email.message import EmailMessage
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cases_actions as actions
import numpy as np
import pandas as pd
from cases_interfaces import SIZES, races, written
from harness import Case

from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.model.changes import WriteTable
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import chain_rows

COLUMNS = ["No", "SKU", "Branch", "Qty", "Price"]
CALLED = {
    "Chain Worth": "| Calculate | [Value] | [Qty] * [Price]",
    "Chain Double": "| Calculate | [Qty] | [Qty] * 2",
}
BATCH = 1_000
EVENTS = """
| Transform | [no] | [No]; whole number; required
| | [sku] | [SKU]; trim; lower
| | [price] | [Price]; number
| | id | no
| | dsid | SHOP.SALES
"""
CODE = "def worth(rows):\n    return rows.assign(Value=rows.Qty * rows.Price)\n"


class Job:
    """A folder with the rows in it, in each form that a source needs. The pandas side gets it by pickle."""

    def __init__(self, folder, size, address):
        self.folder, self.size, self.address = folder, size, address
        self.last_day = date(1900, 1, 1) + timedelta(size)
        self.typed = json.dumps([{"No": number, "Qty": number % 7} for number in range(min(size, 1_000))])

    def rows(self):
        return pd.read_parquet(self.folder / "rows.parquet")

    @contextmanager
    def database(self):
        with closing(sqlite3.connect(self.folder / "shop.sqlite")) as database, database:
            yield database


def _worth(rows):
    return rows.assign(Value=rows.Qty * rows.Price)


def _listed(job):
    return pd.DataFrame([(path.name, path.stat().st_size) for path in sorted(job.folder.glob("inbox/*.csv"))])


def _into_sheet(job):
    (rows := job.rows()).to_excel(job.folder / "theirs.xlsx", index=False)
    return rows


def _read_sql(job):
    with job.database() as database:
        return pd.read_sql("SELECT * FROM sales", database)


def _write_sql(job):
    with job.database() as database:
        (rows := job.rows()).to_sql("theirs", database, if_exists="replace", index=False)
    return rows


def _run_sql(job):
    with job.database() as database:
        pairs = (rows := job.rows())[["Qty", "No"]].to_numpy().tolist()
        database.executemany("UPDATE sales SET Qty = ? WHERE rowid = ? + 1", pairs)
    return rows


def _posted(job):
    import requests

    rows = job.rows()
    with requests.Session() as session:
        for start in range(0, len(rows), BATCH):
            session.post(job.address, rows[start : start + BATCH].to_json(orient="records")).raise_for_status()
    return rows


def _mails(job):
    counts = job.rows().groupby("Branch", sort=False).size()
    return pd.DataFrame({"To": "ops@example.com", "Subject": counts.astype(str) + " sales"})


def _drafts(job):
    for number, mail in enumerate(_mails(job).itertuples()):
        message = EmailMessage()
        message["To"], message["Subject"] = mail.To, mail.Subject
        Path(job.folder, f"{number}.eml").write_bytes(bytes(message))
    return job.rows()


def _worth_if(job):
    rows = job.rows()
    return rows.assign(Value=np.where(rows.Qty > 10, rows.Qty * rows.Price, np.nan))


def _doubled(job):
    rows = job.rows()
    while not (rows := rows.assign(Qty=rows.Qty * 2)).Qty.gt(100).all():
        pass
    return rows


def _none_bad(job):
    rows = job.rows()
    assert not (rows.Qty < 0).any()
    return rows


def _events(job):
    rows = job.rows()
    assert rows.No.notna().all()
    ids, skus = rows.No.astype(str), rows.SKU.str.strip().str.lower()
    return pd.DataFrame({"_id": ids, "_dsid": "SHOP.SALES", "no": rows.No, "sku": skus, "price": rows.Price})


def _loaded(job):
    events = _events(job)
    fields = events.to_json(orient="records", lines=True).splitlines()
    with job.database() as database:
        database.execute("CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY, fields TEXT)")
        database.executemany("INSERT OR REPLACE INTO events VALUES (?, ?)", zip(events["_id"], fields, strict=True))
    return events


def _reported(job):
    rows = job.rows()
    with job.database() as database:
        pd.DataFrame({"Rows": [len(rows)], "Status": "success"}).to_sql("reports", database, if_exists="append")
    return rows


READ = "Rows | Read file | | rows.parquet\n"
MAIL = "| | ops@example.com\n| | by | Branch\n| | subject | ${rows} sales"
SHOP = "\n| | connection | shop.sqlite"

JOBS = {
    # name: the steps, and the same job in pandas
    "Sequence": ("| Sequence | | {size}", lambda job: pd.DataFrame({"Number": range(1, job.size + 1)})),
    "Calendar": (
        "| Calendar | from | 1900-01-01\n| | to | {last_day}",
        lambda job: pd.DataFrame({"Date": pd.date_range("1900-01-01", job.last_day, unit="s")}),
    ),
    "Records": ("| Records | | {typed}", lambda job: pd.json_normalize(json.loads(job.typed))),
    "List files": ("| List files | | inbox/*.csv", _listed),
    "Read sheet": ("| Read sheet | | Data", lambda job: pd.read_excel(job.folder / "book.xlsx", "Data")),
    "Write sheet": (READ + "| Write sheet | | Report", _into_sheet),
    "Python": (READ + "| Python | | code.py", lambda job: _worth(job.rows())),
    "Read SQL": ("| Read SQL | | SELECT * FROM sales" + SHOP, _read_sql),
    "Write SQL": (READ + "| Write SQL | | ours\n| | mode | replace" + SHOP, _write_sql),
    "Run SQL": (READ + "| Run SQL | | UPDATE sales SET Qty = ${Qty} WHERE rowid = ${No} + 1" + SHOP, _run_sql),
    "Read URL": ("| Read URL | | {address}", lambda job: pd.read_json(job.address)),
    "Send request": (READ + f"| Send request | | {{address}}\n| | batch | {BATCH}", _posted),
    "Compose mail": (READ + f"| Compose mail {MAIL}\n| Select | | To, Subject", _mails),
    "Send mail": (READ + f"| Send mail {MAIL}", _drafts),
    "Call": (READ + "| Call | | Worth", lambda job: _worth(job.rows())),
    "Call if": (READ + "| Call if | | Worth\n| | if | [Qty] > 10", _worth_if),
    "For each": (
        READ + "| For each | | Worth\n| | by | Branch",
        lambda job: pd.concat(_worth(rows) for _, rows in job.rows().groupby("Branch", sort=False)),
    ),
    "Repeat until": (READ + "| Repeat until | | Double\n| | until | [Qty] > 100", _doubled),
    "Log": (READ + "| Log | | The rows were read", Job.rows),
    "Fail": (
        READ + "Bad | Filter | | [Qty] < 0\n| Fail | | Order ${No} is negative\n| Finish | | | Bad.false",
        _none_bad,
    ),
    "Finish": (READ + "| Finish", Job.rows),
    "Extract": ("| Extract | | {address}", lambda job: pd.read_json(job.address)),
    "Transform": (READ + EVENTS, _events),
    "Load": (READ + EVENTS + "| Load | | SHOP\n| | list | SALES", _loaded),
    "Report": (READ + "| Report", _reported),
}


@contextmanager
def serving(body):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self, reply=body):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET(b"{}")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/rows"
        finally:
            server.shutdown()


def _result(in_pandas, job, target):
    in_pandas(job).rename(columns=str).to_parquet(target)


@contextmanager
def prepare(name, size, folder, scale):
    steps, in_pandas = JOBS[name]
    rows = actions.sales(max(int(size * scale), 100)).select(COLUMNS)
    rows.write_parquet(folder / "rows.parquet")
    Path(folder, "code.py").write_text(CODE)
    Path(folder, "inbox").mkdir()
    for number in range(rows.height // 100 if name == "List files" else 0):
        Path(folder, "inbox", f"{number}.csv").write_text("a")
    with serving(rows.write_json().encode()) as address:
        job = Job(folder, rows.height, address)
        if "SQL" in name:
            with job.database() as database:
                job.rows().to_sql("sales", database, index=False)
        for field, value in vars(job).items():
            steps = steps.replace(f"{{{field}}}", str(value))
        chain = [row for row in chain_rows(steps) if any(row)]
        made = races(folder, lambda target: [*chain, written(target)], partial(_result, in_pandas, job), sheets=CALLED)
        if name == "Read sheet":
            FileBook(folder / "book.xlsx").apply([WriteTable("Data", rows)])
        yield made


def cases():
    timed = {*JOBS, *actions.JOBS, "Read file", "Write file"}
    untimed = {action.name for action in all_actions()} - timed
    assert not untimed, f"no benchmark for {sorted(untimed)}"
    return [
        Case(f"{size}/{name}", "pandas", partial(prepare, name, rows), 0.5)
        for size, rows in SIZES.items()
        for name in JOBS
    ]
