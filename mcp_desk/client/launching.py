"""What has to be found out before a local server can start."""

import asyncio
from concurrent.futures import wait
from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.client import login_shell
from mcp_desk.client.memory import Memory
from mcp_desk.client.process import KnownLaunch
from mcp_desk.client.threads import in_thread
from mcp_desk.servers.launch import plan_launch, with_env_file
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor


async def prepare(server: Server, dirs: Dirs, redactor: Redactor) -> KnownLaunch:
    await login_shell.adopted()
    planning = in_thread(lambda: _plan(server, dirs, redactor))
    # As a rule it is done at once, and the server need not queue behind a paint. A network drive may take minutes.
    return planning.result() if wait([planning], 0.01).done else await asyncio.wrap_future(planning)


def _plan(server: Server, dirs: Dirs, redactor: Redactor) -> KnownLaunch:
    if server.options.env_file:
        dirs = with_env_file(server, dirs)
        redactor.add(secrets_of(server, dirs.env))
    launch = plan_launch(server, dirs)
    if dirs.system == "windows":  # or Python reads and writes its pipes in the code page, and MCP is UTF-8
        launch = replace(launch, env={"PYTHONUTF8": "1", **launch.env})
    return KnownLaunch(**vars(launch), memory=Memory(dirs.data, server))
