import pytest

from support.actions import Step


@pytest.fixture
def step(tmp_path):
    return Step(tmp_path)
