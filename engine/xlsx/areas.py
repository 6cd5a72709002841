"""Sums on rectangles of cells, and the lists of them that validations and conditional formats cover."""

from collections.abc import Iterable
from functools import lru_cache

from ..model.cells import Area


@lru_cache(maxsize=16_384)
def parse_areas(text: str) -> tuple[Area, ...]:
    return tuple(filter(None, map(Area.parse, text.split())))


def spell_areas(areas: Iterable[Area]) -> str:
    return " ".join(map(str, areas))


def shared_cells(one: Area, other: Area) -> int:
    height = min(one.bottom, other.bottom) - max(one.top, other.top) + 1
    width = min(one.right, other.right) - max(one.left, other.left) + 1
    return max(height, 0) * max(width, 0)


def without(area: Area, hole: Area) -> list[Area]:
    if not area.overlaps(hole):
        return [area]
    top, bottom = max(area.top, hole.top), min(area.bottom, hole.bottom)
    around = (
        Area(area.top, area.left, hole.top - 1, area.right),
        Area(top, area.left, bottom, hole.left - 1),
        Area(top, hole.right + 1, bottom, area.right),
        Area(hole.bottom + 1, area.left, area.bottom, area.right),
    )
    return [piece for piece in around if piece.height > 0 and piece.width > 0]
