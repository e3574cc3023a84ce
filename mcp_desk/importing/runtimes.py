"""Whether this machine has what a server is started with. It only looks at the disk."""

import os

from mcp_desk.base.dirs import Dirs
from mcp_desk.doctor.programs import Programs
from mcp_desk.hosts.entries.words import without_cmd
from mcp_desk.servers.placeholders import fill
from mcp_desk.servers.runtimes import runtime_of
from mcp_desk.servers.server import Server


def missing(server: Server, dirs: Dirs) -> str:
    """A sentence that names the missing runtime and how to get it, or nothing."""
    command = without_cmd([server.command, *server.args])[0]
    if server.remote or "/" in command or "\\" in command or not (runtime := runtime_of(command)):
        return ""
    programs = Programs(dirs)
    own_path = fill(server.env.get("PATH", ""), dirs.env)
    if programs.find(command, own_path or dirs.env.get("PATH", os.defpath), dirs.home) or programs.anywhere(command):
        return ""
    if runtime.name == "Python" and (other := next(filter(programs.anywhere, ("python3", "python", "py")), "")):
        return f"Python is “{other}” on this machine, not “{command}”. Change the command in the server's settings."
    return f"It needs {runtime.name}, and “{command}” was not found. {runtime.how_to_get(dirs.system)}"
