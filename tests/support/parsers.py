"""What must hold of each parser whatever is typed: it gives a value, or a problem that says where."""

import contextlib
import re
import tempfile
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

import polars as pl

from chainsheet import engine
from chainsheet.engine.actions.base import settings_of
from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.commands.validate import validate
from chainsheet.engine.formulas import format_with, parse, show
from chainsheet.engine.formulas.registry import declared
from chainsheet.engine.model.cells import Cell, Grid
from chainsheet.engine.model.links import parse_links, parse_when
from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.model.template import parse_template
from chainsheet.engine.xlsx.references import copied, fill_pattern
from support.chains import HEADER, chain_rows
from support.formulas import answers
from support.fuzzing import fuzz

_ROWS = {"a": [1, None], "n": [-2.5, 1e300], "t": ["2", "x"], "d": [date(2025, 1, 31), date(1900, 1, 1)]}
_SHOWN = [0, -1234.5678, 1e-12, 1e300, "text", True, date(2025, 1, 31), datetime(2025, 1, 31, 23, 59, 59, 999999)]
_SHOWN += [time(0, 30), timedelta(hours=-50)]


def formula(text):
    try:
        parse(text)
    except ChainsheetError as error:
        assert 1 <= int(re.search(r"character ([\d,]+)", error.message)[1].replace(",", "")) <= len(text) + 1
        return
    with contextlib.suppress(ChainsheetError):
        assert len(answers(text, _ROWS, parameters={"p": 2}, steps={"S": _ROWS})) == 2


def template(text):
    try:
        parts = parse_template(text).parts
    except ChainsheetError as error:
        assert text[int(re.search(r"at character (\d+)", error.message)[1]) - 1 :].startswith("${")
    else:
        assert "${" in text or "".join(parts) == text
    assert "".join(parse_template(text.replace("${", "$${")).parts) == text or "$${" in text


def links(text):
    """What is read can be written back, as the editor does, and means the same."""
    for read, write in ((parse_links, lambda found: ", ".join(map(str, found))), (parse_when, str)):
        try:
            found = read(text)
        except ChainsheetError:
            continue
        # A name that itself holds a bracket or an @ cannot be protected by brackets.
        if not re.search(r"[\[\]@]", repr(found)):
            assert read(write(found)) == found


def format_code(text):
    for value in _SHOWN:
        with contextlib.suppress(ChainsheetError):
            assert isinstance(show(value, text), str)
    with contextlib.suppress(ChainsheetError):
        numbers = pl.DataFrame({"n": [0.0, -1234.5678, 45000.999999, None]})
        assert numbers.select(format_with(pl.col("n"), pl.Float64(), text)).dtypes == [pl.String]


def cell_references(text):
    assert copied(copied(text, 3, 2), -3, -2).upper() == copied(text, 0, 0).upper()
    if "\0" not in text:
        filled = "".join(str(piece + 5) if isinstance(piece, int) else piece for piece in fill_pattern(text, 5))
        assert filled == copied(text, 0, 0)


@dataclass
class _TypedBook:
    """Skips the file, which would take most of the time."""

    path: Path
    grids: dict
    live = False

    def sheet_names(self):
        return list(self.grids)

    def named_areas(self):
        return []

    def formula_of(self, name):
        return ""

    def read_grid(self, sheet, area=None):
        return self.grids[sheet]


def chain_sheet(text):
    """A line of dashes ends the chain Main, and then the chain Other; the rest is `ETL Parameters`."""
    headers = {"Chain Main": HEADER, "Chain Other": HEADER, "ETL Parameters": ["Name", "Value", "Type", "From chain"]}
    grids = {}
    for (name, header), typed in zip(headers.items(), text.split("\n--\n"), strict=False):
        rows = ({at: Cell(value) for at, value in enumerate(row, 1) if value} for row in [header, *chain_rows(typed)])
        grids[name] = Grid(name, {at: row for at, row in enumerate(rows, 1) if row})
    with tempfile.TemporaryDirectory() as folder:
        problems = validate(_TypedBook(Path(folder, "book.xlsx"), grids)).problems
    assert [str(each) for each in problems if not each.cell or "could not be worked out" in each.message] == []


EXAMPLES = {
    formula: [
        'IF(AND([a] > 1, [@t] <> "x"), ROUND([n] * 2%, p), -[a]^2) & TEXT([d], "yyyy-mm")',
        'LET(x, SUM([a]), IFERROR(XLOOKUP([a], S[a], S[t]), MID([t], x, 1e3))) = {1,"b"}',
        'EDATE([d], [a]) - DATE(2025, [a], 0) + COUNTIF([t], ">=1") / VALUE(SUBSTITUTE([t], "x", "1"))',
    ],
    template: ["a ${[b:c]:0.0} $${x} ${param:p} ${secret: S} ${Step.rows}"],
    links: [
        "A, #[B, v1.2].error, C.[left only]",
        "A.ok and [B.c].failed or always",
        "A.ok and [ ].failed",
        "[failed or late].ok",
    ],
    format_code: [
        '[>=100]#,##0.00,"k";[Red](0.0%);# ??/??;@',
        "[$-409]ddd d mmm yy h:mm:ss.00 AM/PM",
        "[h]:mm;##0.0E+00",
    ],
    cell_references: ["SUM('It''s'!$A$1:B2,C:C,3:4,\"A1\",T[[#This Row],[A1]],[1]S!A1)+LOG10(A1)"],
    chain_sheet: [
        """T | Records | | [{"A": 1, "B": "x"}]
        C | Calculate | [C] | [A] * P
        S | Switch | [Big] | [C] > 1
        | Lookup | with | T | S.Big, #S.other
        | | on | A = A
        | Group | by | B
        | | [N] | SUM([A])
        | Call | | Other
        | | [P] | ${T.rows}
        | Write sheet | | Out!B2
        | Log | | ${step:@} | | C.ok and failed\n--
        | Sort | | B desc | Input
        | Convert | [B] | date dd/mm/yyyy
        | Finish\n--
        P | 2 | whole number
        locale | de-DE""",
    ],
}


def fuzzed(check, seed):
    """The texts that the fuzzer tries on this check. It is told the names of functions, actions and settings."""
    words = sorted(declared()) if check is formula else []
    if check is chain_sheet:
        words = [each.name for action in all_actions() for each in (action, *settings_of(action))]
    return fuzz(check, EXAMPLES[check], folder=Path(engine.__file__).parent, words=words, seed=seed)
