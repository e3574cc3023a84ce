"""The `mcp-desk` program."""

import sys


def main() -> None:
    from mcp_desk.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
