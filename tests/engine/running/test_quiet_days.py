"""A feed with no records has no columns either."""

from support.chains import run_book, run_chain

FEED = "| Read file | | feed.json\n"
STEPS = """| Calculate | [Value] | [Qty] * 2
| Filter | | [Value] > 0
| Validate | [Small] | [Value] > 1
| Distinct | | SKU
| Group | by | SKU
| | [Value] | SUM([Value])
| Write sheet | | Out"""


def test_steps_below_an_empty_list_end_empty_and_the_table_keeps_its_columns(tmp_path):
    (tmp_path / "feed.json").write_text('[{"SKU": "A", "Qty": 2}]')
    ran = run_chain(tmp_path, FEED + STEPS)
    assert ran.sheet("Out") == [("SKU", "Value"), ("A", 4)]
    (tmp_path / "feed.json").write_text("[]")
    ran = run_book(ran.path)
    assert ran.status == "empty", ran.report.message
    assert [row for row in ran.sheet("Out") if any(row)] == [("SKU", "Value")]


def test_a_column_that_is_demanded_is_still_missed(tmp_path):
    (tmp_path / "feed.json").write_text("[]")
    ran = run_chain(tmp_path, FEED + "| Expect columns | | SKU")
    assert ran.status == "failed"
    assert "SKU" in ran.report.message


def test_notes_past_the_limit_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr("chainsheet.engine.running.step_run.MOST_NOTES", 2)
    notes = (
        run_chain(tmp_path, "| Log | | ${n} | Rows", tables={"Rows": [["n"], *([n] for n in range(5))]})
        .step("Log")
        .notes
    )
    assert notes == ["0", "1", "And 3 more notes."]
