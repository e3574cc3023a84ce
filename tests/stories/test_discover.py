"""Finding a server in the registry, adding it, and moving it to a newer version."""

import hashlib
import io
import json
import os
import time
import zipfile

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractButton, QApplication

from mcp_desk.base.threads import in_thread
from mcp_desk.desk import Desk
from mcp_desk.importing.adding import finished
from mcp_desk.registry.ways import opened, proposal_for
from mcp_desk.servers.concealing import revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from tests.fixture_servers.registry import FakeRegistry, listed, many
from tests.fixture_servers.stalling import Stalling

LIST, SEARCH = "Registry servers", "Search the registry"
CITY, KEY = {"name": "CITY", "isRequired": True}, {"name": "KEY", "isRequired": True, "isSecret": True}


def sky(version="1.0.0", *more, **fields):
    package = {"environmentVariables": [CITY, *more]}
    return listed("com.example/sky", version, title="Sky", description="Rain radar", package=package, **fields)


@pytest.fixture
def remote(desk, tmp_path, monkeypatch):
    for name in ("npx", "npx.cmd"):  # never run; without one, registering asks first
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with FakeRegistry(sky(), *many(120)) as remote:
        desk.preferences.change(registry=remote.address)
        yield remote


def with_sky_added(desk):
    in_thread(desk.registry.read_list).result()
    proposal = proposal_for(desk.registry.entries["com.example/sky"], desk.registry.address, desk.dirs)
    desk.save(server := finished(proposal, {"CITY": ("Oslo",)}, desk.dirs))
    return server


def tabs_to(person, name):
    for _ in range(5):
        person.presses("Tab")
        if QApplication.focusWidget().accessibleName() == name:
            return
    pytest.fail(f"Tab does not reach {name}")


def note_of(person, row):
    return person.finds(LIST).model().describe(person.finds(LIST).items[row]).note


def test_a_server_is_found_by_what_it_does_and_added_with_the_keyboard(person, remote):
    person.opens()
    assert not remote.asked
    person.presses("Ctrl+Shift+F")
    person.reads("Summary", "121 servers")
    assert QApplication.focusWidget() is person.finds(SEARCH)
    person.types(SEARCH, "rain")
    person.waits(lambda: person.rows(LIST) == ["Sky"])
    person.reads("Title", "Sky")
    person.presses("Return")
    assert QApplication.focusWidget() is person.finds(LIST)
    person.presses("Return")
    assert QApplication.focusWidget() is person.finds("Name") and not person.unnamed_controls()
    tabs_to(person, "CITY")
    person.types("CITY", "Oslo")
    person.reads("What will run", "npx -y @example/sky@1.0.0\nCITY=Oslo")
    tabs_to(person, "Add")
    person.presses("Space")
    person.finds("Server tabs")
    assert person.desk.server("sky").options.origin.version == "1.0.0"
    person.presses("Ctrl+Shift+F")
    person.sees("Added as sky, version 1.0.0")
    assert note_of(person, 0) == "Added"


def test_what_was_typed_survives_pages_that_arrive(person, remote, desk):
    in_thread(lambda: desk.registry.search("sky")).result()
    remote.open.clear()
    person.opens()
    person.window.discover()
    person.picks(LIST, "Sky")
    person.types("CITY", "Oslo")
    person.reads("Summary", "fetching the list")
    remote.open.set()
    person.waits(lambda: len(person.rows(LIST)) == 121)
    person.reads("Summary", "fetched a moment ago")
    assert person.finds("CITY").text() == "Oslo" and person.finds("CITY").hasFocus()


def test_offline_the_saved_list_serves_and_says_its_age(person, remote, desk, monkeypatch):
    then = time.time() - 3.5 * 86400
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: then)
        in_thread(desk.registry.read_list).result()
    remote.script = [(200, b"<p>Sign in to the hotel's network", {"Content-Type": "text/html"})]
    person.opens()
    person.window.discover()
    assert "web page" in person.reads("Registry notice", "as it was 3 days ago")
    person.picks(LIST, "Sky")
    person.finds("CITY")
    person.clicks("Try again")
    person.reads("Summary", "fetched a moment ago")


