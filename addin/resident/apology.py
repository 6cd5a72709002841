"""What becomes of a fault in Chainsheet itself: its trace goes to the log, and the user is told where that is."""

import logging
from traceback import format_exception

from ...engine.model.problems import ChainsheetError
from ...engine.services.secrets import redact
from .contact import log_file


def apologise_for(error: Exception) -> ChainsheetError:
    logging.error(redact("".join(format_exception(error))))
    return ChainsheetError(f"a fault in Chainsheet itself stopped this. Please report it, with {log_file()}.")
