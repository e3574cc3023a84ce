"""Writes one server into a draft: as it is, through the launcher, or through the bridge."""

import re
from contextlib import suppress
from dataclasses import replace

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.hosts.changes.plan import Ask, Draft, Plan
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.commands import for_host
from mcp_desk.hosts.entries.dialect import texts
from mcp_desk.hosts.entries.diffs import secrets_in
from mcp_desk.hosts.entries.launched import require_lasting_toolbox, through_bridge, through_launcher
from mcp_desk.hosts.entries.losses import bridge_losses, losses, refuse_impossible, refuse_secret_paths
from mcp_desk.hosts.entries.references import stood_for
from mcp_desk.hosts.entries.sameness import same
from mcp_desk.hosts.reader import Reader
from mcp_desk.servers.concealing import references, revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor


class Putter:
    """Its methods raise `UsageError`, before they change anything, for a server that a host cannot be given."""

    def __init__(self, reader: Reader, library: Library) -> None:
        self._reader, self._library = reader, library
        self.keychain = Keychain(reader.dirs)

    def put(
        self,
        plan: Plan,
        draft: Draft,
        server: Server,
        old_name: str = "",
        *,
        watched: bool | None = None,
        plain: bool = False,
        as_is: bool = False,
    ) -> None:
        """An entry stays watched unless `watched` says otherwise. `as_is` is for a server read from this very file."""
        config, name = draft.config, server.name
        place, dialect, old = config.place, config.place.host.dialect, config.entry(old_name or name)
        refuse_impossible(server, config)
        source, secret = self._source(server), bool(references(server))
        watched = bool(old and old.watched) if watched is None else watched
        bridged = server.remote and (watched or server.transport not in dialect.types or (secret and not plain))
        if bridged:
            self._check_bridge(plan, server, place)
            written, doubts = through_bridge(name, place), list(bridge_losses(server, config))
        else:
            require_lasting_toolbox(server.command, server.args)
            written, doubts = (server, []) if as_is else for_host(server, place, found=source is not None)
            if secret and plain:
                written, values = revealed(written, self.keychain)
                plan.masked |= values
            elif secret:
                watched = True
        refuse_secret_paths(written)
        entry = dialect.write(through_launcher(written, place) if watched else written, old, place.meanings)
        self._check_twins(place, name, entry)
        if source and (source.place != place or bridged):
            doubts += [
                f"In {source.place.host.name}, “{name}” also has OAuth settings under “{key}”. "
                + ("The bridge does not use them." if bridged else f"They are not copied to {place.shown}.")
                for key in ("auth", "oauth")
                if source.raw[name].get(key) and (bridged or key not in entry)
            ]
        if not (bridged or (as_is and not plain)):
            told = replace(written, options=server.options) if plain and secret else server
            doubts = [*losses(replace(told, cwd="") if watched else told, entry, config), *doubts]
        secrets = secrets_in(entry) | (plan.masked if plain and secret and not bridged else set())
        if place.shared and secrets:
            doubts.append(
                f"“{name}” seems to hold a secret, and {place.shown} is often shared through version control. "
                "A placeholder such as ${API_KEY} keeps it out."
            )
        redactor = Redactor(secrets)
        plan.asks += [Ask("caveat", redactor.text(said)) for said in doubts]
        if (watched or bridged) and place.shared and not (old and (old.watched or old.bridged)):
            plan.asks.append(shared_ask(name, place))
        if bridged and not self.own(plan, name):
            plan.saves[name] = server
            plan.notes.append(f"“{name}” is now in your library, where the bridge reads it.")
        if bridged and not (old and old.bridged):
            plan.notes.append(f"{place.host.name} reaches “{name}” through MCP Desk’s bridge.")
            plan.notes.append("If the server needs a sign-in, sign in from MCP Desk.")
        draft.put(name, entry)

    def own(self, plan: Plan, name: str) -> Server | None:
        """The library's server, as the plan will leave it."""
        return plan.saves.get(name) or self._library.servers().get(name)

    def equal(self, plan: Plan, server: Server, held: Server, place: Place) -> bool:
        """As `same`, with the keychain's word on what a reference stands for."""
        if references(server) != references(held):
            keychain = Staged(self._reader, plan)
            server, held = revealed(server, keychain)[0], revealed(held, keychain)[0]
        return same(server, held, place)

    def masked(self, plan: Plan) -> Plan:
        """An entry may hold as plain text what the library's copy marks as secret."""
        with suppress(FileError):  # a damaged library does not stand in the way of a change
            for edit in plan.edits:
                for name in edit.names:
                    for entry in filter(None, (edit.before.entry(name), edit.after.entry(name))):
                        plan.masked |= stood_for(self.own(plan, name), entry.server)
        return plan

    def _check_bridge(self, plan: Plan, server: Server, place: Place) -> None:
        own = self.own(plan, server.name)
        if own and not (own.transport == server.transport and self.equal(plan, own, server, place)):
            raise UsageError(
                f"The bridge serves the library’s “{server.name}”, which has other settings than this one. "
                "Make them the same, or rename one."
            )
        private = place.host.dialect.private
        if private and (found := re.search(private, "\n".join(texts(server)))):
            raise UsageError(f"Only {place.host.name} can fill in {found[0]}, so “{server.name}” cannot be bridged.")

    def _check_twins(self, place: Place, name: str, entry: JsonObject) -> None:
        for twin in self._reader.twins(place):
            problem = twin.host.dialect.read(name, entry, twin.meanings).problem
            if problem and twin.servers_at == place.servers_at:
                raise UsageError(
                    f"{twin.host.name} reads {place.shown} too, and cannot use “{name}” as {place.host.name} "
                    f"spells it: {problem}. It was not written there. Give each host a file of its own."
                )

    def _source(self, server: Server) -> Config | None:
        """The file that a server was found in, unless it is the library's."""
        if self._library.servers().get(server.name) == server:
            return None
        scopes = (None, *self._reader.settings.projects())
        configs = (config for project in scopes for config in self._reader.configs(project))
        return next((each for each in configs if (entry := each.entry(server.name)) and entry.server == server), None)


class Staged(Keychain):
    """The keychain as a plan will leave it. New secrets wait in the plan, so that a dry run keeps none."""

    def __init__(self, reader: Reader, plan: Plan) -> None:
        super().__init__(reader.dirs)
        self._waiting = plan.secrets

    def get(self, key: str) -> str | None:
        return self._waiting.get(key) or super().get(key)

    def set(self, key: str, value: str) -> None:
        self._waiting[key] = value


def shared_ask(name: str, place: Place) -> Ask:
    return Ask(
        "launcher",
        f"{place.shown} is often shared through version control, and “{name}” would start there through MCP Desk, "
        "at a path that only this machine has.",
    )
