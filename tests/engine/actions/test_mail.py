from email import message_from_bytes, policy

import pytest
from aiosmtpd.smtp import AuthResult

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.services import waiting
from chainsheet.engine.services.mail import smtp
from chainsheet.engine.services.mail.addresses import parse_addresses
from support.chains import problems, run_chain
from support.servers import certified, mail_server

CLAIMS = [
    ["Claim", "Manager", "Amount"],
    ["C-1", "a@example.com", 5],
    ["C-2", "b@example.com", 7.5],
    ["C-3", "a@example.com", 9],
]
FOR_EACH_ROW = "Mail | Send mail | | ${Manager}\n| | subject | ${Claim}"


@pytest.fixture
def mailbox(monkeypatch):
    monkeypatch.setattr(waiting, "FIRST_PAUSE", 0)
    with mail_server() as mailbox:
        yield mailbox


def send(folder, mailbox, chain, rows=CLAIMS, **more):
    server = f"\n| | server | {mailbox.address}\n| | from | Reports <etl@example.com>" if mailbox else ""
    return run_chain(folder, chain + server, tables={"Rows": rows}, **more)


def subjects(mailbox):
    return [mail["Subject"] for mail in mailbox.mails]


def test_one_mail_for_each_group_with_its_own_rows(tmp_path, mailbox):
    (tmp_path / "rules é.txt").write_text("Keep receipts")
    chain = """
        | Compose mail | | ${Manager}
        | | bcc | audit@example.com
        | | by | Manager
        | | subject | ${rows} claims
        | | body | Please check: ${table} Thanks
        | | table | Claim, Amount
        | | attachments | rules*.txt
        | | attach rows | claims.csv
        | Send mail"""
    assert send(tmp_path, mailbox, chain).status == "ok"
    assert subjects(mailbox) == ["2 claims", "1 claims"]
    assert mailbox.envelopes[0].rcpt_tos == ["a@example.com", "audit@example.com"]
    assert b"audit@" not in mailbox.envelopes[0].content
    first = mailbox.mails[0]
    for kind in ("plain", "html"):
        text = first.get_body([kind]).get_content()
        assert text.index("Please") < text.index("C-1") < text.index("C-3") < text.index("Thanks")
        assert "C-2" not in text
    files = {part.get_filename(): part.get_payload(decode=True) for part in first.iter_attachments()}
    assert files["rules é.txt"] == b"Keep receipts"
    assert b"C-3" in files["claims.csv"]
    assert b"C-2" not in files["claims.csv"]


@pytest.mark.parametrize(
    ("subject", "kept", "when", "expected"),
    [
        ("${Claim}", "TRUE", "", ["C-1", "C-2", "C-3"]),
        ("${rows} rows", "TRUE", "", ["3 rows"]),
        ("Nothing", "FALSE", "", []),
        ("Nothing${Claim}", "FALSE", "Kept.empty", ["Nothing"]),
    ],
)
def test_how_many_mails(tmp_path, mailbox, subject, kept, when, expected):
    send(
        tmp_path,
        mailbox,
        f"Kept | Filter | | {kept}\n| Send mail | | x@example.com | | {when}\n| | subject | {subject}",
    )
    assert subjects(mailbox) == expected


def test_values_stay_text_in_headers_and_html(tmp_path, mailbox):
    nasty = '"x"\r\nBcc: e@example.com\r\n.\r\n<b>é</b> =?utf-8?q?=0ABcc:_e@example.com?='
    chain = "| Send mail | | a@example.com\n| | subject | ${Note}\n| | body | <p>${Note}</p>\n| | table | all"
    send(tmp_path, mailbox, chain, [["Note"], [nasty]])
    [mail] = mailbox.mails
    assert mailbox.envelopes[0].rcpt_tos == ["a@example.com"]
    assert mail["Bcc"] is None
    assert mail["Subject"].replace("\u200b", "") == " ".join(nasty.split())
    assert "<b>" not in mail.get_body(["html"]).get_content()
    assert "<b>é</b>" in mail.get_body(["plain"]).get_content()


@pytest.mark.parametrize("address", ["b@example.com\nBcc: e@example.com", "nobody", None, "b@example.com>, <x"])
def test_a_bad_address_stops_every_mail_unless_it_has_somewhere_to_go(tmp_path, mailbox, address):
    rows = [*CLAIMS[:2], ["C-2", address, 1]]
    assert "row 2" in send(tmp_path, mailbox, FOR_EACH_ROW, rows).step("Mail").message
    assert subjects(mailbox) == []
    assert send(tmp_path, mailbox, FOR_EACH_ROW + "\n| | on error | skip", rows).step("Mail").rejected == 1
    assert subjects(mailbox) == ["C-1"]


def test_addresses_as_people_list_them():
    assert parse_addresses('Stone, Avery <a@example.com>; "F, B" <b@bücher.example>,o\'neil@example.com ;') == [
        ("Stone, Avery", "a@example.com"),
        ("F, B", "b@xn--bcher-kva.example"),
        ("", "o'neil@example.com"),
    ]
    with pytest.raises(ChainsheetError, match="'ann' is not a mail address"):
        parse_addresses("ann, b@example.com")
    with pytest.raises(ChainsheetError, match="xn-- form"):
        parse_addresses("ann@straße.example")


