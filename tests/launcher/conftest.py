import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mcp_desk.launcher.command import wrap
from tests.launcher.host import Host


@pytest.fixture
def launch(dirs):
    """Starts Python with these arguments through the launcher, as a host does."""
    hosts = []

    def launch(*args, name="demo", command=sys.executable, env=None, cwd="", host_id="claude-desktop"):
        program, words = wrap(command, args, name=name, host_id=host_id, dirs=dirs, cwd=cwd)
        env = {**os.environ, **(env or {})}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = {key: value for key, value in env.items() if value is not None}
        hosts.append(Host([program, *words], env=env, **pipes))
        return hosts[-1]

    yield launch
    for host in hosts:
        host.kill()
        host.wait()


@pytest.fixture
def version(tmp_path):
    """Sets what the next start of `changing.py` is like."""
    path = tmp_path / "version.json"
    path.write_text("{}")
    return lambda **fields: path.write_text(json.dumps(fields))


@pytest.fixture
def changing(launch, version, tmp_path):
    script = tmp_path / "source" / "changing.py"
    script.parent.mkdir()
    script.write_bytes(Path(__file__).with_name("changing.py").read_bytes())
    return lambda: launch(str(script), str(tmp_path / "version.json"))
