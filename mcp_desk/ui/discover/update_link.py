"""On the page of a server that came from the registry: a newer version if one is known, or else a way to ask."""

import asyncio
from functools import partial

from PySide6.QtWidgets import QWidget

from mcp_desk.base.threads import in_thread
from mcp_desk.base.wording import one_line
from mcp_desk.desk import Desk
from mcp_desk.registry.entry import Entry
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do, button, reword, tip
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.worker import Worker


class UpdateLink(QWidget):
    _server: Server

    def __init__(self, desk: Desk, banner: Banner, review: Do) -> None:
        super().__init__()
        self._desk, self._banner, self._review = desk, banner, review
        self._newer: Entry | None = None
        self._worker = Worker(self)
        self._link = button("Check for updates", self._follow, "link")
        row(self._link, on=self)

    def show_server(self, server: Server) -> None:
        """This reads the saved list, and contacts nothing."""
        if server is not vars(self).get("_server"):
            self._offer(None)
        self._server = server
        self.setVisible(bool(origin := server.options.origin))
        if origin:
            registry = self._desk.registry
            self._link.setToolTip(tip(f"{origin.name} {origin.version}\nfrom {origin.registry}"))
            self._worker.run(lambda _: registry.newer(server), self._offer)
        else:
            self._worker.cancel()

    def _offer(self, newer: Entry | None) -> None:
        self._newer = newer
        words = f"Update to {one_line(newer.version, 14)}…" if newer else "Check for updates"
        reword(self._link, words)

    def _follow(self) -> None:
        if self._newer:
            self._review()
        else:
            attempt(self._check(self._server), self._banner.fail, self)

    async def _check(self, server: Server) -> None:
        registry, origin = self._desk.registry, server.options.origin
        assert origin
        if not registry.origin_of(server):
            self._banner.say("muted", f"It came from {origin.registry}. To check, name that registry in Settings.")
            return
        self._banner.say("accent", "Asking the registry…")
        await asyncio.wrap_future(in_thread(partial(registry.look_up, [origin.name])))
        if server.name != self._server.name:
            return
        self._offer(registry.newer(server))
        if self._newer:
            self._review()
        elif warning := registry.warning_about(origin):
            self._banner.say("warning", warning)
        else:
            self._banner.say("ok", f"{origin.version} is the latest version.")
