"""How much memory a run may fill before its rows go to disk."""

import os
import sys
lazy import resource

_SHARE = 0.25
"""polars counts only part of what it uses, and Excel needs room too."""
_MOST_HELD_BYTES = 256 * 1024**2
_MOST_BUCKET_BYTES = 128 * 1024**2
_BUDGET = "POLARS_OOC_MEMORY_BUDGET_MB"


def set_budget() -> None:
    """Call before polars is imported. It knows the memory of the machine or container, but not a process's cap."""
    os.environ.setdefault("POLARS_OOC_MEMORY_BUDGET_FRACTION", str(_SHARE))
    if cap := _process_cap():
        # Such a cap counts addresses, which polars' allocator otherwise keeps after their memory is freed.
        os.environ["_RJEM_MALLOC_CONF"] = ",".join(filter(None, [os.environ.get("_RJEM_MALLOC_CONF"), "retain:false"]))
        os.environ.setdefault(_BUDGET, str(int(cap * _SHARE / 2 / 1e6)))
    if budget := _stated_bytes():
        # A sort works on several buckets at once, whatever the budget.
        os.environ.setdefault("POLARS_SORT_TARGET_BUCKET_BYTES", str(min(budget // 10, _MOST_BUCKET_BYTES)))


def held_bytes() -> int:
    """The room for rows that wait between steps, which polars cannot spill."""
    return min(budget // 4, _MOST_HELD_BYTES) if (budget := _stated_bytes()) else _MOST_HELD_BYTES


def _stated_bytes() -> int | None:
    megabytes = os.environ.get(_BUDGET, "")
    return int(megabytes) * 10**6 if megabytes.isdecimal() else None


def _process_cap() -> int | None:
    if sys.platform != "linux":
        return None
    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS))
    return min((cap for cap in caps if cap != resource.RLIM_INFINITY), default=None)
