"""Which keyed mails have gone: a small file for each, beside the workbook so that every user sees the same."""

import json
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from ...model.names import fold
from ...model.problems import ChainsheetError
from ...values.publishing import explaining_write_faults
from .message import Mail

_IN_DOUBT = "It is not known whether the server took this mail."


class Entry:
    def __init__(self, folder: Path, step: str, mail: Mail, *, draft: bool) -> None:
        self._mail = mail
        self._verb = "Drafted" if draft else "Sent"
        identity = json.dumps([self._verb, fold(step), mail.key, sorted(map(str.lower, mail.recipients))])
        self.path = folder / f"{sha256(identity.encode()).hexdigest()[:24]}.txt"

    def claim(self) -> None:
        """Before the mail leaves, so that neither a crash nor a second run can send it twice."""
        with explaining_write_faults(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with self.path.open("x", encoding="utf-8") as file:
                    file.write(self._text(_IN_DOUBT))
            except FileExistsError:
                raise ChainsheetError("another run is sending these mails. Let it finish.") from None

    def confirm(self) -> None:
        with explaining_write_faults(self.path):
            self.path.write_text(self._text(f"{self._verb} {datetime.now():%Y-%m-%d %H:%M}."), encoding="utf-8")

    def withdraw(self) -> None:
        self.path.unlink(missing_ok=True)

    @property
    def in_doubt(self) -> bool:
        return _IN_DOUBT.encode() in self.path.read_bytes().partition(b"\n")[0]

    def _text(self, state: str) -> str:
        mail = self._mail
        return (
            f"{state}\nKey: {mail.key}\nTo: {', '.join(mail.recipients)}\nSubject: {mail.subject}\n"
            "Delete this file to let the mail go again.\n"
        )
