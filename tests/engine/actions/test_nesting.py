from support.actions import as_rows, column_of


def test_json_with_late_fields_big_ids_and_bad_rows(step):
    rows = column_of("J", '{"a": 1}', "1,2", "null", '{"a": 2.5, "id": 12345678901234567890}', "{'a': 1}")
    applied = step.run("Parse JSON", rows, "J", "prefix: no")
    assert as_rows(applied.frame) == [["a", "id"], [1, None], [None, None], [2.5, "12345678901234567890"]]
    assert applied.exit("error")["J"].to_list() == ["1,2", "{'a': 1}"]


def test_a_json_list_stays_a_list(step):
    assert step("Parse JSON", column_of("J", "[1, 2]", None), "J") == column_of("J", [1, 2], None)


def test_values_picked_by_path(step):
    rows = column_of("J", '{"items": [{"sku": "007"}], "unit price": 2.5}')
    picked = step("Parse JSON", rows, "J", "[SKU]: items[0].sku", "[Price]: ['unit price']", "[Other]: $.x")
    assert picked == [["SKU", "Price", "Other"], ["007", "2.5", None]]
    assert "is not a path" in step.refusal("Parse JSON", rows, "J", "[SKU]: items[")


def test_flattening_goes_all_the_way_down_and_overwrites_nothing(step):
    rows = [["To", "id"], [{"id": 7, "at": {"town": "York"}}, 1], [None, 2]]
    assert step("Flatten", rows, "prefix: no") == [["id 2", "at.town", "id"], [7, "York", 1], [None, None, 2]]
    assert "not a record" in step.refusal("Flatten", rows, "id")


def test_several_lists_expand_side_by_side(step):
    rows = [["A", "B"], [[1, 2], ["x"]], [None, ["y"]], [[], None]]
    expanded = step("Expand lists", rows, "A, B", "position: N")
    assert expanded[1:] == [[1, "x", 1], [2, None, 2], [None, "y", 1], [None, None, None]]


def test_nesting_columns_and_groups(step):
    rows = [["G", "A", "B"], ["x", 1, 2], [None, 3, 4], ["x", 5, 6]]
    assert step("Nest", rows, "A, B", "into: A")[:2] == [["G", "A"], ["x", {"A": 1, "B": 2}]]
    assert step("Nest", rows, "A", "into: All", "by: G") == [["G", "All"], ["x", [1, 5]], [None, [3]]]


def test_json_with_no_fields_loses_no_rows(step):
    assert step("Parse JSON", column_of("J", "{}", "{}"), "J") == column_of("J", "{}", "{}")


def test_numbers_picked_by_path_keep_every_digit(step):
    numbers = ["12345678901234567890123", "-9999999999999999999", "1" + "0" * 22, "0.12345678901234567891", "7"]
    rows = column_of("J", *(f'{{"s": "a\\": {number}, ", "n": [{number}]}}' for number in numbers))
    picked = step("Parse JSON", rows, "J", "[N]: n[0]", "[S]: s")
    assert picked[1:] == [[number, f'a": {number}, '] for number in numbers]


def test_a_path_still_tests_numbers_beside_a_long_one(step):
    rows = column_of("J", '[{"n": 1.00000000000000000000, "k": 1234567890123456789, "id": 123456789012345678901}]')
    picked = step("Parse JSON", rows, "J", "[A]: [?(@.n > 0)].id", "[B]: [?(@.k > 0)].k")
    assert picked[1] == ["123456789012345678901", "1234567890123456789"]
