import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.base.wording import listing
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.commandline import join
lazy from mcp_desk.servers.launch import at_home
lazy from mcp_desk.toolbox.command import toolbox_server
lazy from mcp_desk.toolbox.starters import create, starters


def arguments(parser: ArgumentParser) -> None:
    known = ", ".join(starter.id for starter in starters())
    parser.add_argument("folder", metavar="DIR", help="a new or empty folder")
    parser.add_argument("--from", dest="starter", metavar="STARTER", default="blank", help=f"one of {known}")
    parser.add_argument("--name", help="its name in the library (default: the folder's)")


def run(desk: Desk, options: Namespace) -> int:
    folder = Path(os.path.normpath(Path.cwd() / at_home(options.folder, desk.dirs)))
    server = toolbox_server(options.name or folder.name, [folder], desk.dirs)
    server.check()
    if server.name in desk.servers():
        raise UsageError(f"A server named “{server.name}” exists already. Give another with --name.")
    create(folder, options.starter)
    desk.save(server)
    trial = join(["mcp-desk", "open", server.name], desk.dirs.system)
    say(f"Made {folder}, and added it as {server.name}. Try it: {trial}")
    starter = next(each for each in starters() if each.id == options.starter)
    if needed := [variable.name for variable in starter.variables if variable.required]:
        say(f"It needs {listing(needed)} in its environment. Its README.md says more.")
    return 0
