"""Opening a database for one transaction, and saying in plain words what went wrong in it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from ...model.problems import ChainsheetError, Unavailable
from ..approval import SQLITE
from ..secrets import redact
from ..waiting import Caller, Passing, abandoned_on_cancel, interrupted_on_cancel
from .database import Database
lazy from .mysql import MySQL
lazy from .postgres import Postgres
lazy from .sqlite import SQLite

_USUAL_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_EXTRAS = {"psycopg": "chainsheet[postgres]", "pymysql": "chainsheet[mysql]"}
_UNVERIFIED = re.compile(r"support SSL|SSL is required|certificate", re.IGNORECASE)
_REFUSED = re.compile(r"password|access denied|does not exist|unknown database|login failed", re.IGNORECASE)


@contextmanager
def transaction(address: str, caller: Caller, *, writes: bool) -> Iterator[Database]:
    """Commits at the end if it `writes`. A `Passing` fault means that nothing was committed."""
    kind, engine = _engine(address, writes)
    faults = (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error, OverflowError)
    try:
        # A connection to SQLite belongs to the thread that made it.
        connection = engine.connect() if address.startswith(SQLITE) else abandoned_on_cancel(engine.connect, caller)
    except (*faults, TypeError, ValueError, OSError, RuntimeError) as error:
        if kind.encryption_fix and _UNVERIFIED.search(_said(error)):
            raise Unavailable(
                f"the database offers no encryption that can be verified: {_said(error)}. {kind.encryption_fix}",
                setting="connection",
            ) from None
        fault = Unavailable if _REFUSED.search(_said(error)) else Passing
        raise fault(
            f"the database cannot be reached: {_said(error)}. Check the connection, and that it is running.",
            setting="connection",
        ) from None
    database, committing = kind(connection, caller), False
    try:
        with interrupted_on_cancel(database.interrupt, caller), warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)
            database.begin(writes=writes)
            yield database
        if writes:
            caller.tick()
            committing = True
            connection.commit()
    except faults as error:
        if not committing:
            caller.tick()
        raise _explained(error, database, committing) from None
    finally:
        with suppress(*faults):
            connection.close()


def _engine(address: str, writes: bool) -> tuple[type[Database], sa.Engine]:
    try:
        url = sa.URL.create("sqlite", database=address.removeprefix(SQLITE))
        if not address.startswith(SQLITE):
            url = sa.make_url(address)
            url = url.set(drivername=_USUAL_DRIVERS.get(url.drivername.lower(), url.drivername))
        kind = _kind_for(url)
        return kind, kind.engine(url, writes=writes)
    except ImportError as error:
        package = _EXTRAS.get(error.name or "", error.name)
        problem = f'this database needs the package {error.name}. Install it with: pip install "{package}"'
    except sa.exc.NoSuchModuleError:
        problem = "SQLAlchemy knows no such kind of database. Check the start of the connection."
    except sa.exc.ArgumentError, ValueError:
        problem = "the connection is not a database's URL. Type it as postgresql://user:password@host/name."
    except OSError as error:
        problem = f"the database's folder cannot be made: {error.strerror}. Choose another."
    raise ChainsheetError(problem, setting="connection")


def _kind_for(url: sa.URL) -> type[Database]:
    match url.get_backend_name(), url.get_driver_name():
        case "sqlite", _:
            return SQLite
        case "postgresql", "psycopg":
            return Postgres
        case "mysql" | "mariadb", "pymysql":
            return MySQL
    return Database


def _explained(error: BaseException, database: Database, committing: bool) -> ChainsheetError:
    said = _said(error)
    if database.saved_some:
        return ChainsheetError(f"the database stopped: {said}. Statements before this one may have been saved.")
    if not database.is_passing(getattr(error, "orig", None) or error):
        if re.search(r"not authorized|authorization denied|read.only transaction", said, re.IGNORECASE):
            said += ". Read SQL cannot change a database, and no step can attach another SQLite file"
        return ChainsheetError(f"the database refused: {said}.")
    if committing and database.connection.invalidated:
        return ChainsheetError(
            f"the connection was lost while the database was saving ({said}), so it holds either all of the "
            "change or none. Look before you run this again."
        )
    return Passing(f"the database broke off: {said}. Nothing was changed, so run it again.")


def _said(error: BaseException) -> str:
    """The driver's own words, without the statement and values that SQLAlchemy adds."""
    cause = getattr(error, "orig", None) or error
    if (diagnosis := getattr(cause, "diag", None)) and diagnosis.message_primary:
        lines = [diagnosis.message_primary, diagnosis.message_detail, diagnosis.message_hint]
        if place := re.search(r"column (.*?): ", diagnosis.context or ""):
            lines[0] += f" in [{place[1]}]"
        text = ". ".join(line.rstrip(".") for line in lines if line)
    else:
        text = str(cause.args[-1] if cause.args else cause)
    return redact(" ".join(text.split()))[:500].rstrip(".")
