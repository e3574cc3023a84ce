import pytest

from mcp_desk.registry import api
from tests.fixture_servers.registry import FakeRegistry


@pytest.fixture
def remote(desk, monkeypatch):
    """A registry on loopback, which the settings name."""
    monkeypatch.setattr(api, "PAUSES", (0.01, 0.01))
    monkeypatch.setattr(api, "_not_before", {})
    with FakeRegistry() as remote:
        desk.preferences.change(registry=remote.address)
        yield remote
