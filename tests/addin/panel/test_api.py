"""What the routes do with requests that the page would not send."""

import pytest

from chainsheet.addin.resident.app import create_app
from chainsheet.addin.resident.contact import TOKEN_HEADER, Contact
from chainsheet.addin.resident.desk import Desk
from support.chains import make_book
from support.panel import shop


@pytest.fixture
def post(tmp_path):
    """Also checks that the workbook is left as it was."""
    desk, contact = Desk(), Contact(1, "token", "proof", "", 0)
    path = make_book(tmp_path / "Book.xlsx", shop())
    before, key, client = path.read_bytes(), desk.add_file(path), create_app(desk, contact).test_client()

    def post(route, body, token=contact.token):
        address = f"{contact.origin}/panel/api/{route}?book={key}"
        return client.post(address, json=body, headers={TOKEN_HEADER: token})

    yield post
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "edit",
    [
        {"type": "Nothing"},
        {"type": "DeleteSteps", "steps": [99]},
        {"type": "DeleteSteps", "steps": 1},
        {"type": "SetStep", "step": "Sales"},
        {"type": "AddStep"},
    ],
)
def test_a_faulty_edit_is_refused_with_those_before_it(post, edit):
    answer = post("save", {"chain": "Sales", "edits": [{"type": "DeleteSteps", "steps": [0]}, edit]})
    assert answer.status_code == 400 and answer.json["error"]


def test_an_edit_needs_the_token(post):
    assert post("save", {"chain": "Sales", "edits": [{"type": "ClearChain"}]}, token="other").status_code == 403


def test_only_a_png_is_placed(post):
    assert post("picture", {"kind": "Diagram", "png": "PHN2Zy8+"}).status_code == 400


def test_a_sheet_that_is_no_chain_or_a_test_that_is_gone_still_gives_a_view(post):
    assert post("view", {"chain": "Orders", "test": "Gone"}).json["chain"]["name"] == "Sales"
