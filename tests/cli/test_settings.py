import json

from tests.traffic.recording import age, start, stored


def test_showing_changing_and_going_back(cli):
    assert cli("settings", "traffic-size", "2", "GiB").stderr == "traffic-size is now 2 GiB.\n"
    assert cli("settings", "traffic_size").stdout == "2 GiB\n"
    assert json.loads(cli("settings", "--json").stdout)["traffic_size"] == 2**31
    assert cli("settings", "traffic-size", "default").returncode == 0
    assert "1 GiB" in cli("settings").stdout
    refused = cli("settings", "theme", "blue")
    assert refused.returncode == 2 and "system, light or dark" in refused.stderr


def test_a_lower_limit_says_what_it_would_delete_first(cli, desk):
    start(desk.traffic).stderr([b"one", b"two"])
    age(desk.traffic, days=5)
    assert cli("settings", "traffic-days", "7").returncode == 0
    refused = cli("settings", "traffic-days", "2")
    assert refused.returncode == 4 and "2 traffic entries" in refused.stderr
    assert desk.preferences.now().traffic_days == 7 and len(stored(desk.traffic)) == 2
    assert cli("settings", "traffic-days", "2", "--delete").returncode == 0
    assert [entry.head for entry in stored(desk.traffic)] == [b"Dropped 2 older entries: traffic is kept for 2 days."]
