"""What has to be found out before a server can be started or reached."""

import asyncio
from concurrent.futures import wait
from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, ServerError
from mcp_desk.base.threads import in_thread
from mcp_desk.client.local import login_shell
from mcp_desk.client.local.process import KnownLaunch
from mcp_desk.client.memory import Memory
from mcp_desk.servers.concealing import references, revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.launch import plan_launch, with_env_file
from mcp_desk.servers.placeholders import filled
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor


async def prepare(server: Server, dirs: Dirs, redactor: Redactor) -> KnownLaunch:
    await login_shell.adopted()
    planning = in_thread(lambda: _plan(server, dirs, redactor))
    # As a rule it is done at once, and the server need not queue behind a paint. A network drive may take minutes.
    return planning.result() if wait([planning], 0.01).done else await asyncio.wrap_future(planning)


async def reachable(server: Server, dirs: Dirs, redactor: Redactor) -> Server:
    """A remote server with its placeholders filled and its secrets revealed."""
    ready = filled(server, dirs.env)
    if not references(ready):
        return ready
    return await asyncio.wrap_future(in_thread(lambda: _with_secrets(ready, dirs, redactor)))


async def alike(one: Server, other: Server, dirs: Dirs, redactor: Redactor) -> bool:
    """Whether they are the same once their secrets are revealed. The redactor learns those of both."""
    same = in_thread(lambda: _with_secrets(one, dirs, redactor) == _with_secrets(other, dirs, redactor))
    try:
        return await asyncio.wrap_future(same)
    except ServerError:
        return False


def _with_secrets(server: Server, dirs: Dirs, redactor: Redactor) -> Server:
    try:
        ready, secrets = revealed(server, Keychain(dirs))
    except FileError as error:
        raise ServerError(f"The secrets of {server.name} could not be read. {error.message}", error.detail) from error
    if secrets:  # a server may also repeat just a part of one, such as the password of a connection string
        redactor.add({*secrets, *map(str.strip, secrets), *secrets_of(ready, {})})
    return ready


def _plan(server: Server, dirs: Dirs, redactor: Redactor) -> KnownLaunch:
    inherited = dirs.env
    if server.options.env_file:
        dirs = with_env_file(server, dirs)
        redactor.add(secrets_of(server, dirs.env))
    launch = plan_launch(server, dirs)
    # Last, so that a ~ or a ${...} in a secret stays as it is.
    own = {name: value for name, value in launch.env.items() if inherited.get(name) != value}
    ready = _with_secrets(Server(server.name, args=launch.args, env=own), dirs, redactor)
    launch = replace(launch, args=ready.args, env={**launch.env, **ready.env})
    if dirs.system == "windows":  # or Python reads and writes its pipes in the code page, and MCP is UTF-8
        launch = replace(launch, env={"PYTHONUTF8": "1", **launch.env})
    return KnownLaunch(**vars(launch), memory=Memory(dirs.data, server))
