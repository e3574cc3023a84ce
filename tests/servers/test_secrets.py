import pytest

from mcp_desk.servers.secrets import looks_secret, secrets_of
from mcp_desk.servers.server import Server

SHAPED = "ghp_" + "Fake1" * 7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("API_TOKEN", "fake-123"),
        ("apiKey", "fake-123"),
        ("PGPASSWORD", "hunter2"),
        ("MYSQL_PWD", "hunter2"),
        ("VONAGE_PRIVATE_KEY64", "ZmFrZS1rZXk="),
        ("AWS_SECRET_ACCESS_KEY", "/Fake1" + "a" * 34),
        ("X-Api-Key", "fake-123"),
        ("ANYTHING", SHAPED),
        ("DATABASE_URL", "postgres://me:hunter2@db/app"),
    ],
)
def test_secret(name, value):
    assert looks_secret(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PWD", "/home/me/project"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-abc/agent.1"),
        ("MAX_TOKENS", "128000"),
        ("TOKENIZERS_PARALLELISM", "automatic"),
        ("USE_AUTH", "true"),
        ("AUTH", "disabled"),
        ("API_KEY", "abc"),
        ("API_KEY", "${MY_KEY}"),
        ("Authorization", "Bearer ${env:MY_KEY}"),
        ("SSH_KEY", "C:\\keys\\id"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "~/key.json"),
        ("TOKEN_URL", "https://auth.test:8443/token"),
        ("GIT_AUTHOR_NAME", "Somebody"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("PROMPT", "Basic arithmetic with a token counter"),
        ("PATH", "/opt/secret:/usr/bin"),
    ],
)
def test_not_secret(name, value):
    assert not looks_secret(name, value)


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (("-y", "server-token-tools", "--max-tokens", "100000", "--no-auth", "my-image"), set()),
        (("-e", "API_TOKEN", "my-image"), set()),
        (("-e", "API_TOKEN=fake-123"), {"fake-123"}),
        (("--env=PASSWORD=fake;123",), {"fake;123"}),
        (("--api-key", "fake-123", "--token=fake-456"), {"fake-123", "fake-456"}),
        (("--header", "Authorization: Bearer fake-123"), {"Bearer fake-123", "fake-123"}),
        (("redis://:p%40ssword@db:1/0",), {"p%40ssword", "p@ssword"}),
        (("Server=db;Password=fake-123;Port=1",), {"fake-123"}),
        (("--config", '{"apiKey": "fake-123", "user": "someone"}'), {"fake-123"}),
        (("-c", "serve --token fake-123 --port 123456"), {"fake-123"}),
    ],
)
def test_arguments(args, expected):
    assert secrets_of(Server("s", "run", args), {}) == expected


def test_placeholders_headers_the_address_and_what_is_inherited():
    server = Server(
        "s",
        transport="http",
        url="https://mcp.test/?page=first-one&api_key=fake-111",
        headers={"Authorization": "Bearer ${MINE}", "Accept": "application/json"},
        env={"DB_PASSWORD": "${UNSET:-fake-333}", "OTHER_TOKEN": "${UNSET}"},
    )
    variables = {"MINE": "fake-222", "GITHUB_TOKEN": "fake-444", "HOME": "/home/me"}
    assert secrets_of(server, variables) == {"fake-111", "Bearer fake-222", "fake-222", "fake-333", "fake-444"}
