"""The `mcp-desk` program: the command line, which is handed the way to the window."""

import sys

from mcp_desk.cli.main import run
lazy from mcp_desk.ui import app


def main() -> None:
    sys.exit(run(sys.argv[1:], lambda desk, request: app.run(desk, request)))


if __name__ == "__main__":
    main()
