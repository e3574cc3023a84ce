import json

import pytest

from mcp_desk.hosts.cell import Cell


class HostFile:
    """One host's file, with the operations that tests repeat."""

    def __init__(self, hosts, host_id, project=None):
        self.hosts, self.place = hosts, hosts.files.place(host_id, project)
        self.path = self.place.path

    def write(self, content):
        content = json.dumps({"mcpServers": content}, indent=2) if isinstance(content, dict) else content
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.path.read_bytes()

    def holding(self, entries):
        """Write entries in the host's own format."""
        if entries:
            self.write(self.place.host.editor.put("", self.place.host.servers_at, entries))
        return self

    @property
    def config(self):
        return self.hosts.files.read(self.place)

    def entries(self):
        return json.loads(self.path.read_bytes())["mcpServers"]

    def plan(self, server):
        return self.hosts.plan.register([server], [self.place])

    def register(self, server):
        return self.hosts.apply(self.plan(server))

    def unregister(self, name):
        return self.hosts.apply(self.hosts.plan.unregister([name], [self.place]))

    def state(self, server):
        return Cell.of(server, self.config).state


@pytest.fixture
def host_file():
    return HostFile


@pytest.fixture
def cursor(desk):
    return HostFile(desk.hosts, "cursor")


@pytest.fixture
def claude(desk):
    return HostFile(desk.hosts, "claude-desktop")
