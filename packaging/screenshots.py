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

from mcp import Client, StdioServerParameters
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QTabBar, QWidget
from qasync import QEventLoop

from mcp_desk.base.dirs import Dirs
from mcp_desk.desk import Desk
from mcp_desk.hosts.table import CLAUDE_DESKTOP
from mcp_desk.launcher.command import wrap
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
ELSEWHERE = {"claude-code": ["filesystem", "git", "playwright"], "vscode": ["playwright"], "codex": ["example", "git"]}
TEXT = "It was the best of times, it was the worst of times, it was the age of wisdom, it was the age of foolishness."
CALLS = (
    ("convert_length", {"amount": "26.2"}),
    ("paint_landscape", {"word": "Ada"}),
    ("count_words", {"text": TEXT, "top": "8"}),
)
HOST_CALLS = (
    ("count_words", {"text": TEXT}),
    ("convert_length", {"amount": 5}),
    ("convert_length", {"amount": "five miles"}),
    ("paint_landscape", {"word": "Grace"}),
)
SNIPPET = """{ "mcpServers": { "notes": {
    "command": "npx", "args": ["-y", "notes-mcp", "/path/to/notes"], "env": { "NOTES_API_KEY": "YOUR_API_KEY" }
} } }"""
BROKEN = {
    "time": {"command": "uvx mcp-server-time --local-timezone Europe/Lisbon"},
    "search": {"command": "npx", "args": ["-y", "search-mcp"], "env": {"SEARCH_API_KEY": "YOUR_API_KEY"}},
    "weather": {"command": "python3", "args": ["./weather.py"]},
}


def furnish(home: Path) -> None:
    """A home in which the example runs by a command that names no folder of this machine."""
    create(home / "toolboxes" / "example", "example")
    programs = home / ".local/bin"
    programs.mkdir(parents=True)
    (home / "Documents").mkdir()
    (home / ".profile").write_text('PATH="$HOME/.local/bin:$PATH"\n')
    # Doctor looks for npx and uvx, and nothing here runs them.
    for name, line in (("mcp-desk", f'exec "{sys.executable}" -m mcp_desk "$@"'), ("npx", "exit 1"), ("uvx", "exit 1")):
        (programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (programs / name).chmod(0o755)
    claude = home / ("Library/Application Support" if sys.platform == "darwin" else ".config") / "Claude"
    for config, servers in ((claude / "claude_desktop_config.json", IN_CLAUDE), (home / ".cursor/mcp.json", IN_CURSOR)):
        config.parent.mkdir(parents=True)
        config.write_text(json.dumps({"mcpServers": servers}))
    os.environ.clear()  # it may point at this machine's own host configs
    os.environ.update(HOME=str(home), PATH=f"{programs}:{os.defpath}", LANG="C.UTF-8")


async def until(found: Callable[[], Any]) -> Any:
    async with asyncio.timeout(30):
        while not (value := found()):
            await asyncio.sleep(0.02)
    return value


async def control(window: Window, name: str) -> Any:
    def find() -> QWidget | None:
        return next((w for w in window.findChildren(QWidget) if w.isVisible() and w.accessibleName() == name), None)

    return await until(find)


async def turn_to(window: Window, title: str) -> None:
    def find() -> tuple[QTabBar, int] | None:
        bars = (bar for bar in window.findChildren(QTabBar) if bar.isVisible())
        return next(((bar, at) for bar in bars for at in range(bar.count()) if bar.tabText(at) == title), None)

    bar, at = await until(find)
    bar.setCurrentIndex(at)


async def reads(label: QLabel, text: str) -> None:
    await until(lambda: label.text() == text)


async def pose_window(window: Window) -> None:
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
    await turn_to(window, "Table")
    await asyncio.sleep(2)  # the header shows the server's memory after that long
    tools.setFocus(Qt.FocusReason.MouseFocusReason)


async def pose_hosts(window: Window) -> None:
    hosts = window.desk.hosts
    for host, names in ELSEWHERE.items():
        hosts.apply(hosts.plan.register([window.servers[name] for name in names], [hosts.files.place(host)]))
    window.show_hosts()


async def pose_add(window: Window) -> None:
    window.import_text(SNIPPET)
    await control(window, "Add and start")


async def pose_traffic(window: Window) -> None:
    """It plays Cursor, through the real launcher."""
    folder = window.desk.dirs.home / "toolboxes/example"
    launcher, args = wrap("mcp-desk", ["serve", str(folder)], name="example", host_id="cursor", dirs=window.desk.dirs)
    async with Client(StdioServerParameters(command=launcher, args=list(args))) as cursor:
        await cursor.list_tools()
        for tool, arguments in HOST_CALLS:
            await cursor.call_tool(tool, arguments)
    window.show_traffic()
    await turn_to(window, "Messages")  # the other rows name this machine's folders
    await asyncio.sleep(1)
    traffic = await control(window, "Traffic")
    model = traffic.model()
    cells = ((row, model.index(row, at).data()) for row in range(model.rowCount()) for at in range(model.columnCount()))
    traffic.selectRow(next(row for row, text in cells if text == "Error"))


async def pose_doctor(window: Window) -> None:
    CLAUDE_DESKTOP.user_file(window.desk.dirs).write_text(json.dumps({"mcpServers": BROKEN | IN_CLAUDE}, indent=2))
    window.show_doctor()
    await control(window, "Change")


POSES = {"window": pose_window, "hosts": pose_hosts, "add": pose_add, "traffic": pose_traffic, "doctor": pose_doctor}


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
        for name, pose in POSES.items():
            await pose(window)
            schemes = {"dark": theme.DARK} if name == "window" else {}
            for look, scheme in (schemes | {"light": theme.LIGHT}).items():
                theme.apply(app, scheme)
                await asyncio.sleep(1)
                save(window, IMAGES / f"{name}-{look}.png")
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
