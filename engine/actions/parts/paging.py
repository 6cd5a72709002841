"""Getting every page of a reply, by whichever means the site offers."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from hashlib import blake2b
from typing import Protocol
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, Field

from ...model import limits
from ...model.names import fold, plural
from ...model.problems import ChainsheetError, Unavailable
from ...services.secrets import redact
from ...services.web.messages import Reply, Request
from ...values.json_values import parse_json
lazy from ...formats.json_records import find_path

_EMPTY_PAGES_AT_THE_END = 2
_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_NEXT_KEY = re.compile(rb'[Nn]ext[\w -]*"\s*:')
_NAMES_A_NEXT_PAGE = re.compile(
    r"(?i)(@odata\.)?_?next[_ -]?(page|link|url|uri|cursor|token|records)*[_ -]?(url|token)?"
)
_LINK = re.compile(r"(?i)(https?://|/\w|[\w./-]*\?\S+=)\S*|\S+\.json")
_BY_ITSELF = ("", "link", "link header")
"""The values of `next` that leave the link to be found."""
_FIXES = {401: "Check the sign-in.", 403: "Check the sign-in and its rights.", 404: "Check the address."}


class Fetcher(Protocol):
    def send(self, request: Request) -> Reply: ...

    def onward(self, first: Request, base: str, link: str) -> Request: ...


class Page:
    def __init__(self, reply: Reply, count: Callable[[Reply], int]) -> None:
        self.reply = reply
        self._count = count

    @cached_property
    def records(self) -> int:
        return self._count(self.reply)

    @cached_property
    def document(self) -> object:
        try:
            return parse_json(self.reply.text()) if self.reply.body.strip() else None
        except ChainsheetError as error:
            raise ChainsheetError(f"in {redact(self.reply.address)}, {error.message}") from None

    def value(self, path: str) -> object:
        """From the JSON, or from a header if the path is `header Name`."""
        if header := re.fullmatch(r"(?i)header[ :]+(\S+)", path.strip()):
            return self.reply.headers.get(header[1])
        if self.reply.body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise ChainsheetError(f"'{path}' can be looked up only in JSON. Page by number, offset or header.")
        return find_path(self.document, path)

    def number(self, path: str, setting: str) -> int:
        value = self.value(path)
        if not re.fullmatch(r"[0-9]{1,18}", str(value).strip()):
            raise ChainsheetError(f"the first page has no whole number at '{path}'. Check it.", setting=setting)
        return int(str(value))

    def plain_link(self) -> str:
        """A link to the next page that both its name and its form show to be one."""
        links = (_link_in(self.value(path)) for path in self.next_page_paths())
        return next((link for link in links if isinstance(link, str) and _LINK.fullmatch(link)), "")

    def next_page_paths(self) -> list[str]:
        """Where the page seems to point to another."""
        body = self.reply.body
        if not _OBJECT.match(body) or not _NEXT_KEY.search(body):
            return []
        try:
            top = self.document
        except ChainsheetError:
            return []
        fields = list(top.items()) if isinstance(top, dict) else []
        if next(_lists_in(top), None) is None:
            return []
        inner = [(f"{a}.{b}", b, value) for a, each in fields if isinstance(each, dict) for b, value in each.items()]
        found = [*((name, name, value) for name, value in fields), *inner]
        return [path for path, name, value in found if value and _NAMES_A_NEXT_PAGE.fullmatch(name)]


class ReadsPages(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    next: str = Field(
        default="",
        description="The path to the next page's link, such as meta.next. Left blank, a Link header or "
        "a link called next is followed; none reads one page.",
    )
    cursor: str = Field(default="", description="The path to the cursor that asks for the next page.")
    cursor_parameter: str = Field(default="cursor", description="The parameter in which the cursor goes back.")
    page_parameter: str = Field(default="", description="The parameter that takes a page number.")
    first_page: int | None = Field(
        default=None, ge=0, description="The first page's number, if it is not 1 or already in the address."
    )
    offset_parameter: str = Field(default="", description="The parameter that takes the number of rows to skip.")
    total: str = Field(
        default="",
        description="The path to the number of rows in all, or header X-Total-Count. Fewer is a failure.",
    )
    total_pages: str = Field(default="", description="The path to the number of pages, or a header likewise.")
    more: str = Field(default="", description="The path to a value that is true while pages remain.")
    max_pages: int = Field(
        default=limits.PAGES, ge=1, le=limits.PAGES, description="Fail if there are more pages than this."
    )

    def check_paging(self) -> None:
        ways = [name for name in ("next", "cursor", "page_parameter", "offset_parameter") if getattr(self, name)]
        if len(ways) > 1:
            first, second = (way.replace("_", " ") for way in ways[:2])
            raise ChainsheetError(f"{first} and {second} are two ways of paging. Keep one.", setting=second)

    def pages(self, first: Request, fetcher: Fetcher, count: Callable[[Reply], int]) -> Iterator[Page]:
        counter = self.page_parameter or self.offset_parameter
        position = self._start(first, counter)
        request: Request | None = _with_parameter(first, counter, position) if counter else first
        asked: set[tuple[str, bytes | None]] = set()
        contents: set[bytes] = set()
        received = empty_run = 0
        total = total_pages = None
        while request is not None:
            self._check_progress(request, asked)
            page = Page(fetcher.send(request), count)
            if page.reply.status == 404 and empty_run and total is None and total_pages is None and not self.more:
                return
            self._check_status(page.reply, len(asked))
            if len(asked) == 1:
                total = page.number(self.total, "total") if self.total else None
                total_pages = page.number(self.total_pages, "total pages") if self.total_pages else None
                received = position if self.offset_parameter else 0
                self._check_first(page)
            if counter and page.records:
                _refuse_repeat(page, contents, counter)
            yield page
            received += page.records if counter or self.total else 0
            if self.more and not _is_true(page.value(self.more), self.more):
                break
            if not counter:
                request = self._linked(first, page, fetcher)
                if request is None and self.more:
                    raise Unavailable("the site says that there is more, but not where. Check next or cursor.")
                continue
            empty_run = 0 if page.records else empty_run + 1
            if total_pages is not None:
                ended = len(asked) >= total_pages
            elif total is not None and received >= total:
                ended = True
            else:
                ended = not self.more and empty_run >= (1 if self.offset_parameter else self._patience(total))
            position += page.records if self.offset_parameter else 1
            request = None if ended else _with_parameter(first, counter, position)
        if total is not None and received < total:
            raise Unavailable(
                f"the site says that there are {plural(total, 'row')}, but only {received:,} came. "
                "Check the paging settings, or try again.",
                setting="total",
            )

    @staticmethod
    def _patience(total: int | None) -> int:
        """How many empty pages in a row are the end. More are borne where rows are known to be missing."""
        return _EMPTY_PAGES_AT_THE_END * (1 if total is None else 5)

    def _start(self, first: Request, counter: str) -> int:
        if self.first_page is not None and self.page_parameter:
            return self.first_page
        typed = [value for name, value in _query(first.address) if name == counter and value.isdecimal()]
        in_body = bytes(_json_body(first).get(counter, b"")).strip(b'"')
        return int(typed[0]) if typed else int(in_body) if in_body.isdigit() else int(bool(self.page_parameter))

    def _check_progress(self, request: Request, asked: set[tuple[str, bytes | None]]) -> None:
        key = (request.address.partition("#")[0], request.body)
        if key in asked:
            raise ChainsheetError(
                f"the pages go round in a loop: page {len(asked) + 1} would be {redact(request.address)} "
                "again. Check the paging settings."
            )
        if len(asked) >= self.max_pages:
            raise ChainsheetError(
                f"there are more than {plural(self.max_pages, 'page')}. Ask for larger pages or fewer rows"
                f"{', or raise max pages' if self.max_pages < limits.PAGES else ''}.",
                setting="max pages",
            )
        asked.add(key)

    def _check_status(self, reply: Reply, number: int) -> None:
        if reply.ok:
            return
        fix = _FIXES.get(reply.status, "Check the address and the settings.")
        if number > 1:
            fix = f"That is page {number}, so the rows would be incomplete."
            fix += " If it lies past the end, set total or total pages." * bool(self.page_parameter)
        raise Unavailable(f"{redact(reply.address)} answered {reply.complaint()}. {fix}")

    def _check_first(self, page: Page) -> None:
        """A last page often has no link at all, so a mistyped path would pass for a site with one page."""
        path = self.cursor or self.next
        if self.page_parameter or self.offset_parameter or fold(path) == "none":
            return
        path = path if self.cursor or fold(path) not in _BY_ITSELF else ""
        if page.value(path) if path else (page.reply.next_link or page.plain_link()):
            return
        if path and page.reply.next_link:
            setting = "cursor" if self.cursor else "next"
            raise ChainsheetError(
                f"the first page has nothing at '{path}', but its Link header leads on. Remove {setting}.",
                setting=setting,
            )
        likely = page.next_page_paths()
        if path and likely:
            raise ChainsheetError(
                f"the first page has nothing at '{path}'. Did you mean '{likely[0]}'?",
                setting="cursor" if self.cursor else "next",
            )
        if likely or page.reply.status == 206:
            sign = f"'{likely[0]}'" if likely else "the status 206"
            raise ChainsheetError(
                f"{sign} shows that there are more pages. Set next, cursor or page parameter to read them, "
                "or next to none for the first alone."
            )

    def _linked(self, first: Request, page: Page, fetcher: Fetcher) -> Request | None:
        if self.cursor:
            cursor = page.value(self.cursor)
            return (
                None
                if cursor in (None, "") or cursor is False
                else _with_parameter(first, self.cursor_parameter, cursor)
            )
        if fold(self.next) == "none":
            return None
        if fold(self.next) in _BY_ITSELF:
            link: object = page.reply.next_link or page.plain_link()
        else:
            link = _link_in(page.value(self.next))
        if link and not isinstance(link, str):
            raise ChainsheetError(f"'{self.next}' is not a link. For a cursor, use cursor instead.", setting="next")
        return fetcher.onward(first, page.reply.address, link) if isinstance(link, str) and link else None


def _link_in(value: object) -> object:
    return value.get("href", value.get("url", value)) if isinstance(value, dict) else value


def _refuse_repeat(page: Page, contents: set[bytes], counter: str) -> None:
    body = page.reply.body
    # A reply may carry a time or a page number beside rows that are the same.
    lists = list(_lists_in(page.document)) if re.match(rb"\s*\{(?![^\n]*\}\s*\n\s*\{)", body) else []
    digest = blake2b(repr(lists).encode() if any(lists) else body).digest()
    if digest in contents:
        raise ChainsheetError(
            f"the pages go round in a loop: the site gave the same page for another {counter}. "
            "Check that parameter's name, or set total or total pages."
        )
    contents.add(digest)


def _lists_in(value: object) -> Iterator[list[object]]:
    if isinstance(value, list):
        yield value
    elif isinstance(value, dict):
        for each in value.values():
            yield from _lists_in(each)


def _is_true(value: object, path: str) -> bool:
    if value is None:
        raise ChainsheetError(f"a page has nothing at '{path}'. Check the path.", setting="more")
    return fold(str(value)) not in ("", "false", "0", "no")


def _query(address: str) -> list[tuple[str, str]]:
    pairs = (pair.partition("=") for pair in address.partition("#")[0].partition("?")[2].split("&") if pair)
    return [(unquote(name), value) for name, _, value in pairs]


def _json_body(request: Request) -> dict[str, msgspec.Raw]:
    """Each field as it was typed, so that sending it again changes no digit."""
    try:
        return msgspec.json.decode(request.body or b"", type=dict[str, msgspec.Raw])
    except msgspec.DecodeError, RecursionError:
        return {}


def _with_parameter(request: Request, name: str, value: object) -> Request:
    """In the JSON body if it has a field of that name, else in the address, whose other parts stay as typed."""
    if name in (body := _json_body(request)):
        return replace(request, body=msgspec.json.encode({**body, name: value}))
    path, _, query = request.address.partition("#")[0].partition("?")
    kept = [pair for pair in query.split("&") if pair and unquote(pair.partition("=")[0]) != name]
    pair = f"{quote(name, safe='$[]')}={quote(str(value), safe='')}"
    return replace(request, address=f"{path}?{'&'.join([*kept, pair])}")
