import os
import stat
import time

import openpyxl
import pytest

from chainsheet.engine.actions.registry import find_action
from chainsheet.engine.commands.options import Options
from chainsheet.engine.model import limits
from chainsheet.engine.model.problems import ChainsheetError, Refused
from support.chains import book_with, preview_book, run_book, sheet_rows

NUMBERS = {"Numbers": [["N"], *([number] for number in range(1, 1501))]}


@pytest.fixture
def reads(monkeypatch):
    """The names of the steps that really read a file or a sheet."""
    seen = []
    for action in map(find_action, ("Read file", "Read sheet")):

        def counting(self, context, read=action.read):
            seen.extend([] if context.checking else [context.step])
            return read(self, context)

        monkeypatch.setattr(action, "read", counting)
    return seen


def test_sources_are_cut_at_the_limit_and_the_preview_says_so(tmp_path):
    path = book_with(tmp_path, "| Group | [Rows] | ROWS()", tables=NUMBERS)
    seen = [
        (each.rows.item(), each.partial) for each in (preview_book(path, limit=limit) for limit in (None, 5, 1500, 0))
    ]
    assert seen == [(1000, True), (5, True), (1500, False), (1500, False)]
    assert preview_book(path, options=Options({"preview limit": "7"})).rows.item() == 7


def test_lookup_tables_and_allowed_lists_are_never_cut(tmp_path):
    chain = "Twice | Calculate | [M] | [N] * 2 | Numbers\n| Lookup | with | Twice | Few\n| | on | N\n| Validate | [No] | COUNTIF(Numbers[N], [N]) = 1"
    shown = preview_book(book_with(tmp_path, chain, tables={**NUMBERS, "Few": [["N"], [1499]]}), limit=2)
    assert (shown.rows.rows(), shown.partial) == ([(1499, 2998)], False)


def test_only_what_the_step_depends_on_is_checked_and_run_and_nothing_is_written(tmp_path):
    chain = "| Fail | | no\n| Select | | Nope\nW | Write file | | out.csv | Numbers\n| Nonsense"
    path = book_with(tmp_path, chain, tables=NUMBERS)
    before = path.read_bytes()
    assert [step.step for step in preview_book(path, "w").steps] == ["Numbers", "W"]
    assert (path.read_bytes(), list(tmp_path.glob("*.csv"))) == (before, [])


def test_any_exit_can_be_shown_even_if_no_step_reads_it(tmp_path):
    path = book_with(tmp_path, "F | Filter | | 1 / ([N] - 1) < 0.5", tables=NUMBERS)
    assert preview_book(path, "F.error").rows["N"].to_list() == [1]
    with pytest.raises(ChainsheetError, match="1 bad row"):
        preview_book(path, "F.false")
    with pytest.raises(Refused, match="Did you mean 'false'"):
        preview_book(path, "F.fals")


def test_a_total_that_fails_only_for_want_of_rows_is_a_note(tmp_path):
    path = book_with(tmp_path, "| Check | [Short] | ROWS() = 1500", tables=NUMBERS)
    assert "With only some of the rows" in preview_book(path).notes[0]


def test_the_saved_preview_has_types_parameters_and_a_profile(tmp_path):
    tables = {"T": [["Name", "N"], ["b", 2], ["=a", None], ["b", 10]]}
    path = book_with(tmp_path, "", tables=tables, parameters={"Period": "2025-03"})
    preview_book(path, "T", save=True)
    rows = sheet_rows(path, "ETL Preview")
    assert [row[0] for row in rows[:2]] == ["Main > T", "3 rows"]
    assert rows[2][0].startswith("Period = 2025-03")
    assert rows[4:11] == [
        ("Type", "text", "whole number"),
        ("Blanks", "0", "1"),
        ("Distinct", "2", "2"),
        ("Minimum", "=a", "2"),
        ("Maximum", "b", "10"),
        (None, "Name", "N"),
        (None, "b", 2),
    ]
    assert openpyxl.load_workbook(path)["ETL Preview"]["A1"].hyperlink.location == "'Chain Main'!A2"


