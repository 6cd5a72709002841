"""The panel in Chromium, worked as a user would work it."""

from contextlib import contextmanager

from chainsheet.addin.resident.guard import panel_page
from chainsheet.engine.sheets.reading import read_definitions
from support import needs
from support.chains import HEADER

PATIENCE_MS = 60_000
NARROW, WIDE = {"width": 380, "height": 720}, {"width": 1280, "height": 900}
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-features=BackForwardCache,RenderDocument",
    "--disable-site-isolation-trials",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium():
    """One tab, for many tests: a new one costs more than most tests do."""
    program = needs.program("chromium", "chromium-browser")
    api = needs.module("playwright.sync_api")
    api.expect.set_options(timeout=PATIENCE_MS)
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


class Panel:
    def __init__(self, page, server, key, size=WIDE, **query):
        self.page, self.server, self.key = page, server, key
        self.faults, self.addresses = [], []
        self._listeners = {
            "pageerror": lambda error: self.faults.append(error.stack),
            "console": lambda message: self._hear(message),
            "request": lambda request: self.addresses.append(request.url),
            "response": lambda answer: answer.status >= 500 and self.faults.append(answer.url),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)
        page.set_viewport_size(size)
        self.page.goto(panel_page(server.contact, key, **query))
        self.pane, self.toast = self.page.locator("#pane"), self.page.locator("#toast")
        self.preview = self.page.get_by_role("region", name="Preview")
        self.rows = self.page.locator(".step")
        self.dialog = self.page.get_by_role("dialog")
        self.idle()

    def _hear(self, message):
        # A refused request is an answer that the page shows, though the browser logs it.
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.faults.append(message.text)

    def close(self):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.mouse.move(0, 0)
        self.page.goto("about:blank")

    def idle(self):
        self.page.locator("body[aria-busy=false]").wait_for()

    @property
    def book(self):
        return self.server.desk.book(self.key)

    def saved(self, chain="Sales"):
        """The chain as the workbook's cells have it, once the page has nothing under way."""
        self.idle()
        return read_definitions(self.book).chain(chain)

    def saved_names(self):
        return [step.name for step in self.saved().steps]

    def saved_settings(self, step):
        return [(setting.name, setting.entry.text) for setting in self.saved().step(step).settings]

    def button(self, name):
        within = self.dialog if self.dialog.count() else self.page
        return within.get_by_role("button", name=name, exact=True)

    def click(self, *names):
        for name in names:
            self.button(name).click()
            self.idle()

    def choose(self, option):
        self.page.get_by_role("menuitem", name=option, exact=True).click()
        self.idle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def field(self, label):
        return (self.dialog if self.dialog.count() else self.pane).get_by_label(label, exact=True)

    def type(self, label, text):
        self.field(label).last.fill(text)
        self.idle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.idle()

    def row(self, name):
        return self.page.locator("#view").get_by_role("option", name=name, exact=True)

    def card(self, name):
        return self.page.locator(f".card[aria-label^='{name}.'], .card[aria-label='{name}']")

    def wire(self, title):
        return self.page.get_by_role("button", name=title, exact=True)

    def click_wire(self, title):
        """On its arrowhead, since the middle of a bent wire's box is not on the wire."""
        self.wire(title).locator("> g").first.click(force=True)

    def drag(self, source, target, height=0.5):
        source.hover()
        self.page.mouse.down()
        box = target.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] * height, steps=3)
        self.page.mouse.up()
        self.idle()


SALES = [["SKU", "Qty", "Unit price"], ["A1", 2, 2.5], ["B2", 1, 10], ["A1", 4, 2.5], ["C3", -1, 7]]
PRODUCTS = [["SKU", "Category"], ["A1", "Tools"], ["B2", "Paint"]]


def shop(chain=None, **more):
    usual = """
        Sales | Read sheet | | Orders
        Valued | Calculate | [Value] | [Qty] * [Unit price]
        Sold | Filter | | [Qty] > 0
        Out | Write sheet | | Report
    """
    rows = [HEADER, *chain] if isinstance(chain, list) else chain or usual
    return {"Chain Sales": rows, "Orders": SALES, "Range": PRODUCTS, **more}
