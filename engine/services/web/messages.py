"""What is sent to a site and what comes back."""

from base64 import b64encode
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from pathlib import PurePath

from msgspec import Struct, field

from ...model import limits
from ...model.problems import ChainsheetError
from ..secrets import redact, remember

MOST_AT_ONCE = 32


class _Confidential(Struct, frozen=True):
    """It may hold a secret, so its fields are never printed."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class Grant(_Confidential, frozen=True):
    """OAuth2 client credentials (RFC 6749, section 4.4)."""

    address: str
    client_id: str
    client_secret: str
    scope: str = ""


class Request(_Confidential, frozen=True):
    method: str
    address: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    grant: Grant | None = None
    repeatable: bool = True
    """Whether doing it twice is harmless."""
    reads: bool = True
    """Whether it is sent for the sake of the reply, so that any redirect is worth following."""


class Reply(_Confidential, frozen=True):
    address: str
    """Where it came from in the end."""
    status: int
    reason: str
    headers: Mapping[str, str]
    """By names in any letter case."""
    body: bytes
    next_link: str = ""
    """From the Link header."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def name(self) -> str:
        """What to call it in messages and in a file column."""
        return redact(self.address if "://" in self.address else PurePath(self.address).name)

    @property
    def media_type(self) -> str:
        return self.headers.get("Content-Type", "").partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        """Nothing if the site names one that is not known, or if the body starts with a mark of its own."""
        _, _, after = self.headers.get("Content-Type", "").lower().partition("charset=")
        name = after.partition(";")[0].strip("\"' ")
        try:
            "a".encode(name)
        except LookupError, ValueError:
            return None
        return None if self.body.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)) else name

    def text(self, longest: int | None = None) -> str:
        return self.body[:longest].decode(self.charset or "utf-8", "replace")

    def complaint(self) -> str:
        """The status and the start of the site's own words, which are cut only once secrets are hidden."""
        said = "" if "html" in self.media_type else " ".join(redact(self.text(20_000)).split())[:200]
        return redact(f"{self.status} {self.reason}".strip()) + (f" ({said})" if said else "")


def refuse_beyond_limit(size: int) -> None:
    if size > limits.RESPONSE_BYTES:
        raise ChainsheetError(
            f"the site sends more than {limits.RESPONSE_BYTES / 1024**2:,.0f} MB. "
            "Ask for less at a time, or download the file and use Read file."
        )


def basic_login(user: str, password: str) -> str:
    encoded = b64encode(f"{user}:{password}".encode()).decode()
    remember(encoded)
    return f"Basic {encoded}"
