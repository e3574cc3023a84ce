"""Every test gets a temporary home and a registry on loopback, and fails if anything logs an error."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, settings

from mcp_desk.base.dirs import Dirs
from mcp_desk.cli.main import OWN_FAULT
from mcp_desk.desk import Desk
from mcp_desk.ui.app import import_qt
from tests.fixture_servers.registry import FakeRegistry

import_qt()  # as the app does, and before pytest-qt would
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as in a background job; the tests' processes would inherit it
    signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def default_registry():
    """It stands in for the official one, in every process and data folder whose settings name no other."""
    with FakeRegistry() as registry:
        os.environ["MCP_DESK_REGISTRY"] = registry.address  # never taken back: a thread may outlive its test
        yield registry


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):  # anything that could point at the machine's own host configs
        if name.startswith(("XDG_", "FLATPAK_", "CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_", "CLINE_", "OPENCODE_")):
            monkeypatch.delenv(name)
    for name, path in {
        "HOME": home,
        "USERPROFILE": home,
        "APPDATA": home / "AppData" / "Roaming",
        "LOCALAPPDATA": home / "AppData" / "Local",
        "MCP_DESK_HOME": home / "mcp-desk",
    }.items():
        monkeypatch.setenv(name, str(path))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")  # never the machine's own keychain
    return home


@pytest.fixture(autouse=True)
def no_logged_errors(caplog):
    """A test that expects a logged error calls `caplog.clear()` once it has seen it."""
    yield
    assert [caplog.handler.format(r) for r in caplog.get_records("call") if r.levelno >= logging.ERROR] == []


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def dirs(home):
    return Dirs.of_this_machine()


@pytest.fixture
def desk(dirs):
    with Desk(dirs) as desk:
        yield desk


@pytest.fixture
def cli(home):
    """Runs the real command line in the temporary home. A crash fails the test, with its traceback."""

    def run(*args, stdin="", cwd=home):
        command = [sys.executable, "-m", "mcp_desk", *map(str, args)]
        env = os.environ | {"MCP_DESK_DEBUG": "1"}
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, env=env, timeout=60)
        assert done.returncode != OWN_FAULT and "met an unexpected error" not in done.stderr, done.stderr
        assert "Traceback (most recent call last)" not in done.stderr or done.returncode == 3, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def qt_loop(qapp):
    """One loop for the session: stopping it would stop Qt's too, for good."""
    import qasync

    from mcp_desk.ui.kit import theme

    theme.install(qapp)
    loop = qasync.QEventLoop(qapp, already_running=True)
    asyncio._set_running_loop(None)
    loop.set_default_executor(ThreadPoolExecutor())
    yield loop
    loop.stop()
    loop.close()


@pytest.fixture
def bot(qt_loop, qtbot):
    """pytest-qt's bot, with the theme installed and asyncio running inside Qt's loop, as in the app."""
    asyncio._set_running_loop(qt_loop)
    try:
        yield qtbot
        for task in asyncio.all_tasks(qt_loop):
            task.cancel()
        qtbot.waitUntil(lambda: not asyncio.all_tasks(qt_loop), timeout=20_000)
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture
def guarded(monkeypatch):
    """A server behind OAuth, and a stand-in for the browser."""
    from tests.fixture_servers import browser
    from tests.fixture_servers.guarded import Guarded

    monkeypatch.setenv("BROWSER", browser.COMMAND)
    with Guarded() as server:
        yield server
