"""The order in which chains run: writers before their readers."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from ..model.chain import Chain
from ..model.names import fold, with_plain_brackets
from ..model.problems import Refused
from ..model.template import ANY_NAME
from ..model.touch import Place, Touch
from .survey import Survey


def feeds(written: Touch, read: Touch) -> bool:
    """Whether what one step writes may be what another reads."""
    if not written.writes or read.writes or written.place is not read.place:
        return False
    if written.place is Place.DATABASE and written.part and read.part:
        # A reader's part is its query.
        table = re.escape(fold(written.part).rpartition(".")[2].strip("[]"))
        if not re.search(rf"(?<!\w){table}(?!\w)", fold(read.part)):
            return False
    first, second = _as_pattern(written.target), _as_pattern(read.target)
    if written.place is Place.FILE and first.rpartition("/")[0] == second:
        # A folder stands for the files in it.
        return True
    return first == second or _fits(first, second) or _fits(second, first)


@lru_cache(maxsize=4096)
def _as_pattern(target: str) -> str:
    """`**/` may be no folder at all, and a star here already crosses folders."""
    return ANY_NAME.sub("*", fold(target)).replace("\\", "/").replace("**/", "*").replace("[[]", "[")


def _fits(name: str, pattern: str) -> bool:
    return ("*" in pattern or "?" in pattern) and fnmatchcase(name, with_plain_brackets(pattern))


def writers_first(survey: Survey, chains: Sequence[Chain]) -> list[Chain]:
    """Otherwise in the order given."""
    touches = {chain.sheet: set(survey.all_touches(chain)) for chain in chains}
    written = {touch for each in touches.values() for touch in each if touch.writes}
    read = {touch for each in touches.values() for touch in each} - written
    sources = {touch: {writer for writer in written if feeds(writer, touch)} for touch in read}
    awaited = {
        sheet: {writer for touch in each for writer in sources.get(touch, ())} for sheet, each in touches.items()
    }
    waiting, ordered = list(chains), []
    while waiting:
        for chain in waiting:
            if not any(awaited[chain.sheet] & touches[other.sheet] for other in waiting if other is not chain):
                break
        else:
            names = ", ".join(chain.name for chain in waiting)
            raise Refused(f"these chains each read what another writes: {names}. Name them in the order to run them.")
        ordered.append(chain)
        waiting.remove(chain)
    return ordered
