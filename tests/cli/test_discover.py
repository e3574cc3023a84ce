import json

import pytest

from tests.fixture_servers.registry import FakeRegistry, listed, many

TEAM = {"environmentVariables": [{"name": "TEAM", "isRequired": True}]}


@pytest.fixture
def remote(desk):
    with FakeRegistry(listed("com.example/sky", description="Rain radar\x1b[2J"), *many(150)) as remote:
        desk.preferences.change(registry=remote.address)
        yield remote


def test_listing_searching_and_the_same_offline(cli, remote):
    assert len(json.loads(cli("discover", "--json", "--limit", 5).stdout)) == 5 and len(remote.asked) == 1
    assert cli("discover", "maps", "--refresh", "--limit", 1).stdout.startswith("io.github.maker00002/maps-6  1.0.0")
    remote.script = [(429, {}, {"Retry-After": 600})]
    done = cli("discover", "rain")
    assert (done.returncode, done.stdout) == (0, "com.example/sky  1.0.0  Rain radar\\x1b[2J\n")
    assert "limiting requests" in done.stderr and "as it was a moment ago" in done.stderr


def test_with_no_list_a_failure_fails_and_so_does_a_wrong_name(cli, remote):
    remote.script = [(403, {})]
    done = cli("discover", "sky")
    assert (done.returncode, done.stdout) == (3, "") and "HTTP 403" in done.stderr
    done = cli("discover", "--add", "com.example/skies")
    assert done.returncode == 2 and "no entry named" in done.stderr


def test_adding_pins_the_version_and_an_update_moves_it(cli, remote, desk):
    assert "npx -y @example/sky@1.0.0" in cli("discover", "--add", "com.example/sky").stdout
    assert cli("register", "sky", "--host", "cursor").returncode == 0
    remote.publish(listed("com.example/sky", "1.1.0", package=TEAM))
    [update] = json.loads(cli("discover", "--updates", "--json").stdout)
    assert update == {"server": "sky", "name": "com.example/sky", "version": "1.0.0", "latest": "1.1.0"}
    done = cli("discover", "--update", "sky")
    assert done.returncode == 2 and "Give TEAM with --set" in done.stderr
    done = cli("discover", "--update", "sky", "--set", "TEAM=red")
    assert "+ npx -y @example/sky@1.1.0" in done.stdout and "register sky --host cursor --replace" in done.stderr
    assert (desk.server("sky").args[-1], desk.server("sky").env) == ("@example/sky@1.1.0", {"TEAM": "red"})
    remote.publish(listed("com.example/sky", "1.1.0", status="deleted"))
    assert "no longer lists com.example/sky" in cli("discover", "--updates").stderr
