"""Two of an analyst's monthly jobs, from the command line, against their expected output."""

import csv
import re
import shutil
from decimal import Decimal

import pytest

from support import needs
from support.chains import command_json, command_line, make_book, sheet_rows
from support.databases import sql
from support.servers import folder_routes, mail_server, web_server

PRICES = """
    Pages | Read URL | | ${Site}/prices.json
    | | records | data
    | | next | meta.next
    | | keep | Total = meta.total
    | Rename | [series.id] | series
    | | [period] | day
    | | [value] | price
    | Convert | [price] | number
    | Distinct | | series, day
    | Check | [Rows are missing] | ROWS() = MAX([Total])
    | Select | | series, day, price
    Priced | Filter | | NOT(ISBLANK([price]))
    Skipped | Log | | No price for ${series} on ${day} | Priced.false
    Saved | Write SQL | | prices | Priced
    | | connection | prices.sqlite
    | | mode | upsert
    | | key | series, day
    | Read SQL | | SELECT series AS Series, price FROM prices ORDER BY series, day
    | | connection | prices.sqlite
    | Group | by | Series
    | | [Days] | COUNT([price])
    | | [Average] | ROUND(AVERAGE([price]), 2)
    | | [Low] | MIN([price])
    | | [High] | MAX([price])
    | | [Last] | LAST([price])
    | Write sheet | | Summary
"""

CLAIMS = """
    Staff list | Read file | | reference.xlsx
    | | sheet | Staff
    Staff | Calculate | [Employee] | TEXT([Employee], "0000")
    Limit list | Read file | | reference.xlsx
    | | sheet | Limits
    Claims | Read file | | claims.csv
    | | types | text
    | | row column | Row
    | Lookup | with | Staff
    | | on | Employee
    | | take | Manager email
    | Lookup | with | Limit list
    | | on | Category
    | | take | Category as Spelling, Limit
    | | ignore case | yes
    | | ignore spaces | yes
    | Calculate | [Day] | IFERROR(DATEVALUE([Date]), "")
    | | [Sum] | IFERROR(VALUE([Amount]), "")
    | | [Send to] | COALESCE([Manager email], "payroll@example.com")
    Checked | Validate | [Duplicate claim] | OCCURRENCE([Claim]) = 1
    | | [Unknown employee] | NOT(ISBLANK([Manager email]))
    | | [Bad date] | NOT(ISBLANK([Day]))
    | | [Outside period] | OR(ISBLANK([Day]), TEXT([Day], "yyyy-mm") = Period)
    | | [Unknown category] | NOT(ISBLANK([Limit]))
    | | [Bad amount] | [Sum] > 0
    | | [Over limit] | OR(ISBLANK([Limit]), [Sum] <= [Limit])
    | Calculate | [Date] | [Day]
    | | [Category] | [Spelling]
    | | [Amount] | [Sum]
    | Select | | Claim, Employee, Date, Category, Amount, Country, Note
    | Write sheet | | Good
    | Rename | [error message] | Reasons | Checked.error
    | Select | | Row, Claim, Employee, Date, Amount, Reasons, Send to
    | Write sheet | | Rejects
    | Compose mail | | ${Send to}
    | | by | Send to
    | | subject | Rejected claims for ${Period}: ${rows}
    | | table | Row, Claim, Reasons
    | Send mail | server | ${Server}
    | | from | claims@example.com
    | | key | ${Period}
"""


def expected(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def as_texts(rows):
    return [["" if value is None else str(value).removesuffix(" 00:00:00") for value in row] for row in rows]


@pytest.fixture
def prices(tmp_path):
    job = needs.corpus() / "jobs" / "paged-api-prices"
    shutil.copyfile(job / "input" / "prices.sqlite", tmp_path / "prices.sqlite")
    with web_server(folder_routes(job / "input" / "api")) as site:
        sheets = {"Chain Prices": PRICES, "ETL Parameters": [["Name", "Value"], ["Site", site.url]]}
        book = make_book(tmp_path / "prices.xlsx", sheets)
        yield job, site, book, lambda: sql(f"sqlite:///{tmp_path}/prices.sqlite", "SELECT * FROM prices ORDER BY 1, 2")


def test_paged_api_prices_twice(prices):
    job, _, book, stored = prices
    for counts in ("35 inserted, 1 updated, 1 unchanged", "0 inserted, 0 updated, 37 unchanged"):
        code, out, err = command_line("run", book, "--trust")
        assert code == 0, err
        assert counts in out
        assert "No price for BRENT on 2020-04-13" in out
        assert stored() == [(series, day, float(price)) for series, day, price in expected(job / "expected.csv")[1:]]
        assert as_texts(sheet_rows(book, "Summary")) == expected(job / "expected-summary.csv")


@pytest.mark.parametrize("page", ["/prices-k7f2.json", "/prices-z3c8.json"])
def test_paged_api_prices_with_a_page_missing(prices, page):
    _, site, book, stored = prices
    before = stored()
    del site.routes[page]
    code, report = command_json("run", book, "--trust")
    assert (code, report["status"]) == (1, "failed")
    assert f"{page} answered 404" in report["steps"][0]["message"]
    assert stored() == before


def test_validate_and_mail_rejects(tmp_path):
    job = needs.corpus() / "jobs" / "validate-and-mail-rejects"
    for file in (job / "input").iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    with mail_server() as mailbox:
        parameters = [["Name", "Value"], ["Period", "2025-03"], ["Server", mailbox.address], ["locale", "en-GB"]]
        book = make_book(tmp_path / "claims.xlsx", {"Chain Claims": CLAIMS, "ETL Parameters": parameters})
        assert command_line("trust", book, "--yes")[0] == 0
        code, out, err = command_line("preview", book, "Claims", "Send mail")
        assert "would send 3 mails" in out + err
        assert mailbox.mails == []
        for _ in range(2):
            code, _, err = command_line("run", book)
            assert code == 0, err

    def with_amounts(rows):
        return [[*row[:4], Decimal(row[4]), *row[5:]] for row in rows[1:]]

    assert with_amounts(as_texts(sheet_rows(book, "Good"))) == with_amounts(expected(job / "expected.csv"))
    assert as_texts(sheet_rows(book, "Rejects")) == expected(job / "expected-rejects.csv")
    mails = [
        [mail["To"], mail["Subject"], " ".join(re.findall(r"C-\d+", mail.get_body(["html"]).get_content()))]
        for mail in mailbox.mails
    ]
    assert sorted(mails) == expected(job / "expected-mails.csv")[1:]
