import hashlib
import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.importing import adding
from mcp_desk.registry.entry import read_entry
from mcp_desk.registry.update import Update
from mcp_desk.registry.ways import proposal_for
from mcp_desk.servers.concealing import references
from mcp_desk.servers.library import Library
from tests.fixture_servers.registry import listed

ADDRESS = "https://registry.example"
KEY = {"name": "KEY", "isRequired": True, "isSecret": True}
PORT = {"type": "named", "name": "--port", "format": "number"}
FOLDERS = {"type": "positional", "valueHint": "folder", "isRequired": True, "isRepeated": True}


def entry(version, *, env=(), args=(), **fields):
    package = {"environmentVariables": list(env), "packageArguments": list(args)} | fields.pop("package", {})
    return read_entry(listed("com.example/notes", version, package=package, **fields))[0]


def remote_entry(version, url, kind="streamable-http"):
    header = {"name": "Authorization", "value": "Bearer {token}", "variables": {"token": KEY}}
    way = {"type": kind, "url": url, "variables": {"team": {"isRequired": True}}, "headers": [header]}
    return entry(version, packages=[], remotes=[way])


def added(first, dirs, *answers, plain=False):
    proposal = proposal_for(first, ADDRESS, dirs)
    given = {each.key: tuple(texts.split()) for each, texts in zip(proposal.inputs, answers, strict=True)}
    return adding.finished(proposal, given, dirs, plain=plain)


def test_the_origin_is_saved_with_the_server_and_a_damaged_one_is_refused(desk, dirs):
    desk.save(added(entry("1.0.0"), dirs))
    origin = Library(dirs.data).servers()["notes"].options.origin
    assert (origin.registry, origin.name, origin.version) == (ADDRESS, "com.example/notes", "1.0.0")
    file = dirs.data / "servers.json"
    file.write_text(file.read_text().replace('"1.0.0"', "1"))
    with pytest.raises(FileError, match="origin"):
        Library(dirs.data).servers()


@pytest.mark.parametrize("port", ["", "8080"])
def test_answers_and_edits_survive(dirs, port):
    server = added(entry("1.0.0", env=[KEY], args=[PORT, FOLDERS]), dirs, port, "/a /b", "s3cret-value")
    server = replace(server, name="mine", args=(*server.args, "--verbose"), env={**server.env, "MINE": "1"})
    update = Update(server, entry("2.0.0", env=[KEY], args=[PORT, FOLDERS]), dirs)
    after = update.finished({})
    assert after.args == tuple(arg.replace("@1.0.0", "@2.0.0") for arg in server.args) != server.args
    assert (after.name, after.env, after.options.origin.version) == ("mine", server.env, "2.0.0")
    assert references(after) and not update.proposal.inputs and not update.proposal.notes


def test_only_what_is_newly_required_is_asked_for(dirs):
    server = added(entry("1.0.0", env=[{"name": "TEAM"}, {"name": "OLD", "value": "1"}]), dirs, "")
    env = [{"name": "TEAM", "isRequired": True}, KEY, {"name": "EXTRA"}, {"name": "NEW", "value": "2"}]
    update = Update(server, entry("1.1.0", env=env), dirs)
    assert [each.key for each in update.proposal.inputs] == ["TEAM", "KEY"]
    with pytest.raises(UsageError, match="needs a value"):
        update.finished({})
    answers = {"TEAM": ("red",), "KEY": ("s3cret-value",)}
    after = update.finished(answers)
    assert after.env == {"TEAM": "red", "KEY": after.env["KEY"], "NEW": "2"}
    assert "s3cret" not in after.env["KEY"] + update.diff(answers)


def test_a_required_variable_that_was_moved_away_is_not_asked_for_again(dirs):
    server = replace(added(entry("1.0.0", env=[KEY]), dirs, "s3cret-value"), env={})
    assert Update(server, entry("1.1.0", env=[KEY]), dirs).finished({}).env == {}


def test_an_answer_follows_its_input_and_a_plain_secret_is_not_shown(dirs):
    word = {"type": "positional", "valueHint": "word", "isRequired": True, "isSecret": True}
    server = added(entry("1.0.0", args=[word]), dirs, "hunter", plain=True)
    update = Update(server, entry("1.1.0", args=[{"type": "positional", "value": "serve"}, word]), dirs)
    assert update.finished({}).args[1:] == ("@example/notes@1.1.0", "serve", "hunter")
    assert "hunter" not in update.diff({}) and "+ npx -y @example/notes@1.1.0 serve" in update.diff({})


def test_where_both_changed_the_version_decides_what_runs_and_the_user_what_it_gets(dirs):
    server = added(entry("1.0.0", env=[{"name": "MODE", "value": "a"}]), dirs)
    server = replace(server, args=("-y", "--quiet", "@example/notes@1.0.5", "--x"), env={"MODE": "mine"})
    update = Update(server, entry("2.0.0", env=[{"name": "MODE", "value": "b"}]), dirs)
    after = update.finished({})
    assert (after.args, after.env) == (("-y", "--quiet", "@example/notes@2.0.0", "--x"), {"MODE": "mine"})
    assert len(update.proposal.notes) == 2


@pytest.mark.parametrize("pin", ["@example/notes", "@example/notes@latest", "/src/my-fork"])
def test_a_package_that_was_edited_is_never_run_twice_over(dirs, pin):
    server = replace(added(entry("1.0.0"), dirs), args=("-y", pin))
    assert Update(server, entry("2.0.0"), dirs).finished({}).args == ("-y", "@example/notes@2.0.0")


def test_a_remote_server_keeps_its_answers_and_a_new_host_is_pointed_out(dirs):
    server = added(remote_entry("1", "https://{team}.one.example/sse", "sse"), dirs, "red", "s3cret-value")
    update = Update(server, remote_entry("2", "https://two.example/{team}/mcp"), dirs)
    after = update.finished({})
    assert (after.transport, after.url, after.headers) == ("http", "https://two.example/red/mcp", server.headers)
    assert "another host" in update.proposal.notes[0]


def test_a_version_without_that_way_to_run_is_refused(dirs):
    with pytest.raises(UsageError, match="no longer comes as “npm package”"):
        Update(added(entry("1.0.0"), dirs), remote_entry("2.0.0", "https://one.example/{team}"), dirs)


def test_a_bundle_remembers_its_origin_and_is_updated(cli, desk, dirs, remote):
    def bundled(version):
        run = {"command": "node", "args": ["${__dirname}/main.js"], "env": {"TEAM": "${user_config.team}"}}
        manifest = {"manifest_version": "0.3", "name": "notes", "version": version, "description": "Notes"}
        manifest["server"] = {"type": "node", "entry_point": "main.js", "mcp_config": run}
        manifest["user_config"] = {"team": {"type": "string", "title": "Team", "required": True}}
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("manifest.json", json.dumps(manifest))
            archive.writestr("main.js", version)
        remote.script.append((200, content.getvalue()))
        package = {"registryType": "mcpb", "identifier": f"{remote.address}/{version}.mcpb"}
        return entry(version, package=package | {"fileSha256": hashlib.sha256(content.getvalue()).hexdigest()})

    first = bundled("1.0.0")
    remote.script.insert(0, (200, {"server": first.document}))
    assert cli("discover", "--add", first.name, "--set", "team=red").returncode == 0
    server = desk.server("notes")
    after = Update(server, bundled("2.0.0"), dirs).finished({})
    assert (Path(*after.args).read_text(), after.env) == ("2.0.0", {"TEAM": "red"})
    assert after.options.origin.version == "2.0.0"
