"""Each way of spreading a step gives what a local run does, though every task is run twice."""

import random

import polars as pl
import pytest

from support.chains import run_chain
from support.random_chains import random_chain, write_sources
from support.servers import mail_server
from support.spark import assert_same_run, both_ways, finely_cut, on_the_driver, same_as_local


def table(seed, rows):
    chance = random.Random(seed)
    keys = [chance.choice(["a", "A", "b", "c", "é", f"k{seed}", None]) for _ in range(rows)]
    return pl.DataFrame({"Id": range(rows), "Key": keys, "Qty": [chance.choice([0, 1, 2, 5, None]) for _ in keys]})


TABLES = {"Other": table(1, 9).remove(Key="A").rename({"Id": "Ref", "Qty": "Rate"}), "Rows": table(2, 40)}
STEPS = {
    "sort": ("Sort | | Key desc, Qty", ()),
    "sort on few values": ("Sort | | Qty; blanks | first", ()),
    "row number": ("Row number | | N; start | 10; step | 5", ()),
    "row number by": ("Row number | | N; by | Key", ()),
    "row number restarting": ("Row number | | N; restart | Key", ()),
    "fill down": ("Fill down | | Key, Qty", ()),
    "distinct": ("Distinct | | Key; ignore case | yes; keep | last; count | N", ("duplicates",)),
    "top": ("Keep first | | 2; by | Key; order | Qty desc", ("rest",)),
    "last": ("Keep last | | 3; order | Qty", ("rest",)),
    "sample": ("Sample | | 25%", ("rest",)),
    "share of the total": ("Calculate | [Share] | [Id] / SUM([Qty]) / [Qty]", ("error",)),
    "total": ("Group | [Sum] | SUM([Qty]); [Middle] | MEDIAN([Id])", ()),
    "rank of groups": ("Group | by | Key; [Sum] | SUM([Id]); [Place] | RANK([@Sum])", ()),
    "sum down the groups": ("Group | by | Key; [X] | 1 + ABS(-RUNNINGTOTAL(SUM(1 / [Qty])))", ("error",)),
    "bad rows and bad groups": ("Group | by | Key; [X] | SUM(1 / [Qty]) / (COUNT([Id]) - 4)", ("error",)),
    "window": ("Window | [Share] | [Id] / SUM([Qty]); by | Key; order | Qty", ("error",)),
    "nest": ("Nest | | Id, Qty; into | Lines; by | Key", ()),
    "check": ("Check | [Many] | COUNT([Id]) = 40", ()),
    "failed check": ("Check | [Many] | COUNT([Id]) = 41", ()),
    "log": ("Log | | row ${Id}", ()),
    "append": ("Append | with | Other; source | From", ()),
    "column of a step": ("Calculate | [X] | [Id] + SUM(Other[Rate])", ()),
    "bad rows stop it": ("Calculate | [X] | 1 / [Qty]", ()),
    "bad rows are blanked": ("Calculate | [X] | 1 / [Qty]; on error | blank", ()),
    "too many bad rows": ("Calculate | [X] | 1 / [Qty]; on error | skip; max errors | 5", ()),
    "a file for each key": ("Write file | | out ${Key}.csv", ()),
}
PAIRINGS = {
    "lookup": ("Lookup | with | Other; on | Key; duplicates | last; ignore case | yes", ("unmatched",)),
    "near misses": ("Lookup | with | Other; on | Key; duplicates | first", ()),
    "repeated keys": ("Lookup | with | Other; on | Key", ()),
    "nearest": ("Lookup nearest | with | Other; on | Key; nearest | Id = Ref", ("unmatched",)),
    "range": ("Join | with | Other; on | Id <= Ref; kind | full", ()),
    **{
        kind: (f"Join | with | Other; on | Key; kind | {kind}", ("left only", "right only"))
        for kind in ("left", "inner", "right", "full", "anti", "semi")
    },
}


def chain_of(step, exits):
    readers = (f"\n| Write file | | out {exit}.csv | It.[{exit}]" for exit in exits)
    return "It | " + step.replace("; ", "\n| | ") + "".join(readers) + "\n| Finish | | | It"


@pytest.mark.parametrize("case", STEPS)
def test_step(case, stand_in, tmp_path):
    with finely_cut(PIECE_ROWS=11):
        away = same_as_local(tmp_path, stand_in.address, chain_of(*STEPS[case]), tables=TABLES)
    assert not on_the_driver(away)