def test_editing_a_late_step_does_not_read_the_source_again(tmp_path, reads):
    (tmp_path / "in.csv").write_text("N\n1\n")
    for factor in (2, 3):
        assert (
            preview_book(book_with(tmp_path, f"| Read file | | in.csv\n| Calculate | [N] | [N] * {factor}")).rows.item()
            == factor
        )
    assert reads == ["Read file"]


def test_a_changed_file_is_never_served_stale_even_with_its_size_and_time_kept(tmp_path):
    file, path = tmp_path / "in.csv", book_with(tmp_path, "| Read file | | *.csv")
    for number in (1, 2):
        file.write_text(f"N\n{number}\n")
        os.utime(file, (1e9, 1e9))
        assert preview_book(path).rows.item() == number
    (tmp_path / "more.csv").write_text("N\n3\n")
    assert preview_book(path).rows["N"].to_list() == [2, 3]


def test_nor_is_a_changed_cell_or_parameter(tmp_path, reads):
    def shown(cell, factor, sheet="A"):
        contents = {"sheets": {"A": [["N"], [cell]], "B": [["N"], [100]]}, "parameters": {"Which": sheet}}
        chain = [[None, "Read sheet", None, "${Which}"], [None, "Calculate", "[M]", factor]]
        return preview_book(book_with(tmp_path, chain, **contents)).rows.row(0)

    assert [shown(1, 5), shown(1, 6), shown(2, 6), shown(2, 6, "B")] == [(1, 5), (1, 6), (2, 6), (100, 6)]
    assert len(reads) == 3


def test_the_cache_is_not_used_with_no_limit_when_switched_off_or_by_a_run(tmp_path, reads):
    (tmp_path / "in.csv").write_text("N\n1\n")
    path = book_with(tmp_path, "| Read file | | in.csv")
    for _ in range(2):
        preview_book(path, limit=0)
        preview_book(path, options=Options({"preview cache": "no"}))
    preview_book(path)
    run_book(path)
    assert len(reads) == 6


def test_the_cache_is_private_and_bounded(tmp_path, private_home, monkeypatch):
    monkeypatch.setattr(limits, "PREVIEW_CACHE_BYTES", 8_000)
    for number in range(10):
        (tmp_path / "in.csv").write_text(f"N\n{number}\n")
        preview_book(book_with(tmp_path, "| Read file | | in.csv"))
    folder = private_home / "cache" / "previews"
    assert 0 < sum(path.stat().st_size for path in folder.iterdir()) <= 8_000
    assert os.name == "nt" or stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_preview_that_has_long_been_unused_is_dropped(tmp_path, private_home):
    def kept_after_previewing(number):
        (tmp_path / "in.csv").write_text(f"N\n{number}\n")
        preview_book(book_with(tmp_path, "| Read file | | in.csv"))
        return set((private_home / "cache" / "previews").iterdir())

    (old,) = kept_after_previewing(1)
    (recent,) = kept_after_previewing(2) - {old}
    for path, days in ((old, limits.PREVIEW_CACHE_DAYS + 1), (recent, limits.PREVIEW_CACHE_DAYS - 1)):
        os.utime(path, (time.time() - days * 86_400,) * 2)
    assert kept_after_previewing(3) & {old, recent} == {recent}


@pytest.mark.parametrize(("cache", "second"), [("yes", 1), (None, 2)])
def test_the_parameter_cache_serves_previews_and_never_runs(tmp_path, cache, second):
    parameters = {"P": (None, None, "Get"), "parameter cache": cache}
    path = book_with(
        tmp_path, "| Calculate | [P] | P", parameters=parameters, sheets={"Chain Get": "| Read file | | p.csv"}
    )
    seen = []
    for number in (1, 2):
        (tmp_path / "p.csv").write_text(f"P\n{number}\n")
        seen.append(preview_book(path).rows.item())
    assert [*seen, run_book(path).rows[0]["P"]] == [1, second, 2]
