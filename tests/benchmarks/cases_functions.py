"""Every function on a million rows, beside the way that pandas users do the same.

Our side compiles the formula, works it out and looks for bad rows. Neither side reads or writes anything.
"""

import math
import re
from functools import cache, partial
from itertools import groupby
from string import ascii_uppercase

import numpy as np
import pandas as pd
import polars as pl
from harness import Case, Race
from rapidfuzz.distance import Levenshtein

from chainsheet.engine.formulas import compute, parse
from chainsheet.engine.formulas.registry import declared
from support.formulas import PlainScope

ROWS = 1_000_000
_PRODUCTS = 5_000


@cache
def table(size):
    chance = np.random.default_rng(1)
    start = np.datetime64("2024-01-01") + chance.integers(730, size=size)
    rows = pl.DataFrame(
        {
            "n": chance.integers(1, 20, size=size),
            "k": chance.integers(_PRODUCTS, size=size),
            "x": chance.integers(101, 20_000, size=size) / 100,
            "u": chance.uniform(0.01, 0.99, size=size),
            "a": start,
            "b": start + chance.integers(1, 900, size=size),
            "m": start.astype("datetime64[us]") + chance.integers(86_400, size=size) * 10**6,
        }
    )
    return rows.with_columns(
        sku=pl.format("P-{}", "k"),
        t=pl.format("order {}, item  {} ", pl.int_range(size), "k"),
        gaps=pl.when(pl.col("n") > 5).then("x"),
        digits=pl.col("x").cast(pl.String),
        commas=pl.col("x").cast(pl.String).str.replace(".", ",", literal=True),
        iso=pl.col("a").cast(pl.String),
        clock=pl.col("m").dt.to_string("%H:%M:%S"),
    )


PRODUCTS = pl.select(sku=pl.format("P-{}", pl.int_range(_PRODUCTS)), cost=pl.int_range(_PRODUCTS) / 7)
COSTS = PRODUCTS.to_pandas().set_index("sku")["cost"]
SOUNDS = str.maketrans(ascii_uppercase, "01230120022455012623010202")
GRADES = np.array(["low", "middle", "top"])


def days(column):
    return column.to_numpy().astype("datetime64[D]")


def months(d):
    return (d.b.dt.year - d.a.dt.year) * 12 + d.b.dt.month - d.a.dt.month


def days360(d):
    return months(d) * 30 + d.b.dt.day.clip(upper=30) - d.a.dt.day.clip(upper=30)


def growth(d):
    return (1 + d.u) ** d.n


def payment(d):
    return -d.x * growth(d) * d.u / (growth(d) - 1)


def by_sku(d, how):
    return d.groupby("sku").x.transform(how)


def soundex(text):
    letters = re.sub("[^A-Z]", "", text.upper())
    sounds = groupby((letters[0] + re.sub("[HW]", "", letters[1:])).translate(SOUNDS))
    return (letters[0] + "".join(sound for sound, _ in sounds)[1:].replace("0", "") + "000")[:4]


def line(d):
    return np.polyfit(d.u, d.x, 1)


