"""Turns an error that nothing foresaw into a message, since users never see a stack trace."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from polars.exceptions import PanicException

from ..model.problems import Cancelled, ChainsheetError
from ..values.hidden import HIDDEN

_log = logging.getLogger("chainsheet")


@contextmanager
def explaining_surprises(*passing: type[Exception]) -> Iterator[None]:
    foreseen: tuple[type[Exception], ...] = (ChainsheetError, Cancelled, *passing)
    try:
        yield
    except foreseen:
        raise
    except MemoryError as error:
        raise ChainsheetError("this computer ran out of memory. Filter rows or drop columns earlier.") from error
    except OSError as error:
        place = f" {error.filename}" if error.filename else " a file"
        raise ChainsheetError(f"could not use{place}: {error.strerror or error}. Check it and run again.") from error
    except (Exception, PanicException) as error:
        _log.debug("An unforeseen error", exc_info=error)
        reason = (str(error).strip().partition("\n")[0] or type(error).__name__).replace(HIDDEN, "").rstrip(".")
        raise ChainsheetError(
            f"this step could not be worked out: {reason}. Check its columns' types; --verbose shows the details."
        ) from error
