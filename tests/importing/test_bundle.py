import hashlib
import json
import os
import stat
import struct
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.base.errors import DeskError, ServerError, UsageError
from mcp_desk.desk import Desk
from mcp_desk.importing import adding, server_json
from mcp_desk.importing.bundles import archive, bundle, unpacked
from mcp_desk.importing.bundles.download import Downloaded
from mcp_desk.servers.server import Server
from tests.importing.test_server_json import ODD, places
from tests.support import posix_only

MANIFEST = {
    "manifest_version": "0.3",
    "name": "notes",
    "version": "1.0.0",
    "server": {
        "type": "python",
        "entry_point": "server/main.py",
        "mcp_config": {
            "command": sys.executable,
            "args": ["${__dirname}/server/main.py", "--port", "${user_config.port}", "${user_config.folders}"],
            "env": {"KEY": "${user_config.key}", "LOUD": "${user_config.loud}", "TAG": "${user_config.tag}"},
        },
    },
    "user_config": {
        "key": {"type": "string", "title": "API key", "sensitive": True, "required": True},
        "port": {"type": "number", "min": 1, "max": 9999},
        "folders": {"type": "directory", "multiple": True, "default": ["${DOCUMENTS}/notes"]},
        "loud": {"type": "boolean", "default": False},
        "tag": {"type": "string"},
    },
}
KEY = {"key": ("k",)}


@pytest.fixture
def pack(tmp_path):
    def pack(manifest=MANIFEST, files=None, **changes):
        with zipfile.ZipFile(path := tmp_path / "notes.mcpb", "w", zipfile.ZIP_DEFLATED) as zipped:
            zipped.writestr("manifest.json", json.dumps(manifest | changes))
            for name, content in {"server/main.py": "import sys; print(sys.argv[1:3])", **(files or {})}.items():
                zipped.writestr(name, content)
        return path

    return pack


def marked(name, mode):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = mode << 16
    return entry


def added(path, dirs, answers=KEY):
    return adding.finished(bundle.proposal(path, dirs), answers, dirs, plain=True)


def held(dirs):
    return sorted(unpacked.home(dirs).glob("*"))


def test_nothing_is_unpacked_until_the_user_agrees_and_then_it_runs(pack, dirs):
    proposal = bundle.proposal(pack(), dirs)
    assert [(each.key, each.secret, each.maximum) for each in proposal.inputs[:2]] == [
        ("key", True, None),
        ("port", False, 9999),
    ]
    server = adding.answered(proposal, {"key": ("${HOME}x",)})
    assert server.args[1:] == (str(dirs.home / "Documents" / "notes"),)
    assert server.env == {"KEY": "${HOME}x", "LOUD": "false"}
    assert held(dirs) == []
    server = added(pack(), dirs, KEY | {"port": ("80",), "folders": ("a", "b")})
    assert server.args[1:] == ("--port", "80", "a", "b")
    assert subprocess.check_output([server.command, *server.args], text=True).strip() == "['--port', '80']"


def test_a_switch_before_an_unanswered_input_stays(pack, dirs):
    config = {"command": "node", "args": ["server/main.py", "--read-only", "${user_config.tag}"]}
    server = added(pack(server={"entry_point": "./server/main.py", "mcp_config": config}), dirs)
    assert server.args == (str(held(dirs)[0] / "server" / "main.py"), "--read-only")


def test_a_platform_replaces_the_environment_and_windows_adds_exe(pack, dirs):
    config = {"command": "bin/go", "env": {"A": "1"}, "platform_overrides": {"win32": {"env": {"B": "2"}}}}
    path = pack(server={"type": "binary", "mcp_config": config}, files={"bin/go": "", "bin/go.exe": ""})
    for system, program, env in (("windows", "go.exe", {"B": "2"}), ("macos", "go", {"A": "1"})):
        machine = replace(dirs, system=system, data=dirs.data / system)
        server = added(path, machine)
        assert (Path(server.command), server.env) == (held(machine)[0] / "bin" / program, env)
        assert os.access(server.command, os.X_OK)


