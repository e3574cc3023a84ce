"""The `mcp-desk-window` program: `mcp-desk open` for a menu or a file manager, where there may be no console."""

import io
import os
import sys
from pathlib import Path

from mcp_desk.__main__ import main as command_line

_ERROR_ICON = 0x10


class _LastWords(io.TextIOBase):
    """Stands in for stderr, and keeps its end."""

    text = ""

    def write(self, text: str) -> int:
        self.text = (self.text + text)[-1000:]
        return len(text)


def main() -> None:
    sys.argv.insert(1, "open")
    said = _LastWords()
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or said
    try:
        command_line()
    except SystemExit as end:
        if sys.platform == "win32" and end.code and said.text:  # or nothing at all would seem to happen
            import ctypes

            ctypes.windll.user32.MessageBoxW(None, said.text.strip(), "MCP Desk", _ERROR_ICON)
        raise


if __name__ == "__main__":
    main()
