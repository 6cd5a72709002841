"""Where secrets come from, and how they are kept out of all that is shown or saved."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
lazy from urllib.parse import unquote

lazy import keyring

from ..model.home import config_folder
from ..model.problems import ChainsheetError, Unavailable

MASK = "****"
_SERVICE = "chainsheet"
_VARIABLE = "CHAINSHEET_SECRET_"
_SHORT = 8
"""A secret shorter than this is hidden only as a whole word, since it may well be part of another."""
_ESCAPES = {
    "\n": [r"\n"],
    "\r": [r"\r"],
    "\t": [r"\t"],
    "\b": [r"\b"],
    "\f": [r"\f"],
    " ": ["+"],
    "&": ["&amp;"],
    "<": ["&lt;"],
    ">": ["&gt;"],
    '"': ["&quot;"],
    "'": ["&apos;", "''"],
}
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}:)(?!\d+(?:[/?#\s]|$))[^\s]{1,500}(?=@)")
_KEY_IN_AN_ADDRESS = re.compile(r"(?=[\w-]*\d)[\w-]{16,}")
_NAMED_PASSWORD = re.compile(r"(?i)((?:[?&;]|%3B)(?:password|passwd|pwd)(?:=|%3D))[^\s&;]+")

_revealed: set[str] = set()
_sent: dict[str, frozenset[str]] = {}
_recording = Lock()


def secret_key(name: str) -> str:
    """The one spelling of a secret's name, which is also how its environment variable ends."""
    return re.sub(r"\W+", "_", name.strip()).upper()


def get_secret(name: str) -> str:
    key = secret_key(name)
    value = os.environ.get(_VARIABLE + key) or _from_keyring(key)
    if not value:
        raise Unavailable(
            f"there is no secret called {key}. Store it with: chainsheet secret set {key} "
            f"(or set the environment variable {_VARIABLE}{key})."
        )
    remember(value)
    return value


def set_secret(name: str, value: str) -> None:
    with _using_keyring(name):
        keyring.set_password(_SERVICE, secret_key(name), value)
    _name_file(name).touch()


def delete_secret(name: str) -> None:
    """The name stays in the list if a locked keyring still holds the value."""
    with _using_keyring(name):
        try:
            keyring.delete_password(_SERVICE, secret_key(name))
        except keyring.errors.PasswordDeleteError as error:
            _name_file(name).unlink(missing_ok=True)
            raise ChainsheetError(f"the keyring has no secret called {secret_key(name)}.") from error
    _name_file(name).unlink(missing_ok=True)


def secret_names() -> dict[str, str]:
    """Each name, and where its value comes from."""
    stored = {file.stem: "keyring" for file in config_folder().glob("*.secret-name")}
    variables = {name.removeprefix(_VARIABLE): "environment" for name in os.environ if name.startswith(_VARIABLE)}
    return dict(sorted((stored | variables).items()))


def remember(value: str) -> None:
    """Treat a value as a secret from now on, such as a token that was got with one."""
    if value.strip():
        _revealed.add(value.strip())
    if "://" in value and (login := _URL_PASSWORD.search(value)):
        _revealed.add(unquote(login[0].removeprefix(login[1])))
    if "://" in value:
        # The key in a secret address may come back alone, or in the link to a next page.
        _revealed.update(_KEY_IN_AN_ADDRESS.findall(value.partition("://")[2].partition("/")[2]))


def revealed() -> frozenset[str]:
    return frozenset(_revealed)


def secrets_within(text: str) -> frozenset[str]:
    return frozenset(each for each in revealed() if re.search(pattern_of(frozenset([each])), text))


def note_sent(site: str, text: str) -> None:
    """Keep in mind which secrets a site has been given, since those are what it can echo."""
    found = secrets_within(text)
    with _recording:
        _sent[site] = sent_to(site) | found


def sent_to(site: str) -> frozenset[str]:
    return _sent.get(site, frozenset())


def redact(text: str) -> str:
    """The text without any revealed secret, plain or encoded, and without the password of any URL."""
    if secrets := revealed():
        text = re.sub(pattern_of(secrets), MASK, text)
    return hide_passwords(text)


def hide_passwords(text: str) -> str:
    return _NAMED_PASSWORD.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}", text))


@lru_cache(maxsize=256)
def pattern_of(secrets: frozenset[str]) -> str:
    """A regular expression, for Python and polars alike, that finds these secrets in any encoding."""
    forms = []
    for secret in sorted(secrets, key=len, reverse=True):
        spelt = "".join(map(_spellings, secret))
        if len(secret) < _SHORT:
            spelt = r"\b" * secret[0].isalnum() + spelt + r"\b" * secret[-1].isalnum()
        forms += [spelt, *map(_either_base64, _base64_forms(secret))]
    return "|".join(forms)


def _spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    coded = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="surrogateescape")),
        "".join(rf"\\u{unit}" for unit in units),
        f"&#0*{ord(character)};",
        f"&#x0*{ord(character):x};",
    ]
    plain = [*_ESCAPES.get(character, ()), f"\\{character}", character]
    return f"(?:(?i:{'|'.join(coded)})|{'|'.join(map(re.escape, plain))})"


def _base64_forms(secret: str) -> list[str]:
    """Alone, and at each of the three alignments that it can have inside longer text."""
    raw = secret.encode(errors="surrogateescape")
    inside = [b64encode(bytes(shift) + raw)[(shift * 4 + 2) // 3 : (shift + len(raw)) * 4 // 3] for shift in range(3)]
    return [form.decode() for form in (b64encode(raw), *inside) if len(form) >= _SHORT]


def _either_base64(form: str) -> str:
    alike = {"+": r"(?:\+|\-|%2[Bb])", "/": r"(?:\\?/|_|%2[Ff])", "=": "(?:=|%3[Dd])?"}
    return "".join(alike.get(character, character) for character in form)


def _name_file(name: str) -> Path:
    """A keyring cannot list what it holds, so an empty file stands for each name."""
    return config_folder() / f"{secret_key(name)}.secret-name"


def _from_keyring(key: str) -> str | None:
    with _using_keyring(key), suppress(keyring.errors.NoKeyringError):
        return keyring.get_password(_SERVICE, key)
    return None


@contextmanager
def _using_keyring(name: str) -> Iterator[None]:
    instead = f"set the environment variable {_VARIABLE}{secret_key(name)} instead."
    try:
        yield
    except ChainsheetError:
        raise
    except keyring.errors.NoKeyringError as error:
        raise Unavailable(f"no system keyring is running here, so {instead}") from error
    except keyring.errors.KeyringError as error:
        raise Unavailable(f"the system keyring is locked. Unlock it, or {instead}") from error
    except Exception as error:
        # Backends let the system's own errors through, as Windows does for a long secret.
        raise Unavailable(f"the system keyring failed ({redact(str(error))}). Try again, or {instead}") from error
