"""One mail."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from .addresses import parse_addresses


class Mail(Struct, frozen=True):
    to: str
    cc: str
    bcc: str
    subject: str
    body: str
    html: str
    attachments: Sequence[Path]
    key: str

    @property
    def recipients(self) -> list[str]:
        lists = (self.to, self.cc, self.bcc)
        return list(dict.fromkeys(address for text in lists for _, address in parse_addresses(text)))
