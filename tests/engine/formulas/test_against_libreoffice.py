"""Seeded random formulas, worked out on columns here and cell by cell by LibreOffice.

The values keep clear of what LibreOffice does otherwise than Excel: dates before 1901, true/false as
numbers, the last week of a year, and the codes of error values.
"""

import os
import random
import re
from datetime import date, time, timedelta

import polars as pl
import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

from support import needs
from support.formulas import answers

SEED = int(os.environ.get("CHAINSHEET_FUZZ", "1"))
HEIGHT = 24
NEWER = "CEILING.MATH|FLOOR.MATH|IFS|SWITCH|XOR|IFNA|CONCAT|TEXTJOIN|DAYS|ISOWEEKNUM|MAXIFS|MINIFS|UNICODE|RANK.AVG"
NEWER += "|STDEV.S|STDEV.P|VAR.S|PERCENTILE.EXC|QUARTILE.EXC|NUMBERVALUE"

# N is any number, I a small whole number, T a text, D a date and B a test. {x} is the whole column x.
SHAPES = {
    "N": """<N>+<N>; <N>-<N>; <N>*<N>; <N>/<N>; [x]^2; -[x]^2; <N>%; ROUND(<N>,<I>); ROUND([x]*[y],2); ROUNDUP([x],<I>)
        ROUNDDOWN([x]*100,0); TRUNC([y],1); INT([x]*100); MROUND(ABS([x]),0.05); CEILING([x],0.25); FLOOR([x],2)
        CEILING.MATH([x],2,1); FLOOR.MATH([x],0.5); EVEN([x]); ODD([x]); MOD([x],[n]); MOD([n],-3); QUOTIENT([x],[n])
        ABS(<N>); SIGN([x]); SQRT(<N>); LN(<N>); LOG([x],2); EXP([n]); ATAN2([x],[k]+1); GCD([k],12); LCM([k],4)
        FACT([k]); COMBIN(12,[k]); IF(<B>,<N>,<N>); IFERROR(<N>,-1); CHOOSE([k],10,[n],30); SWITCH([k],1,[n],2,[y]*2,0)
        IFS([x]>5,1,[x]>0,2); MAX([@x],[@y],0); MIN([@x],[@y]); SUM([@x],[@y],1); AVERAGE([@x],[@y])
        MEDIAN([@x],[@y],1)
        LEN(<T>); FIND("a",<T>); SEARCH("A?",[t]); SEARCH("b",[t],2); CODE([u]); VALUE([x]&""); YEAR(<D>); MONTH(<D>)
        DAY(<D>); WEEKDAY(<D>); WEEKDAY([d],3); WEEKDAY([d],14); WEEKNUM(DATE(2021,[k]+1,[n]+10))
        WEEKNUM(DATE(2019+[k],6,[n]),2); ISOWEEKNUM([d]); [e]-[d]
        DAYS([e],[d]); DAYS360([d],[e]); DAYS360([d],[e],TRUE); DATEDIF([d],[e],"Y"); DATEDIF([d],[e],"M")
        DATEDIF([d],[e],"YM"); YEARFRAC([d],[e]); YEARFRAC([d],[e],1); YEARFRAC([d],[e],3); YEARFRAC([d],[e],4)
        NETWORKDAYS([d],[e]); NETWORKDAYS([e],[d],S{d}); NETWORKDAYS.INTL([d],[e],7); NETWORKDAYS.INTL([d],[e],12)
        HOUR([d]+ABS([x])); MINUTE([k]/7); SECOND([k]/7); SUM({x}); AVERAGE({y}); MAX({x}); MIN({y}); COUNT({x})
        COUNTA({t})
        COUNTBLANK({x}); MEDIAN({x}); STDEV.S({x}); STDEV.P({y}); VAR.S({x}); AVEDEV({x}); PERCENTILE({x},[k]/7)
        PERCENTILE.EXC({y},[k]/7); QUARTILE({x},1); QUARTILE.EXC({x},3); LARGE({x},[k]); SMALL(S{y},[k]); RANK([n],{n})
        RANK([k],S{k},1); RANK.AVG([k],{k}); SUMPRODUCT({x},{y}); CORREL({x},{y}); SLOPE({x},{y}); INTERCEPT({x},{y})
        COUNTIF({u},[u]); COUNTIF(S{n},">"&[k]); COUNTIF({t},"a*"); COUNTIF({u},"<>"&[u]); COUNTIF({t},"*"&[u]&"*")
        COUNTIF({x},""); COUNTIF({x},"<>"); SUMIF({u},[u],{x}); SUMIF({x},">0"); SUMIFS({x},{d},"<="&[d],{u},[u])
        SUMIFS(S{y},S{d},">="&[d],S{d},"<"&[e]); COUNTIFS({n},">"&[n],{k},"<="&[k]); AVERAGEIF({k},[k],{y})
        AVERAGEIFS({x},{n},">="&[n],{u},"<>a"); MAXIFS({x},{u},[u]); MINIFS({y},{n},">"&[n],{k},[k]); MATCH([k],{n},0)
        MATCH([u],S{t},0); INDEX({n},[k]+1); PMT([k]/100,12,[x]); FV(0.05,[k],[x],[y],1); PV(0.05,[k],[x],[y])
        NPER(0.01,-100,[k]*100); IPMT(0.05,[k],10,1000,0,1); PPMT(0.05,[k],10,1000); NPV(0.1,{x})""",
    "T": """<T>&<T>; [t]&[x]; [x]*[y]&""; LEFT(<T>,<I>); RIGHT([t],[k]); MID([t],[k],2); UPPER(<T>); LOWER(<T>)
        PROPER([t])
        TRIM(<T>); REPT([u],[k]); REPLACE([t],2,[k],"-"); SUBSTITUTE([t],[u],"__"); SUBSTITUTE([t],"a","",2)
        CONCAT([t],[n]); TEXTJOIN("-",TRUE,[t],[u],[x]); TEXTJOIN("-",FALSE,[t],[u]); FIXED([x]*1000,[k]-2)
        TEXT([x]*[y],"#,##0.00"); TEXT([x],"0.0%"); TEXT([x],"0.00E+00"); TEXT([x]*1E5,"##0.0E+0"); TEXT([n],"000-00")
        TEXT([x],"0.0§(0.0)§\\z"); TEXT([n]*1234,"0.0,\\k"); TEXT([x],"[>5]\\h0§[<0]\\l0§0.00")
        TEXT(ABS([x])+1,"# ??/??")
        TEXT([k]/7,"[h]:mm:ss"); TEXT([k]/7,"h:mm AM/PM"); TEXT([k]/7,"[mm]:ss.0"); TEXT(<D>,"ddd d mmm yy")
        TEXT([d],"dddd, mmmm dd, yyyy"); TEXT([u],"\\(@\\)"); IF(<B>,<T>,<T>)""",
    "D": """[d]+[n]; EDATE(<D>,[n]); EOMONTH(<D>,[n]); DATE(2024,[n],[k]*9); WORKDAY([d],[n]); WORKDAY([d],[n]*9,S{e})
        WORKDAY.INTL([d],[n],"1000011"); MAX([@d],[@e])""",
    "B": """<N>>[y]; [x]=[y]; [x]*3/3=[x]; [x]<=0; [t]=""; [d]<[e]; AND(<B>,<B>); OR(<B>,<B>); XOR(<B>,<B>); NOT(<B>)
        ISBLANK([x]); ISNUMBER([x]); ISERROR(<N>); ISEVEN([n]); EXACT([t],[u])""",
}
LEAVES = {"N": ["[x]", "[y]", "[n]", "2.5"], "I": ["0", "1", "2", "[k]"], "T": ["[t]", "[u]", '"a b"']}
LEAVES |= {"D": ["[d]", "[e]"], "B": ["[x]>0", "[n]<[k]"]}


