"""Names for columns whose source repeats them."""

from collections.abc import Sequence


def unique_names(names: Sequence[str]) -> list[str]:
    """Repeats are numbered from `_2`, passing over any name that is already there."""
    taken, last_number = set(names), dict[str, int]()
    unique = []
    for name in names:
        if name in last_number:
            while (numbered := f"{name}_{last_number[name] + 1}") in taken:
                last_number[name] += 1
            taken.add(numbered)
            unique.append(numbered)
        else:
            last_number[name] = 1
            unique.append(name)
    return unique
