"""Reading from the web."""

import re
from collections.abc import Iterable
from typing import Literal

import polars as pl
from pydantic import Field

from ..model.names import plural
from ..model.problems import ChainsheetError, Unavailable
from ..model.touch import Place, Touch
from ..services.echoes import body_without, rows_without
from ..services.places import site_of
from ..services.secrets import MASK, sent_to
from ..services.web.messages import MOST_AT_ONCE, Reply, Request, refuse_beyond_limit
from ..services.web.saved import SavedPages
from .base import Category, Example
from .context import Context
from .parts.paging import Fetcher, Page, ReadsPages
from .parts.site import CallsSites
from .reading import ReadsTables
lazy from ..formats.source import Source

_HOST_WITHOUT_SCHEME = re.compile(r"(?i)(www\.[\w.-]+|localhost|[\w.-]+\.(com|org|net|io|gov)|[\w.-]+:\d+)/")


class ReadUrl(ReadsTables, ReadsPages, CallsSites):
    """Read a table from a web address, in any format that Read file reads.

    All pages are read, by next link, Link header, cursor, page number or offset, and a page that fails
    fails the step. A path instead of an address reads saved pages, with their next links, from disk.
    """

    name = "Read URL"
    category = Category.INPUT_SERVICES
    main = "address"
    own_common_settings = ("retries",)
    example = Example(
        [("", "https://example.com/prices.json"), ("records", "data"), ("next", "next")],
        files={
            "prices.json": '{"data": [{"SKU": "A1", "Price": 2.5}], "next": "prices-2.json"}',
            "prices-2.json": '{"data": [{"SKU": "B2", "Price": 4.25}], "next": null}',
        },
        after=[["SKU", "Price"], ["A1", 2.5], ["B2", 4.25]],
    )

    method: Literal["GET", "POST"] | None = Field(
        default=None, description="GET, or POST if there is a body. It must change nothing: previews send it too."
    )
    at_once: int = Field(
        default=4, ge=1, le=MOST_AT_ONCE, description="With a From, how many rows to read for at the same time."
    )
    retries: int = Field(default=3, ge=0, le=10, description="How many more times to try a request that fails.")

    def reads_at_once(self) -> int:
        return self.at_once

    def touches(self, context: Context) -> Iterable[Touch]:
        if self._is_saved(context):
            return [Touch(Place.FILE, str(context.path(self.address)))]
        return self.site_touches(context)

    def read(self, context: Context) -> pl.LazyFrame:
        self.check_site_settings()
        self.check_paging()
        if context.checking:
            raise Unavailable("the columns of an address are known only when it is read.")
        fetcher, first = self._opening(context)
        pages = self._fetched(fetcher, first, context)
        if len(pages) > 1:
            context.note(f"{plural(len(pages), 'page')} read")
        secrets = frozenset().union(*(sent_to(site_of(page.reply.address)) for page in pages))
        bodies = [(page.reply, body_without(secrets, page.reply.body)) for page in pages if page.reply.body.strip()]
        rows = self.read_sources([_source(*each) for each in bodies], context) if bodies else pl.LazyFrame()
        if not secrets:
            return rows
        held = rows.collect()
        cleaned = rows_without(secrets, held)
        if cleaned is not held or any(body is not reply.body for reply, body in bodies):
            context.note(f"the reply held a secret, which is shown as {MASK}")
        return cleaned.lazy()

    def count_request(self, context: Context) -> None:
        """Called before each request, second tries included."""

    def _opening(self, context: Context) -> tuple[Fetcher, Request]:
        if self._is_saved(context):
            if self.cursor or self.page_parameter or self.offset_parameter:
                raise ChainsheetError("saved pages can be followed only by next. Use that, or an address.")
            saved = SavedPages(context, context.was_read, lambda: self.count_request(context))
            return saved, Request("GET", str(context.path(self.address)))
        for touch in self.site_touches(context):
            context.permit(touch)
        client = self.client(context, self.retries, lambda: self.count_request(context))
        return client, self.request(self.method or ("POST" if self.body else "GET"), context)

    def _fetched(self, fetcher: Fetcher, first: Request, context: Context) -> list[Page]:
        def count(reply: Reply) -> int:
            return self.count_records(_source(reply, reply.body), context) if reply.body.strip() else 0

        pages, size, records = [], 0, 0
        for page in self.pages(first, fetcher, count):
            pages.append(page)
            size += len(page.reply.body)
            refuse_beyond_limit(size)
            if context.limit is not None and (records := records + page.records) > context.limit:
                break
        return pages

    def _is_saved(self, context: Context) -> bool:
        pieces, shown = context.pieces(self.address), self.shown_address(context)
        if _HOST_WITHOUT_SCHEME.match(shown):
            raise ChainsheetError(f"an address starts with https://. Type https://{shown}", setting="address")
        starts_plainly = all(piece.known and not piece.secret for piece in pieces[:1])
        return starts_plainly and not re.match(r"(?i)[a-z][a-z0-9+.-]+:", shown)


def _source(reply: Reply, body: bytes) -> Source:
    return Source(reply.name, data=body, charset=reply.charset)
