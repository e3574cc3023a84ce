"""`mcp-desk serve`: folders of Python files as a server on stdio."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.toolbox import Toolbox, dependencies


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="+", help="a folder of Python files; subfolders count too")


def run(desk: Desk, options: Namespace) -> int:
    folders = [Path(os.path.expanduser(folder)).resolve() for folder in options.folders]  # noqa: PTH111
    for folder in folders:
        # Serving runs every Python file that it finds.
        if desk.dirs.home.resolve().is_relative_to(folder):
            raise UsageError(f"{folder} holds more than a toolbox. Put the tools in a folder of their own.")
    if not any(map(os.path.isdir, folders)):  # one of several that is missing is reported as a problem
        raise UsageError(f"{folders[0]} is not a folder. Give the folder that holds the tools, or make one with `new`.")

    name = folders[0].name
    Toolbox(name, scan_paths=folders, prepare=lambda folder: dependencies.activate(folder, desk.dirs)).start()
    return 0
