from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.addin.panel.drawing.chain import Arrow, Card, draw_chain
from chainsheet.addin.panel.drawing.layout import Box, Wire, arrange
from chainsheet.addin.panel.drawing.looks import LOOKS
from chainsheet.addin.panel.drawing.shapes import fit, text_width, wrap


def walk(shape):
    yield shape
    for child in shape["children"]:
        if not isinstance(child, str):
            yield from walk(child)


def texts(shape):
    return [child for each in walk(shape) for child in each["children"] if isinstance(child, str)]


def overlap(one, other):
    across = abs(one.x - other.x) < (one.width + other.width) / 2
    return across and one.y < other.y + other.height and other.y < one.y + one.height


@st.composite
def graphs(draw):
    boxes = [Box(160, height) for height in draw(st.lists(st.sampled_from([42, 98]), min_size=2, max_size=12))]
    pairs = draw(st.lists(st.sampled_from(list(combinations(boxes, 2))), max_size=20))
    return boxes, [Wire(*pair, draw(st.sampled_from([0, 18, 130])), draw(st.integers(0, 3))) for pair in pairs]


@settings(max_examples=150)
@given(graphs())
def test_no_box_label_or_wire_lies_on_another_and_all_flows_down(graph):
    boxes, wires = graph
    width, height = arrange(boxes, wires)
    placed = boxes + [slot for wire in wires for slot in wire.slots]
    assert not any(overlap(one, other) for one, other in combinations(placed, 2))
    assert all(box.width / 2 <= box.x <= width - box.width / 2 and box.y + box.height <= height for box in placed)
    for wire in wires:
        points = wire.points()
        assert all(upper[1] <= lower[1] for upper, lower in pairwise(points))
        assert abs(points[0][0] - wire.source.x) < 80 and abs(points[-1][0] - wire.target.x) < 80


def test_the_main_flow_runs_straight_and_a_lookup_table_sits_just_above_its_reader():
    table, *main = boxes = [Box(160, 42) for _ in range(6)]
    arrange(boxes, [Wire(table, main[3], 60, 1), *(Wire(*pair, 0, 3) for pair in pairwise(main))])
    assert len({box.x for box in main}) == 1
    assert table.y == main[2].y


def test_wires_that_need_not_cross_do_not():
    top, left, right, under_right, under_left = boxes = [Box(160, 42) for _ in range(5)]
    pairs = [(top, left), (top, right), (right, under_right), (left, under_left)]
    arrange(boxes, [Wire(*pair, 0, 3) for pair in pairs])
    assert (left.x < right.x) == (under_left.x < under_right.x)


def test_no_two_kinds_of_link_differ_by_colour_alone():
    assert len({(look.dashes, look.mark, look.head, look.doubled) for look in LOOKS.values()}) == len(LOOKS)


def test_a_group_is_split_rather_than_take_in_an_outsider():
    def frames(*groups):
        cards = [Card(position, "Step", "", group=group) for position, group in enumerate(groups)]
        drawing = draw_chain(cards, [Arrow(0, 1, "rows"), Arrow(1, 2, "rows")])
        return sum("data-group" in shape["attributes"] for shape in walk(drawing))

    assert frames("A", "A", "") == 1
    assert frames("A", "", "A") == 2


def test_text_is_cut_to_fit_and_loses_what_xml_cannot_hold():
    assert fit("Sales", 13, 100) == "Sales"
    for long in ("W" * 5000, "売上" * 50):
        assert fit(long, 13, 100).endswith("…") and text_width(fit(long, 13, 100), 13) <= 100
    assert [line[-1] for line in wrap("word " * 90, 11, 100, 2)] == ["d", "…"]
    assert set(texts(draw_chain([Card(0, "a\x00b\ufffe", "")], []))) == {"a b", ""}
