"""Runs the stand-in for Claude Desktop under a program path of its own, so that no other process is taken for it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from mcp_desk.hosts.table import CLAUDE_DESKTOP
from tests.support import ROOT


class StandIn:
    def __init__(self, dirs, folder):
        self._patch = pytest.MonkeyPatch()
        try:
            psutil.Process().exe()
        except OSError:  # Wine does not tell which program a process runs, only how it was started
            self._patch.setattr(psutil.Process, "exe", lambda process: next(iter(process.cmdline()), ""))
        python = Path(sys._base_executable)
        self.program = folder / f"stand-in-{os.urandom(4).hex()}{'.exe' if os.name == 'nt' else ''}"
        shutil.copy(python, self.program)
        for beside in ("*.dll", "*.zip"):
            for file in python.parent.glob(beside):
                shutil.copy(file, folder)
        self.host = replace(CLAUDE_DESKTOP, overwriter=re.escape(self.program.name))
        self.config, self._log = self.host.user_file(dirs), folder / "launches.jsonl"
        self._started = []

    def start(self, *flags):
        seen = len(self.launches())
        env = os.environ | {"PYTHONHOME": sys.base_prefix, "PYTHONPATH": os.pathsep.join(sys.path)}
        env["PATH"] += os.pathsep + os.pathsep.join(str(Path(each, "pywin32_system32")) for each in sys.path)
        command = [self.program, ROOT / "tests/fixture_servers/desktop_app.py", self.config, self._log, *flags]
        self._started.append(subprocess.Popen(command, env=env))
        self.launch(seen + 1)
        if not self.launches()[-1]["reachable"]:
            pytest.skip("without a desktop the stand-in has no window, and cannot be asked to quit")
        return self._started[-1]

    def launches(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]] if self._log.exists() else []

    def launch(self, number):
        """The servers that it read at that launch, once there has been one."""
        deadline = time.monotonic() + 20
        while len(self.launches()) < number:
            assert time.monotonic() < deadline, "the stand-in did not start"
            time.sleep(0.01)
        return self.launches()[number - 1]["servers"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for launch in self.launches():
            with suppress(psutil.Error):
                if (process := psutil.Process(launch["pid"])).exe().endswith(self.program.name):
                    process.kill()
        for process in self._started:
            process.wait()
        self._patch.undo()
