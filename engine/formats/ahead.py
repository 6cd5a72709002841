"""Reading the next piece of a file while the last one is being worked on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor


def ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of which is None, each made on another thread before it is asked for."""
    with ThreadPoolExecutor(1) as pool:

        def following() -> Item | None:
            return next(items, None)

        coming = pool.submit(following)
        while (item := coming.result()) is not None:
            coming = pool.submit(following)
            yield item