# A formula, named by the function that it starts with, and pandas' way. Where pandas rounds halves
# another way, the values have none.
# fmt: off
RACES = {
    "IF([x] > 100, [x], [u])": lambda d: d.x.where(d.x > 100, d.u),
    'IFS([n] > 9, "top", [n] > 4, "middle", TRUE, "low")': lambda d: np.select([d.n > 9, d.n > 4], ["top", "middle"], "low"),
    "SWITCH([n], 1, 10, 2, 20, 0)": lambda d: d.n.map({1: 10, 2: 20}).fillna(0),
    "CHOOSE(MOD([n], 2) + 1, [x], [u])": lambda d: np.choose(d.n % 2, [d.x, d.u]),
    "IFERROR([x] / ([n] - 1), 0)": lambda d: (d.x / (d.n - 1)).replace(np.inf, 0),
    "IFNA(IF([n] > 5, [x], NA()), 0)": lambda d: d.x.where(d.n > 5).fillna(0),
    "COALESCE([gaps], [u])": lambda d: d.gaps.fillna(d.u),
    "LET(v, [x] * [n], v + v * [u])": lambda d: (v := d.x * d.n) + v * d.u,
    "AND([n] > 5, [x] < 50)": lambda d: (d.n > 5) & (d.x < 50),
    "OR([n] > 5, [x] < 50)": lambda d: (d.n > 5) | (d.x < 50),
    "XOR([n] > 5, [x] < 50)": lambda d: (d.n > 5) ^ (d.x < 50),
    "NOT([n] > 5)": lambda d: ~(d.n > 5),
    "ISBLANK([gaps])": lambda d: d.gaps.isna(),
    "ISNUMBER([digits])": lambda d: pd.to_numeric(d.digits, errors="coerce").notna(),
    "ISTEXT([sku])": lambda d: pd.to_numeric(d.sku, errors="coerce").isna(),
    "ISNONTEXT([sku])": lambda d: pd.to_numeric(d.sku, errors="coerce").notna(),
    "ISLOGICAL([n])": lambda d: d.n.map(pd.api.types.is_bool),
    **dict.fromkeys(["ISERROR(1 / ([n] - 1))", "ISERR(1 / ([n] - 1))"], lambda d: ~np.isfinite(1 / (d.n - 1))),
    "ISNA(IF([n] > 5, [x], NA()))": lambda d: d.x.where(d.n > 5).isna(),
    "ERROR.TYPE([x] / 0)": lambda d: np.where(np.isinf(d.x / 0), 2, 0),
    "ISEVEN([n])": lambda d: d.n % 2 == 0,
    "ISODD([n])": lambda d: d.n % 2 == 1,
    "N([gaps])": lambda d: d.gaps.fillna(0),
    "T([t])": lambda d: d.t.fillna(""),
    "TYPE([digits])": lambda d: np.where(pd.to_numeric(d.digits, errors="coerce").notna(), 1, 2),
    "ROUND([u], 2)": lambda d: d.u.round(2),
    "ROUNDUP([u], 2)": lambda d: np.ceil(d.u * 100) / 100,
    "ROUNDDOWN([u], 2)": lambda d: np.trunc(d.u * 100) / 100,
    "INT([x])": lambda d: np.floor(d.x),
    "MROUND([u], 0.05)": lambda d: (d.u / 0.05).round() * 0.05,
    **{f"{name}([x], 5)": lambda d: np.ceil(d.x / 5) * 5 for name in ("CEILING", "CEILING.MATH", "CEILING.PRECISE")},
    **{f"{name}([x], 5)": lambda d: np.floor(d.x / 5) * 5 for name in ("FLOOR", "FLOOR.MATH", "FLOOR.PRECISE")},
    "EVEN([x])": lambda d: np.ceil(d.x.abs() / 2) * 2 * np.sign(d.x),
    "ODD([x])": lambda d: (np.ceil((d.x.abs() + 1) / 2) * 2 - 1) * np.sign(d.x),
    **{f"{name}([u])": lambda d, how=how: how(d.u) for name, how in {
        "SQRT": np.sqrt, "EXP": np.exp, "LN": np.log, "LOG10": np.log10, "SIN": np.sin, "COS": np.cos, "TAN": np.tan,
        "ASIN": np.arcsin, "ACOS": np.arccos, "ATAN": np.arctan, "SINH": np.sinh, "COSH": np.cosh, "TANH": np.tanh,
        "ASINH": np.arcsinh, "ATANH": np.arctanh, "DEGREES": np.degrees, "RADIANS": np.radians, "ABS": np.abs,
        "SIGN": np.sign,
    }.items()},
    "ACOSH([x])": lambda d: np.arccosh(d.x),
    "POWER([x], [u])": lambda d: d.x**d.u,
    "LOG([x], 2)": lambda d: np.log2(d.x),
    "ATAN2([x], [u])": lambda d: np.arctan2(d.u, d.x),
    "MOD([x], [n])": lambda d: d.x % d.n,
    "QUOTIENT([k], [n])": lambda d: d.k // d.n,
    "GCD([k], [n])": lambda d: np.gcd(d.k, d.n),
    "LCM([k], [n])": lambda d: np.lcm(d.k, d.n),
    "FACT([n])": lambda d: d.n.map(math.factorial),
    "COMBIN(20, [n])": lambda d: d.n.map(partial(math.comb, 20)),
    "PERMUT(20, [n])": lambda d: d.n.map(partial(math.perm, 20)),
    "RAND() < 1": lambda d: np.random.default_rng().random(len(d)) < 1,
    "RANDBETWEEN(1, 6) < 7": lambda d: np.random.default_rng().integers(1, 7, len(d)) < 7,
    "LEFT([t], 8)": lambda d: d.t.str[:8],
    "RIGHT([t], 8)": lambda d: d.t.str[-8:],
    "MID([t], 3, 8)": lambda d: d.t.str[2:10],
    "LEN([t])": lambda d: d.t.str.len(),
    "UPPER([t])": lambda d: d.t.str.upper(),
    "LOWER([sku])": lambda d: d.sku.str.lower(),
    "PROPER([t])": lambda d: d.t.str.title(),
    "TRIM([t])": lambda d: d.t.str.strip().str.replace(" {2,}", " ", regex=True),
    "CLEAN([t])": lambda d: d.t.str.replace(r"[\x00-\x1f]", "", regex=True),
    "EXACT([t], [sku])": lambda d: d.t == d.sku,
    'REPT("ab", [n])': lambda d: pd.Series("ab", d.index).str.repeat(d.n),
    'REPLACE([t], 3, 2, "-")': lambda d: d.t.str.slice_replace(2, 4, "-"),
    'SUBSTITUTE([t], "item", "line")': lambda d: d.t.str.replace("item", "line"),
    'CONCAT([sku], "-", [n])': lambda d: d.sku + "-" + d.n.astype(str),
    'TEXTJOIN("-", TRUE, [sku], [t])': lambda d: d.sku.str.cat(d.t, sep="-"),
    **dict.fromkeys(["CHAR([n] + 64)", "UNICHAR([n] + 64)"], lambda d: (d.n + 64).map(chr)),
    **dict.fromkeys(["CODE([t])", "UNICODE([t])"], lambda d: d.t.str[0].map(ord)),
    "EDITDISTANCE([sku], [digits])": lambda d: list(map(Levenshtein.distance, d.sku, d.digits, strict=True)),
    "SOUNDEX([t])": lambda d: d.t.map(soundex),
    'FIND(",", [t])': lambda d: d.t.str.find(",") + 1,
    'SEARCH("ITEM", [t])': lambda d: d.t.str.lower().str.find("item") + 1,
    'TEXTBEFORE([t], ",")': lambda d: d.t.str.split(",", n=1).str[0],
    'TEXTAFTER([t], ",")': lambda d: d.t.str.split(",", n=1).str[1],
    'TEXTSPLIT([t], ",")': lambda d: d.t.str.split(","),
    r'REGEXTEST([t], "\d5,")': lambda d: d.t.str.contains(r"\d5,"),
    r'REGEXEXTRACT([t], "\d+")': lambda d: d.t.str.extract(r"(\d+)")[0],
    r'REGEXREPLACE([t], "\d+", "#")': lambda d: d.t.str.replace(r"\d+", "#", regex=True),
    **dict.fromkeys(['TEXT([x], "#,##0.00")', "FIXED([x])"], lambda d: d.x.map("{:,.2f}".format)),
    'TEXT([a], "yyyy-mm")': lambda d: d.a.dt.strftime("%Y-%m"),
    "DOLLAR([x])": lambda d: d.x.map("${:,.2f}".format),
    "VALUE([digits])": lambda d: pd.to_numeric(d.digits),
    'NUMBERVALUE([commas], ",", ".")': lambda d: pd.to_numeric(d.commas.str.replace(".", "").str.replace(",", ".")),
    "DATE(2025, 3, [n])": lambda d: pd.to_datetime(pd.DataFrame({"year": 2025, "month": 3, "day": d.n})),
    "TIME([n], 30, 0)": lambda d: pd.to_datetime(d.n * 3600 + 1800, unit="s").dt.time,
    "DATEVALUE([iso])": lambda d: pd.to_datetime(d.iso),
    "TIMEVALUE([clock])": lambda d: pd.to_datetime(d.clock, format="%H:%M:%S").dt.time,
    **{f"{name}([m])": lambda d, name=name: getattr(d.m.dt, name.lower())
       for name in ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND")},
    "ISOWEEKNUM([a])": lambda d: d.a.dt.isocalendar().week,
    "WEEKDAY([a], 3)": lambda d: d.a.dt.weekday,
    "WEEKNUM([a], 2)": lambda d: (d.a.dt.dayofyear - d.a.dt.weekday + 12) // 7,
    "EDATE([a], 3)": lambda d: d.a + pd.DateOffset(months=3),
    "EOMONTH([a], 0)": lambda d: d.a + pd.offsets.MonthEnd(0),
    "DAYS([b], [a])": lambda d: (d.b - d.a).dt.days,
    'DATEDIF([a], [b], "M")': lambda d: months(d) - (d.b.dt.day < d.a.dt.day),
    "DAYS360([a], [b], TRUE)": days360,
    "YEARFRAC([a], [b], 4)": lambda d: days360(d) / 360,
    "NETWORKDAYS([a], [b])": lambda d: np.busday_count(days(d.a), days(d.b) + 1),
    "WORKDAY([a], [n])": lambda d: np.busday_offset(days(d.a), d.n, roll="backward"),
    "SUM([x])": lambda d: d.x.sum(),
    "AVERAGE([x])": lambda d: d.x.mean(),
    "SUMSQ([x])": lambda d: (d.x**2).sum(),
    "SUMPRODUCT([x], [n])": lambda d: (d.x * d.n).sum(),
    "PRODUCT([u])": lambda d: d.u.prod(),
    **dict.fromkeys(["COUNT([gaps])", "COUNTA([gaps])"], lambda d: d.gaps.count()),
    "COUNTBLANK([gaps])": lambda d: d.gaps.isna().sum(),
    "COUNTDISTINCT([sku])": lambda d: d.sku.nunique(),
    "ROWS()": len,
    "MAX([x])": lambda d: d.x.max(),
    "MIN([@x], [@n])": lambda d: d[["x", "n"]].min(axis=1),
    "FIRST([gaps], TRUE)": lambda d: d.gaps.dropna().iloc[0],
    "LAST([gaps], TRUE)": lambda d: d.gaps.dropna().iloc[-1],
    "STDEV.S([x])": lambda d: d.x.std(),
    "STDEV.P([x])": lambda d: d.x.std(ddof=0),
    "VAR.S([x])": lambda d: d.x.var(),
    "VAR.P([x])": lambda d: d.x.var(ddof=0),
    "AVEDEV([x])": lambda d: (d.x - d.x.mean()).abs().mean(),
    "DEVSQ([x])": lambda d: ((d.x - d.x.mean()) ** 2).sum(),
    "GEOMEAN([x])": lambda d: np.exp(np.log(d.x).mean()),
    "MEDIAN([x])": lambda d: d.x.median(),
    "MODE([n])": lambda d: d.n.value_counts().idxmax(),
    "LARGE([x], 3)": lambda d: d.x.nlargest(3).iloc[-1],
    "SMALL([x], 3)": lambda d: d.x.nsmallest(3).iloc[-1],
    "PERCENTILE.INC([x], 0.9)": lambda d: d.x.quantile(0.9),
    "CORREL([x], [u])": lambda d: d.x.corr(d.u),
    "SLOPE([x], [u])": lambda d: line(d)[0],
    "INTERCEPT([x], [u])": lambda d: line(d)[1],
    "COUNTIF([sku], [@sku])": lambda d: by_sku(d, "size"),
    "SUMIF([sku], [@sku], [x])": lambda d: by_sku(d, "sum"),
    'SUMIFS([x], [a], "<=" & [@a])': lambda d: d.a.map(d.groupby("a").x.sum().cumsum()),
    "AVERAGEIF([sku], [@sku], [x])": lambda d: by_sku(d, "mean"),
    "MAXIFS([x], [sku], [@sku])": lambda d: by_sku(d, "max"),
    "XLOOKUP([sku], Products[sku], Products[cost])": lambda d: d.sku.map(COSTS),
    **dict.fromkeys(["XMATCH([sku], Products[sku])", "MATCH([sku], Products[sku], 0)"], lambda d: COSTS.index.get_indexer(d.sku) + 1),
    **dict.fromkeys(['LOOKUP([n], {0, 5, 10}, {"low", "middle", "top"})', 'VLOOKUP([n], {0, "low"; 5, "middle"; 10, "top"}, 2)'],
                    lambda d: pd.cut(d.n, [0, 5, 10, np.inf], right=False, labels=GRADES).astype(str)),
    "INDEX(Products[cost], [k] + 1)": lambda d: COSTS.iloc[d.k],
    "ROW()": lambda d: np.arange(1, len(d) + 1),
    "OCCURRENCE([sku])": lambda d: d.groupby("sku").cumcount() + 1,
    "PREVIOUS([x])": lambda d: d.x.shift(),
    "NEXT([x])": lambda d: d.x.shift(-1),
    "RUNNINGTOTAL([x])": lambda d: d.x.cumsum(),
    "RUNNINGAVERAGE([x])": lambda d: d.x.expanding().mean(),
    "RUNNINGMAX([x])": lambda d: d.x.cummax(),
    "RUNNINGMIN([x])": lambda d: d.x.cummin(),
    "RANK([x])": lambda d: d.x.rank(method="min", ascending=False),
    "DENSERANK([x])": lambda d: d.x.rank(method="dense", ascending=False),
    "PMT([u], [n], [x])": payment,
    "FV([u], [n], [x])": lambda d: -d.x * (growth(d) - 1) / d.u,
    "PV([u], [n], [x])": lambda d: -d.x * (1 - 1 / growth(d)) / d.u,
    "NPER([u], -200, [x])": lambda d: -np.log(1 - d.x * d.u / 200) / np.log(1 + d.u),
    "IPMT([u], [n], [n], [x])": lambda d: payment(d) * d.u / (1 + d.u),
    "NPV(0.00001, [x])": lambda d: (d.x / 1.00001 ** np.arange(1, len(d) + 1)).sum(),
    "SLN([x], [u], [n])": lambda d: (d.x - d.u) / d.n,
    "[x] * [n] + [u]": lambda d: d.x * d.n + d.u,
    '[sku] = "p-7"': lambda d: d.sku.str.lower() == "p-7",
    "[sku] & [x]": lambda d: d.sku + d.x.map("{:.15g}".format),
}
# fmt: on
_CONSTANT = {"TRUE", "FALSE", "NA", "PI", "TODAY", "NOW"}


def _ours(formula, rows):
    computed = compute(rows.lazy(), parse(formula), PlainScope(steps={"Products": PRODUCTS}))
    bad = [fault.where for fault in computed.faults("result")]
    result = computed.rows.select(computed.value, *bad).collect(engine="streaming")
    assert not any(flags.any() for flags in result.get_columns()[1:]), formula
    return result.to_series()


def _theirs(peer, frame):
    """An aggregate is put on every row, as a Calculate step does."""
    answer = peer(frame)
    return pd.Series(answer, frame.index) if np.isscalar(answer) else answer


def _check(ours, theirs):
    theirs = np.broadcast_to(np.asarray(theirs), len(ours))
    if ours.dtype.is_numeric():
        np.testing.assert_allclose(ours.to_numpy(), theirs.astype(float), rtol=1e-7, atol=1e-9)
    else:
        assert ours.to_list() == (theirs.astype("datetime64[D]") if ours.dtype == pl.Date else theirs).tolist()


def _prepare(formula, peer, folder, scale):
    rows = table(max(int(ROWS * scale), 100))
    frame = _in_pandas(rows.height)
    return Race(partial(_ours, formula, rows), partial(_theirs, peer, frame), _check)


@cache
def _in_pandas(size):
    return table(size).to_pandas()


def cases():
    """Functions that share their code, such as SUMIF and SUMIFS, share a case. Constants need none."""
    functions = declared()
    raced = {functions[name].build for formula in RACES if (name := formula.partition("(")[0]) in functions}
    unraced = {name for name, function in functions.items() if function.build not in raced} - _CONSTANT
    assert not unraced, f"no benchmark for {sorted(unraced)}"
    return [Case(formula, "pandas", partial(_prepare, formula, peer), 1) for formula, peer in RACES.items()]
