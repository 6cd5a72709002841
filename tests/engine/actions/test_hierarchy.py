import polars as pl

from support.actions import as_rows

STAFF = [["Id", "Boss", "Name"], [3, 2.0, "Cy"], [1, 1.0, "Al"], [2, 1.0, "Bo"], [4, 9.0, "Di"]]
TREE = ("Id", "parent: Boss")


def test_own_and_unknown_parents_are_tops(step):
    applied = step.run("Hierarchy", STAFF, *TREE, "label: Name", "separator: /")
    assert applied.frame["Path"].to_list() == ["Al/Bo/Cy", "Al", "Al/Bo", "Di"]
    assert "1 row went to the top" in applied.report.notes[0]


def test_a_column_for_each_level(step):
    assert [row[3:] for row in step("Hierarchy", STAFF, *TREE, "give: levels")] == [
        ["Level 1", "Level 2", "Level 3"],
        [1, 2, 3],
        [1, None, None],
        [1, 2, None],
        [4, None, None],
    ]


def test_a_row_for_each_ancestor(step):
    frame = step.run("Hierarchy", STAFF[:4], *TREE, "give: ancestors").frame
    expected = [(3, 3, 0), (3, 2, 1), (3, 1, 2), (1, 1, 0), (2, 2, 0), (2, 1, 1)]
    assert frame.select("Id", "Ancestor", "Distance").rows() == expected


def test_loops_are_named_and_repeated_ids_rejected(step):
    rows = [["Id", "Boss"], ["a", "b"], ["b", "a"], ["c", "a"], ["d", None], ["d", None]]
    applied = step.run("Hierarchy", rows, *TREE)
    assert as_rows(applied.frame)[1:] == [["d", None, 1, "d", "d", True]]
    assert applied.exit("error")["error code"].to_list() == ["loop", "loop", "loop", "duplicate"]
    assert applied.exit("error")["error message"][0].endswith("a > b > a")


def test_a_deep_tree_works_and_an_absurd_one_is_refused(step):
    chain = pl.select(Id=pl.int_range(30_000), Boss=pl.int_range(30_000) - 1)
    last = step.run("Hierarchy", chain.head(300), *TREE).frame.row(-1, named=True)
    assert (last["Level"], last["Top"], last["Path"]) == (300, 0, " > ".join(map(str, range(300))))
    assert "30,000 levels deep" in step.refusal("Hierarchy", chain, *TREE)