@pytest.mark.parametrize("broadcast", [0, 100], ids=["in buckets", "broadcast"])
@pytest.mark.parametrize("case", PAIRINGS)
def test_pairing(case, broadcast, stand_in, tmp_path):
    with finely_cut(PIECE_ROWS=17, BROADCAST_ROWS=broadcast):
        away = same_as_local(tmp_path, stand_in.address, chain_of(*PAIRINGS[case]), tables=TABLES)
    assert not on_the_driver(away)


@pytest.mark.parametrize("seed", range(6, 26))
def test_random_chain(seed, stand_in, tmp_path):
    def run(folder, **options):
        write_sources(folder, seed)
        return run_chain(folder, random_chain(seed), **options)

    with finely_cut(PIECE_ROWS=25, BROADCAST_ROWS=1000 * (seed % 2)):
        assert_same_run(*both_ways(tmp_path, stand_in.address, run))


@pytest.mark.parametrize(("least", "groups"), [(0, 7), (99, 0)])
def test_neighbouring_steps_share_one_pass(least, groups, stand_in, tmp_path):
    chain = f"""
        | Filter | | [Id] >= {least}
        | Calculate | [X] | [Id] * 2
        | Rename | [X] | Y
        | Group | by | Key
        | | [Y] | SUM([Y])
    """
    with finely_cut(PIECE_ROWS=15):
        away = same_as_local(tmp_path, stand_in.address, chain, tables=TABLES)
    assert away.step("Group").rows_out == groups
    assert away.step("Group").notes == ["Its time covers one pass from Filter to here."]


@pytest.mark.parametrize(
    "step",
    ["Sort | | *", "Keep last | | 3", "Distinct | | *", "Filter | | TRUE\n| Group | by | *\n| | [N] | SUM([^Q.*$])"],
)
def test_names_that_look_like_patterns(step, stand_in, tmp_path):
    rows = TABLES["Rows"].rename({"Key": "*", "Qty": "^Q.*$"})
    with finely_cut(PIECE_ROWS=15):
        assert same_as_local(tmp_path, stand_in.address, f"| {step}", tables={"Rows": rows}).status == "ok"


def test_text_is_read_as_dates_by_the_proof_in_any_piece(stand_in, tmp_path):
    rows = pl.DataFrame({"Text": ["01/02/2025"] * 5 + ["13/02/2025"]})
    away = same_as_local(tmp_path, stand_in.address, "| Calculate | [M] | MONTH([Text])", tables={"Rows": rows})
    assert away.frame["M"].to_list() == [2] * 6


def test_a_called_chain_works_on_the_rows_where_they_lie(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr("chainsheet.engine.model.limits.SPARK_DRIVER_ROWS", 10)
    TABLES["Rows"].write_csv(tmp_path / "in.csv")
    chain, sheets = (
        "| Read file | | in.csv\n| Call | | Few\n| Finish",
        {"Chain Few": "| Sort | | Id desc\n| Keep first | | 3"},
    )
    with finely_cut(PIECE_ROWS=15):
        ran = run_chain(tmp_path, chain, sheets=sheets, spark=stand_in.address)
    assert ran.frame["Id"].to_list() == [39, 38, 37]


def test_no_file_is_published_unless_all_were_made(stand_in, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    rows = [["Key", "Name"], ["a", "Ash"], ["b", "Łódź"]]
    chain = "| Write file | | ${Key}.csv\n| | encoding | ascii"
    ran = run_chain(tmp_path, chain, tables={"Rows": rows}, spark=stand_in.address)
    assert "'Ł' cannot be written in ascii" in ran.report.message
    assert {path.name: path.read_text() for path in tmp_path.glob("*.csv")} == {"a.csv": "old"}
    assert not list(tmp_path.glob(".chainsheet*"))


def test_a_dry_run_writes_no_file(stand_in, tmp_path):
    away = same_as_local(tmp_path, stand_in.address, "| Write file | | out.csv", tables=TABLES, dry_run=True)
    assert "a run would write" in away.step("Write file").notes[0]
    assert not list(tmp_path.rglob("*.csv"))


def test_mail_is_sent_once(stand_in, tmp_path):
    with mail_server() as mailbox:
        chain = f"""
            | Calculate | [Twice] | [N] * 2
            | Send mail | to | ash@example.com
            | | from | birch@example.com
            | | subject | ${{Twice}}
            | | server | {mailbox.address}
        """
        ran = run_chain(tmp_path, chain, tables={"Rows": [["N"], [1], [2], [3]]}, spark=stand_in.address)
    assert ran.status == "ok", ran.report.message
    assert [mail["Subject"] for mail in mailbox.mails] == ["2", "4", "6"]