def shapes(kind):
    return [shape.strip().replace("§", ";") for shape in re.split("[;\n]", SHAPES[kind])]


def filled(shape, chance, depth):
    def part(match):
        if depth and match[1] in SHAPES and chance.random() < 0.7:
            return f"({filled(chance.choice(shapes(match[1])), chance, depth - 1)})"
        return chance.choice(LEAVES[match[1]])

    return re.sub("<([NITDB])>", part, shape)


def random_rows(chance):
    def amount():
        return chance.choice([None, *(chance.randint(-20_000, 20_000) / scale for scale in (8, 100, 1000, 1000))])

    def day():
        first = date(chance.randint(2019, 2025), chance.randint(1, 12), 1)
        return first + timedelta(chance.choice([-1, -1, 0, 27, 28, 29, chance.randint(0, 30)]))

    makers = {
        "x": amount,
        "y": amount,
        "n": lambda: chance.randint(-9, 9),
        "k": lambda: chance.randint(0, 6),
        "t": lambda: "".join(chance.choices("aAb é", k=chance.randint(0, 7))) + "b",
        "u": lambda: chance.choice(["a", "b", "ab", "Ab"]),
        "d": day,
        "e": day,
    }
    return pl.DataFrame({name: [make() for _ in range(HEIGHT)] for name, make in makers.items()})


def in_cells(formula, rows, row):
    letters = {name: get_column_letter(place) for place, name in enumerate(rows.columns, 1)}
    formula = re.sub(r"S?\{(\w)\}", lambda name: "${0}$1:${0}${1}".format(letters[name[1]], HEIGHT), formula)
    formula = re.sub(r"\[@?([xynktude])\]", lambda name: f"{letters[name[1]]}{row}", formula)
    return "=" + re.sub(rf"\b({NEWER})\(", r"_xlfn.\1(", formula)


def comparable(value):
    if isinstance(value, str) and re.fullmatch("#[A-Z/0]+[!?]?", value):
        return "error"
    return to_excel(value) if isinstance(value, date | time | timedelta) else "" if value is None else value


def test_random_formulas(tmp_path):
    chance = random.Random(SEED)
    rows = random_rows(chance)
    formulas = [filled(shape, chance, 2) for kind in SHAPES for shape in shapes(kind)]
    book = Workbook()
    for number, row in enumerate(rows.rows(), 1):
        book.active.append([*row, *(in_cells(formula, rows, number) for formula in formulas)])
    book.save(tmp_path / "random.xlsx")
    (done,) = needs.convert_with_libreoffice([tmp_path / "random.xlsx"], "xlsx", tmp_path / "done")
    theirs = list(load_workbook(done, data_only=True).active.iter_cols(rows.width + 1, values_only=True))

    wrong = []
    for formula, column in zip(formulas, theirs, strict=True):
        ours = answers(re.sub(r"\{(\w)\}", r"[\1]", formula), rows, steps={"S": rows})
        for row, one, other in zip(rows.to_dicts(), map(comparable, ours), map(comparable, column), strict=True):
            if one != (other if isinstance(other, str) else pytest.approx(other, rel=1e-11, abs=1e-12)):
                used = {name: value for name, value in row.items() if re.search(rf"\[@?{name}\]", formula)}
                wrong.append(f"{formula} on {used}: {one!r}, not {other!r}")
                break
    assert not wrong, "\n".join(wrong)
