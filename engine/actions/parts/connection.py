"""The `connection` setting: an SQLAlchemy URL, or just the path of a SQLite file."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from ...model.problems import ChainsheetError
from ...model.template import Template
from ...model.touch import Place, Touch
from ...services.approval import SQLITE
from ...services.secrets import hide_passwords
from ...services.waiting import retrying
from ..context import Context
from .addresses import address_of, secrets_in
lazy from ...services.sql.connecting import transaction
lazy from ...services.sql.database import Database

CONNECTION_HELP = "A SQLite file such as sales.sqlite, or a URL such as postgresql://user:${secret:DB}@host/name."
_SQLITE_START = re.compile(r"\s*sqlite3?(\+\w+)?:///?", re.IGNORECASE)
_BACKENDS = {"postgres": "postgresql", "mariadb": "mysql"}


class Connection:
    def __init__(self, template: Template, context: Context) -> None:
        self._template = template
        self._context = context
        pieces = context.pieces(template)
        self.known = all(piece.known for piece in pieces)
        shown = address_of(pieces)
        self._is_file = bool(_SQLITE_START.match(shown)) or (
            "://" not in shown and all(piece.known and not piece.secret for piece in pieces[:1])
        )
        if self._is_file and re.search(r"(?i)(^|;)\s*(server|driver|provider|dsn|data source|host)\s*=", shown):
            raise ChainsheetError(
                "this is not a URL. Type it as mssql+pyodbc://user:password@host/name?driver=... or the like.",
                setting="connection",
            )
        self.shown = SQLITE + str(self._file(shown)) if self._is_file else hide_passwords(shown)

    @property
    def backend(self) -> str:
        """The kind of database, or "" while that is not known."""
        address = self.shown if self._context.checking else self._address()
        name = address.partition("://")[0].partition("+")[0].lower() if "://" in address else ""
        return _BACKENDS.get(name, name)

    def touch(self, table: str = "", *, writes: bool = False, replaces: bool = False) -> Touch:
        return Touch(Place.DATABASE, self.shown, table, writes, replaces, secrets_in([self._template]))

    def transact[Result](self, work: Callable[[Database], Result], *, writes: bool, retries: int) -> Result:
        """Do the work in one transaction, and again if it surely left no trace."""
        self._context.permit(self.touch(writes=writes))

        def attempt() -> Result:
            with transaction(self._address(), self._context, writes=writes) as database:
                return work(database)

        return retrying(attempt, retries, self._context)

    def _address(self) -> str:
        if self._is_file:
            return self.shown
        address = address_of(self._context.pieces(self._template, reveal=True))
        start = _SQLITE_START.match(address)
        return SQLITE + str(self._context.folder / address[start.end() :]) if start else address

    def _file(self, shown: str) -> Path:
        start = _SQLITE_START.match(shown)
        if not shown:
            raise ChainsheetError("the connection is blank. Type a SQLite file or a URL.", setting="connection")
        if shown[start.end() if start else 0 :] in ("", ":memory:"):
            path = self._context.temp_folder / "memory.sqlite"
            path.touch()
            return path
        if start and "?" in shown:
            raise ChainsheetError("a SQLite file takes no options. Remove the ? part.", setting="connection")
        parts = self._template.parts
        if start and isinstance(parts[0], str):
            parts = (_SQLITE_START.sub("", parts[0], count=1), *parts[1:])
        elif start:
            secret = [part for part in self._template.placeholders if part.kind == "secret"]
            parts = (unquote(shown[start.end() :]), *secret)
        return self._context.path(Template(self._template.text, parts))
