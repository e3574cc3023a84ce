"""Paths and small helpers that tests share."""

import asyncio
import sys
from pathlib import Path

import pytest

from mcp_desk.servers.server import Server

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared folder is not beside the project")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def fixture_server(script, *args, name=None, **fields):
    """A server that runs a script of tests/fixture_servers."""
    path = ROOT / "tests" / "fixture_servers" / f"{script}.py"
    return Server(name or script, sys.executable, (str(path), *args), **fields)


def find(root, name, kind=None):
    """The visible widget with this accessible name, as a screen reader or a script would find it."""
    from PySide6.QtWidgets import QWidget

    visible = [widget for widget in root.findChildren(kind or QWidget) if widget.isVisible()]
    found = [widget for widget in visible if widget.accessibleName() == name]
    assert found, f"no {name!r} among {sorted({widget.accessibleName() for widget in visible})}"
    return found[0]


def gone(pid):
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)
