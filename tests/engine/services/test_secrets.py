import html
import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keyring.errors import KeyringLocked

from chainsheet.engine.model.problems import Unavailable
from chainsheet.engine.services.echoes import body_without, rows_without
from chainsheet.engine.services.secrets import delete_secret, get_secret, pattern_of, redact, secret_names, set_secret

AWKWARD = 'p@ss w/"ord<é>+&?~'


@pytest.fixture
def awkward(monkeypatch):
    monkeypatch.setenv("CHAINSHEET_SECRET_API_KEY", AWKWARD)
    return get_secret(" api key ")


def test_a_missing_secret_says_how_to_store_it():
    with pytest.raises(Unavailable, match=r"chainsheet secret set NO_SUCH .*CHAINSHEET_SECRET_NO_SUCH"):
        get_secret("no-such")


def test_a_machine_with_no_keyring_is_not_told_to_unlock_it():
    with pytest.raises(Unavailable, match=r"no system keyring.*CHAINSHEET_SECRET_DB"):
        set_secret("db", "x")


def test_a_secret_that_a_locked_keyring_still_holds_stays_listed(monkeypatch):
    def locked(*_):
        raise KeyringLocked

    monkeypatch.setattr("keyring.set_password", lambda *_: None)
    monkeypatch.setattr("keyring.delete_password", locked)
    set_secret("db", "x")
    with pytest.raises(Unavailable, match="is locked"):
        delete_secret("db")
    assert secret_names()["DB"] == "keyring"


def test_a_fault_of_the_systems_own_keyring_is_a_message(monkeypatch):
    def fail(*_):
        raise RuntimeError("no logon session")

    for verb, use in [("get", get_secret), ("set", lambda name: set_secret(name, "x")), ("delete", delete_secret)]:
        monkeypatch.setattr(f"keyring.{verb}_password", fail)
        with pytest.raises(Unavailable, match=r"no logon session.*CHAINSHEET_SECRET_DB"):
            use("db")


@pytest.mark.parametrize(
    "encode",
    [
        str,
        quote,
        quote_plus,
        lambda text: quote(quote(text, safe=""), safe=""),
        lambda text: quote(text).lower(),
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("/", r"\/"),
        html.escape,
        lambda text: b64encode(text.encode()).decode(),
        lambda text: urlsafe_b64encode(text.encode()).decode().rstrip("="),
    ],
)
def test_a_revealed_secret_is_hidden_in_every_encoding(awkward, encode):
    assert redact(f"got [{encode(awkward)}]") == "got [****]"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_secret_is_hidden_inside_longer_base64(awkward, user):
    login = b64encode(f"{user}:{awkward}".encode()).decode()
    before, mask, after = redact(login).partition("****")
    assert mask
    assert len(before) <= 7
    assert len(after) <= 3


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://ann:hunter2@db/x", "postgresql://ann:****@db/x"),
        ("postgresql://ann:a@b/c@db/x", "postgresql://ann:****@db/x"),
        ("postgresql://ann:1234@db/x", "postgresql://ann:****@db/x"),
        ("mysql://db/x?user=ann&password=hunter2&a=1", "mysql://db/x?user=ann&password=****&a=1"),
        ("http://127.0.0.1:80/mail/a@example.com", "http://127.0.0.1:80/mail/a@example.com"),
    ],
)
def test_passwords_in_urls_are_hidden(text, shown):
    assert redact(text) == shown


def test_a_short_secret_does_not_spoil_longer_words(monkeypatch):
    monkeypatch.setenv("CHAINSHEET_SECRET_SHORT", "zqx")
    get_secret("short")
    assert redact("azqxb zqx") == "azqxb ****"


@settings(max_examples=60)
@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=8, max_size=20))
def test_python_and_polars_both_find_any_secret(secret):
    secrets = frozenset([secret])
    rows = pl.DataFrame({"a": [secret, quote(secret), json.dumps(secret)[1:-1]]})
    assert rows["a"].str.contains(pattern_of(secrets)).all()
    assert "\0" in secret or secret.isdecimal() or b"****" in body_without(secrets, secret.encode())


def test_secrets_leave_names_numbers_and_nested_values():
    rows = pl.DataFrame({"k-7f2q9a1z": [1], "pin": [48151623], "list": [[{"a": "k-7f2q9a1z"}]], "qty": [2]})
    cleaned = rows_without(frozenset(["k-7f2q9a1z", "48151623"]), rows)
    assert cleaned.to_dicts() == [{"****": 1, "pin": "****", "list": '[{"a":"****"}]', "qty": 2}]
    assert rows_without(frozenset(["absent-secret"]), rows) is rows
