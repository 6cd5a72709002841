import pytest

from support.chains import run_chain


@pytest.mark.parametrize("fused", [False, True])
def test_a_step_that_routes_every_row_shows_those_that_came_in(tmp_path, fused):
    chain = [
        ["Step", "Action", "Setting", "Value", "Debug"],
        [None, "Records", None, '[{"N": 1}, {"N": 2}]', None],
        [None, "Calculate", "[N]", "[N] * 10", None],
        ["Route", "Switch", "[Large]", "[N] > 10", "x"],
    ]
    assert run_chain(tmp_path, chain, fused=fused).sheet("ETL Debug")[1:] == [("N",), (10,), (20,)]
