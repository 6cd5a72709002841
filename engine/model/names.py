"""How names that people type are matched, and what to suggest when one matches nothing."""

from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize
lazy from difflib import get_close_matches

_MOST_LISTED = 12
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}
_LOOKALIKES = str.maketrans(
    {
        **_FULL_WIDTH,
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("“”", '"'),
        **dict.fromkeys("\u200b\ufeff\xad", ""),
    }
)


@lru_cache(maxsize=65_536)
def fold(name: str) -> str:
    """The form in which names are compared: no letter case, stray spaces, or other ways to type a character."""
    return " ".join(normalize("NFC", name).translate(_LOOKALIKES).split()).casefold()


def find(name: str, known: Iterable[str]) -> str | None:
    """The known name meant by `name`: an exact match, else the only one that folds alike."""
    wanted = fold(name)
    alike = [candidate for candidate in known if fold(candidate) == wanted]
    if name in alike:
        return name
    return alike[0] if len(alike) == 1 else None


def nearest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    by_fold = {fold(candidate): candidate for candidate in known}
    close = get_close_matches(fold(name), by_fold, n=1, cutoff=likeness)
    return by_fold[close[0]] if close else None


def suggest(name: str, known: Iterable[str], shown: str = "'{}'") -> str:
    """A sentence, with a leading space, that offers the nearest known name or else lists them."""
    names = list(known)
    alike = [candidate for candidate in names if fold(candidate) == fold(name)]
    if len(alike) > 1:
        return f" It could be {' or '.join(map(shown.format, alike))}: type the name exactly."
    if close := nearest(name, names):
        return f" Did you mean {shown.format(close)}?"
    if not names:
        return ""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return f" Choose from {', '.join(map(shown.format, names[:_MOST_LISTED]))}{more}."


def no_such_column(name: str, columns: Iterable[str]) -> str:
    fix = suggest(name, columns, "[{}]") or " These rows have no columns: read some above, or use a test input."
    return f"there is no column [{name}].{fix}"


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """Split at each `separator` character that no brackets protect, and strip the pieces."""
    pieces, start, depth = [], 0, 0
    for position, character in enumerate(text):
        if character == "[":
            depth += 1
        elif character == "]":
            depth = max(depth - 1, 0)
        elif character == separator and not depth:
            pieces.append(text[start:position].strip())
            start = position + 1
    return [*pieces, text[start:].strip()]


def split_list(text: str) -> list[str]:
    """The entries of a comma-separated list, with their brackets still on."""
    return [entry for entry in split_outside_brackets(text, ",") if entry]


def unbracket(name: str) -> str:
    name = name.strip()
    if name.startswith("[") and name.endswith("]"):
        return name[1:-1].removeprefix("@").strip()
    return name


def bracket_if_needed(name: str) -> str:
    """A name as it must be typed in a list or a link."""
    return f"[{name}]" if name.startswith("#") or any(mark in name for mark in ",.") else name


def with_plain_brackets(pattern: str) -> str:
    """For glob and fnmatch. People mean only * and ? as wildcards, and have brackets in their files' names."""
    return pattern.replace("[", "[[]")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
