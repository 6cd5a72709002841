"""What the headers of a reply say."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LINK = re.compile(rf'<([^<>]*)>((?:{_QUOTED}|[^"<])*+)')
_PARAMETER = re.compile(rf"([\w*-]++)\s*=\s*({_QUOTED}|[^;,]*)")


def location(headers: Mapping[str, str]) -> str:
    return _as_sent(headers["Location"])


def next_link(headers: Mapping[str, str]) -> str:
    """From Link (RFC 8288). The parser of requests gives up at a parameter with no value, or with = in it."""
    for address, parameters in _LINK.findall(headers.get("Link", "")):
        relations = next((value for name, value in _PARAMETER.findall(parameters) if name.lower() == "rel"), "")
        if "next" in relations.strip("\"' ").lower().split():
            return _as_sent(address).strip()
    return ""


def asked_wait(headers: Mapping[str, str]) -> float:
    """Retry-After is a number of seconds or a date (RFC 9110, section 10.2.3)."""
    asked = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    try:
        moment = parsedate_to_datetime(asked)
    except ValueError, OverflowError:
        return 0.0
    return max((moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0.0)


def _as_sent(address: str) -> str:
    """http.client decodes headers as Latin-1, and sites send UTF-8."""
    return address.encode("latin-1").decode(errors="replace")
