"""Mail addresses as people list them."""

import re

from ...model.problems import ChainsheetError

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = re.compile(rf"(?!.*=\?)({_ATOM}(?:\.{_ATOM})*)@([\w-]+(?:\.[\w-]+)*)")
_ENTRY = re.compile(r'(?:"[^"]*"|[^,;"])+')
_NAMED = re.compile(r"([^<>]*)<([^<>]*)>")


def parse_addresses(text: str) -> list[tuple[str, str]]:
    """The name and address of each entry between commas or semicolons. A line break is never allowed."""
    found, surname = [], ""
    for entry in filter(None, map(str.strip, _ENTRY.findall(text))):
        named = _NAMED.fullmatch(entry)
        if "@" not in entry and not surname:
            # Outlook copies a name as Stone, Avery <a@example.com>, with no quotes.
            surname = entry
            continue
        address = _ADDRESS.fullmatch((named[2] if named else entry).strip().removeprefix("mailto:"))
        if not address or (surname and not named) or len(entry.splitlines()) > 1:
            raise _not_an_address(surname or entry)
        if re.search("[ßẞς]", address[2]):
            # Python's codec is IDNA 2003, which would turn straße.de into another domain, strasse.de.
            raise ChainsheetError(f"the domain of {entry[:100]!r} must be typed in its xn-- form")
        try:
            domain = address[2].encode("idna").decode()
        except UnicodeError:
            raise _not_an_address(entry) from None
        name = ", ".join(filter(None, [surname, named[1].strip().strip('"')])) if named else ""
        found.append((name, f"{address[1]}@{domain}"))
        surname = ""
    if surname:
        raise _not_an_address(surname)
    return found


def _not_an_address(entry: str) -> ChainsheetError:
    return ChainsheetError(f"{entry[:100]!r} is not a mail address")
