"""Every call into Excel is made on one thread, as COM demands, and gives up if Excel stays busy."""

import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from .native import native

PATIENCE_SECONDS = 5.0

_THREAD = ThreadPoolExecutor(1, thread_name_prefix="Excel")


def on_excel_thread[T](work: Callable[[Any], T], patience: float | None = None) -> T:
    """Call `work` with the xlwings module. It must let none of Excel's objects out."""
    return _THREAD.submit(_call, work, PATIENCE_SECONDS if patience is None else patience).result()


def _call[T](work: Callable[[Any], T], patience: float) -> T:
    xlwings = _xlwings()
    native.wait_while_busy(patience)
    try:
        return work(xlwings)
    except Exception as error:
        # The frames hold Excel's objects, which must be released on this thread.
        traceback.clear_frames(error.__traceback__)
        if explained := native.explain(error):
            raise explained from error
        raise


@cache
def _xlwings() -> Any:
    # The paid part of xlwings loads itself unless it is marked as missing.
    sys.modules.setdefault("xlwings.pro", None)  # type: ignore[arg-type]
    return native.import_xlwings()
