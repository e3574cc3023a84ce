"""The plan that takes the launcher out of every host, and says what would still need MCP Desk. Nothing here writes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import count, listing
from mcp_desk.hosts.changes.plan import Ask, Draft, Plan, where
from mcp_desk.hosts.changes.watching import Watching
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.dialect import Entry
from mcp_desk.servers.concealing import references
from mcp_desk.servers.own_command import own_words
from mcp_desk.servers.server import Server

WRITE_SECRETS = "Detach those with secrets too"
_OUR_NAME = re.compile(rb"mcp[-_]desk", re.IGNORECASE)
_MEANINGS = {
    "secret": "These still start through MCP Desk, which gives them their secrets from the keychain: {}. "
    "They stop working once it is uninstalled.",
    "written": "These get their secrets as plain text in the host’s file: {}.",
    "direct": "The host will reach these remote servers by itself, so sign in there if they need it: {}.",
    "bridge": "These keep MCP Desk’s bridge, since the host’s file takes no such address: {}. "
    "They stop working once it is uninstalled. Add them in the host’s own settings, and unregister them here.",
    "toolbox": "These toolboxes are served by MCP Desk, and stop working once it is uninstalled: {}. "
    "Unregister them; their Python files stay.",
    "hidden": "The tools that you hid are offered to the host again: {}.",
}

Affected = dict[str, dict[str, list[str]]]
"""For each key of `_MEANINGS`, the servers' names, and where each is."""


class Detaching(Watching):
    def detach(self, *, plain: bool = False) -> Plan:
        """With `plain`, secrets that are in the keychain are written out. Otherwise their entries are left."""
        if fault := self._reader.settings.fault:  # it may name files that we would miss
            raise fault.with_traceback(None)
        plan, affected = Plan(partial(self.detach, plain=plain)), Affected()
        places = [config.place for config in self._configs() if self._concerned(config)]
        step = partial(self._detach, plain, affected)
        self._each(plan, (), places, step, "Detached {} in {}.", "")
        plan.anyway = "Detach"
        if not plan.edits:
            plan.summary = "Nothing was detached." if affected else "No host’s file needs MCP Desk."
        if "secret" in affected:
            plan.offers[WRITE_SECRETS] = partial(self.asked, plain=True)
        plan.asks = [ask for ask in plan.asks if ask.kind != "plain-secrets"]
        for key in filter(affected.__contains__, _MEANINGS):
            servers = [f"“{name}” ({', '.join(files)})" for name, files in affected[key].items()]
            plan.asks.append(
                Ask("plain-secrets" if key == "written" else "caveat", _MEANINGS[key].format(listing(servers)))
            )
        return plan

    def asked(self, *, plain: bool = False) -> Plan:
        """For the window, where it is asked about even if it has no drawback."""
        plan = self.detach(plain=plain)
        if plan.edits:
            entries = count(sum(len(edit.names) for edit in plan.edits), "entry", "entries")
            files = where([edit.place for edit in plan.edits])
            plan.asks.insert(0, Ask("caveat", f"{entries} in {files} will start without MCP Desk, and go unrecorded."))
            plan.last_step = " ".join(self.remains())
        return plan

    def remains(self) -> list[str]:
        """What an uninstall leaves on this machine."""
        dirs, keychain = self._reader.dirs, self._putter.keychain
        said = [
            f"Uninstalling leaves {dirs.short(dirs.data)}, with your library, traffic and backups of hosts’ files, "
            "which may hold secrets. Delete that folder last: Undo needs it."
        ]
        with suppress(FileError):
            kept = [keychain.where(key) for key in keychain.stored()]
            for place in dict.fromkeys(kept):
                in_folder = place.startswith(dirs.short(dirs.data))
                how = (
                    "They go with the folder." if in_folder else "Delete the entries there that start with “MCP Desk”."
                )
                said.append(f"It leaves {count(kept.count(place), 'secret')} in {place}. {how}")
        return said

    def _configs(self) -> Iterator[Config]:
        """Of the user, of the projects that the window remembers, and of those that a command has changed."""
        reader = self._reader
        changed = (Path(file.project) for each in self._history.changes() for file in each.files if file.project)
        places = reader.places()
        for project in filter(os.path.isdir, dict.fromkeys([*reader.settings.projects(), *changed])):
            places += reader.places(project)
            places += (reader.private_place(host.id, project) for host in reader.table if host.private_at)
        return map(reader.read, places)

    def _concerned(self, config: Config) -> bool:
        if config.fault:  # which is then reported
            unreadable = config.content is None
            return unreadable or bool(_OUR_NAME.search((config.content or b"").replace(b"\0", b"")))
        return bool(self._all_of(config))

    def _all_of(self, config: Config) -> list[str]:
        return [name for name, entry in config.entries.items() if entry.watched or entry.bridged or _is_toolbox(entry)]

    def _detach(self, plain: bool, affected: Affected, plan: Plan, draft: Draft, server: Server, entry: Entry) -> None:
        place = draft.config.place
        meant = self._meant(plan, server, entry)
        stranded = entry.bridged and meant.transport not in place.host.dialect.types
        secret = bool(references(meant)) and not stranded
        keys = ["toolbox"] if _is_toolbox(entry) else []
        if secret and not plain:
            keys.append("secret")
        else:
            if entry.bridged and not stranded and (secret or not entry.watched):
                self._putter.put(plan, draft, meant, watched=False, plain=True)
            else:
                self._unwatch(plan, draft, server, entry)
            own = self._putter.own(plan, server.name)
            keys += ["written"] if secret else []
            keys += ["bridge" if stranded else "direct"] if entry.bridged else []
            keys += ["hidden"] if entry.watched and own and own.options.hidden_tools else []
        for key in keys:
            affected.setdefault(key, {}).setdefault(server.name, []).append(_shown(place))


def _is_toolbox(entry: Entry) -> bool:
    return entry.server is not None and own_words(entry.server.command, entry.server.args, "serve") is not None


def _shown(place: Place) -> str:
    return f"{place.host.name} in {place.dirs.short(place.project)}" if place.project else place.host.name