def test_the_uv_type_needs_no_command(pack, dirs):
    server = added(pack(server={"type": "uv", "entry_point": "server/main.py"}), dirs)
    assert (server.command, *server.args) == ("uv", "--directory", str(held(dirs)[0]), "run", "server/main.py")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"compatibility": {"platforms": ["darwin"]}}, "only on macOS"),
        ({"user_config": {}}, "does not declare"),
        ({"server": []}, "not an MCP bundle"),
        ({"server": {"mcp_config": {"command": "${__dirname}/gone"}}}, "holds no such file"),
    ],
)
def test_a_manifest_that_cannot_work_names_the_cause(pack, dirs, changes, cause):
    with pytest.raises(UsageError, match=cause):
        bundle.proposal(pack(**changes), replace(dirs, system="linux"))


@pytest.mark.parametrize(
    "name",
    ["../x", "a/../../x", "/x", "..\\x", "C:/x", "C:x", "\\\\host\\x", "a/NUL", "com1.txt", "a/.. /x", "x:stream"],
)
def test_no_path_leaves_the_folder(pack, dirs, name):
    with pytest.raises(UsageError, match="nothing was unpacked"):
        added(pack(files={name: ""}), replace(dirs, system="windows"))
    assert held(dirs) == []


@posix_only
def test_links_are_left_out_and_modes_are_plain(pack, dirs, tmp_path):
    files = {marked("out", stat.S_IFLNK): str(tmp_path), "out/x": "", marked("tool", 0o4777): "", "lib\\aux.js": ""}
    path = pack(files=files)
    assert "1 symbolic link" in bundle.proposal(path, dirs).notes[0]
    added(path, dirs)
    [folder] = held(dirs)
    assert not (tmp_path / "x").exists()
    assert (folder / "lib/aux.js").is_file()
    assert stat.S_IMODE((folder / "tool").stat().st_mode) == 0o755
    assert not os.access(folder / "server/main.py", os.X_OK)


