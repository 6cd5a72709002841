"""An analyst's monthly jobs, as short chains with no SQL or Python step."""

import csv
import shutil
from decimal import Decimal, InvalidOperation

import openpyxl

from support import needs
from support.chains import run_chain

BRANCH_WORKBOOKS = """
Products | Read file | | products.csv
Sales | Read file | | branches/* ${Period}.xls*
 | | sheet | Sales
 | | header | SKU
 | | aliases | Quantity = Qty
 | | locale | en-GB
 | | file column | File
 | | row column | Row
 | Clean text | | SKU
 | | pad to | 5
 | Filter | | NOT(ISBLANK([SKU]))
Dated | Filter | | TEXT([Date], "yyyy-mm") = Period
 | Calculate | [Branch] | TEXTBEFORE([File], " ")
 | | [Value] | ROUND([Qty] * [Unit price], 2)
 | Lookup | with | Products
 | | on | SKU
 | | take | Category
 | | if missing | Unmapped
 | Group | by | Branch, Category
 | | [Lines] | ROWS()
 | | [Qty] | SUM([Qty])
 | | [Sales] | SUM([Value])
 | Sort | | Branch, Category
 | Write sheet | | Report
 | Convert | [Date] | date | Dated.false
 | Select | | File, Row, Date, SKU
 | Write sheet | | Late
"""

BUDGET_UNPIVOT = """
 | Read file | | budget.xlsx
 | | zeros | -
 | | total row | keep
 | Unpivot | except | Department, Account
 | | name | Month
 | | value | Budget, Forecast
Pounds | Calculate | [Budget] | IF(ISBLANK([Budget]), "", ROUND([Budget] * 1000, 0))
 | | [Forecast] | IF(ISBLANK([Forecast]), "", ROUND([Forecast] * 1000, 0))
 | | [Variance] | IF(OR(ISBLANK([Budget]), ISBLANK([Forecast])), "", [Forecast] - [Budget])
Control | Filter | | AND([Department] = "Grand total", LEFT([Month]) = "Q")
 | Filter | | AND(NOT(ISBLANK([Account])), LEFT([Month]) <> "Q") | Pounds
 | Check | [Budget differs from the grand total] | SUM([Budget]) = SUM(Control[Budget])
 | | [Forecast differs from the grand total] | SUM([Forecast]) = SUM(Control[Forecast])
 | Convert | [Month] | date
 | Split column | | Account
 | | at | " - "
 | | into | Account, Account name
 | Write sheet | | Report
"""

BANK_RECONCILIATION = r"""
 | Read file | | ledger.xlsx
 | | [Invoice] | text
Ledger | Calculate | [Ledger amount] | ROUND([Debit] - [Credit], 2)
 | Read file | | bank.csv
 | | locale | de-DE
 | | keep | Anfangssaldo, Endsaldo
 | Check | [The statement does not add up] | ROUND(FIRST([Anfangssaldo]) + SUM([Betrag]), 2) = FIRST([Endsaldo])
 | Rename | [Buchungstag] | Bank date
 | | [Betrag] | Bank amount
 | Calculate | [Bank line] | ROW()
 | | [Invoice] | IFERROR(REGEXEXTRACT([Verwendungszweck], "(?i)RE\W?(\d{4})", 2), "")
First | Match | with | Ledger
 | | on | Invoice
By invoice | Calculate | [Status] | IF([Bank amount] = [Ledger amount], "Matched by invoice", "Amount differs")
Second | Match | with | First.right only | First.left only
 | | on | Bank amount = Ledger amount, Bank date = Date
 | | [Bank date] | 3 days
By amount | Set fields | [Status] | Matched by amount and date
Bank only | Set fields | [Status] | Bank only | Second.left only
Ledger only | Set fields | [Status] | Ledger only | Second.right only
 | Calculate | [Difference] | ROUND([Bank amount] - [Ledger amount], 2) | By invoice, By amount, Bank only, Ledger only
 | Sort | | Bank line
 | Select | | Bank line, Bank date, Bank amount, Entry, Ledger amount, Difference, Status
 | Write sheet | | Report
"""


def comparable(value):
    """Codes with leading zeros stay text, and so must have been written as text."""
    text = "" if value is None else str(value).removesuffix(" 00:00:00")
    try:
        return text if text[:1] == "0" and text[1:2].isdigit() else Decimal(text)
    except InvalidOperation:
        return text


def job(name, tmp_path):
    folder = needs.corpus() / "jobs" / name
    for file in (folder / "input").rglob("*.*"):
        copy = tmp_path / file.relative_to(folder / "input")
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(file, copy)
    return folder


def assert_sheet(ran, sheet, expected):
    assert ran.status == "ok", ran.report.message
    with expected.open(encoding="utf-8", newline="") as file:
        ours, theirs = ([list(map(comparable, row)) for row in rows] for rows in (ran.sheet(sheet), csv.reader(file)))
    assert ours == theirs


def test_branch_workbooks(tmp_path):
    folder = job("branch-workbooks", tmp_path)
    ran = run_chain(tmp_path, BRANCH_WORKBOOKS, parameters={"Period": "2025-03"})
    assert_sheet(ran, "Report", folder / "expected.csv")
    assert_sheet(ran, "Late", folder / "expected-out-of-period.csv")
    assert any("Derby" in note for note in ran.step("Sales").notes)


def test_budget_unpivot(tmp_path):
    folder = job("budget-unpivot", tmp_path)
    assert_sheet(run_chain(tmp_path, BUDGET_UNPIVOT), "Report", folder / "expected.csv")


def test_a_budget_that_does_not_add_up_stops(tmp_path):
    job("budget-unpivot", tmp_path)
    book = openpyxl.load_workbook(tmp_path / "budget.xlsx", data_only=True)
    book.active["C6"] = 41
    book.save(tmp_path / "budget.xlsx")
    assert "Budget differs from the grand total" in run_chain(tmp_path, BUDGET_UNPIVOT).report.message


def test_bank_reconciliation(tmp_path):
    folder = job("bank-reconciliation", tmp_path)
    assert_sheet(run_chain(tmp_path, BANK_RECONCILIATION), "Report", folder / "expected.csv")


def test_a_statement_that_does_not_add_up_stops(tmp_path):
    job("bank-reconciliation", tmp_path)
    statement = tmp_path / "bank.csv"
    statement.write_bytes(statement.read_bytes().replace(b"11.985,30", b"11.985,31"))
    assert "The statement does not add up" in run_chain(tmp_path, BANK_RECONCILIATION).report.message
