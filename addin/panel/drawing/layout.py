"""Places boxes in layers from top to bottom and routes the wires between them.

Boxes take the even layers. A wire has a slot in every layer that it crosses, the first of which holds
its label, so that labels and wires never lie on a box or on each other's labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import fmean

Point = tuple[float, float]

MARGIN = 14
LABEL_HEIGHT = 18
_BETWEEN = 16
_SWEEPS = 4


@dataclass(eq=False, slots=True)
class Box:
    """`x` is its middle and `y` its top."""

    width: float
    height: float
    headroom: float = 0
    x: float = 0
    y: float = 0
    layer: int = 0
    place: int = 0
    above: list[Box] = field(default_factory=list, repr=False)
    below: list[Box] = field(default_factory=list, repr=False)


@dataclass(eq=False, slots=True)
class Wire:
    source: Box
    target: Box
    label_width: float
    weight: int
    """Where only one of several wires can run straight, it is the heaviest."""
    slots: list[Box] = field(default_factory=list)

    def points(self) -> list[Point]:
        """The ends of its upright stretches, in pairs. It curves from each stretch to the next."""
        source, target = self.source, self.target
        start, end = _port(source, self.slots[0], source.below), _port(target, self.slots[-1], target.above)
        through = [(slot.x, y) for slot in self.slots for y in (slot.y, slot.y + slot.height)]
        bottom = source.y + source.height
        return [(start, bottom), (start, bottom), *through, (end, target.y - 8), (end, target.y)]


def arrange(boxes: Sequence[Box], wires: Sequence[Wire]) -> tuple[float, float]:
    """Position everything, and give the size of the whole. Each wire must lead to a later box."""
    if not boxes:
        return 0, 0
    _choose_layers(boxes, wires)
    layers = _fill_layers(boxes, wires)
    _untangle(layers)
    _place_across(layers, _straight_runs(layers, wires))
    height = _place_down(layers)
    return max(box.x + box.width / 2 for layer in layers for box in layer) + MARGIN, height


def _port(box: Box, slot: Box, slots: Sequence[Box]) -> float:
    """A straight wire meets the box in its middle, and the others share out the two halves."""
    if abs(slot.x - box.x) < 1:
        return slot.x
    side = 1 if slot.x > box.x else -1
    distances = [distance for other in slots if (distance := (other.x - box.x) * side) >= 1]
    rank = sum(distance <= abs(slot.x - box.x) for distance in distances)
    return box.x + side * min(abs(slot.x - box.x), box.width / 2 * rank / (len(distances) + 1))


def _choose_layers(boxes: Sequence[Box], wires: Sequence[Wire]) -> None:
    feeders: dict[Box, list[Box]] = {box: [] for box in boxes}
    readers: dict[Box, list[Box]] = {box: [] for box in boxes}
    for wire in wires:
        feeders[wire.target].append(wire.source)
        readers[wire.source].append(wire.target)
    for box in boxes:
        box.layer = max((feeder.layer + 2 for feeder in feeders[box]), default=0)
    # A lookup table belongs just above the step that reads it, not at the top.
    for box in reversed(boxes):
        if readers[box] and all(len(readers[feeder]) == 1 for feeder in feeders[box]):
            box.layer = min(reader.layer for reader in readers[box]) - 2
    # Parts that no wire joins are stacked in their order, which suits a narrow window.
    seen: set[Box] = set()
    free_layer = 0
    for box in boxes:
        if box in seen:
            continue
        part = [box]
        seen.add(box)
        for member in part:
            joined = dict.fromkeys(other for other in feeders[member] + readers[member] if other not in seen)
            seen.update(joined)
            part += joined
        shift = free_layer - min(member.layer for member in part)
        for member in part:
            member.layer += shift
        free_layer = max(member.layer for member in part) + 2


def _fill_layers(boxes: Sequence[Box], wires: Sequence[Wire]) -> list[list[Box]]:
    for wire in sorted(wires, key=lambda wire: -wire.weight):
        first = wire.source.layer + 1
        wire.slots = [Box(wire.label_width, LABEL_HEIGHT, layer=first)]
        wire.slots += [Box(0, 0, layer=layer) for layer in range(first + 1, wire.target.layer)]
        for upper, lower in pairwise([wire.source, *wire.slots, wire.target]):
            upper.below.append(lower)
            lower.above.append(upper)
    layers: list[list[Box]] = [[] for _ in range(max(box.layer for box in boxes) + 1)]
    # Walking down from the top, heaviest wire first, puts the main flow on the left.
    waiting = sorted((box for box in boxes if not box.above), key=lambda box: box.layer)[::-1]
    seen = set()
    while waiting:
        box = waiting.pop()
        if box not in seen:
            seen.add(box)
            layers[box.layer].append(box)
            waiting += reversed(box.below)
    return layers


def _untangle(layers: list[list[Box]]) -> None:
    """Sort each layer by where its neighbours are, down and up, and keep the order with fewest crossings."""
    for layer in layers:
        _number(layer)
    best, fewest = [list(layer) for layer in layers], _crossings(layers)
    for sweep in range(2 * _SWEEPS):
        if not fewest:
            break
        for layer in layers[:: -1 if sweep % 2 else 1]:
            layer.sort(key=lambda box: fmean(o.place for o in (box.below if sweep % 2 else box.above) or [box]))
            _number(layer)
        if (crossings := _crossings(layers)) < fewest:
            best, fewest = [list(layer) for layer in layers], crossings
    layers[:] = best
    for layer in layers:
        _number(layer)


def _number(layer: list[Box]) -> None:
    for place, box in enumerate(layer):
        box.place = place


def _crossings(layers: list[list[Box]]) -> int:
    return sum(
        _cross(one, other)
        for layer in layers
        for one, other in combinations([(box, lower) for box in layer for lower in box.below], 2)
    )


def _cross(one: tuple[Box, Box], other: tuple[Box, Box]) -> bool:
    return (one[0].place - other[0].place) * (one[1].place - other[1].place) < 0


def _straight_runs(layers: list[list[Box]], wires: Sequence[Wire]) -> list[list[Box]]:
    """Boxes and slots that stand exactly above each other. No two runs cross."""
    depth: dict[Box, int] = {}
    for layer in reversed(layers):
        depth |= {box: 1 + max((depth[lower] for lower in box.below), default=0) for box in layer}
    upright: list[list[tuple[Box, Box]]] = [[] for _ in layers]
    for wire in sorted(wires, key=lambda wire: (-wire.weight, -depth[wire.target], wire.slots[-1].place)):
        for upper, lower in pairwise([wire.source, *wire.slots, wire.target]):
            taken = upright[upper.layer]
            if not any(upper is pair[0] or lower is pair[1] or _cross(pair, (upper, lower)) for pair in taken):
                taken.append((upper, lower))
    next_down = {upper: lower for pairs in upright for upper, lower in pairs}
    continued = set(next_down.values())
    runs = [[box] for layer in layers for box in layer if box not in continued]
    for run in runs:
        while run[-1] in next_down:
            run.append(next_down[run[-1]])
    return runs


def _place_across(layers: list[list[Box]], runs: list[list[Box]]) -> None:
    def leftmost(run: list[Box]) -> float:
        pairs = ((layers[box.layer][box.place - 1], box) for box in run if box.place)
        return max((left.x + _apart(left, box) for left, box in pairs), default=-float("inf"))

    def rightmost(run: list[Box]) -> float:
        pairs = ((box, right) for box in run for right in layers[box.layer][box.place + 1 : box.place + 2])
        return min((right.x - _apart(box, right) for box, right in pairs), default=float("inf"))

    def put(run: list[Box], x: float) -> None:
        for box in run:
            box.x = x

    while crowded := [run for run in runs if run[0].x < leftmost(run)]:
        for run in crowded:
            put(run, leftmost(run))
    for _ in range(_SWEEPS):
        for run in sorted(runs, key=len):
            if pulls := [other.x for box in run for other in box.above + box.below if other not in run]:
                put(run, min(max(fmean(pulls), leftmost(run)), rightmost(run)))
    shift = MARGIN - min(box.x - box.width / 2 for run in runs for box in run)
    for run in runs:
        put(run, run[0].x + shift)


def _apart(left: Box, right: Box) -> float:
    return (left.width + right.width) / 2 + _BETWEEN


def _place_down(layers: list[list[Box]]) -> float:
    y: float = MARGIN
    for number, layer in enumerate(layers):
        sideways = max((abs(box.x - upper.x) for box in layer for upper in box.above), default=0)
        if number:
            y += (8 if number % 2 else 15) + (min(10 + sideways / 9, 44) if sideways > 1 else 0)
        y += max((box.headroom for box in layer), default=0)
        height = max((box.height for box in layer), default=0)
        for box in layer:
            box.y, box.height = y, box.height or height
        y += height
    return y + MARGIN
