"""Takes the pictures in docs/images from the real window. Run it with the project's Python; it needs ImageMagick.

It works in a temporary home, and starts only the bundled example server.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QWidget
from qasync import QEventLoop

from mcp_desk.base.dirs import Dirs
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.toolbox.starters import create
from mcp_desk.ui.kit import theme
from mcp_desk.ui.window import Window

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
LARGEST = 400_000
MOGRIFY = shutil.which("mogrify")

EXAMPLE = Server("example", "mcp-desk", ("serve", "~/toolboxes/example"))
FILESYSTEM = {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "~/Documents"]}
IN_CLAUDE = {
    "example": {"command": EXAMPLE.command, "args": EXAMPLE.args},
    "filesystem": FILESYSTEM,
    "memory": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"]},
}
IN_CURSOR = {
    "filesystem": FILESYSTEM,
    "git": {"command": "uvx", "args": ["mcp-server-git"]},
    "playwright": {"command": "npx", "args": ["@playwright/mcp"]},
}
TEXT = "It was the best of times, it was the worst of times, it was the age of wisdom, it was the age of foolishness."
CALLS = (
    ("convert_length", {"amount": "26.2"}),
    ("paint_landscape", {"word": "Ada"}),
    ("count_words", {"text": TEXT, "top": "8"}),
)


def furnish(home: Path) -> None:
    """A home in which the example runs by a command that names no folder of this machine."""
    create(home / "toolboxes" / "example", "example")
    program = home / "bin" / "mcp-desk"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m mcp_desk "$@"\n')
    program.chmod(0o755)
    claude = home / ("Library/Application Support" if sys.platform == "darwin" else ".config") / "Claude"
    for config, servers in ((claude / "claude_desktop_config.json", IN_CLAUDE), (home / ".cursor/mcp.json", IN_CURSOR)):
        config.parent.mkdir(parents=True)
        config.write_text(json.dumps({"mcpServers": servers}))
    os.environ.clear()  # it may point at this machine's own host configs
    os.environ.update(HOME=str(home), PATH=f"{program.parent}:{os.defpath}", LANG="C.UTF-8")


async def until(found: Callable[[], Any]) -> Any:
    async with asyncio.timeout(30):
        while not (value := found()):
            await asyncio.sleep(0.02)
    return value


async def control(window: Window, name: str) -> Any:
    def find() -> QWidget | None:
        return next((w for w in window.findChildren(QWidget) if w.isVisible() and w.accessibleName() == name), None)

    return await until(find)


async def reads(label: QLabel, text: str) -> None:
    await until(lambda: label.text() == text)


async def pose(window: Window) -> None:
    window.open_server(EXAMPLE.name)
    tools = await control(window, "Tools")
    for tool, values in CALLS:
        tools.selectRow([offer.name for offer in tools.items].index(tool))
        for name, text in values.items():
            field = await control(window, name)
            field.setFocus()
            QTest.keyClicks(field, text)
        await asyncio.sleep(0.3)
        (await control(window, "Call")).click()
        await reads(await control(window, "Outcome"), "OK")
    views = await control(window, "Result views")
    views.setCurrentIndex([views.tabText(index) for index in range(views.count())].index("Table"))
    await asyncio.sleep(2)  # the header shows the server's memory after that long
    traffic = await control(window, "Traffic")
    traffic.selectRow(traffic.model().rowCount() - 1)
    await control(window, "Chosen traffic")
    tools.setFocus(Qt.FocusReason.MouseFocusReason)


def save(window: Window, path: Path) -> None:
    if not window.grab().save(str(path)):
        raise OSError(f"{path} could not be written.")
    # A palette halves the file.
    subprocess.run([str(MOGRIFY), "-strip", "+dither", "-colors", "256", "-quality", "90", path], check=True)
    if path.stat().st_size > LARGEST:
        raise ValueError(f"{path} is larger than {LARGEST:,} bytes.")
    print(path)


async def photograph(app: QApplication, desk: Desk) -> None:
    desk.save(EXAMPLE)
    window = Window(desk)
    window.resize(1240, 780)
    window.show()
    try:
        await pose(window)
        for name, scheme in (("light", theme.LIGHT), ("dark", theme.DARK)):
            theme.apply(app, scheme)
            await asyncio.sleep(0.5)
            save(window, IMAGES / f"window-{name}.png")
    finally:
        await desk.connections.stop_all()


def main() -> None:
    if not MOGRIFY:
        sys.exit("This needs ImageMagick's mogrify on the PATH.")
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        furnish(Path(home))
        os.environ.update(QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="2")
        app = QApplication(["mcp-desk"])
        theme.install(app)
        with Desk(Dirs.of_this_machine()) as desk, QEventLoop(app) as loop:
            loop.run_until_complete(photograph(app, desk))


if __name__ == "__main__":
    main()
