"""Changes to a server's setup: its form, saving, and the offer to carry a change over to its hosts."""

from dataclasses import replace

from mcp_desk.base.errors import UsageError
from mcp_desk.client.connection import State
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.pages import Pages
lazy from mcp_desk.ui.server.page import ServerPage
lazy from mcp_desk.ui.server_editor.editor import Editor


class Edits:
    def __init__(self, desk: Desk, page: ServerPage, panes: Pages) -> None:
        self._desk, self._page, self._panes = desk, page, panes
        self._before: dict[str, Server] = {}
        """By a server's name now, its settings before it was edited, which hosts may still hold."""

    def show_form(self) -> None:
        """Each server has a form of its own, in which whatever was typed waits for the user's return."""
        self._panes.turn_to(_form_of(self._page.server), self._build_form).edit(self._page.server)

    def offer_again(self, server: Server) -> None:
        if before := self._before.get(server.name):
            self._page.hosts.offer_update(before, server)

    def save_update(self, before: Server, after: Server) -> None:
        if before != self._page.server:
            raise UsageError(f"{before.name} has been changed or left meanwhile, so it was not updated. Try again.")
        assert after.options.origin
        self._save(after, f"Updated {after.name} to {after.options.origin.version}.")

    def save_folders(self, toolbox: Server) -> None:
        self._save(toolbox)
        if self._page.connection.active:
            self._page.restart()

    def _build_form(self) -> Editor:
        def save(server: Server) -> None:
            if editor.server_name != self._page.server.name:  # the user went to another while the keychain was asked
                raise UsageError(f"{editor.server_name} was not saved, as the keychain took a while. Save it again.")
            self._save(server)

        editor: Editor = Editor(self._desk.dirs, save)
        editor.add_button("Save", lambda: editor.submit(save), "accent")
        editor.add_button("Revert", editor.revert)
        editor.add_button("Remove server", self._page.remove, "danger", apart=True)
        return editor

    def _save(self, server: Server, done: str = "") -> None:
        page, before = self._page, self._page.server
        self._desk.save(server, before)
        self._panes.rename(_form_of(before), _form_of(server))
        page.saved.emit(server.name)
        if page.connection.state is State.RECONNECTING:  # or it would go on trying the old address
            page.restart()
        same_for_hosts = replace(before, options=replace(server.options, env_file=before.options.env_file)) == server
        held = (before, self._before.pop(before.name, before))
        if old := next((each for each in held if not same_for_hosts and page.hosts.offer_update(each, server)), None):
            self._before[server.name] = old
        else:
            page.banner.say("ok", done or f"Saved {server.name}.")


def _form_of(server: Server) -> str:
    return f"Setup of {server.name}"
