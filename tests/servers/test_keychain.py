import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.servers.keychain import Keychain, KeychainError
from tests.servers.keyrings import Small
from tests.support import posix_only

VALUES = ["plain", "", " a\r\nb\0 ", "é𝄞\ud800" * 2000]
real = pytest.mark.skipif("MCP_DESK_TEST_KEYCHAIN" not in os.environ, reason="set MCP_DESK_TEST_KEYCHAIN to run it")


@pytest.fixture
def system(monkeypatch, dirs):
    """Chooses the keychain, and gives a new handle on it, as another process would have."""
    monkeypatch.setattr(Small, "held", {})

    def system(kind="Small"):
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"tests.servers.keyrings.{kind}")
        return Keychain(replace(dirs, system="windows"))

    return system


@pytest.fixture(params=["file", "system"])
def opened(request, system, dirs):
    return system if request.param == "system" else lambda: Keychain(dirs)


def check_round_trips(opened):
    for value in VALUES:
        opened().set("key", value)
        assert opened().get("key") == value
    opened().delete("key")
    opened().delete("key")
    assert opened().get("key") is None


def test_any_value_comes_back_exactly_and_leaves_nothing_behind(opened):
    check_round_trips(opened)
    assert Small.held == {}


def test_writers_at_once_lose_nothing(opened):
    def count(keychain):
        for _ in range(5):
            while not keychain.swap("n", old := keychain.get("n"), (old or "") + "x" * 200):
                pass

    with ThreadPoolExecutor() as pool:
        list(pool.map(count, [opened() for _ in range(4)]))
    assert opened().get("n") == "x" * 4000
    opened().delete("n")
    assert Small.held == {}


@posix_only
def test_with_no_keychain_the_file_is_the_owners_and_is_named(dirs):
    Keychain(dirs).set("key", "value")
    assert (dirs.data / "secrets.json").stat().st_mode & 0o777 == 0o600
    assert Keychain(dirs).where() == "~/mcp-desk/secrets.json, a file that only you can read"


def test_a_secret_leaves_the_file_once_there_is_a_keychain(dirs, system):
    Keychain(dirs).set("key", "hunter2")
    assert system().get("key") == "hunter2" and "secrets.json" in system().where("key")
    system().set("key", "hunter3")
    assert system().where("key") == "the Windows Credential Manager"
    assert "hunter" not in (dirs.data / "secrets.json").read_text()


def test_a_locked_keychain_is_an_error_and_changes_nothing(system):
    system().set("key", "hunter2")
    locked = system("Locked")
    for work in (lambda: locked.get("key"), lambda: locked.set("new", "value"), lambda: locked.delete("key")):
        with pytest.raises(KeychainError, match="locked"):
            work()
    assert locked.has("key") and locked.get("new") is None
    assert system().get("key") == "hunter2"


def test_a_keychain_out_of_reach_is_not_taken_for_none(system, dirs, monkeypatch):
    from keyring import core
    from keyring.backends import fail

    system().set("key", "hunter2")
    monkeypatch.setattr(core, "_keyring_backend", fail.Keyring())
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    for work in (lambda: Keychain(dirs).get("key"), lambda: Keychain(dirs).set("new", "value")):
        with pytest.raises(KeychainError, match="cannot be reached"):
            work()


def test_data_folders_do_not_share_secrets_even_when_copied(system, dirs, tmp_path):
    system().set("key", "hunter2")
    (tmp_path / "secrets.json").write_bytes((dirs.data / "secrets.json").read_bytes())
    copy = Keychain(replace(dirs, data=tmp_path))
    assert copy.get("key") is None
    copy.delete("key")
    assert system().get("key") == "hunter2"


@pytest.mark.parametrize("content", ['{"version": 2}', '{"version": 1, "secrets": {"key": 5}}', "{"])
def test_a_newer_or_damaged_file_is_left_untouched(dirs, content):
    dirs.data.mkdir()
    (dirs.data / "secrets.json").write_text(content)
    with pytest.raises(FileError, match="left untouched"):
        Keychain(dirs).set("key", "value")
    assert (dirs.data / "secrets.json").read_text() == content


@real
@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_the_windows_credential_manager(dirs, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.Windows.WinVaultKeyring")
    assert Keychain(dirs).where() == "the Windows Credential Manager"
    check_round_trips(lambda: Keychain(dirs))


IN_A_SESSION = """
import os, subprocess, pytest, secretstorage
from mcp_desk.base.dirs import Dirs
from mcp_desk.servers.keychain import Keychain, KeychainError
from tests.servers.test_keychain import check_round_trips

daemon = subprocess.Popen(["gnome-keyring-daemon", "--foreground", "--unlock", "-c", "secrets"], stdin=subprocess.PIPE)
try:
    daemon.stdin.write(b"password")
    daemon.stdin.close()
    subprocess.run(["gdbus", "wait", "--session", "--timeout=20", "org.freedesktop.secrets"], check=True)
    opened = lambda: Keychain(Dirs.of_this_machine())
    assert opened().where() == "the system keyring"
    check_round_trips(opened)
    opened().set("kept", "hunter2")
    collection = secretstorage.get_default_collection(secretstorage.dbus_init())
    assert [item.get_secret() for item in collection.get_all_items()] == [b'"hunter2"']
    del os.environ["DBUS_SESSION_BUS_ADDRESS"]  # as under a host
    assert opened().get("kept") == "hunter2"
    collection.lock()
    for work in (lambda: opened().get("kept"), lambda: opened().set("new", "hunter3")):
        with pytest.raises(KeychainError, match="locked"):
            work()
finally:
    daemon.terminate()
"""


@real
@pytest.mark.skipif(sys.platform != "linux", reason="needs gnome-keyring")
def test_gnome_keyring_in_a_private_session(home, dirs, request):
    env = {name: os.environ[name] for name in ("PATH", "HOME", "MCP_DESK_HOME")} | {"XDG_RUNTIME_DIR": str(home)}
    command = ["dbus-run-session", "--", sys.executable, "-c", IN_A_SESSION]
    subprocess.run(command, env=env, cwd=request.config.rootpath, check=True, timeout=60)
    assert "hunter" not in (dirs.data / "secrets.json").read_text()
