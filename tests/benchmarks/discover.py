"""The `discover` workload: the window on a registry of 20,000 servers, fetched first and then read from the disk."""

import sys

from samples import HERE

from mcp_desk.base.preferences import Preferences

sys.path.append(str(HERE.parent.parent))


def large_registry(home, _options):
    from tests.fixture_servers.registry import FakeRegistry, many

    with FakeRegistry(*many(20_000)) as registry:
        Preferences(home.folder / "mcp-desk").change(registry=registry.address)
        fetched = home.figures(sys.executable, HERE / "driver.py", "discover", "fetch")
        return fetched | home.figures(sys.executable, HERE / "driver.py", "discover", "saved")
