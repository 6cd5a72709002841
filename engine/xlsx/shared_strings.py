"""Single strings out of a workbook's shared strings, which may number millions."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from .markup import parse, rich_text
from .package import Package

_ROOT = re.compile(rb"<((?:[\w.-]+:)?)sst\b[^>]*>")


class SharedStrings:
    """Items are counted by their start tags, as far as is needed, and only those asked for are parsed."""

    def __init__(self, package: Package, part: str | None) -> None:
        self._unread = self._whole_items(package.chunks(part)) if part else iter(())
        self._blocks: list[bytes] = []
        self._starts = [0]
        self._split: dict[int, list[bytes]] = {}
        self._texts: dict[int, str] = {}
        self._root_tag = self._item_tag = self._end_tag = b""

    def __getitem__(self, index: int) -> str:
        if index not in self._texts:
            item = self._item(index).partition(self._end_tag)[0]
            self._texts[index] = rich_text(parse(self._root_tag + self._item_tag + item + self._end_tag)[0])
        return self._texts[index]

    def _item(self, index: int) -> bytes:
        while index >= self._starts[-1]:
            block = next(self._unread, None)
            if block is None:
                raise LookupError(f"shared string {index} is missing")
            self._blocks.append(block)
            self._starts.append(self._starts[-1] + block.count(self._item_tag))
        number = bisect_right(self._starts, index) - 1
        if number not in self._split:
            self._split[number] = self._blocks[number].split(self._item_tag)[1:]
        return self._split[number][index - self._starts[number]]

    def _whole_items(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """The part in blocks that are cut between items."""
        pending = b""
        for chunk in chunks:
            pending += chunk
            if not self._root_tag and (root := _ROOT.search(pending)):
                self._root_tag, self._item_tag, self._end_tag = root[0], b"<%bsi" % root[1], b"</%bsst>" % root[1]
            if self._root_tag and (cut := pending.rfind(self._item_tag)) > 0:
                yield pending[:cut]
                pending = pending[cut:]
        yield pending
