import csv
import email
import email.policy
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import openpyxl
import pytest

from chainsheet.engine.commands.export import export
from chainsheet.engine.commands.init import TEMPLATES, about_template, init, missing_data, template_names
from chainsheet.engine.commands.options import Options
from chainsheet.engine.commands.run import run
from chainsheet.engine.commands.testing import run_tests
from chainsheet.engine.commands.validate import validate
from chainsheet.engine.xlsx.file_book import FileBook
from support.workbooks import assert_sound

MANUAL = Path(__file__).parents[3] / "docs" / "templates.md"


def made(folder, template):
    return init(folder / "book.xlsx", template=template).path


def ran(path, **values):
    return run(FileBook(path), options=Options(values))


def body(path, sheet):
    return list(openpyxl.load_workbook(path)[sheet].values)[1:]


def records(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("template", template_names())
def test_a_template_runs_at_once_and_passes_its_own_tests(tmp_path, template):
    path, about = made(tmp_path, template), about_template(template)
    assert [each for each in validate(FileBook(path)).problems if each.severity != "note"] == []
    results = run_tests(FileBook(path))
    assert results
    assert [result.differences for result in results if not result.passed] == []
    report = ran(path)
    assert (report.status, report.message) == ("ok", "")
    assert_sound(path)

    workbook = openpyxl.load_workbook(path)
    assert workbook.active.title == "Start here"
    assert ("ETL Tree" in workbook) == (template == "tour")
    for sheet in about.results:
        header, first, *_ = workbook[sheet].values
        assert (header, bool(first[0])) == (tuple(about.tables[sheet]), True)
    assert export(FileBook(path)) == (TEMPLATES / template / "workbook.toml").read_text(encoding="utf-8")
    assert f"| `{template}` | {about.summary} |" in MANUAL.read_text(encoding="utf-8")


def test_all_templates_fit_in_one_folder(tmp_path):
    folders = [{file.parent for file in missing_data(name, tmp_path)} for name in template_names()]
    assert len(folders) == 7
    assert set(Counter(folder for each in folders for folder in each).values()) == {1}


def test_the_tour_agrees_with_exact_arithmetic_and_its_chart_follows_the_table(tmp_path):
    path = made(tmp_path, "tour")
    known = {product["SKU"] for product in records(tmp_path / "lists" / "products.csv")}
    for period, rejected in (("2025-03", 4), ("2025-02", 1)):
        sales = Counter()
        for order in (order for file in tmp_path.glob(f"branches/* {period}.csv") for order in records(file)):
            quantity = int(order["Qty"] or 0)
            if order["Date"].startswith(period) and quantity and order["SKU"] in known:
                value = quantity * Decimal(order["Unit price"]) * Decimal("0.95" if quantity >= 12 else 1)
                sales[order["Branch"]] += value.quantize(Decimal("0.01"), ROUND_HALF_UP)
        ran(path, Period=period)
        expected = [(branch, pytest.approx(float(total), abs=1e-9)) for branch, total in sales.most_common()]
        assert [(row[0], row[2]) for row in body(path, "Report")] == expected
        assert len(body(path, "Rejected")) == rejected
        with zipfile.ZipFile(path) as archive:
            assert f"!$C$2:$C${len(sales) + 1}<" in archive.read("xl/charts/chart1.xml").decode()
        (tmp_path / "branches" / "Leeds 2025-02.csv").unlink(missing_ok=True)


def test_what_reconcile_leaves_over_explains_the_difference(tmp_path):
    path = made(tmp_path, "reconcile")
    bank, ledger = (
        sum(float(row["Amount"]) for row in records(tmp_path / "accounts" / f"{name}.csv"))
        for name in ("bank", "ledger")
    )
    counts = []
    for days in ("3", "0"):
        ran(path, Days=days)
        left = body(path, "Unmatched")
        assert sum(row[4] if row[0] == "Bank" else -row[4] for row in left) == pytest.approx(bank - ledger)
        counts.append(len(left))
    assert counts[0] == 4 < counts[1]


def test_each_team_gets_a_draft_of_its_own_rejects(tmp_path):
    ran(made(tmp_path, "validate-and-mail"))
    mails = [
        email.message_from_bytes(file.read_bytes(), policy=email.policy.default)
        for file in tmp_path.glob("drafts/*.eml")
    ]
    texts = {mail["To"]: mail.get_body(["plain"]).get_content() for mail in mails}
    assert {to: text.count("INV-") for to, text in texts.items()} == {"north@example.com": 2, "south@example.com": 2}


def test_the_api_template_loads_once_and_never_half(tmp_path):
    path = made(tmp_path, "api-to-database")
    assert [ran(path).status for _ in range(2)] == ["ok", "ok"]
    (tmp_path / "pages" / "orders-3.json").unlink()
    assert ran(path).status == "failed"
    with closing(sqlite3.connect(tmp_path / "orders.sqlite")) as database:
        assert database.execute("SELECT COUNT(*) FROM orders").fetchall() == [(21,)]


def test_the_loader_reports_a_failure_and_keeps_its_last_events(tmp_path):
    path = made(tmp_path, "loader")
    assert [ran(path).status, ran(path, Feed="feed/price.json").status] == ["ok", "failed"]
    assert len(body(path, "Events")) == 8
    assert {"success", "failed"} <= {value for row in body(path, "ETL Reports") for value in row}