def test_a_rerun_with_the_same_key_sends_only_what_is_left(tmp_path, mailbox):
    chain = FOR_EACH_ROW + "\n| | key | ${Claim}"
    mailbox.refuse["b@example.com"] = ["550 no such user"]
    first = send(tmp_path, mailbox, chain)
    assert "550 no such user" in first.step("Mail").message
    assert first.report.published == ["1 mail sent: to a@example.com"]
    assert send(tmp_path, mailbox, chain).step("Mail").facts == {"sent": 2, "already sent": 1}
    assert send(tmp_path, mailbox, chain).step("Mail").facts == {"sent": 0, "already sent": 3}
    assert subjects(mailbox) == ["C-1", "C-2", "C-3"]


def test_a_retry_repeats_only_the_mail_that_was_put_off(tmp_path, mailbox):
    mailbox.refuse["b@example.com"] = ["451 later"]
    assert send(tmp_path, mailbox, FOR_EACH_ROW + "\n| | retries | 2").status == "ok"
    assert subjects(mailbox) == ["C-1", "C-2", "C-3"]


def test_a_mail_that_may_have_gone_is_never_sent_again(tmp_path, mailbox):
    chain = FOR_EACH_ROW + "\n| | key | ${Claim}\n| | retries | 2"
    mailbox.drop_after_taking = True
    assert "may have taken the mail" in send(tmp_path, mailbox, chain).step("Mail").message
    mailbox.drop_after_taking = False
    assert "may not have gone" in send(tmp_path, mailbox, chain).step("Mail").notes[0]
    assert subjects(mailbox) == ["C-1", "C-2", "C-3"]


def test_one_key_for_two_different_mails_is_refused(tmp_path, mailbox):
    assert "only one would go" in send(tmp_path, mailbox, FOR_EACH_ROW + "\n| | key | March").step("Mail").message
    assert subjects(mailbox) == []


def test_a_field_that_differs_within_a_group_is_refused(tmp_path):
    assert "[Claim] differs" in send(tmp_path, None, FOR_EACH_ROW + "\n| | by | Manager").step("Mail").message


def test_with_no_server_mails_are_drafts_and_need_no_approval(tmp_path):
    chain = "Mail | Send mail | | a@example.com\n| | subject | ../${Claim}\n| | bcc | c@example.com\n| | key | ${Claim}"
    for _ in range(2):
        assert send(tmp_path, None, chain, trust=False).status == "ok"
    drafts = [
        message_from_bytes(path.read_bytes(), policy=policy.default) for path in sorted(tmp_path.glob("drafts/*.eml"))
    ]
    assert [(each["Subject"], each["X-Unsent"], each["Bcc"]) for each in drafts] == [
        (f"../C-{number}", "1", "c@example.com") for number in (1, 2, 3)
    ]


def test_a_dry_run_sends_and_records_nothing(tmp_path, mailbox):
    ran = send(tmp_path, mailbox, FOR_EACH_ROW + "\n| | key | ${Claim}", dry_run=True)
    assert ran.step("Mail").notes[:2] == ["would send 3 mails", "to a@example.com: C-1"]
    assert subjects(mailbox) == []
    assert not (tmp_path / "records").exists()


def test_a_secret_cannot_be_mailed(tmp_path):
    [problem] = problems(tmp_path, "| Send mail | | a@example.com\n| | body | ${secret:KEY}")
    assert "would be shown" in problem.message


@pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")
@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("password", ["letter-box-9", "boîte-à-£9"])
def test_tls_is_verified_before_the_password_goes(tmp_path, monkeypatch, security, password):
    monkeypatch.setenv("CHAINSHEET_SECRET_SMTP", password)
    logins = []

    def sign_in(server, session, envelope, mechanism, login):
        logins.append(login.password)
        return AuthResult(success=login.password == password.encode(), handled=False)

    tls = {"tls_context" if security == "starttls" else "ssl_context": certified(tmp_path / "issuer.pem")}
    chain = f"{FOR_EACH_ROW}\n| | user | ann\n| | password | ${{secret:SMTP}}\n| | security | {security}"
    with mail_server(**tls, authenticator=sign_in, auth_required=True, auth_require_tls=False) as mailbox:
        assert "cannot be trusted" in send(tmp_path, mailbox, chain).step("Mail").message
        assert logins == []
        chain += "\n| | certificate | issuer.pem"
        assert send(tmp_path, mailbox, chain).status == "ok"
        monkeypatch.setenv("CHAINSHEET_SECRET_SMTP", password + "0")
        assert "refused the sign-in" in send(tmp_path, mailbox, chain).step("Mail").message
        assert len(mailbox.mails) == 3


@pytest.mark.filterwarnings("ignore:Requiring AUTH")
def test_a_missing_sign_in_is_not_the_fault_of_the_rows(tmp_path):
    with mail_server(auth_required=True, auth_require_tls=False, auth_exclude_mechanism=["LOGIN", "PLAIN"]) as mailbox:
        skipping = send(tmp_path, mailbox, FOR_EACH_ROW + "\n| | on error | skip")
        assert skipping.status == "failed"
        assert "Check from, user and password" in skipping.step("Mail").message
        assert "refused the sign-in" in send(tmp_path, mailbox, FOR_EACH_ROW + "\n| | user | ann").step("Mail").message


def test_another_machine_must_offer_encryption(tmp_path, mailbox, monkeypatch):
    monkeypatch.setattr(smtp, "is_this_machine", lambda _: False)
    assert "offers no encryption" in send(tmp_path, mailbox, FOR_EACH_ROW).step("Mail").message
    plain = FOR_EACH_ROW + "\n| | security | none"
    assert "never sent unencrypted" in send(tmp_path, mailbox, plain + "\n| | user | ann").step("Mail").message
    assert subjects(mailbox) == []
    assert send(tmp_path, mailbox, plain).status == "ok"
