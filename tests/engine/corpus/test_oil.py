"""Daily Brent prices, averaged by month, against the publisher's own monthly figures."""

import csv

from support import needs
from support.chains import command_line, make_book, sheet_rows


def test_monthly_averages_round_as_excel_does(tmp_path):
    oil = needs.corpus() / "oil"
    chain = f"""
        | Read file | | {oil / "brent-daily.csv"}
        | Calculate | [Month] | TEXT([Date], "yyyy-mm")
        | Group | by | Month
        | | [Price] | ROUND(AVERAGE([Price]), 2)
        | Write sheet | | Monthly
    """
    book = make_book(tmp_path / "oil.xlsx", {"Chain Brent": chain})
    assert command_line("run", book)[0] == 0
    ours = dict(sheet_rows(book, "Monthly")[1:])
    with (oil / "brent-monthly.csv").open() as file:
        published = {row["Date"][:7]: float(row["Price"]) for row in csv.DictReader(file)}
    assert (sum(ours[month] == price for month, price in published.items()), len(published)) == (465, 471)
