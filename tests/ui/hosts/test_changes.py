from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit.notices import Banner


def test_several_long_names_in_several_hosts_are_told_briefly(bot, desk):
    bot.addWidget(banner := Banner())
    servers = [Server(f"customer-records-in-region-{at}", transport="http", url="https://a.example") for at in range(3)]
    places = [desk.hosts.files.place(host) for host in ("cursor", "vscode")]
    for place in places:
        place.path.parent.mkdir(parents=True)
    Changes(desk.hosts, banner).make(lambda: desk.hosts.plan.register(servers, places))
    bot.waitUntil(lambda: bool(banner.text()))
    assert banner.text().startswith("Registered 3 servers in Cursor and VS Code. ")
