import json
from datetime import date

import polars as pl
import pytest

from chainsheet.engine.commands.options import Options
from chainsheet.engine.services.sql.database import Database
from support.actions import Step
from support.chains import run_chain
from support.databases import new_database, sql
from support.servers import Answer, files_holding, web_server

LOADER = """
    | Extract | | pages/${run_date:yyyy-mm-dd}.csv
    | Transform | [series] | [Code]; trim; map B = Brent, W = WTI
    | | [day] | ${run_date}
    | | [price] | [Close]; number; required
    | | where | [Code] <> "X"
    | | id | series, day
    | | dsid | EIA.OIL.${Code}
    | | on error | skip
    | Load | | OIL
    | | list | PRICES
    | | connection | ${Store}
    | Report | connection | ${Store} | | always
"""


def test_extract_reads_each_set_and_gives_its_facts(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", "feed-key-77")
    with web_server({"*": "n\n1\n2\n"}) as site:
        address = site.url + "/${Area}?day=${run_date:yyyymmdd}&key=${secret:KEY}"
        chain = f"| Extract | | {address} | Sets\n| | max sets | 2"
        options = Options(trust=True, date=date(2025, 3, 1))
        ran = run_chain(tmp_path, chain, tables={"Sets": [["Area"], ["a b"], ["c"], ["d"]]}, options=options)
    assert sorted(heard.target for heard in site.heard) == [
        f"/{area}?day=20250301&key=feed-key-77" for area in ("a%20b", "c")
    ]
    assert ran.frame["Area"].to_list() == ["a b", "a b", "c", "c"]
    facts = ran.step("Extract").facts
    assert facts.pop("started") >= ran.report.started.replace(microsecond=0)
    assert facts == {"count": 4, "requests": 2, "address": f"{site.url}/a%20b?day=20250301&key=****"}


@pytest.mark.parametrize(
    ("line", "value", "mapped"),
    [
        ("[In]; trim; upper", " a \u00a0b ", "A B"),
        ("[In]; remove kg; number", "1.5kg", 1.5),
        ("[In]; date dd/mm/yyyy", "03/04/2025", date(2025, 4, 3)),
        ('[In]; map "a, b" = x; lower', "a, b", "x"),
        ("[In]; map a = x", "other", "other"),
        ("[In]; map a = x, * = y", "other", "y"),
        ("[In]; map n/a = ; whole number; default 0", "n/a", 0),
        ("${In}", 7, 7),
        ("No. ${In:000}", 7, "No. 007"),
        ('"a; b"', 7, "a; b"),
        ("007", 7, "007"),
    ],
)
def test_the_mapping(tmp_path, line, value, mapped):
    assert Step(tmp_path).values("Transform", [["In"], [value]], f"[out]: {line}", "id: In") == [mapped]


@pytest.mark.parametrize(
    ("line", "message"), [("In", "type [In] for the column"), ("[In]; trm", "Did you mean 'trim'?")]
)
def test_a_mapping_that_is_unclear(tmp_path, line, message):
    assert message in Step(tmp_path).refusal("Transform", [["In"], [1]], f"[out]: {line}", "id: In")


def test_left_out_is_counted_apart_from_problems(tmp_path):
    rows = [["Id", "Qty"], [0, "skip"], [None, "1"], [1, None], [2, "5"], *([n, "x"] for n in range(3, 30))]
    settings = ("[qty]: [Qty]; number; required", 'where: [Qty] <> "skip"', "id: Id")
    applied = Step(tmp_path).run("Transform", rows, *settings)
    facts = applied.report.facts
    assert (facts["events"], facts["left out"], facts["problems"]) == (1, 1, 29)
    assert len(facts["first problems"].splitlines()) == 20
    assert applied.exit("error")["error message"].head(3).to_list() == [
        "Id is blank, and the id needs it",
        "qty is blank",
        "'x' is not a number",
    ]
    assert applied.rows == [{"_id": "2", "_dsid": "Main", "qty": 5}]
    assert Step(tmp_path / "0").run("Transform", rows[:2], *settings).status == "empty"
    assert Step(tmp_path / "0" / "0").run("Transform", [rows[0], rows[-1]], *settings).status == "ok"


def test_ids_never_collide_or_depend_on_scale(tmp_path):
    rows = [["a", "b", "c"], ["x|y", "z", "1.50"], ["x", "y|z", "100"]]
    ids = Step(tmp_path).run("Transform", rows, "[n]: [c]; decimal 3", "id: a, b, n").frame["_id"]
    assert ids.to_list() == [r"x\|y|z|1.5", r"x|y\|z|100"]


def test_load_goes_500_at_a_time_and_refuses_a_clash(tmp_path, monkeypatch):
    insert, sizes = Database.insert, []
    monkeypatch.setattr(Database, "insert", lambda *given: sizes.append(given[2].height) or insert(*given))
    step, events = Step(tmp_path), pl.DataFrame({"_id": [*range(1_001), 0], "id": 1})
    facts = step.run("Load", events, "OIL", "list: PRICES").report.facts
    assert (facts["count"], facts["target"], sizes) == (1_001, "OIL:PRICES", [500, 500, 1])
    clash = [["_id", "n"], ["a", 1], ["a", 2]]
    assert "more than one row has the key a" in step.refusal("Load", clash, "OIL", "list: PRICES")


@pytest.mark.xdist_group("databases")
@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mysql"])
def test_a_week_of_a_loader(tmp_path, kind):
    store = new_database(kind, tmp_path)
    (tmp_path / "pages").mkdir()

    def day(number, lines):
        if lines is not None:
            (tmp_path / "pages" / f"2025-03-0{number}.csv").write_text(f"Code,Close\n{lines}")
        options = Options(date=date(2025, 3, number), trust=kind != "sqlite")
        ran = run_chain(tmp_path, LOADER, parameters={"Store": store}, options=options)
        header, *rows = ran.sheet("ETL Reports")
        assert ran.step("Report").facts["id"] == f"ETL_MAIN:2025-03-0{number}"
        return [dict(zip(header, row, strict=True)) for row in rows]

    [first] = day(3, "B,24.33\nW,oops\nX,1\n")
    counted = ("Status", "Extracted", "Events", "Left out", "Problems", "Loaded", "Target")
    assert [first[name] for name in counted] == ["success", 3, 1, 1, 1, 1, "OIL:PRICES"]
    assert "'oops' is not a number" in first["Message"]
    day(3, "B,25\nW,26.5\n")
    events = sql(store, "SELECT id, dsid, event FROM etl_events ORDER BY id")
    assert [(id, dsid, json.loads(event)["price"]) for id, dsid, event in events] == [
        ("Brent|2025-03-03", "EIA.OIL.B", 25),
        ("WTI|2025-03-03", "EIA.OIL.W", 26.5),
    ]
    day(4, None)
    failed = day(5, "B,oops\n")
    assert [(run["Status"], run["Stage"], run["Alert"]) for run in failed[:2]] == [
        ("failed", "Transform", "open"),
        ("failed", "Extract", "open"),
    ]
    assert "2025-03-04.csv" in failed[1]["Message"]
    latest = day(6, "X,1\n")
    assert (latest[0]["Status"], latest[0]["Stage"], len(latest)) == ("empty", "Transform", 5)
    assert all(run["Alert"].startswith("closed") for run in latest[1:3])
    assert sql(store, "SELECT COUNT(*), COUNT(closed) FROM etl_alerts") == [(1, 1)]


@pytest.mark.parametrize("reply", ["", "[]", '{"data": []}'])
@pytest.mark.parametrize("sets", [None, {"Sets": [["Area"], ["N"], ["S"]]}])
def test_a_feed_with_no_records_is_empty(tmp_path, reply, sets):
    with web_server({"*": reply}) as site:
        chain = LOADER.replace("pages/", f"{site.url}/").replace(".csv", "${Area}.csv | Sets" if sets else ".csv")
        ran = run_chain(tmp_path, chain, tables=sets, parameters={"Store": "store.db"})
    assert (ran.step("Transform").status, ran.step("Report").facts["outcome"]) == ("empty", "empty")


def test_a_failure_is_reported_without_its_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", "feed-key-78")
    with web_server({"*": lambda heard: Answer(heard.target, 403)}) as site:
        ran = run_chain(tmp_path, f"| Extract | | {site.url}/?key=${{secret:KEY}}\n| Report | | | | always")
    assert (ran.status, ran.step("Report").status) == ("failed", "ok")
    assert sorted(path.name for path in files_holding("key=****", tmp_path)) == ["book.xlsx", "loaders.sqlite"]
    assert files_holding("feed-key-78", tmp_path) == []


def test_a_dry_run_saves_nothing(tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "2025-03-03.csv").write_text("Code,Close\nB,1\n")
    options = Options(date=date(2025, 3, 3))
    ran = run_chain(tmp_path, LOADER, parameters={"Store": "store.db"}, options=options, dry_run=True)
    assert ran.step("Report").notes == ["would add a run (success) to ETL_MAIN:2025-03-03"]
    assert not (tmp_path / "store.db").exists()


def test_infinity_in_an_event_is_no_blank(tmp_path):
    events = pl.DataFrame({"_id": ["a", "b"], "ratio": [float("inf"), 0.5]})
    events.write_parquet(tmp_path / "in.parquet")
    run_chain(tmp_path, "| Read file | | in.parquet\n| Load | | OIL\n| | list | PRICES")
    saved = sql(f"sqlite:///{tmp_path / 'loaders.sqlite'}", "SELECT event FROM etl_events ORDER BY id")
    assert [json.loads(event)["ratio"] for (event,) in saved] == ["Infinity", 0.5]
