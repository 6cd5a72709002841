"""The calls that xlwings does not offer on both systems, for the one that this is."""

import sys

if sys.platform == "darwin":
    from . import mac as native
else:
    from . import windows as native

__all__ = ["native"]
