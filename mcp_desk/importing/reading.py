"""Whatever was pasted or dropped, as the servers that it describes."""

from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.importing.proposal import Proposal
from mcp_desk.servers.commandline import split, suggest_name
from mcp_desk.servers.server import Server


def understand(text: str, dirs: Dirs) -> list[Proposal]:
    line = split(text, dirs.system)
    server = Server(suggest_name(line.command, line.args), line.command, line.args, line.env, line.cwd)
    server.check()
    return [Proposal(server.name, "command line", lambda _: server)]


def understand_file(path: Path, dirs: Dirs) -> list[Proposal]:
    return understand(path.read_text(encoding="utf-8-sig"), dirs)
