import pytest

from mcp_desk.servers.commandline import split
from mcp_desk.servers.naming import suggest_name


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("npx -y @modelcontextprotocol/server-filesystem@1.2 /tmp", "filesystem"),
        ("cmd /c npx -y @playwright/mcp@latest", "playwright"),
        ("uvx mcp-server-time --local-timezone UTC", "time"),
        ("uvx --python 3.12 --from git+https://h/a/b mcp-server-git==1.0", "git"),
        ("python /x/weather/server.py", "weather"),
        ("python3.12 -m mcp_server_fetch", "fetch"),
        (r"C:\Python\python.exe C:\code\notes-mcp\src\main.py", "notes"),
        ("node /x/my_tools/dist/index.js", "my-tools"),
        ("uv --directory /x/weather run --with httpx server.py", "weather"),
        ("docker run -i --rm -e TOKEN -v a:/b registry.example/github/github-mcp-server:v1", "github"),
        ("docker run -i mcp/postgres@sha256:ab postgres://h/db", "postgres"),
        ("/opt/zip/bin/zipcode-mcp --stdio", "zipcode"),
        ("python server.py", "server"),
        ("", "server"),
    ],
)
def test_a_name_is_suggested(line, name):
    pasted = split(line, "linux")
    assert suggest_name(pasted.command, pasted.args) == name
