"""What a locale says about how numbers and dates are written. The machine's own is never used."""

import re
from collections.abc import Mapping
from functools import cache

from msgspec import Struct
lazy from babel import Locale, UnknownLocaleError

from ..model.problems import ChainsheetError

_ENGLISH = "january february march april may june july august september october november december"
ENGLISH_MONTHS: Mapping[str, int] = {
    "sept": 9,
    **{spelling: n for n, name in enumerate(_ENGLISH.split(), 1) for spelling in (name, name[:3])},
}
_LANGUAGES = ("de", "de_AT", "fr", "es", "it", "nl", "pt", "sv", "da", "nb", "pl", "tr", "ru")


class Conventions(Struct, frozen=True):
    decimal_mark: str
    date_order: str
    """`dmy`, `mdy` or `ymd`."""


@cache
def conventions_of(locale: str) -> Conventions:
    data = _load(locale)
    mark = data.number_symbols["latn"]["decimal"]
    order = dict.fromkeys(re.findall("[ymd]", data.date_formats["short"].pattern.lower()))
    return Conventions("," if mark == "," else ".", "".join(order))


@cache
def month_numbers(locale: str | None) -> Mapping[str, int]:
    """Month names in lower case and with no full stop: the locale's, English, and other widespread ones."""
    months = {"mrz": 3, "mär": 3, "mrt": 3}
    for language in (locale,) if locale else _LANGUAGES:
        for widths in _load(language).months.values():
            for width in ("abbreviated", "wide"):
                months |= {name.lower().rstrip("."): number for number, name in widths[width].items()}
    return {**ENGLISH_MONTHS, **months}


def _load(locale: str) -> Locale:
    try:
        return Locale.parse(locale.strip().replace("-", "_"))
    except ValueError, UnknownLocaleError:
        raise ChainsheetError(
            f"'{locale}' is not a locale. Give a language and country, such as en-GB, en-US or de-DE.",
            setting="locale",
        ) from None
