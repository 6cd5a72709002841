"""Getting a mail out once: to a server, or into a folder of drafts."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

from ...model.problems import ChainsheetError
from ...values.publishing import explaining_write_faults, publishing
from ..waiting import Caller, InDoubt, retrying
from .addresses import parse_addresses
from .ledger import Entry
from .message import Mail
from .mime import built
from .smtp import Postman


def save_draft(mail: Mail, sender: str, folder: Path, entry: Entry | None) -> None:
    content = built(mail, sender, draft=True)
    stem = " ".join(re.sub(r"[^\w@.+ -]", " ", f"{mail.recipients[0]} {mail.subject}").split())[:60].strip(". ")
    names = (f"{stem}.eml" if number == 1 else f"{stem} ({number}).eml" for number in count(1))

    def save() -> None:
        with explaining_write_faults(folder):
            folder.mkdir(parents=True, exist_ok=True)
        # An earlier draft may have been edited, so it is never overwritten.
        with publishing(next(folder / name for name in names if not (folder / name).exists())) as file:
            file.write_bytes(content)

    _recorded(save, entry)


def send(mail: Mail, sender: str, postman: Postman, entry: Entry | None, retries: int, caller: Caller) -> None:
    content = built(mail, sender, draft=False)

    def attempt() -> None:
        postman.connect()
        _recorded(lambda: postman.send(parse_addresses(sender)[0][1], mail.recipients, content), entry)

    try:
        retrying(attempt, retries, caller)
    except InDoubt as doubt:
        fix = f"A rerun leaves it out until {entry.path} is deleted" if entry else "Ask before you run this again"
        raise ChainsheetError(f"{doubt.message} to {mail.to}. {fix}.") from None


def _recorded(deliver: Callable[[], None], entry: Entry | None) -> None:
    if entry is None:
        deliver()
        return
    entry.claim()
    try:
        deliver()
    except InDoubt:
        raise
    except ChainsheetError:
        entry.withdraw()
        raise
    entry.confirm()
