"""What a host cannot be told about a server, or would take for something else. It is said before writing."""

import re
from collections.abc import Iterator

from mcp_desk.base import exact_json
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import listing
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.entries import dialects
from mcp_desk.hosts.entries.dialect import texts
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE

_OF_ONE_HOST = lazy_regex(
    "|".join([dialects.VSCODE.private, dialects.OPENCODE.private, *map(re.escape, dialects.VSCODE.builtins)])
)


def refuse_impossible(server: Server, config: Config) -> None:
    host, name = config.place.host, server.name
    if name in host.reserved or (name in config.raw and not host.dialect.is_server(config.raw[name])):
        raise UsageError(f"{host.name} uses the name “{name}” for something of its own. Rename the server.")


def refuse_secret_paths(server: Server) -> None:
    if REFERENCE.search(server.command + server.cwd + server.options.env_file):
        raise UsageError(f"“{server.name}” has a keychain secret in its command or a path. Move it to a variable.")


def losses(server: Server, entry: JsonObject, config: Config) -> Iterator[str]:
    """In sentences. `entry` is the server as it would be written."""
    host, dialect = config.place.host.name, config.place.host.dialect
    if server.cwd and not server.remote and not config.place.honours_cwd:
        yield f"{host} cannot start a server in a chosen folder, so it will not run in {server.cwd}."
    if server.name not in config.raw and (rule := config.place.host.names) and not re.fullmatch(rule[0], server.name):
        yield f"{host} may not take the name “{server.name}”. A safe one has only {rule[1]}."
    if dialect.ignored_env and (names := [key for key in server.env if re.fullmatch(dialect.ignored_env, key)]):
        yield f"{host} does not let an entry set {listing(names)}, so the server will not get that value."
    options, honoured = server.options, dialect.honoured(server)
    if options.env_file and not server.remote and not dialect.env_file:
        path = options.env_file
        yield f"{host} cannot read an environment file, so “{server.name}” will not get the variables in {path}."
    if server.remote and (options.client_id or options.scopes or options.callback_port):
        yield f"The OAuth settings of “{server.name}” are not written to {host}. Set up signing in there."
    yield from _variables(honoured, entry, config)
    yield from _literals(honoured, config)


def bridge_losses(server: Server, config: Config) -> Iterator[str]:
    host, text, entry = config.place.host.name, "\n".join(texts(server)), config.entry(server.name)
    if entry and entry.bridged:
        return
    if found := _placeholders(text):
        yield f"The bridge fills in {_named(found)} only if {host} passes it on. A secret in the keychain always works."
    for placeholder in dict.fromkeys(_OF_ONE_HOST.findall(text)):
        yield f"{placeholder} is a host’s placeholder, which the bridge will not fill in. Put a value in its place."


def _variables(server: Server, entry: JsonObject, config: Config) -> Iterator[str]:
    host, dialect = config.place.host.name, config.place.host.dialect
    filled = () if not dialect.variable else entry if dialect.variable_keys is None else dialect.variable_keys
    left = _placeholders(exact_json.dumps([value for key, value in entry.items() if key not in filled]))
    if left:
        where = " here" if dialect.variable or dialect.passed_at else ""
        yield f"{host} does not fill in variables{where}, so the server will get {_named(left)} as written."
    if dialect.variable and not dialect.defaults:
        ours = _placeholders("\n".join(texts(server)))
        if lost := [found for found in ours if found["default"] is not None]:
            yield f"{host} has no defaults for variables, so {_named(lost)} must be set in its environment."


def _literals(server: Server, config: Config) -> Iterator[str]:
    host, dialect = config.place.host.name, config.place.host.dialect
    text, already = "\n".join(texts(server)), exact_json.dumps(config.raw.get(server.name))
    for found in dict.fromkeys(_OF_ONE_HOST.findall(text)):
        if not (found in dialect.builtins or (dialect.private and re.fullmatch(dialect.private, found))):
            yield f"{found} is another host’s placeholder, which {host} will not fill in. Put a value in its place."
        elif found.startswith("{file:") and found not in already:
            yield f"{host} will put a file’s content in the place of {found}, so that file must exist."
        elif found.startswith("${input:") and exact_json.dumps(found[8:-1]) not in config.text:
            yield f'{host} needs an item in "inputs" of {config.place.shown} to ask for {found}. Add it there.'
    plain = PLACEHOLDER.sub(" ", text)
    # The text itself is not shown, since a password is where this happens most.
    if any(spelling.search(plain) for spelling in dialect.spellings):
        mark = "$" if dialect.bare_variable else dialect.variable.partition("NAME")[0]
        yield f"A value of “{server.name}” has “{mark}” before a word, which {host} may replace as a variable."


def _placeholders(text: str) -> list[re.Match[str]]:
    return [found for found in PLACEHOLDER.finditer(text) if not _OF_ONE_HOST.fullmatch(found[0])]


def _named(found: list[re.Match[str]]) -> str:
    return listing(list(dict.fromkeys(f"${{{each['name']}}}" for each in found)))
