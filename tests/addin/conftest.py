import pytest


@pytest.fixture
def excel():
    from support.excel import running_excel

    with running_excel() as running:
        yield running


@pytest.fixture(scope="session")
def interpreter(tmp_path_factory):
    from support.launcher import recording_python

    return recording_python(tmp_path_factory.mktemp("interpreter"))
