"""Sending rows to a web service."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

import polars as pl
from msgspec.structs import replace
from pydantic import Field

from ..model.names import plural
from ..model.problems import Cancelled, ChainsheetError, Unavailable
from ..model.touch import Touch
from ..services.places import site_of
from ..services.secrets import redact
from ..services.waiting import InDoubt
from ..services.web.messages import Reply, Request
from ..values.hidden import column, only_visible, visible
from .base import Action, Category, Effect, Example, Reach
from .context import Context, Row
from .parts.json_templates import json_value
from .parts.naming import new_names
from .parts.refusals import Refusals
from .parts.site import CallsSites, content_type, header_value
from .settings import Text
lazy from ..services.web.client import Client

_NOT_THE_ROWS_FAULT = (401, 403, 405, 407)


class SendRequest(CallsSites, Action):
    """Send the rows to a web service, one by one or in batches.

    With no body, a row goes as a JSON object and a batch as a list of them. A request is tried again only
    if it surely had no effect, or if it has a key. Rows that the service refuses are bad rows.
    """

    name = "Send request"
    category = Category.OUTPUT_SERVICES
    main = "address"
    effect = Effect.WRITES
    reach = Reach.TABLE
    keeps_rows = True
    facts = ("requests",)
    own_names = ("rows",)
    own_common_settings = ("retries",)
    example = Example(
        [("", "https://example.com/orders"), ("batch", "100"), ("body", '{"orders": ${rows}}')],
        before=[["Order", "Qty"], [1041, 2]],
        after=[["Order", "Qty"], [1041, 2]],
        files={"orders": "{}"},
    )

    method: Literal["POST", "PUT", "PATCH", "DELETE", "GET"] = Field(default="POST", description="The method.")
    batch: int | None = Field(
        default=None, ge=1, description="Send this many rows in each request. In body they are ${rows}."
    )
    key: Text | None = Field(
        default=None,
        description="Sent as Idempotency-Key. Set it only if the service ignores a repeat with the same key.",
    )
    reply: str = Field(default="", description="Add the reply as a column of this name, and its status beside it.")
    retries: int = Field(default=3, ge=0, le=10, description="How many more times to try, where that is safe.")

    def touches(self, context: Context) -> Iterable[Touch]:
        return self.site_touches(context, writes=True)

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        self.check_site_settings()
        data = rows.collect()
        added = new_names([self.reply, f"{self.reply} status"], data.columns, "reply") if self.reply else []
        if self.key:
            with context.blaming("key"):
                context.text(self.key, dict.fromkeys(visible(data.columns)) | {"rows": None})
        if self.batch and self.body and not any(each.name.casefold() == "rows" for each in self.body.placeholders):
            raise ChainsheetError("the body does not say where a batch's rows go. Put ${rows} in it.", setting="body")
        refusals = Refusals(context)
        replies: list[tuple[str | None, int | None]] = [(None, None)] * data.height
        if context.publishes:
            self._send_all(only_visible(data), replies, refusals, context)
        elif not context.checking:
            addresses = [self.shown_address(context, row) for _, row, _ in self._batches(only_visible(data), context)]
            first = f", the first to {addresses[0]}" if addresses else ""
            context.note(f"would send {plural(len(addresses), 'request')}{first}")
        if added:
            data = data.hstack(
                pl.DataFrame(replies, dict(zip(added, (pl.String, pl.Int64), strict=True)), orient="row")
            )
        return refusals.applied_to(data)

    def _send_all(
        self, rows: pl.DataFrame, replies: list[tuple[str | None, int | None]], refusals: Refusals, context: Context
    ) -> None:
        client = self.client(context, self.retries)
        keys: set[str] = set()
        # All are made first, so that a value which cannot be sent stops the step before anything has gone.
        for _, row, payload in self._batches(rows, context):
            self._check(self._request(row, payload, context), row, keys, context)
        sent, taken = 0, Counter[str]()
        try:
            for positions, row, payload in self._batches(rows, context):
                reply = self._sent(self._request(row, payload, context), positions, client, context)
                sent += 1
                if not reply.ok:
                    problem = f"{self.shown_address(context, row)} answered {reply.complaint()}."
                    if reply.status < 400 or reply.status in _NOT_THE_ROWS_FAULT:
                        raise Unavailable(f"{problem} Check the address, the method and the sign-in.")
                    refusals.add(positions, str(reply.status), problem)
                    continue
                taken[site_of(self.shown_address(context, row))] += len(positions)
                if self.reply:
                    text = redact(reply.text())
                    replies[positions.start : positions.stop] = [(text, reply.status)] * len(positions)
        finally:
            context.set_fact("requests", sent)
            for site, count in taken.items():
                context.was_published(f"{site}: {plural(count, 'row')} sent")

    def _sent(self, request: Request, positions: range, client: Client, context: Context) -> Reply:
        rows = f"rows {positions.start + 1:,} to {positions.stop:,}" if self.batch else f"row {positions.stop:,}"
        context.tick()
        try:
            return client.send(request)
        except Cancelled:
            context.note(f"{rows} may have been sent before the run was cancelled")
            raise
        except (InDoubt, Unavailable) as error:
            raise ChainsheetError(f"{rows}: {error.message}", setting=error.setting) from None

    def _check(self, request: Request, row: Row, keys: set[str], context: Context) -> None:
        context.tick()
        for touch in self.site_touches(context, row, writes=True):
            context.permit(touch)
        if self.key:
            key = request.headers["Idempotency-Key"]
            if not key or key in keys:
                raise ChainsheetError(
                    f"the key '{key}' is blank or the same for two requests, so the service would drop one. "
                    "Put a field in it that tells them apart.",
                    setting="key",
                )
            keys.add(key)

    def _batches(self, rows: pl.DataFrame, context: Context) -> Iterator[tuple[range, Row, object]]:
        """The positions, the fields for the templates, and what is sent when there is no body."""
        templates = [self.address, self.body, self.user, self.password, self.token, *self.headers.values()]
        fields = list(dict.fromkeys(name for each in templates if each for name in context.fields_in(each)))
        size = self.batch or 1
        runs = rows.select(pl.struct(map(column, fields)).rle()).to_series() if fields and size > 1 else None
        start = 0
        # A batch ends early where a field that the request names changes.
        for length in [rows.height] if runs is None else runs.struct["len"]:
            for first in range(start, start + length, size):
                positions = range(first, min(first + size, start + length))
                records = rows.slice(first, len(positions)).to_dicts() if rows.width else [{}]
                own = {} if "rows" in map(str.casefold, rows.columns) else {"rows": records}
                yield positions, records[0] | own, records if self.batch else records[0]
            start += length

    def _request(self, row: Row, payload: object, context: Context) -> Request:
        request = self.request(self.method, context, row)
        headers, body = dict(request.headers), request.body
        if body is None and self.method not in ("GET", "DELETE"):
            if "json" not in content_type(headers, "application/json"):
                raise ChainsheetError("with no body, the rows go as JSON. Add a body, or remove [Content-Type].")
            body = json_value(payload).encode()
        if self.key:
            headers["Idempotency-Key"] = header_value("key", context.text(self.key, row).strip())
        return replace(request, headers=headers, body=body, repeatable=self.key is not None, reads=False)
