"""Asking a registry over HTTP. It blocks, so the window does it in a thread: even setting up TLS takes too long."""

import asyncio
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Self
lazy from urllib.parse import quote

import httpx2

from mcp_desk.base import exact_json
from mcp_desk.base.errors import ServerError
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import duration, size
from mcp_desk.client.remote import web
from mcp_desk.client.remote.event_stream import TooLong
from mcp_desk.registry.entry import Entry, read_entry

TIME_LIMIT = 30.0
LARGEST_REPLY = 10_000_000
PAUSES = (0.5, 2.0)
"""Seconds before each further try."""
LONGEST_WAIT = 10.0
MOST_IDLE_PAGES = 50

_CHECK_ADDRESS = "Check the registry’s address in the settings."
_not_before: dict[str, float] = {}
"""By address, until when a registry has asked to be left alone."""


class Stopped(Exception):
    """The answer is no longer wanted."""


@dataclass
class Page:
    latest: list[Entry] = field(default_factory=list)
    older: list[Entry] = field(default_factory=list)
    malformed: int = 0
    cursor: str = ""
    """Of the next page."""


class Api:
    """Failures are `ServerError`s."""

    def __init__(self, address: str, stop: threading.Event) -> None:
        self._address, self._stop = address, stop
        self._runner = asyncio.Runner()
        headers = {"User-Agent": web.USER_AGENT, "Accept": "application/json"}
        limits = httpx2.Timeout(None, connect=web.CONNECT_LIMIT)
        self._client = httpx2.AsyncClient(headers=headers, transport=web.Routes(), timeout=limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._client.aclose())

    def pages(self, filters: Mapping[str, str], cursor: str = "") -> Iterator[Page]:
        cursors, names, idle = {cursor}, set[str](), 0
        while True:
            query = {"limit": "100", "version": "latest", **filters} | ({"cursor": cursor} if cursor else {})
            page = _read_page(self._get("", query))
            yield page
            if not (cursor := page.cursor):
                return
            before = len(names)
            names.update(entry.name for entry in page.latest)
            idle = 0 if len(names) > before else idle + 1
            if cursor in cursors or idle >= MOST_IDLE_PAGES:
                raise ServerError("The registry’s pages go round without an end, so some servers may be missing.")
            cursors.add(cursor)

    def latest(self, name: str) -> Entry | None:
        if (reply := self._get(f"/{quote(name, safe='', errors='replace')}/versions/latest", {})) is None:
            return None
        try:
            entry = read_entry(reply)[0]
        except ValueError as error:
            raise ServerError(f"The registry’s entry for {name} cannot be read: {error}.") from None
        if entry.name != name:
            raise ServerError(f"The registry was asked for {name}, and answered with {entry.name}.")
        return entry

    def _get(self, path: str, query: Mapping[str, str]) -> Json:
        """None if nothing is there."""
        for pause in (*PAUSES, None):
            if (wait := _not_before.get(self._address, 0) - time.monotonic()) > LONGEST_WAIT:
                raise ServerError(f"The registry is limiting requests. Try again in {duration(wait)}.")
            if self._stop.wait(max(wait, 0)):
                raise Stopped
            response, body = self._runner.run(self._fetch(path, query))
            if not (response.status_code == 429 or response.is_server_error):
                break
            if (asked := _retry_after(response)) is not None:
                _not_before[self._address] = time.monotonic() + asked
            elif pause:
                self._stop.wait(pause)
        if response.status_code == 404 and web.kind_of(response).endswith("json"):
            return None
        if not response.is_success:
            raise ServerError(_why_refused(response))
        try:
            return exact_json.loads(body, pause=lambda: None)
        except ValueError:
            if web.kind_of(response) == "text/html":
                advice = f"If this network wants you to sign in, do that first. {_CHECK_ADDRESS}"
                raise ServerError(f"The registry answered with a web page, not a list. {advice}") from None
            raise ServerError(f"The registry’s answer is not JSON. {_CHECK_ADDRESS}") from None

    async def _fetch(self, path: str, query: Mapping[str, str]) -> tuple[httpx2.Response, bytes]:
        try:
            url = httpx2.URL(f"{self._address}/v0.1/servers{path}", params=query or None)
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise ServerError(f"The registry cannot be asked: {error}. {_CHECK_ADDRESS}") from None
        try:
            async with asyncio.timeout(TIME_LIMIT), self._client.stream("GET", url) as response:
                return response, await web.body_of(response, LARGEST_REPLY)
        except TooLong:
            raise ServerError(f"The registry’s answer is over {size(LARGEST_REPLY)}. {_CHECK_ADDRESS}") from None
        except TimeoutError:
            raise ServerError(f"The registry did not answer within {TIME_LIMIT:g} seconds. Try again later.") from None
        except httpx2.HTTPError as error:
            raise ServerError(f"The registry cannot be reached. {web.why_unreachable(error, url)}") from None


def _read_page(reply: Json) -> Page:
    if not (isinstance(reply, dict) and isinstance(reply.get("servers", ""), list | None)):
        raise ServerError(f"There is no list of MCP servers at that address. {_CHECK_ADDRESS}")
    page = Page()
    for each in reply["servers"] or ():
        try:
            entry, latest = read_entry(each)
        except ValueError:
            page.malformed += 1
        else:
            (page.latest if latest else page.older).append(entry)
    match reply.get("metadata"):
        case {"nextCursor": str(cursor)} if cursor.isprintable():
            page.cursor = cursor
    return page


def _retry_after(response: httpx2.Response) -> float | None:
    """In seconds, and an hour at most."""
    said = response.headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        return min(int(said) if said.isdigit() else parsedate_to_datetime(said).timestamp() - time.time(), 3600)
    return None


def _why_refused(response: httpx2.Response) -> str:
    """A redirect is not followed: commands come from here, so only the address that the user chose is believed."""
    status = web.status_of(response)
    if response.next_request:
        return f"The registry redirects to {web.shown(response.next_request.url)} ({status}). {_CHECK_ADDRESS}"
    if response.status_code == 429:
        return "The registry is limiting requests. Try again in a minute."
    advice = "The fault is on its side. Try again later." if response.is_server_error else _CHECK_ADDRESS
    return f"The registry answered {status}. {advice}"
