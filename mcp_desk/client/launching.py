"""What has to be found out before a local server can start."""

from mcp_desk.base.dirs import Dirs
from mcp_desk.servers.launch import Launch, plan_launch
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor


async def prepare(server: Server, dirs: Dirs, redactor: Redactor) -> Launch:
    return plan_launch(server, dirs)
