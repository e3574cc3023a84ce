import asyncio

import pytest

from mcp_desk.doctor.trial import trial


class Setup:
    """One entry, named “notes”, in one host's file."""

    def __init__(self, desk, host_id, entry, project=None):
        self.desk, self.place = desk, desk.hosts.files.place(host_id, project)
        self.place.path.parent.mkdir(parents=True, exist_ok=True)
        text = self.place.host.editor.put("", self.place.host.servers_at, {"notes": entry})
        self.place.path.write_bytes(text.encode())

    @property
    def entry(self):
        return self.desk.hosts.files.read(self.place).raw["notes"]

    async def test(self):
        return await trial.run(self.desk.hosts, self.desk.traffic, self.place, "notes")

    async def fails(self, rule):
        found = (await self.test()).findings
        assert found and (found[0].rule, found[0].severity) == (rule, "error"), found
        return found[0]

    async def is_mended(self, rule, answer=""):
        finding = await self.fails(rule)
        await asyncio.to_thread(lambda: self.desk.hosts.apply(finding.fixes[0].plan(answer)))
        after = await self.test()
        assert (after.connected, after.tools, after.findings) == (True, 1, []), after.stderr
        return finding


@pytest.fixture
def setup(desk, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("SHELL", "/bin/sh")
    return lambda *args: Setup(desk, *args)
