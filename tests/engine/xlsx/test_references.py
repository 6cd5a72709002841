from itertools import product

import pytest

from chainsheet.engine.model.cells import Area
from chainsheet.engine.xlsx.references import copied
from chainsheet.engine.xlsx.row_shift import RowShift


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("A1+$A1+A$1+$A$1", "B3+$A3+B$1+$A$1"),
        ("SUM(A:B,1:2,a1:b2)", "SUM(B:C,3:4,B3:C4)"),
        ("'Q1 ''A1'''!A1+Q1!A1+Jan:Mar!A1+[1]Q1!A1", "'Q1 ''A1'''!B3+Q1!B3+Jan:Mar!B3+[1]Q1!B3"),
        ('LOG10(A1)&"A1 ""B2"""', 'LOG10(B3)&"A1 ""B2"""'),
        ("Sales[[#This Row],[Q1]]+Sales[Q1 '[A1']]+A1", "Sales[[#This Row],[Q1]]+Sales[Q1 '[A1']]+B3"),
        ("1E5+1.5E+3+Rate_A1+A1_x+XFE1+Tax2025.A1", "1E5+1.5E+3+Rate_A1+A1_x+XFE1+Tax2025.A1"),
    ],
)
def test_only_references_change_when_a_formula_is_copied(formula, expected):
    assert copied(formula, 2, 1) == expected


def shifts_and_orders():
    """Each shift of rows 1 to 9, with the order that a list's own operations give."""
    rows = list(range(1, 10))
    for first, count in product(range(1, 6), (1, 2)):
        block, above, below = rows[first - 1 :][:count], rows[: first - 1], rows[first - 1 + count :]
        yield RowShift(count, first=first), above + below
        yield RowShift(count, before=first), above + [0] * count + block + below
        for before in [*above, *below[1:]]:
            rest = above + below
            yield RowShift(count, first, before), rest[: rest.index(before)] + block + rest[rest.index(before) :]


def test_rows_go_where_a_list_would_put_them():
    for shift, order in shifts_and_orders():
        expected = [order.index(row) + 1 if row in order else None for row in range(1, 10)]
        assert [shift.row(row) for row in range(1, 10)] == expected, shift


def test_formats_stay_with_their_rows():
    for (shift, order), top, height in product(shifts_and_orders(), range(1, 7), range(1, 4)):
        if shift.first:
            pieces = shift.carried(Area(top, 1, top + height - 1, 1))
            rows = {order[row - 1] for piece in pieces for row in range(piece.top, piece.bottom + 1)}
            assert rows == set(range(top, top + height)) & set(order), shift
