"""Takes one sample of one program, in a fresh home. A sample is a dict of figures, or has an "error"."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
SERVER = HERE / "stress_server.py"
MCP_DESK = Path(sysconfig.get_path("scripts"), "mcp-desk")
INSPECTOR = Path("@modelcontextprotocol", "inspector")

_OFFLINE = ("unshare", "-rn" if os.getuid() else "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
# It times a command from inside the network namespace, so that making that is not charged to the Inspector.
_STOPWATCH = """
import json, subprocess, sys, time
began = time.monotonic()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
print(json.dumps({"ms": (time.monotonic() - began) * 1000, "output": output}))
"""


class Failed(Exception):
    pass


class Home:
    def __init__(self, folder):
        self.folder = Path(folder)
        self._env = {name: os.environ[name] for name in ("PATH", "LANG", "DISPLAY", "CHROMIUM") if name in os.environ}
        self._env |= {"HOME": folder, "MCP_DESK_HOME": f"{folder}/mcp-desk", "QT_QPA_PLATFORM": "xcb"}
        self._env |= {"XAUTHORITY": os.environ.get("XAUTHORITY", str(Path.home() / ".Xauthority"))}

    def run(self, *command, **env):
        words = [str(word) for word in command]
        options = {"cwd": self.folder, "env": self._env | env, "stdin": subprocess.DEVNULL, "timeout": 300}
        done = subprocess.run(words, capture_output=True, text=True, **options)
        if done.returncode:
            raise Failed(f"exit code {done.returncode}: {done.stderr.strip()[-600:]}")
        return done.stdout

    def figures(self, *command, **env):
        return json.loads(self.run(*command, **env).splitlines()[-1])

    def add_stress(self, flags):
        self.run(MCP_DESK, "add", "stress", "--", sys.executable, SERVER, *flags)

    def timed(self, *command, expect, within=()):
        sample = self.figures(*within, sys.executable, "-c", _STOPWATCH, *command)
        if expect not in sample.pop("output"):
            raise Failed(f"{expect!r} is not in the output")
        return sample


def take(sampler, options):
    with tempfile.TemporaryDirectory(prefix="mcp-desk-bench-") as folder:
        try:
            return sampler(Home(folder), options)
        except (Failed, subprocess.TimeoutExpired) as error:
            return {"error": str(error)}


def window(scenario, value, *flags, arguments=("open", "stress")):
    """MCP Desk's window playing a scenario, with the stress server started with `flags`."""

    def sample(home, _options):
        home.add_stress(flags)
        spawned = time.monotonic() * 1000
        figures = home.figures(sys.executable, HERE / "driver.py", scenario, value, *arguments)
        if (faults := home.folder / "mcp-desk" / "faults.log").exists():
            raise Failed(f"the window met a fault: {faults.read_text().strip()[-600:]}")
        return figures | ({"ms": figures["shown_at"] - spawned} if "shown_at" in figures else {})

    return sample


def window_flood(count):
    """Also counts the notifications that are in the log once the window has closed."""

    def sample(home, options):
        figures = window("flood", count)(home, options)
        lines = home.run(MCP_DESK, "logs", "--json").splitlines()
        return figures | {"kept": len({line for line in lines if "notifications/message" in line})}

    return sample


def window_with_servers(scenario, value, count, **options):
    def sample(home, _options):
        start = {"command": sys.executable, "args": [str(SERVER)], "options": options}
        servers = [{"name": f"stress-{number}", **start} for number in range(count)]
        (home.folder / "mcp-desk").mkdir()
        (home.folder / "mcp-desk" / "servers.json").write_text(json.dumps({"version": 1, "servers": servers}))
        return home.figures(sys.executable, HERE / "driver.py", scenario, value)

    return sample


def window_forms(home, options):
    return window("forms", "", "--schemas", options.schemas)(home, options)


def command(*arguments, expect, delay=0):
    def sample(home, _options):
        home.add_stress(("--delay", delay))
        return home.timed(MCP_DESK, *arguments, expect=expect)

    return sample


def import_sdk(home, _options):
    return home.timed(sys.executable, "-c", "import mcp", expect="")


def inspector(workload, **env):
    """The Inspector's web UI; inspector_bench.mjs names the workloads and their settings."""

    def sample(home, options):
        script = ("node", HERE / "inspector_bench.mjs", options.inspector, SERVER, workload)
        figures = home.figures(*_OFFLINE, *script, PYTHON=sys.executable, **env)[workload]
        if cut_off := figures.get("cut_off_after_s"):  # the figures that it had by then still count
            print(f"  the Inspector was cut off after {cut_off} s: {figures}", file=sys.stderr)
        return figures

    return sample


def inspector_command(*arguments, expect, delay):
    def sample(home, options):
        stress = {"type": "stdio", "command": sys.executable, "args": [str(SERVER), "--delay", str(delay)]}
        config = home.folder / "mcp.json"
        config.write_text(json.dumps({"mcpServers": {"stress": stress}}))
        launcher = options.inspector / INSPECTOR / "clients/launcher/build/index.js"
        words = ("node", launcher, "--cli", "--config", config, "--server", "stress", *arguments)
        return home.timed(*words, expect=expect, within=(*_OFFLINE, "env", "MCP_INSPECTOR_SECRET_STORE=memory"))

    return sample


@contextmanager
def display():
    """The user's display, or else an Xvfb for the length of the run."""
    if os.environ.get("DISPLAY"):
        yield "X11"
        return
    if not shutil.which("Xvfb"):
        sys.exit("There is no display. Install Xvfb (Debian: xvfb), or set DISPLAY.")
    words = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        try:
            if not (number := xvfb.stdout.readline().strip()):
                sys.exit("Xvfb did not start.")
            os.environ["DISPLAY"] = f":{number}"
            yield "Xvfb"
        finally:
            xvfb.terminate()
