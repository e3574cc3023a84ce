"""A bundle that a server.json names by its address. What it runs and asks for is known only once it is here."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
lazy import asyncio

lazy import httpx2

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.base.files import unwritable
from mcp_desk.base.wording import one_line
from mcp_desk.importing.bundles import unpacked
from mcp_desk.importing.proposal import Proposal
from mcp_desk.servers.server import Server
lazy from mcp_desk.base.threads import in_thread
lazy from mcp_desk.client.remote import web
lazy from mcp_desk.importing.bundles import bundle
lazy from mcp_desk.importing.bundles.transfer import Transfer, current

SOURCE = "Bundle to download"
_SILENCE = 60.0


class Downloaded(UsageError):
    """`prepare` has fetched a bundle and nothing is added yet. Show `proposal` in the place of the first one."""

    def __init__(self, path: Path, proposal: Proposal) -> None:
        super().__init__(f"The bundle was downloaded and its checksum is right. To add it, import {path}")
        self.proposal = proposal


def proposal(name: str, url: str, sha256: str, dirs: Dirs) -> Proposal:
    if not re.fullmatch(r"(?i)https?://[!-~]+", url):
        raise UsageError("A bundle’s identifier must be a web address.")
    if not re.fullmatch(r"[0-9a-f]{64}", sha256 := sha256.strip().lower()):
        raise UsageError('It has no valid "fileSha256", so a download could not be checked.')
    path = unpacked.home(dirs) / f"{sha256[:32]}.mcpb"

    def prepare() -> None:
        if not path.is_file():
            _download(url, sha256, path)
        unpacked.wanted(path)
        raise Downloaded(path, replace(bundle.proposal(path, dirs), name=name))

    note = f"It is downloaded from {one_line(url, 300)} and checked. You then see its command, before it is added."
    return Proposal(name, SOURCE, lambda _: Server(name, str(path)), notes=(note,), prepare=prepare)


def _download(url: str, sha256: str, path: Path) -> None:
    transfer = current.get(Transfer())

    async def fetch(file: BinaryIO) -> str:
        with transfer.under_way():
            return await _fetch(url, file, transfer)

    try:
        with unpacked.draft(path.parent) as folder:
            with (folder / path.name).open("xb") as file:
                # In a thread, since the caller may have a loop.
                found = in_thread(lambda: asyncio.run(fetch(file))).result()
            if found != sha256:
                raise ServerError(
                    "The downloaded bundle is not the one that its server.json describes, and was deleted. "
                    "Tell its author.",
                    f"Expected SHA-256: {sha256}\nReceived SHA-256: {found}",
                )
            (folder / path.name).replace(path)
            transfer.fetched.append(path)
    except OSError as error:
        raise unwritable(path, error) from error


async def _fetch(url: str, file: BinaryIO, transfer: Transfer) -> str:
    address, digest = web.checked_address(Server("the bundle", url=url)), hashlib.sha256()
    client = httpx2.AsyncClient(
        headers={"User-Agent": web.USER_AGENT, "Accept-Encoding": "identity"},
        transport=web.Routes(),
        timeout=httpx2.Timeout(_SILENCE, connect=web.CONNECT_LIMIT),
    )
    try:
        async with client:
            request = client.build_request("GET", address)
            # By hand, since the client would read the whole body of each redirect into memory.
            for _ in range(client.max_redirects):
                response = await client.send(request, stream=True)
                if not response.next_request:
                    break
                await response.aclose()
                request = response.next_request
            if not response.is_success:
                status = web.status_of(response)
                raise ServerError(f"{web.shown(address)} answered {status}. Try again later, or tell its author.")
            length = response.headers.get("content-length", "")
            unpacked.check_size(total := int(length) if length.isdecimal() else 0)
            async for chunk in response.aiter_raw():
                unpacked.check_size(file.tell() + len(chunk))
                digest.update(chunk)
                file.write(chunk)
                transfer.progress = (file.tell(), total)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ServerError(f"The bundle was not downloaded. {web.why_unreachable(error, address)}") from error
    return digest.hexdigest()
