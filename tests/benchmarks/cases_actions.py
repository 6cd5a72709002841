"""Every transformation on a million rows, beside the way that pandas users do the same."""

import hashlib
import json
import sqlite3
from datetime import date, timedelta
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
from harness import Case, Race, step_runner
from rapidfuzz import distance, process

from support.chains import book_with
from support.transformations import SETTINGS

ROWS = 1_000_000
_TRANSPOSED_ROWS = 5_000
_PRODUCTS = 5_000
_START = np.datetime64("2024-01-01")


@cache
def sales(size):
    chance = np.random.default_rng(1)
    number = pl.col("No")
    return pl.DataFrame(
        {
            "No": np.arange(size),
            "Product": chance.integers(_PRODUCTS, size=size),
            "Shop": chance.integers(50, size=size),
            "Qty": chance.integers(1, 20, size=size),
            "Price": chance.integers(50, 20_000, size=size) / 100,
            "Day": _START + chance.integers(730, size=size),
        }
    ).with_columns(
        SKU=pl.format("P-{}", "Product"),
        Branch=pl.format("Branch {}", "Shop"),
        Note=pl.format(" order {}, item  {}", number, "Product"),
        Gaps=pl.when(number % 3 == 0).then("Qty"),
        Boss=pl.when(number > 0).then((number - 1) // 10),
        Digits=pl.col("Qty").cast(pl.String),
        Json=pl.struct("Qty", "Price").struct.json_encode(),
        Record=pl.struct("Qty", "Price"),
        List=pl.concat_list("Qty", "Shop"),
    )


def products(_):
    number = pl.int_range(_PRODUCTS)
    return pl.select(SKU=pl.format("P-{}", number), Cost=number / 7)


def rates(_):
    return pl.DataFrame({"Day": _START + np.arange(0, 730, 7)}).with_columns(Rate=pl.int_range(pl.len()) / 100)


def bands(_):
    return pl.select(Low=pl.int_range(201) * 1.0, High=pl.int_range(201) + 1.0, Band=pl.int_range(201))


def earlier(size):
    return sales(size).select("No", "SKU", pl.col("Qty") + (pl.col("No") % 100 == 0), "Price")[size // 100 :]


def ledger(size):
    return sales(size).select("SKU", "Price", Entry="No").reverse()


def _compare(new, old):
    both = new.merge(old, on="No", how="outer", suffixes=("", " old"), indicator=True)
    differs = np.logical_or.reduce([both[name] != both[f"{name} old"] for name in ("SKU", "Qty", "Price")])
    kinds = [both["_merge"] == "left_only", both["_merge"] == "right_only", differs]
    return both.assign(Change=np.select(kinds, ["added", "removed", "changed"], "same"))


def _match(left, right):
    left, right = (side.assign(Turn=side.groupby(["SKU", "Price"]).cumcount()) for side in (left, right))
    return left.merge(right, on=["SKU", "Price", "Turn"])


def _fuzzy(rows, other):
    choices = other["SKU"].tolist()
    scorer = distance.Levenshtein.normalized_similarity
    best = {
        text: process.extractOne(text, choices, scorer=scorer, score_cutoff=0.8)[0] for text in rows["SKU"].unique()
    }
    return rows.assign(Match=rows["SKU"].map(best)).merge(other, left_on="Match", right_on="SKU", how="left")


def _hierarchy(rows):
    rows = rows.assign(Level=1, Top=rows["No"], Path=rows["No"].astype(str))
    parents, above = rows.set_index("No")["Boss"], rows["Boss"]
    while (going := above.notna()).any():
        rows["Level"] += going
        rows.loc[going, "Top"] = above[going].astype(int)
        rows.loc[going, "Path"] = above[going].astype(int).astype(str) + " > " + rows.loc[going, "Path"]
        above = above.map(parents)
    return rows.assign(Leaf=~rows["No"].isin(rows["Boss"]))


def _in_range(rows, other):
    places = pd.IntervalIndex.from_arrays(other["Low"], other["High"], closed="left").get_indexer(rows["Price"])
    return rows.join(other.iloc[places].reset_index(drop=True))


def _sql(rows):
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("Input", database, index=False)
        return pd.read_sql(_QUERY, database)


def _checked(rows):
    assert rows["Qty"].sum() > 0
    return rows


def _expected(rows):
    assert {"SKU", "Qty"} <= set(rows) and rows["Qty"].dtype.kind in "if"
    return rows


_QUERY = "SELECT SKU, SUM(Qty) AS Qty FROM Input GROUP BY SKU ORDER BY SKU"
_PLAIN = "No SKU Branch Qty Price Day"

JOBS = {
    # name: columns of the input, settings, the second input, and the same job in pandas
    "Append": (
        "No SKU Qty Price",
        ["with: Other", "source: From"],
        earlier,
        lambda d, o: pd.concat([d.assign(From="Input"), o.assign(From="Other")]),
    ),
    "Bin": (
        _PLAIN,
        ["Price", "edges: 10, 50, 100"],
        None,
        lambda d: d.assign(Band=pd.cut(d["Price"], [-np.inf, 10, 50, 100, np.inf], right=False)),
    ),
    "Calculate": (
        _PLAIN,
        ["[Value]: ROUND([Qty] * [Price], 2)"],
        None,
        lambda d: d.assign(Value=(d["Qty"] * d["Price"]).round(2)),
    ),
    "Check": (_PLAIN, ["[No sales]: SUM([Qty]) > 0"], None, _checked),
    "Clean text": (
        "No Note",
        ["Note"],
        None,
        lambda d: d.assign(Note=d["Note"].str.replace(r"\s+", " ", regex=True).str.strip()),
    ),
    "Compare": ("No SKU Qty Price", ["with: Other", "on: No"], earlier, _compare),
    "Convert": ("No Digits", ["[Digits]: whole number"], None, lambda d: d.assign(Digits=pd.to_numeric(d["Digits"]))),
    "Distinct": (_PLAIN, ["SKU, Branch"], None, lambda d: d.drop_duplicates(["SKU", "Branch"])),
    "Distribute": (_PLAIN, ["2"], None, lambda d: pd.concat([d.iloc[0::2], d.iloc[1::2]])),
    "Drop": (_PLAIN, ["Day"], None, lambda d: d.drop(columns="Day")),
    "Expand lists": ("No SKU List", ["List"], None, lambda d: d.explode("List")),
    "Expect columns": (_PLAIN, ["SKU", "[Qty]: number"], None, _expected),
    "Extract text": (
        "No Note",
        ["Note", r"pattern: order (\d+)", "into: Order"],
        None,
        lambda d: d.assign(Order=d["Note"].str.extract(r"order (\d+)")[0]),
    ),
    "Fill blanks": ("No Gaps", ["0"], None, lambda d: d.fillna(0)),
    "Fill down": ("No Gaps", ["Gaps"], None, lambda d: d.assign(Gaps=d["Gaps"].ffill())),
    "Filter": (_PLAIN, ["[Qty] > 10"], None, lambda d: d[d["Qty"] > 10]),
    "Flatten": (
        "No Record",
        ["Record"],
        None,
        lambda d: d.drop(columns="Record").join(pd.DataFrame(d["Record"].tolist())),
    ),
    "Fuzzy match": ("No SKU", ["with: Other", "on: SKU"], products, _fuzzy),
    "Group": (
        _PLAIN,
        ["by: SKU", "[Qty]: SUM([Qty])", "[Price]: AVERAGE([Price])"],
        None,
        lambda d: d.groupby("SKU", sort=False).agg({"Qty": "sum", "Price": "mean"}),
    ),
    "Hash": (
        "No SKU",
        [],
        None,
        lambda d: d.assign(
            Hash=(d["No"].astype(str) + "\x1f" + d["SKU"]).map(lambda text: hashlib.sha256(text.encode()).hexdigest())
        ),
    ),
    "Hierarchy": ("No Boss", ["No", "parent: Boss"], None, _hierarchy),
    "Join": (_PLAIN, ["with: Other", "on: SKU"], products, lambda d, o: d.merge(o, on="SKU", how="left")),
    "Join, on a range": (_PLAIN, ["with: Other", "on: Price >= Low, Price < High"], bands, _in_range),
    "Keep first": (_PLAIN, ["3", "by: SKU"], None, lambda d: d.groupby("SKU").head(3)),
    "Keep last": (_PLAIN, ["3", "by: SKU"], None, lambda d: d.groupby("SKU").tail(3)),
    "Lookup": (
        _PLAIN,
        ["with: Other", "on: SKU"],
        products,
        lambda d, o: d.merge(o, on="SKU", how="left", validate="m:1"),
    ),
    "Lookup nearest": (
        _PLAIN,
        ["with: Other", "nearest: Day", "take: Rate"],
        rates,
        lambda d, o: pd.merge_asof(d.sort_values("Day"), o, on="Day").sort_values("No"),
    ),
    "Map values": (
        _PLAIN,
        ["Branch", "[Branch 1]: York", "[Branch 2]: Hull"],
        None,
        lambda d: d.assign(Branch=d["Branch"].replace({"Branch 1": "York", "Branch 2": "Hull"})),
    ),
    "Match": (_PLAIN, ["with: Other", "on: SKU, Price"], ledger, _match),
    "Merge columns": (
        _PLAIN,
        ["Branch, SKU"],
        None,
        lambda d: d.assign(Merged=d["Branch"] + " " + d["SKU"]).drop(columns=["Branch", "SKU"]),
    ),
    "Nest": (_PLAIN, ["Qty", "into: All", "by: SKU"], None, lambda d: d.groupby("SKU", sort=False)["Qty"].agg(list)),
    "Parse JSON": (
        "No Json",
        ["Json"],
        None,
        lambda d: d.drop(columns="Json").join(pd.json_normalize(d["Json"].map(json.loads).tolist())),
    ),
    "Pivot": (
        _PLAIN,
        ["Branch", "by: SKU", "[Total]: SUM([Qty])"],
        None,
        lambda d: d.pivot_table("Qty", "SKU", "Branch", "sum"),
    ),
    "Profile": (_PLAIN, [], None, lambda d: d.describe(include="all").T.assign(Distinct=d.nunique())),
    "Promote headers": (
        "SKU Digits",
        [],
        None,
        lambda d: d.iloc[1:].assign(Digits=pd.to_numeric(d["Digits"].iloc[1:])).set_axis(d.iloc[0], axis=1),
    ),
    "Rename": (_PLAIN, ["[Qty]: Quantity"], None, lambda d: d.rename(columns={"Qty": "Quantity"})),
    "Replace": (
        "No Note",
        ["Note", "find: item", "with: line"],
        None,
        lambda d: d.assign(Note=d["Note"].str.replace("item", "line")),
    ),
    "Row number": (_PLAIN, ["by: SKU"], None, lambda d: d.assign(Row=d.groupby("SKU").cumcount() + 1)),
    "SQL": ("SKU Qty", [_QUERY], None, _sql),
    "Sample": ("No SKU Branch Price Day", ["10%"], None, lambda d: d.sample(frac=0.1, random_state=1).sort_index()),
    "Select": (_PLAIN, ["SKU, Qty"], None, lambda d: d[["SKU", "Qty"]]),
    "Set fields": (_PLAIN, ["[Label]: ${Branch} ${SKU}"], None, lambda d: d.assign(Label=d["Branch"] + " " + d["SKU"])),
    "Sort": (
        _PLAIN,
        ["Branch, Price desc"],
        None,
        lambda d: d.sort_values(
            ["Branch", "Price"], ascending=[True, False], key=lambda s: s.str.lower() if s.name == "Branch" else s
        ),
    ),
    "Split column": (
        "No Note",
        ["Note", "into: A, B"],
        None,
        lambda d: d[["No"]].join(d["Note"].str.split(",", n=1, expand=True).apply(lambda s: s.str.strip())),
    ),
    "Split to rows": (
        "No Note",
        ["Note"],
        None,
        lambda d: d.assign(Note=d["Note"].str.split(",")).explode("Note").assign(Note=lambda e: e["Note"].str.strip()),
    ),
    "Switch": (_PLAIN, ["[Many]: [Qty] > 10"], None, lambda d: pd.concat([d[d["Qty"] > 10], d[d["Qty"] <= 10]])),
    "Transpose": ("No Qty Price", [], None, lambda d: d.set_index("No").T),
    "Unpivot": (
        _PLAIN,
        ["Qty, Price"],
        None,
        lambda d: d.melt(["No", "SKU", "Branch", "Day"], ignore_index=False).sort_index(kind="stable"),
    ),
    "Validate": (
        _PLAIN,
        ["[No quantity]: [Qty] > 0", "[Too dear]: [Price] < 1000"],
        None,
        lambda d: d[(d["Qty"] > 0) & (d["Price"] < 1000)],
    ),
    "Window": (
        _PLAIN,
        ["by: SKU", "[Share]: [Qty] / SUM([Qty])", "[So far]: RUNNINGTOTAL([Qty])"],
        None,
        lambda d: d.assign(
            Share=d["Qty"] / d.groupby("SKU")["Qty"].transform("sum"), Far=d.groupby("SKU")["Qty"].cumsum()
        ),
    ),
}

EXITS = {"Distribute": "It.1, It.2", "Switch": "It.Many, It.other"}


def job(name, scale):
    """The rows, the settings, the second inputs, and the same work in pandas."""
    columns, settings, second, in_pandas = JOBS[name]
    size = max(int((_TRANSPOSED_ROWS if name == "Transpose" else ROWS) * scale), 100)
    rows, tables = sales(size).select(columns.split()), {"Other": second(size)} if second else {}
    pairs = [setting.split(": ", 1) if ": " in setting else ("", setting) for setting in settings]
    return rows, pairs, tables, in_pandas


def _race(name, folder, scale):
    rows, pairs, tables, in_pandas = job(name, scale)
    ours = step_runner(folder, name.partition(",")[0], pairs, rows, tables)
    if name in EXITS:
        # These have no main exit, so the workbook is made again with a step that gathers the others.
        book_with(folder, [["It", name, *pairs[0]], [None, "Finish", None, None, EXITS[name]]], tables={"Rows": rows})
    return Race(ours, partial(in_pandas, *(table.to_pandas() for table in (rows, *tables.values()))), agree)


def agree(ours, theirs):
    """As many rows, and the same total in each column of numbers that both have."""
    assert len(ours) == len(theirs)
    theirs = pd.DataFrame(theirs)
    for name in {"Qty", "Gaps", "Cost", "Rate", "Band", "Level", "Row", "Share", "Entry"} & {*ours.columns} & {*theirs}:
        if ours[name].dtype.is_numeric():
            assert np.isclose(ours[name].sum(), theirs[name].sum()), name


def _sequence_race(folder, scale):
    size = max(int(ROWS * scale), 100)
    ours = step_runner(folder, "Sequence", [("", str(size)), ("into", "Row")], None)
    return Race(ours, lambda: pd.DataFrame({"Row": range(1, size + 1)}), agree)


def _calendar_race(folder, scale):
    last = date(1900, 1, 1) + timedelta(max(int(ROWS * scale), 100))
    ours = step_runner(folder, "Calendar", [("from", "1900-01-01"), ("to", str(last))], None)
    return Race(ours, lambda: pd.DataFrame({"Date": pd.date_range("1900-01-01", last, unit="s")}), agree)


def cases():
    races = {name: partial(_race, name) for name in JOBS} | {"Sequence": _sequence_race, "Calendar": _calendar_race}
    unraced = set(SETTINGS) - set(races)
    assert not unraced, f"no benchmark for {sorted(unraced)}"
    return [Case(name, "pandas", race, goal=1) for name, race in races.items()]
