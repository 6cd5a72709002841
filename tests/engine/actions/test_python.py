import signal
import subprocess
import sys
import time
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

from chainsheet.engine.commands import trust
from chainsheet.engine.commands.opening import open_book
from chainsheet.engine.commands.options import Options
from chainsheet.engine.commands.preview import preview
from chainsheet.engine.commands.run import run
from chainsheet.engine.commands.validate import validate
from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.model.report import Monitor
from chainsheet.engine.services.approval import NeedsApproval
from support.chains import make_book, problems, run_chain

ROWS = [["Branch", "Qty"], ["York", 2], ["Hull", 3], ["York", 5]]


def ran(folder, code, settings="", rows=ROWS, **more):
    (folder / "code.py").write_text(code)
    return run_chain(folder, f"Code | Python | | code.py\n{settings}", tables={"Rows": rows}, **more)


def test_a_frame_comes_back_from_pandas_unchanged(tmp_path):
    rows = pl.DataFrame(
        {
            "id": [2**60 + 1, None],
            "flag": [None, True],
            "text": ["007", None],
            "day": [date(2025, 3, 1), None],
            "moment": [datetime(2025, 3, 1), None],
            "money": [Decimal("1.10"), None],
            "number": [None, 0.5],
            "list": [[1, 2], None],
        }
    )
    result = ran(
        tmp_path, "def same(rows):\n    assert type(rows).__module__.startswith('pandas')\n    return rows", rows=rows
    )
    assert result.frame.schema == rows.schema
    assert result.frame.rows() == rows.rows()


def test_an_annotation_may_name_what_only_a_type_checker_imports(tmp_path):
    code = "if False:\n    import polars as pl\ndef top(rows: pl.DataFrame):\n    return rows.slice(0, 1)"
    assert ran(tmp_path, code).rows == [{"Branch": "York", "Qty": 2}]


@pytest.mark.parametrize(
    ("hint", "given"),
    [
        ("int | None", "2"),
        ("'typing.Optional[decimal.Decimal]'", "Decimal('2')"),
        ("int | float", "2.0"),
        ("list[int]", "'2'"),
    ],
)
def test_an_argument_that_may_be_none_still_gets_its_type(tmp_path, hint, given):
    code = f"def f(rows, n: {hint} = None):\n    return [{{'n': repr(n)}}]"
    assert ran(tmp_path, code, "| | [n] | 2").rows == [{"n": given}]


@pytest.mark.parametrize("first_line", ["", "from __future__ import annotations"])
@pytest.mark.parametrize("kind", ["DataFrame", "LazyFrame"])
def test_polars_if_so_annotated(tmp_path, first_line, kind):
    code = f"{first_line}\nimport polars as pl\ndef top(rows: pl.{kind}):\n"
    code += f"    assert type(rows) is pl.{kind}\n    return rows.head(1)"
    assert ran(tmp_path, code).rows == [{"Branch": "York", "Qty": 2}]


@pytest.mark.parametrize(
    ("result", "rows"),
    [
        ("rows.groupby('Branch').Qty.sum()", [{"Branch": "Hull", "Qty": 3}, {"Branch": "York", "Qty": 7}]),
        ("rows[rows.Qty > 4]", [{"Branch": "York", "Qty": 5}]),
        ("rows[:1].groupby('Branch').agg({'Qty': ['min']})", [{"Branch": "York", "Qty min": 2}]),
        ("[{'a': 1}, {'a': 'x', 'b': 2.5}]", [{"a": "1", "b": None}, {"a": "x", "b": 2.5}]),
    ],
)
def test_what_a_function_may_return(tmp_path, result, rows):
    assert ran(tmp_path, f"def f(rows):\n    return {result}").rows == rows


def test_arguments_and_printing(tmp_path, capsys):
    code = "def f(rows, tax_rate: float, day, code, n=1):\n    print('hello')\n    return [locals() | {'rows': 0}]"
    settings = "| | [Tax rate] | 0.2\n| | [day] | ${Day}\n| | [code] | 007\n| | [n] | 3"
    result = ran(tmp_path, code, settings, parameters={"Day": date(2025, 3, 1)})
    assert result.rows == [{"rows": 0, "tax_rate": 0.2, "day": date(2025, 3, 1), "code": "007", "n": 3}]
    assert result.step("Code").notes == ["hello"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return rows['Price']", "in code.py, line 2 (return rows['Price']): KeyError: 'Price'"),
        ("raise SystemExit(3)", "line 2 (raise SystemExit(3)): SystemExit: 3"),
        ("raise GeneratorExit", "line 2 (raise GeneratorExit)"),
        ("rows.Qty += 1", "f returned nothing"),
    ],
)
def test_a_fault_names_the_users_line(tmp_path, line, message):
    result = ran(tmp_path, f"def f(rows):\n    {line}")
    assert result.status == "failed"
    assert message in result.step("Code").message


