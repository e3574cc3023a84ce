"""Finding the way in which a server can be spoken to: with the probe or without, over Streamable HTTP or SSE."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.client.errors import Disconnected, ProtocolError, Undelivered
from mcp_desk.client.protocol.link import Link
from mcp_desk.servers.server import FIRST_STATELESS, Server
lazy from mcp_desk.client.remote.http_link import HttpLink


@dataclass(frozen=True)
class Negotiation:
    """Each method tries the ways in turn, talks until the link ends, and gives the reason that it ended."""

    server: Callable[[], Server]
    """As it is now: it may be renamed while it runs."""
    talk: Callable[[Link, bool, bool], Awaitable[None]]
    """Is told whether to probe, and whether the first try did."""
    start_again: Callable[[str], Awaitable[None]]
    """Closes the link, and logs any reason that it is given."""

    async def over_stdio(self, open_link: Callable[[], Link], can_probe: bool) -> ServerError:
        """Some handshake-era servers die on the `server/discover` probe or ignore it. They get a second start."""
        pinned = self.server().options.protocol
        probe = probe_first = pinned >= FIRST_STATELESS if pinned else can_probe
        while True:
            link = open_link()
            try:
                await self.talk(link, probe, probe_first)
                return link.failure(self.server().name)
            except TimeoutError:
                advice = f"speaks MCP {pinned}, as it is pinned to" if pinned else "starts an MCP server on stdio"
                return self._silence(link, f" of starting. Check that the command {advice}")
            except (Disconnected, ProtocolError) as error:
                refused = isinstance(error, ProtocolError)
                if pinned or probe != probe_first or not link.spoken_to or not (probe or refused):
                    return link.failure(self.server().name, self._refusal(error) if refused else "")
            probe = not probe
            await self.start_again(f"Starting again {'with' if probe else 'without'} the server/discover probe")

    async def over_http(
        self, open_link: Callable[[Server], HttpLink], server: Server, can_probe: bool
    ) -> tuple[ServerError, bool]:
        """Also says whether trying again would be of no use. `server` has its secrets revealed."""
        pinned = self.server().options.protocol
        probe = pinned >= FIRST_STATELESS if pinned else can_probe and server.transport == "http"
        over_http: ServerError | None = None
        while True:
            link, refused = open_link(server), False
            try:
                await self.talk(link, probe, probe)
                return link.failure(self.server().name), link.denied
            except TimeoutError:
                return self._silence(link, ". Check that its address is an MCP server's"), False
            except (Disconnected, Undelivered) as error:
                why = link.fault or error
            except ProtocolError as error:
                why, refused = ServerError(f"{self.server().name} {self._refusal(error)}.", error.detail), True
            may_be_old = link.status in (404, 405) or (link.status == 400 and not refused)
            if probe and link.hung_up and not pinned:
                probe = False
            elif server.transport == "http" and may_be_old and pinned < FIRST_STATELESS:
                server, probe, over_http = replace(server, transport="sse"), False, why
            elif over_http and not link.denied and link.status not in (200, 202):
                return over_http, False
            else:
                return why, link.denied or (refused and link.status < 500)
            await self.start_again("")

    def _silence(self, link: Link, ending: str) -> ServerError:
        server = self.server()
        return link.failure(server.name, f"did not answer within {server.options.start_limit:g} seconds{ending}")

    def _refusal(self, error: DeskError) -> str:
        pinned = self.server().options.protocol
        how = f" with MCP {pinned}, the revision that it is pinned to" if pinned else ""
        return f"could not connect{how}. {error.message}".rstrip(".")
