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
        ("launcher.__main__ launcher.keeper", {*SLOW, "asyncio"}),
    ],
    ids=["window", "command", "launcher"],
)
def test_a_start_imports_nothing_slow(modules, unwanted):
    code = f"import sys, {', '.join(f'mcp_desk.{each}' for each in modules.split())}; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert unwanted.intersection(imported) == set()