@pytest.mark.parametrize(
    ("code", "value", "message"),
    [
        ("def f(rows:\n", "code.py", "code.py, line 1: SyntaxError"),
        ("def tidy(rows): ...", "code.py:tidey", "Did you mean 'tidy'?"),
        ("def a(rows): ...\ndef b(rows): ...", "code.py", "say which function"),
        ("", "//files/team/code.py", "not run from a network share"),
    ],
)
def test_validation_reads_the_code(tmp_path, code, value, message):
    (tmp_path / "code.py").write_text(code)
    assert message in problems(tmp_path, f"| Python | | {value}")[0].message


def test_no_code_runs_until_it_and_its_imports_are_approved(tmp_path):
    mark = tmp_path / "ran"
    (tmp_path / "code.py").write_text(
        f"open({str(mark)!r}, 'w').close()\nimport rates\ndef f(rows): return [rates.ROW]"
    )
    (tmp_path / "rates.py").write_text("ROW = {'rate': 1}")
    book = make_book(tmp_path / "a.xlsx", {"Chain A": "| Python | | code.py"})
    assert validate(open_book(book)).ok
    with pytest.raises(NeedsApproval):
        preview(open_book(book), "A")
    for rate in (2, 3):
        (tmp_path / "rates.py").write_text(f"ROW = {{'rate': {rate}}}")
        with pytest.raises(NeedsApproval, match=r"rates\.py"):
            run(open_book(book))
        assert mark.exists() == (rate == 3)
        trust.approve(open_book(book), trust.unapproved(open_book(book)))
        assert preview(open_book(book), "A").rows.rows() == [(rate,)]
    assert not (tmp_path / "__pycache__").exists()


def test_an_import_that_only_a_run_shows_needs_approval_too(tmp_path):
    (tmp_path / "code.py").write_text("def f(rows): return [__import__('hid' + 'den').ROW]")
    (tmp_path / "hidden.py").write_text("ROW = {'a': 1}")
    book = make_book(tmp_path / "a.xlsx", {"Chain A": "| Python | | code.py"})
    trust.approve(open_book(book), trust.unapproved(open_book(book)))
    with pytest.raises(ChainsheetError, match=r"needs your approval to:\n.*hidden\.py"):
        preview(open_book(book), "A")
    trust.approve(open_book(book), trust.unapproved(open_book(book)))
    assert preview(open_book(book), "A").rows.rows() == [(1,)]


def test_cancel_stops_a_function_that_loops(tmp_path, monkeypatch):
    monitor = Monitor()
    monkeypatch.setattr("builtins.cancel_this_run", monitor.cancel, raising=False)
    code = "def spin(rows):\n    cancel_this_run()\n    while True:\n        pass\n"
    assert ran(tmp_path, code, options=Options(trust=True, monitor=monitor)).status == "cancelled"


def test_cancel_is_not_caught_by_except_exception(tmp_path, monkeypatch):
    monitor = Monitor()
    monkeypatch.setattr("builtins.cancel_this_run", monitor.cancel, raising=False)
    code = "def spin(rows):\n    try:\n        cancel_this_run()\n        while True:\n            pass\n"
    code += "    except Exception:\n        open(__file__ + '.caught', 'w').close()\n"
    assert ran(tmp_path, code, options=Options(trust=True, monitor=monitor)).status == "cancelled"
    assert not (tmp_path / "code.py.caught").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_a_second_ctrl_c_breaks_into_a_sleep(tmp_path):
    (tmp_path / "code.py").write_text(
        "import time\ndef wait(rows):\n    open(__file__ + '.began', 'w').close(); time.sleep(100)\n"
    )
    book = make_book(tmp_path / "book.xlsx", {"Chain Main": "| Python | | code.py"})
    command = [sys.executable, "-m", "chainsheet", "run", book, "--trust"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "code.py.began").exists():
            time.sleep(0.05)
        for _ in range(2):
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130


def test_a_file_left_open_is_flushed_when_the_command_ends(tmp_path):
    (tmp_path / "code.py").write_text(
        "log = open(__file__ + '.log', 'w')\ndef note(rows):\n    log.write('done')\n    return rows\n"
    )
    book = make_book(tmp_path / "book.xlsx", {"Chain Main": "| Python | | code.py"})
    subprocess.run([sys.executable, "-m", "chainsheet", "run", book, "--trust"], check=True, capture_output=True)
    assert (tmp_path / "code.py.log").read_text() == "done"
