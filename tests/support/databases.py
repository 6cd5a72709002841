"""Throwaway PostgreSQL and MariaDB servers on loopback, started once for each process that asks."""

import atexit
import os
import shutil
import signal
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from uuid import uuid4

import sqlalchemy as sa

from . import needs
from .servers import free_port

_FOLDERS = {}


def new_database(kind, folder):
    """The URL of an empty database: `sqlite`, `postgresql` or `mysql`."""
    if kind == "sqlite":
        return f"sqlite:///{Path(folder, 'test.sqlite')}"
    server = _postgres() if kind == "postgresql" else _mariadb()
    name = f"test_{uuid4().hex[:10]}"
    sql(server, f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


def encrypted_server(kind):
    """The URL of a server whose certificate names 127.0.0.1, its issuer's file, and the folder of its socket."""
    url = _postgres(tls=True) if kind == "postgresql" else _mariadb(tls=True)
    return url, _FOLDERS[url] / "issuer.pem", _FOLDERS[url]


def engine_for(url):
    return sa.create_engine(
        url.replace("mysql:", "mysql+pymysql:"), poolclass=sa.NullPool, isolation_level="AUTOCOMMIT"
    )


def sql(url, *statements):
    """Run statements behind the product's back, and give the last one's rows."""
    with engine_for(url).connect() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
        return [tuple(row) for row in result] if result.returns_rows else None


@cache
def _postgres(tls=False):
    needs.module("psycopg")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    initdb = Path(needs.program(*map(str, installed), "initdb"))
    folder, port = _folder(), free_port()
    _prepare([initdb, "-D", folder / "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"])
    options = ["-h", "127.0.0.1", "-p", port, "-k", folder, "-F", "-c", "timezone=Asia/Kolkata"]
    if tls:
        file = _certificate(folder)
        options += ["-l", "-c", f"ssl_cert_file={file}", "-c", f"ssl_key_file={file}"]
    url = f"postgresql://test@127.0.0.1:{port}/postgres"
    return _serve([initdb.with_name("postgres"), "-D", folder / "data", *options], signal.SIGINT, folder, url)


@cache
def _mariadb(tls=False):
    needs.module("pymysql")
    server = needs.program("mariadbd", "/usr/sbin/mariadbd")
    folder, port = _folder(), free_port()
    shared = ["--no-defaults", f"--datadir={folder / 'data'}", "--innodb-log-file-size=16M"]
    _prepare([needs.program("mariadb-install-db"), *shared, "--auth-root-authentication-method=normal"])
    options = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder / 'socket'}", f"--tmpdir={folder}"]
    options += ["--innodb-flush-log-at-trx-commit=0", "--character-set-server=utf8mb4", "--sql-mode="]
    if tls:
        file = _certificate(folder)
        options += [f"--ssl-cert={file}", f"--ssl-key={file}"]
    return _serve([server, *shared, *options], signal.SIGTERM, folder, f"mysql://root@127.0.0.1:{port}/mysql")


def _account():
    """Neither server runs as root."""
    return {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def _folder():
    folder = Path(tempfile.mkdtemp(prefix="chainsheet-db-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if _account():
        shutil.chown(folder, "nobody")
    return folder


def _certificate(folder):
    issuer, file = needs.module("trustme").CA(), folder / "server.pem"
    issuer.cert_pem.write_to_path(folder / "issuer.pem")
    issuer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(file)
    file.chmod(0o600)
    if _account():
        shutil.chown(file, "nobody")
    return file


def _prepare(command):
    done = subprocess.run(list(map(str, command)), cwd="/", capture_output=True, text=True, **_account())
    assert done.returncode == 0, done.stdout + done.stderr


def _serve(command, stop_signal, folder, url):
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(list(map(str, command)), cwd="/", stdout=log, stderr=log, **_account())
    atexit.register(process.wait, 60)
    atexit.register(process.send_signal, stop_signal)
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            sql(url, "SELECT 1")
            _FOLDERS[url] = folder
            return url
        except sa.exc.OperationalError:
            time.sleep(0.1)
    raise RuntimeError((folder / "log").read_text())
