"""`mcp-desk desktop`."""

import sys
from argparse import ArgumentParser, Namespace

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.installation import require_lasting


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="take it off again")
    parser.epilog = "This is for you alone, and needs no administrator. Run it again if you move MCP Desk."


def run(desk: Desk, options: Namespace) -> int:
    if desk.dirs.system == "macos":
        raise UsageError("macOS needs no command for this: drag MCP Desk.app to Applications, or from it to the Trash.")
    if sys.platform == "win32":
        from mcp_desk.cli.desktop.windows import add, remove
    else:
        from mcp_desk.cli.desktop.linux import add, remove
    menu = "the Start menu" if desk.dirs.system == "windows" else "your list of apps"
    if options.remove:
        say(f"Took MCP Desk out of {menu}." if remove(desk.dirs) else f"MCP Desk was not in {menu}.")
    else:
        require_lasting("its entry would stop working")
        add(desk.dirs)
        say(f"MCP Desk is in {menu}, and under “Open with” for .mcpb files.")
    return 0
