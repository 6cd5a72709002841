from contextlib import ExitStack

import pytest

from chainsheet.addin.live.book import LiveBook
from support.chains import make_book
from support.panel import WIDE, Panel, chromium
from support.resident import running_resident


@pytest.fixture(scope="module")
def tab():
    with chromium() as started:
        yield started


@pytest.fixture(params=["file", "excel"])
def storage(request):
    """Where the workbook is."""
    return request.param


@pytest.fixture
def open_panel(tab, storage, tmp_path):
    """Opens the panel on a workbook with these sheets. The page must raise no fault and call no one else."""
    with ExitStack() as stack:
        server = stack.enter_context(running_resident())
        opened = []

        def open_panel(sheets, size=WIDE, **query):
            path = make_book(tmp_path / f"Book{len(opened) or ''}.xlsx", sheets)
            excel = None
            if storage == "file":
                key = server.desk.add_file(path)
            else:
                from support.excel import running_excel

                excel = stack.enter_context(running_excel())
                excel.open(path)
                key = server.desk.add(str(path), lambda: LiveBook(str(path.resolve())))
            opened.append(Panel(tab, server, key, size, **query))
            opened[-1].excel = excel
            stack.callback(opened[-1].close)
            return opened[-1]

        yield open_panel
        for panel in opened:
            assert panel.faults == []
            own = (server.contact.origin, f"blob:{server.contact.origin}")
            assert [address for address in panel.addresses if not address.startswith(own)] == []
