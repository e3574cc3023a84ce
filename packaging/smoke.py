"""Makes a built bundle do the main story, with a new home and no Python on its PATH.

    python packaging/smoke.py [--online] [ARCHIVE]

On Linux it needs an X display and xdotool, and drives the window. Elsewhere it only sees that the window starts.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

WINDOWS, MACOS = sys.platform == "win32", sys.platform == "darwin"
PROBE = """
import csv, multiprocessing, os, ssl, subprocess, sys, xml.dom.minidom, zoneinfo
import tiny_dependency
from mcp_desk.toolbox import tool

@tool
def probe() -> str:
    import keyring.backend
    keyring.backend.get_all_keyring()
    assert {f"keyring.backends.{name}" for name in ("SecretService", "Windows", "macOS")} <= set(sys.modules)
    assert ssl.create_default_context().get_ca_certs() or ssl.get_default_verify_paths().capath
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]
    child = subprocess.run([sys.executable, "-c", "print(6 * 7)"], stdin=subprocess.DEVNULL, capture_output=True)
    return f"{tiny_dependency.ANSWER} {child.stdout.decode().strip()} {os.environ.get('API_TOKEN', '')[::-1]}"
"""


def expect(wanted: str, text: str) -> None:
    if wanted not in text:
        sys.exit(f"Expected {wanted!r} in:\n{text}")


def until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting until {what}.")
        time.sleep(0.1)


class Story:
    def __init__(self, archive: Path, scratch: Path) -> None:
        self.archive, self.home, self.temporary = archive, scratch / "home", scratch / "temporary"
        self.cursor = self.home / ".cursor" / "mcp.json"
        self.cursor.parent.mkdir(parents=True)
        self.temporary.mkdir()
        self.cursor.write_text('{\n  "mcpServers": {}\n}\n')
        kept = ("SYSTEMROOT", "DISPLAY", "XAUTHORITY", "QT_QPA_PLATFORM", "PIP_", "SSL_CERT_")
        self.env = {name: value for name, value in os.environ.items() if name.startswith(kept)} | {
            **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(self.home)),
            **dict.fromkeys(("TMPDIR", "TEMP"), str(self.temporary)),
            "MCP_DESK_HOME": str(self.home / "data"),
            "PATH": str(scratch / "nothing"),
            "LANG": "C.UTF-8",
            "TERM": "xterm",  # or the window would ask a login shell for its PATH
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        }
        self.apps = scratch / "My Apps"
        self.unpack(self.apps)

    def unpack(self, folder: Path) -> None:
        if MACOS:
            subprocess.run(["ditto", "-x", "-k", self.archive, folder], check=True)
        else:
            shutil.unpack_archive(self.archive, folder)
        self.use(folder)

    def use(self, folder: Path) -> None:
        self.programs = folder / ("MCP Desk.app/Contents/MacOS" if MACOS else "mcp-desk")

    def program(self, name: str = "mcp-desk") -> Path:
        return self.programs / (f"{name}.exe" if WINDOWS else name)

    def run(self, *command: str | Path, stdin: str = "", code: int = 0, env: dict[str, str] | None = None) -> str:
        env = self.env | (env or {})
        done = subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", env=env, cwd=self.home, timeout=300
        )
        if done.returncode != code:
            sys.exit(f"{command} exited with code {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def desk(self, *words: str | Path, stdin: str = "", code: int = 0) -> str:
        return self.run(self.program(), *words, stdin=stdin, code=code)

    def entries(self) -> Any:
        return json.loads(self.cursor.read_text(encoding="utf-8"))["mcpServers"]

    def as_host(self, name: str, tool: str, **arguments: object) -> str:
        """Starts what the host's file says, and calls a tool."""
        entry, pipe = self.entries()[name], subprocess.PIPE
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "smoke", "version": "1"}}
        messages = (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
        )
        command, env, answer = [entry["command"], *entry["args"]], self.env | entry.get("env", {}), b""
        with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, env=env) as server:
            assert server.stdin and server.stdout
            for message in messages:
                server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
                while "id" in message and "id" not in json.loads(answer := server.stdout.readline()):
                    pass
            server.stdin.close()
        return answer.decode()

    def window(self) -> None:
        program = self.program("mcp-desk-window" if WINDOWS or MACOS else "mcp-desk")
        # The window starts this server once it shows.
        self.desk("new", "first")
        self.desk("add", "early", "--autostart", "--", self.program(), "serve", self.home / "first")
        with subprocess.Popen([program], env=self.env) as window:
            try:
                until("the window has started a server", lambda: "tools/list" in self.desk("logs", "--server", "early"))
                if not (WINDOWS or MACOS):
                    self.drive()
                    expect("code 0", f"code {window.wait(30)}")
            finally:
                window.terminate()

    def drive(self) -> None:
        def xdotool(*words: str) -> None:
            subprocess.run(["xdotool", *words], check=True, timeout=30)

        def go_to(words: str) -> None:
            xdotool("key", "ctrl+k", "sleep", "1", "type", words)
            xdotool("sleep", "0.5", "key", "Return", "sleep", "1")

        def recorded() -> str:
            return self.desk("logs", "--server", "example", "--json")

        xdotool("search", "--sync", "--onlyvisible", "--name", "MCP Desk", "windowfocus", "--sync")
        go_to("Start the example")
        until("the example lists its tools", lambda: "convert_length" in recorded())
        go_to("convert_length")
        xdotool("type", "26.2")
        xdotool("key", "ctrl+Return")
        until("the call is answered", lambda: "42.16" in recorded())
        go_to("Register in Cursor")
        until("the example is in Cursor", lambda: "example" in self.entries())
        expect("1.609", self.as_host("example", "convert_length", amount=1))
        xdotool("key", "ctrl+q")

    def register_watch_and_undo(self) -> None:
        before = self.cursor.read_bytes()
        self.desk("new", "demo", "--from", "example")
        expect("42.16", self.desk("call", "--server", "demo", "convert_length", "amount=26.2"))
        self.desk("register", "demo", "--host", "cursor")
        self.desk("watch", "demo", "--host", "cursor")
        expect("mcp-desk-run", self.entries()["demo"]["command"])
        expect("8.04", self.as_host("demo", "convert_length", amount=5))
        expect("8.04", self.desk("logs", "--filter", "host:cursor", "--json"))
        self.desk("undo")
        self.desk("undo")
        expect(repr(before), repr(self.cursor.read_bytes()))

    def toolbox_with_requirements_and_a_secret(self) -> None:
        (box := self.home / "box").mkdir()
        (box / "probe.py").write_text(PROBE)
        (box / "requirements.txt").write_text("--no-index\n--find-links .\ntiny-dependency\n")
        with zipfile.ZipFile(box / "tiny_dependency-1.0-py3-none-any.whl", "w") as wheel:
            info = "tiny_dependency-1.0.dist-info"
            wheel.writestr("tiny_dependency.py", "ANSWER = 'forty-two'")
            wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: tiny-dependency\nVersion: 1.0\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        self.desk("add", "box", "--secret", "API_TOKEN", "--", self.program(), "serve", box, stdin="terces")
        expect("forty-two 42 secret", self.desk("call", "--server", "box", "probe"))
        self.desk("register", "box", "--host", "cursor")
        expect("forty-two 42 secret", self.as_host("box", "probe"))

    def starters(self) -> None:
        for starter, tool in (("zipcode", "zip"), ("vonage", "sms")):
            self.desk("new", starter, "--from", starter)
            expect(tool, self.desk("tools", "--timeout", "240", "--", self.program(), "serve", starter))

    def a_server_gets_the_hosts_environment(self) -> None:
        show = (f"{self.env['SYSTEMROOT']}\\System32\\cmd.exe", "/c", "set") if WINDOWS else ("/usr/bin/env",)
        for own in ({}, {"LD_LIBRARY_PATH": "/its/own", "VIRTUAL_ENV": "/its/venv", "PYTHONHOME": "/its/python"}):
            direct = self.run(*show, env=own)
            launched = self.run(self.program("mcp-desk-run"), "--name", "env", "--", *show, env=own)
            changed = {line.partition("=")[0] for line in set(direct.splitlines()) ^ set(launched.splitlines())}
            if changed := changed - {"MCP_DESK_FAMILY", "LC_CTYPE", "__CF_USER_TEXT_ENCODING"}:
                sys.exit(f"The launcher changed {changed}:\n{launched}")

    def upgrade_and_move(self) -> None:
        shutil.rmtree(self.apps)
        self.unpack(self.apps)
        expect("forty-two", self.as_host("box", "probe"))
        self.use(self.apps.rename(self.apps.with_name("Moved")))
        expect("no longer at", self.desk("doctor", code=1))
        self.desk("doctor", "--fix")
        expect("forty-two", self.as_host("box", "probe"))

    def a_temporary_folder_is_refused(self) -> None:
        self.use(self.apps.with_name("Moved").rename(self.temporary / "opened"))
        self.cursor.write_text('{"mcpServers": {"notes": {"command": "notes"}}}')
        expect("runs from a temporary folder", self.desk("watch", "notes", "--host", "cursor", code=2))


def main() -> None:
    parser = argparse.ArgumentParser(description="Makes a built bundle do the main story.")
    parser.add_argument("archive", nargs="?", type=Path, help="by default, the one in dist")
    parser.add_argument("--online", action="store_true", help="also install the starters' requirements with pip")
    options = parser.parse_args()
    if not (archive := options.archive or next(Path(__file__).parent.parent.glob("dist/mcp-desk-*"), None)):
        sys.exit("There is no archive in dist. Run packaging/build.py first.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        story = Story(archive.resolve(), Path(scratch).resolve())
        for step in (
            story.a_server_gets_the_hosts_environment,
            story.register_watch_and_undo,
            story.toolbox_with_requirements_and_a_secret,
            *([story.starters] if options.online else []),
            story.window,
            story.upgrade_and_move,
            story.a_temporary_folder_is_refused,
        ):
            print(step.__name__.replace("_", " ").capitalize(), flush=True)
            step()
    print("All passed.")


if __name__ == "__main__":
    main()
