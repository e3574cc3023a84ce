"""Hosts' files for Doctor's tests."""

import os
import shutil
import sys
from pathlib import Path

from tests.support import ROOT

PYTHON = sys.executable
SCRIPT = str(ROOT / "tests" / "fixture_servers" / "quirky.py")
GOOD = {"command": PYTHON, "args": [SCRIPT]}
KEY = "sk-Zx81kQ0pLm44TtYw9Bc27HdUe5"


def write(desk, host_id, content, project=None):
    """Entries in the host's own format, or a file's text or bytes."""
    place = desk.hosts.files.place(host_id, project)
    if isinstance(content, dict):
        content = place.host.editor.put("", place.servers_at, content)
    place.path.parent.mkdir(parents=True, exist_ok=True)
    place.path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return place


def copy_of_server(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(SCRIPT, folder / "server.py"))


def program(path, text="#!/bin/sh\n"):
    path = path.with_suffix(".exe") if os.name == "nt" else path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def rules(desk, *scope):
    return [finding.rule for finding in desk.doctor.examine(*scope)]
