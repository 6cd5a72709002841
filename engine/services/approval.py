"""What a workbook may do only once its user has agreed, and the record of what was agreed."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Literal

lazy from filelock import FileLock

from ..model.home import config_folder
from ..model.problems import Refused
from ..model.touch import Place, Touch
from .places import real_path, share_of, site_of
from .secrets import MASK, hide_passwords, secret_key

SQLITE = "sqlite:///"
"""A SQLite file's touch is this and then its absolute path."""

_UNKNOWN = "${"
_WORDS = {
    "code": "run the Python code in {target}",
    "site": "connect to {target}",
    "database": "read and change the database {target}",
    "mail": "send mail through {target}",
    "secret": "send the secret {detail} to {target}",
    "share": "open the network share {target}",
    "write": "write files in {target}",
}


@dataclass(frozen=True, slots=True)
class Need:
    kind: Literal["code", "site", "database", "mail", "secret", "share", "write"]
    target: str
    detail: str = ""
    """A secret's name, or the hash of the code."""

    def __str__(self) -> str:
        target = self.target.replace(MASK, "(an address kept as a secret)", self.target.startswith(MASK))
        words = _WORDS[self.kind].format(target=target, detail=self.detail)
        words += " unencrypted" * (self.kind == "secret" and target.startswith("http://"))
        # A line break or a terminal's escape code in a target could disguise what is being asked.
        return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in words)


class NeedsApproval(Refused):
    def __init__(self, needs: Sequence[Need]) -> None:
        self.needs = tuple(dict.fromkeys(needs))
        listed = "".join(f"\n  - {need}" for need in self.needs)
        super().__init__(
            f"this workbook needs your approval to:{listed}\n"
            "If you trust it, approve with: chainsheet trust WORKBOOK (or add --trust for one run)."
        )


def needs_for(touch: Touch, folder: Path, temp_folder: Path, *, final: bool = False) -> list[Need]:
    """What must be approved before a workbook in `folder` may do this.

    A host or folder that still holds `${name}` needs nothing yet, unless the target is `final`.
    """

    def known(text: str) -> bool:
        return final or _UNKNOWN not in text

    def share_needs(path: Path) -> list[Need]:
        share = share_of(path)
        return [Need("share", share)] if share and known(share) and share != share_of(folder) else []

    def is_own(path: Path) -> bool:
        if path.is_relative_to(real_path(temp_folder)):
            return True
        home = real_path(folder)
        # A workbook saved in the user's home must not reach the settings that are kept there.
        return (
            folder.is_absolute()
            and path.is_relative_to(home)
            and not any(part.startswith(".") for part in path.relative_to(home).parts)
            and not path.is_relative_to(real_path(config_folder()))
        )

    def reaching(need: Need) -> list[Need]:
        secrets = [Need("secret", need.target, secret_key(name)) for name in touch.secrets]
        return [need, *secrets] if known(need.target) else []

    match touch.place:
        case Place.ADDRESS:
            return reaching(Need("site", site_of(touch.target)))
        case Place.MAIL:
            return reaching(Need("mail", site_of(touch.target)))
        case Place.DATABASE if touch.target.startswith(SQLITE):
            path = real_path(touch.target.removeprefix(SQLITE))
            return share_needs(path) + ([] if is_own(path) else reaching(Need("database", str(path))))
        case Place.DATABASE:
            # All of it counts, since a driver's options can name another host.
            return reaching(Need("database", re.sub(r":\*{4}@", "@", hide_passwords(touch.target))))
        case Place.FILE:
            path = real_path(touch.target)
            outside = touch.writes and known(str(path.parent)) and not is_own(path)
            return share_needs(path) + ([Need("write", str(path.parent))] if outside else [])
        case Place.CODE if known(touch.target):
            path = real_path(touch.target)
            return share_needs(path) + _code_needs(path, may_open=not share_needs(path))
        case Place.CHAIN if touch.part:
            return share_needs(real_path(touch.part))
    return []


def _code_needs(path: Path, *, may_open: bool) -> list[Need]:
    if not may_open:
        return [Need("code", str(path))]
    try:
        return [Need("code", str(path), sha256(path.read_bytes()).hexdigest())]
    except OSError:
        return []


class Approvals:
    """What this user has approved for the workbook at one path. `trust` approves all, and stores nothing."""

    def __init__(self, workbook: Path, trust: bool = False) -> None:
        self._workbook = workbook
        self._trust = trust

    def missing(self, needs: Iterable[Need]) -> list[Need]:
        wanted = [] if self._trust else list(dict.fromkeys(needs))
        granted = set(self.granted()) if wanted else set()
        return [need for need in wanted if need not in granted]

    def require(self, needs: Iterable[Need]) -> None:
        """Raise for what is missing, and keep it as `waiting`: only a run finds a host in the data."""
        if missing := self.missing(needs):
            self._save("waiting", missing)
            raise NeedsApproval(missing)

    def granted(self) -> list[Need]:
        return self._load("granted")

    def waiting(self) -> list[Need]:
        """What the last refused run asked for, and still lacks."""
        asked = self.missing(self._load("waiting"))
        # Code that has changed since is not what was asked about.
        return [
            need
            for need in asked
            if need.kind != "code" or [need] == _code_needs(Path(need.target), may_open=bool(need.detail))
        ]

    def grant(self, needs: Iterable[Need]) -> None:
        new = list(needs)
        new_code = {need.target for need in new if need.kind == "code"}
        with FileLock(self._file("lock")):
            kept = [need for need in self.granted() if need.kind != "code" or need.target not in new_code]
            self._save("granted", dict.fromkeys([*kept, *new]))

    def revoke(self) -> None:
        for ending in ("granted", "waiting"):
            self._file(ending).unlink(missing_ok=True)

    def _file(self, ending: str) -> Path:
        folder = config_folder() / "approvals"
        folder.mkdir(exist_ok=True)
        path = real_path(self._workbook) if self._workbook.parent != Path() or self._workbook.exists() else None
        name = os.fsencode(os.path.normcase(path or self._workbook))
        return folder / f"{sha256(name).hexdigest()[:32]}.{ending}"

    def _load(self, ending: str) -> list[Need]:
        try:
            return [Need(*entry) for entry in json.loads(self._file(ending).read_bytes())["needs"]]
        except FileNotFoundError, ValueError, TypeError, KeyError:
            return []

    def _save(self, ending: str, needs: Iterable[Need]) -> None:
        record = {"workbook": str(self._workbook), "needs": [astuple(need) for need in needs]}
        draft = self._file(os.urandom(8).hex())
        draft.write_text(json.dumps(record, indent=1), encoding="utf-8")
        draft.replace(self._file(ending))
