import pytest

from chainsheet.engine.model.touch import Place, Touch
from chainsheet.engine.services.approval import Approvals, Need, NeedsApproval, needs_for


@pytest.fixture
def asked(tmp_path):
    (tmp_path / "book").mkdir()

    def ask(place, target, final=False, **details):
        touch = Touch(place, target.replace("ROOT", str(tmp_path)), **details)
        needs = needs_for(touch, tmp_path / "book", tmp_path / "temp", final=final)
        return [str(need).replace(str(tmp_path), "ROOT") for need in needs]

    return ask


@pytest.mark.parametrize(
    ("target", "needs"),
    [
        ("ROOT/book/out/a.csv", []),
        ("ROOT/temp/a.csv", []),
        ("ROOT/book/../a.csv", ["write files in ROOT"]),
        ("ROOT/bookish/a.csv", ["write files in ROOT/bookish"]),
        ("ROOT/other/${Branch}.csv", ["write files in ROOT/other"]),
        ("ROOT/${Branch}/a.csv", []),
        ("ROOT/book/.ssh/config", ["write files in ROOT/book/.ssh"]),
    ],
)
def test_writes_outside_the_folder(asked, target, needs):
    assert asked(Place.FILE, target, writes=True) == needs
    assert asked(Place.FILE, target) == []


def test_a_final_target_cannot_pass_for_unknown(asked):
    assert asked(Place.FILE, "ROOT/${x}/a.csv", writes=True, final=True) == ["write files in ROOT/${x}"]
    assert asked(Place.ADDRESS, "https://${x}.example.com/") == []
    assert asked(Place.ADDRESS, "https://${x}.example.com/", final=True)


def test_links_are_followed(asked, tmp_path):
    (tmp_path / "else" / "deep").mkdir(parents=True)
    (tmp_path / "book" / "out").symlink_to("../else/deep")
    assert asked(Place.FILE, "ROOT/book/out/a.csv", writes=True) == ["write files in ROOT/else/deep"]
    assert asked(Place.FILE, "ROOT/book/out/../a.csv", writes=True) == ["write files in ROOT/else"]
    assert asked(Place.DATABASE, "sqlite:///ROOT/book/out/a.db") == ["read and change the database ROOT/else/deep/a.db"]


@pytest.mark.parametrize("target", [r"\\Files\Team\a.csv", "//files/team/x/${y}/a.csv", r"\\?\UNC\files\team\a.csv"])
def test_shares(asked, target):
    assert asked(Place.FILE, target) == [r"open the network share \\files\team"]


def test_the_workbooks_own_share_needs_nothing(tmp_path):
    folder = type(tmp_path)("//files/team/reports")
    assert needs_for(Touch(Place.FILE, "//files/team/reports/a.csv", writes=True), folder, tmp_path) == []


def test_sites_and_their_secrets(asked):
    assert asked(Place.ADDRESS, "HTTPS://ann:****@Example.com:443/a?${b}", secrets=("api key",)) == [
        "connect to https://example.com",
        "send the secret API_KEY to https://example.com",
    ]
    assert asked(Place.ADDRESS, "http://example.com:81/", secrets=("k",))[1].endswith(":81 unencrypted")
    assert asked(Place.ADDRESS, "https://example.com@example.org/") == ["connect to https://example.org"]


def test_a_database_is_approved_with_its_options(asked):
    assert asked(Place.DATABASE, "sqlite:///ROOT/book/a.db", writes=True) == []
    assert asked(Place.DATABASE, "postgresql://ann:pw@db/sales?host=other") == [
        "read and change the database postgresql://ann@db/sales?host=other"
    ]


def test_approval_is_by_path_and_by_what_was_approved(tmp_path):
    script = tmp_path / "clean.py"

    def code_needs(text):
        script.write_text(text)
        return needs_for(Touch(Place.CODE, str(script)), tmp_path, tmp_path / "temp")

    first, site = code_needs("x = 1"), [Need("site", "https://example.com")]
    Approvals(tmp_path / "a.xlsx").grant(first + site)
    assert Approvals(tmp_path / "x" / ".." / "a.xlsx").missing(first + site) == []
    assert Approvals(tmp_path / "b.xlsx").missing(site) == site
    second = code_needs("x = 2")
    assert Approvals(tmp_path / "a.xlsx").missing(second + site) == second
    Approvals(tmp_path / "a.xlsx").grant(second)
    assert Approvals(tmp_path / "a.xlsx").missing(first + second + site) == first


def test_trust_stores_nothing_and_a_refusal_waits(tmp_path):
    book, needs = tmp_path / "a.xlsx", [Need("site", "https://example.com\n\x1b[2K")]
    Approvals(book, trust=True).require(needs)
    with pytest.raises(NeedsApproval, match=r"example.com\\n\\x1b\[2K\n.*chainsheet trust") as refusal:
        Approvals(book).require(needs)
    assert refusal.value.exit_code == 2
    assert Approvals(book).waiting() == needs
    Approvals(book).grant(needs)
    assert Approvals(book).waiting() == []
    Approvals(book).revoke()
    assert Approvals(book).missing(needs) == needs
