"""The bundle's `mcp-desk-run`."""

import frozen

frozen.begin()

from mcp_desk.launcher.__main__ import main  # noqa: E402

main()