def claiming(path, size):
    """The index gives this size for the last file."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, size)
    path.write_bytes(content)
    return path


def test_the_limits_hold_even_when_a_size_lies(pack, dirs, monkeypatch):
    with pytest.raises(UsageError, match="limit of 2 GiB"):
        bundle.proposal(claiming(pack(), 2**31), dirs)
    with pytest.raises(UsageError, match="damaged"):
        added(claiming(pack(files={"big": bytes(2**22)}), 10), dirs)
    assert held(dirs) == []
    monkeypatch.setattr(archive, "MOST_ENTRIES", 1)
    with pytest.raises(UsageError, match="100,000 files"):
        bundle.proposal(pack(), dirs)


def test_a_signed_bundle_opens_and_a_cut_one_does_not(pack, dirs):
    content = (path := pack()).read_bytes()
    path.write_bytes(content + b"MCPB_SIG_V1" + struct.pack("<I", 2000) + bytes(2000) + b"MCPB_SIG_END")
    assert Path(added(path, dirs).args[0]).is_file()
    path.write_bytes(content[:-40])
    with pytest.raises(UsageError, match="Download it again"):
        bundle.proposal(path, dirs)


def test_what_is_unpacked_is_what_was_shown(pack, dirs):
    proposal = bundle.proposal(pack(), dirs)
    pack(files={"more": ""})
    with pytest.raises(UsageError, match="has changed"):
        proposal.prepare()


def test_adding_again_keeps_a_whole_folder_and_mends_a_broken_one(pack, dirs):
    script = Path(added(path := pack(files={"deep/" * 60 + "x": ""}), dirs).args[0])
    (own := script.with_name("state")).touch()
    added(path, dirs)
    assert own.exists()
    script.unlink()
    added(path, dirs)
    assert script.exists()
    assert len(held(dirs)) == 1


@settings(max_examples=150)
@given(st.data())
def test_any_shape_of_manifest_gives_a_server_or_a_message(pack, dirs, data):
    manifest = deepcopy(MANIFEST | {"compatibility": {"platforms": ["linux", "win32"], "runtimes": {"node": "1"}}})
    for holder, key in data.draw(st.lists(st.sampled_from(list(places(manifest))), min_size=1, max_size=3)):
        holder[key] = data.draw(ODD)
    proposal = None
    with suppress(UsageError):
        proposal = bundle.proposal(pack(manifest), dirs)
    assert proposal is None or adding.preview(proposal, {}).command


def test_an_unused_bundle_goes_once_no_undo_can_need_it(pack, desk, dirs, monkeypatch):
    server = added(pack(), dirs)
    now = time.time()

    def is_there_after(days):
        monkeypatch.setattr(time, "time", lambda: now + days * 86400)
        unpacked.sweep(desk.hosts)
        unpacked.sweep(desk.hosts)
        return Path(server.args[0]).exists()

    desk.library.save(server)
    assert is_there_after(99)
    desk.library.remove(server.name)
    assert is_there_after(29)
    for file in (dirs.home / ".cursor/mcp.json", desk.hosts.history.backups / "older"):
        file.parent.mkdir()
        file.write_text(json.dumps({"mcpServers": {"notes": server.to_json()}}))
        assert is_there_after(99)
        file.unlink()
    assert not is_there_after(31)
    assert held(dirs) == []


@pytest.mark.parametrize(
    ("work", "swept"),
    [
        (lambda desk: desk.servers(), False),
        (lambda desk: desk.connections, True),
        (lambda desk: desk.save(Server("a", "x")), True),
    ],
)
def test_bundles_are_swept_after_the_window_and_after_a_change(work, swept, pack, dirs):
    added(pack(), dirs)
    with Desk(dirs) as desk:
        work(desk)
    assert any(path.suffix == ".unused" for path in held(dirs)) == swept


def test_the_command_line_adds_a_bundle_only_once_it_is_answered(cli, pack, desk, dirs):
    assert "--set key=VALUE" in cli("import", str(pack())).stderr
    assert held(dirs) == []
    assert cli("import", str(pack()), "--set", "key=k").returncode == 0
    assert Path(desk.server("notes").args[0]).is_file()


def test_the_command_line_adds_a_listed_bundle_in_one_step(cli, listed, desk, dirs, home):
    (home / "server.json").write_text(json.dumps(listed("/notes.mcpb")))
    assert "Bundle to download" in cli("import", "server.json", "--dry-run").stdout
    assert held(dirs) == []
    done = cli("import", "server.json", "--set", "key=k")
    assert (done.returncode, "main.py" in done.stdout) == (0, True)
    assert Path(desk.server("jot").args[0]).is_file()


@pytest.fixture
def download(listed, dirs):
    def download(path, sha256=None):
        with pytest.raises(DeskError) as raised:
            adding.finished(server_json.proposal(listed(path, sha256), dirs), {}, dirs)
        return raised.value

    return download


@pytest.fixture
def listed(pack):
    content = pack().read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response({"/moved": 302, "/gone": 404}.get(self.path, 200))
            self.send_header("Location", "/notes.mcpb")
            self.end_headers()
            self.wfile.write(content if self.path == "/notes.mcpb" else b"")

        def log_message(self, *_):
            pass

    def listed(path, sha256=None):
        item = {"registryType": "mcpb", "identifier": f"http://127.0.0.1:{web.server_port}{path}"}
        item["fileSha256"] = hashlib.sha256(content).hexdigest() if sha256 is None else sha256
        return {"name": "a.b/jot", "packages": [item]}

    with HTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,)).start()
        yield listed
        web.shutdown()


def test_a_downloaded_bundle_is_a_second_proposal(download, dirs):
    step = download("/moved")
    assert isinstance(step, Downloaded)
    server = adding.finished(step.proposal, KEY, dirs, plain=True)
    assert server.name == "jot"
    assert Path(server.args[0]).is_file()


def test_a_download_that_is_wrong_or_too_large_is_not_kept(download, dirs, monkeypatch):
    assert "fileSha256" in download("/notes.mcpb", "").message
    assert isinstance(error := download("/notes.mcpb", "0" * 64), ServerError)
    assert "0" * 64 in error.detail
    assert "404" in download("/gone").message
    monkeypatch.setattr(unpacked, "LARGEST", 100)
    assert "over the limit" in download("/notes.mcpb").message
    assert held(dirs) == []
