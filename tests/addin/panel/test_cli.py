import json
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from chainsheet.addin.resident import client, contact
from support.chains import make_book


def panel(*arguments):
    command = [sys.executable, "-m", "chainsheet", "panel", *map(str, arguments), "--no-browser"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.fixture
def stopping_the_resident():
    yield
    if running := contact.read_contact():
        client.stop(running)


def test_it_prints_an_address_that_serves_the_page(tmp_path, stopping_the_resident):
    book = make_book(tmp_path / "Book.xlsx", {"Sheet1": []})
    address = json.loads(panel(book, "--json").stdout)["address"]
    assert urlsplit(address).hostname == "127.0.0.1"
    assert parse_qs(urlsplit(address).query)["token"] == [contact.read_contact().token]
    with build_opener(ProxyHandler({})).open(address) as page:
        assert b"<title>Chainsheet</title>" in page.read()


def test_a_missing_workbook_is_refused_before_anything_starts(tmp_path, stopping_the_resident):
    done = panel(tmp_path / "Nothing.xlsx")
    assert done.returncode and "Nothing.xlsx" in done.stderr and "Traceback" not in done.stderr
    assert contact.read_contact() is None
