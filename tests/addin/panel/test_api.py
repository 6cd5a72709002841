"""What the routes do with requests that the page would not send."""

import time

import pytest

from chainsheet.addin.panel import runs
from chainsheet.addin.resident.app import create_app
from chainsheet.addin.resident.contact import TOKEN_HEADER, Contact
from chainsheet.addin.resident.desk import Desk
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.services.secrets import get_secret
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
    post("choose", {"chain": "Sales", "test": "Gone"})
    view = post("view", {"chain": "Orders"}).json
    assert (view["chain"]["name"], view["test"]) == ("Sales", "Gone")


def refusal_of_a_run(post):
    assert post("run", {"chain": "Sales"}).status_code == 200
    while (progress := post("progress", {}).json)["active"]:
        time.sleep(0.02)
    return progress["refusal"]["error"]


def test_a_chosen_test_that_is_gone_stops_a_run_from_being_real(post):
    post("choose", {"chain": "Chain Sales", "test": "Gone"})
    assert "there is no test 'Gone'" in refusal_of_a_run(post)


@pytest.mark.parametrize("kind", [Refused, ValueError])
def test_a_run_that_breaks_shows_and_logs_no_secret(post, kind, monkeypatch, caplog):
    def run(*arguments, **options):
        raise kind(f"no way in with {get_secret('KEY')}")

    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", "open-sesame-41")
    monkeypatch.setattr(runs, "run", run)
    assert "no way in with ****" in refusal_of_a_run(post) + caplog.text


def test_a_link_to_an_exit_that_a_filter_lacks_is_a_fault_of_its_step(post):
    chain = post("view", {"chain": "Sales", "edits": [{"type": "SetStep", "step": 3, "from_": "Sold.flase"}]}).json
    assert "flase" in chain["chain"]["steps"][3]["problems"][0]["message"]