def test_a_first_failure_no_match_and_another_registry(person, remote):
    remote.script = [(403, {})]
    person.opens()
    person.window.discover()
    person.reads("Nothing listed", "HTTP 403")
    person.clicks("Try again")
    person.reads("Summary", "121 servers")
    person.types(SEARCH, "zebra")
    person.reads("Nothing listed", "Nothing matches")
    person.clicks("Clear the search")
    with FakeRegistry(listed("com.example/ours")) as other:
        person.desk.preferences.change(registry=other.address)
        person.waits(lambda: person.rows(LIST) == ["ours"])


def test_an_entry_is_only_text_and_only_web_addresses_open(person, remote, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    links = {"websiteUrl": "file:///notes.txt", "repository": {"url": "https://code.example/x", "source": "x"}}
    remote.entries = [listed("com.example/x", title="<b>x</b>", status="deprecated", packages=[], **links)]
    person.opens()
    person.window.discover()
    person.picks(LIST, "<b>x</b>")
    person.reads("Status", "Deprecated")
    person.sees("No way to run it")
    person.sees("file:///notes.txt")
    person.clicks("Visit the repository")
    names = [each.accessibleName() for each in person.window.findChildren(QAbstractButton)]
    assert opened == ["https://code.example/x"] and "Visit the website" not in names


def test_an_update_is_reviewed_on_the_servers_page_and_carried_to_its_host(person, remote, desk, home):
    desk.hosts.apply(desk.hosts.plan.register([with_sky_added(desk)], [desk.hosts.files.place("cursor")]))
    remote.asked.clear()
    person.opens()
    person.finds("Check for updates")
    assert not remote.asked
    person.clicks("Check for updates")
    person.reads("Notice", "1.0.0 is the latest version")
    remote.publish(sky("1.1.0", {"name": "TEAM", "isRequired": True}))
    person.clicks("Check for updates")
    person.reads("Old and new settings", "- npx -y @example/sky@1.0.0")
    assert not person.unnamed_controls()
    person.clicks("Update")
    person.reads("Problem with TEAM", "needs a value")
    person.types("TEAM", "red")
    person.presses("Ctrl+Return")
    person.clicks("Update there")
    person.finds("Undo")
    file = home / ".cursor" / "mcp.json"
    assert "@example/sky@1.1.0" in file.read_text()
    assert json.loads(file.read_text())["mcpServers"]["sky"]["env"].items() >= {("CITY", "Oslo"), ("TEAM", "red")}
    assert "origin" not in file.read_text()
    person.finds("Check for updates")


def test_discover_finds_updates_and_a_review_can_be_left(person, remote, desk, dirs):
    before = with_sky_added(desk)
    remote.publish(sky("2.0.0", KEY))
    person.opens()
    person.window.discover()
    person.clicks("Check for updates")
    person.reads("Notice", "a newer version of sky")
    person.picks(LIST, "Sky")
    assert note_of(person, 0) == "Update"
    person.clicks("Update to 2.0.0…")
    person.types("KEY", "s3cret-value")
    assert "s3cret" not in person.reads("Old and new settings", "+ KEY=•")
    person.presses("Esc")
    person.finds("Traffic count")
    assert Desk(dirs).server("sky") == before
    person.finds("Update to 2.0.0…")


@pytest.fixture
def bundled():
    """An entry whose package is a bundle, which asks for several secrets, and the server that has the file."""
    start = {"command": "node", "args": ["${__dirname}/main.js", "${user_config.keys}"]}
    keys = {"type": "string", "title": "Keys", "sensitive": True, "multiple": True, "required": True}
    manifest = {"manifest_version": "0.3", "name": "box", "version": "1.0.0", "user_config": {"keys": keys}}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as zipped:
        zipped.writestr("manifest.json", json.dumps(manifest | {"server": {"type": "node", "mcp_config": start}}))
        zipped.writestr("main.js", "")
    with FakeRegistry() as files:
        files.script = [(200, packed.getvalue())]
        package = {"registryType": "mcpb", "identifier": f"{files.address}/box.mcpb"}
        package["fileSha256"] = hashlib.sha256(packed.getvalue()).hexdigest()
        yield listed("com.example/box", packages=[package]), files


def test_a_bundle_is_downloaded_looked_over_and_given_several_secrets(person, remote, bundled, dirs):
    entry, files = bundled
    remote.entries = [entry]
    files.script.insert(0, (503, {}))
    person.opens()
    person.window.discover()
    person.picks(LIST, "box")
    person.clicks("Download")
    person.reads("Adding problem", "HTTP 503")
    person.clicks("Download")
    person.reads("What will run", "main.js")
    assert not person.desk.servers()
    person.types("Keys 1", "first-fake")
    person.types("Keys 2", "second-fake")
    assert "fake" not in person.finds("Keys 2").displayText() + person.finds("What will run").text()
    person.clicks("Add")
    person.finds("Server tabs")
    server = person.desk.server("box")
    assert server.options.origin.version == "1.0.0" and os.path.isfile(server.args[0]) and "fake" not in str(server)
    assert revealed(server, Keychain(dirs))[0].args[1:] == ("first-fake", "second-fake")


def test_a_download_shows_its_bytes_and_is_cancelled(person, dirs):
    with Stalling(300_000, 900_000) as web:
        person.opens()
        person.window.import_text(json.dumps({"name": "com.example/box", "packages": [web.package]}))
        person.clicks("Download")
        person.reads("Downloaded so far", "300 kB of 900 kB")
        progress = person.finds("Downloading")
        assert progress.value() == progress.maximum() // 3
        person.clicks("Cancel download")
        person.waits(person.finds("Download").isEnabled)
        person.waits(lambda: web.hung_up.is_set() and not list(dirs.data.glob("bundles/*")))
    assert not progress.isVisible() and not person.desk.servers()


def test_cancelling_an_update_cancels_its_download(person, remote, bundled, desk, dirs):
    remote.entries = [bundled[0]]
    in_thread(desk.registry.read_list).result()
    way = opened(proposal_for(desk.registry.entries["com.example/box"], desk.registry.address, dirs))
    desk.save(finished(way, {each.key: ("fake",) for each in way.inputs}, dirs))
    before = set(dirs.data.glob("bundles/*"))
    with Stalling(300_000) as web:
        remote.publish(listed("com.example/box", "2.0.0", packages=[web.package]))
        person.opens()
        person.clicks("Check for updates")
        person.reads("Downloaded so far", "300 kB  ·  box")
        person.clicks("Cancel")
        person.waits(lambda: web.hung_up.is_set() and set(dirs.data.glob("bundles/*")) == before)


def test_the_page_opens_on_its_search_field(person, remote):
    person.opens()
    person.window.show_page("Hosts").setFocus()
    person.window.show_page("Discover")
    person.waits(person.finds("Search the registry").hasFocus)


def test_a_pasted_entry_with_a_bundle_can_be_edited_by_hand(person, bundled, dirs):
    person.opens()
    person.window.import_text(json.dumps(bundled[0]["server"]))
    person.finds("Download")
    person.clicks("Edit by hand")
    person.reads("Command", "node")
    assert list(dirs.data.glob("bundles/box-*/main.js"))


def test_a_server_that_was_added_another_way_is_marked(person, remote):
    person.opens(Server("mine", "npx", ("-y", "@example/sky@0.9")))
    person.window.discover()
    person.types(SEARCH, "rain")
    person.sees("Added as mine, not from this registry")
    assert note_of(person, 0) == "Added"
    person.clicks("Open")
    assert person.window.server_page.server.name == "mine" and person.finds("Servers").hasFocus()
