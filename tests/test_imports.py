"""What must not be imported until it is used. A lazy import is easily resolved by accident."""

import subprocess
import sys

import pytest

SLOW = {"mcp", "pydantic", "jsonschema", "keyring", "httpx2", "psutil", "filelock"}


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("ui.app ui.window ui.shell.arrivals", {*SLOW, "mcp_desk.check", "mcp_desk.doctor.doctor"}),
        ("desk client.connection client.calls cli.common.offers", {*SLOW, "PySide6"}),
        ("launcher.__main__ launcher.keeper", {*SLOW, "asyncio", "logging"}),
    ],
    ids=["window", "command", "launcher"],
)
def test_a_start_imports_nothing_slow(modules, unwanted):
    code = f"import sys, {', '.join(f'mcp_desk.{each}' for each in modules.split())}; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert unwanted.intersection(imported) == set()


def test_qt_is_imported_before_any_thread_starts(monkeypatch):
    monkeypatch.delenv("TERM", raising=False)  # as from a dock, when the login shell is asked in a thread
    code = """
import os, threading
from mcp_desk.__main__ import main
from mcp_desk.ui import app
threading.Thread.start = lambda _: os._exit(1)
app.import_qt = lambda: os._exit(42)
main()
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 42
