import pytest


@pytest.fixture
def excel():
    from support.excel import running_excel

    with running_excel() as running:
        yield running
