import pytest

from mcp_desk.registry.entry import read_entry
from mcp_desk.registry.recognising import running
from mcp_desk.servers.server import Server
from tests.fixture_servers.registry import listed

PACKAGES = {"npm": "@example/sky", "pypi": "sky-mcp", "oci": "registry.example/sky:1.0"}
ENTRY, _ = read_entry(
    listed(
        "com.example/sky",
        packages=[*({"registryType": kind, "identifier": name} for kind, name in PACKAGES.items()), 7],
        remotes=[{"url": "https://sky.example/mcp"}],
    )
)


@pytest.mark.parametrize(
    ("line", "same"),
    [
        ("npx -y @example/sky@latest", True),
        ("cmd /c npx.cmd @example/sky", True),
        ("/bin/uvx --python 3.12 sky_mcp==2", True),
        ("docker run -i -e KEY registry.example/sky", True),
        ("https://sky.example/mcp/?key=1", True),
        ("https://sky.example/other", False),
        ("npx -y @example/skyline", False),
        ("npx sky-mcp", False),
        ("uvx other sky-mcp", False),
        ("npx", False),
    ],
)
def test_the_same_package_or_address_is_recognised(line, same):
    command, *args = line.split()
    server = Server("s", transport="http", url=line) if "://" in line else Server("s", command, tuple(args))
    assert running(ENTRY, [server]) == [server] * same
