"""The `mcp-desk` program: the command line, which is handed the way to the window."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcp_desk.base.one_window import Request
    from mcp_desk.desk import Desk


def main() -> None:
    from mcp_desk.cli.main import run

    sys.exit(run(sys.argv[1:], _open_window))


def _open_window(desk: Desk, request: Request) -> int:
    from mcp_desk.ui.app import run

    return run(desk, request)


if __name__ == "__main__":
    main()
