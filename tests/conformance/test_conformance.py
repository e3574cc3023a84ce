"""Opt-in: set MCP_CONFORMANCE to the suite's `conformance` program. docs/systems.md has the commands."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

SUITE = os.environ.get("MCP_CONFORMANCE")


@pytest.mark.skipif(not SUITE, reason="MCP_CONFORMANCE is not set")
@pytest.mark.timeout(600)
@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_every_required_client_scenario_passes(revision):
    client = f"{sys.executable} -m tests.conformance.client"
    command = [SUITE, "client", "--command", client, "--requirements", revision, "--timeout", "180000"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-8000:]
