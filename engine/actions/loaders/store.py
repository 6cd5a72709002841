"""Where loaders keep their events, runs and alerts."""

from ...model.template import Template, parse_template
from ..context import Context
from ..parts.connection import Connection

EVENTS = "etl_events"
STORE_HELP = "The store: any database connection. Left blank it is loaders.sqlite, beside the workbook."


def store(connection: Template | None, context: Context) -> Connection:
    return Connection(connection or parse_template("loaders.sqlite"), context)
