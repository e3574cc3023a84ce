from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.base.errors import UsageError
from mcp_desk.importing import adding, server_json
from mcp_desk.importing.runners import RUNNERS


def package(kind="npm", identifier="@acme/weather", **more):
    return {"registryType": kind, "identifier": identifier, "version": "1.2.3", "transport": {"type": "stdio"}} | more


def named(name, **more):
    return {"type": "named", "name": name} | more


def positional(value):
    return {"type": "positional", "value": value}


def read(dirs, *packages, remotes=()):
    document = {"name": "io.github.acme/weather-mcp", "packages": list(packages), "remotes": list(remotes)}
    return server_json.proposal(document, dirs)


def line(proposal, **answers):
    server = adding.answered(proposal, {key: tuple(value.split("|")) for key, value in answers.items()})
    return " ".join((server.command, *server.args))


OWN = {"registryBaseUrl": "https://registry.example"}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (package(), "npx -y @acme/weather@1.2.3"),
        (package(runtimeArguments=[positional("-y"), positional("@acme/weather")]), "npx -y @acme/weather@1.2.3"),
        (
            package(runtimeArguments=[named("--package", value="@acme/weather"), positional("serve")]),
            "npx -y --package @acme/weather@1.2.3 serve",
        ),
        (package("pypi", "weather", packageArguments=[named("--stdio")]), "uvx weather@1.2.3 --stdio"),
        (
            package("pypi", "weather", runtimeArguments=[named("--from", value="weather[mcp]")]),
            "uvx --from weather[mcp]==1.2.3 weather",
        ),
        (package("oci", "acme/weather"), "docker run -i --rm acme/weather:1.2.3"),
        (package("oci", "registry.example:5000/weather:2"), "docker run -i --rm registry.example:5000/weather:2"),
        (
            package("oci", "weather", runtimeArguments=[positional("run"), named("--rm"), named("-it")]),
            "docker run -i --rm weather:1.2.3",
        ),
        (package("nuget", "Acme.Weather"), "dnx Acme.Weather@1.2.3 --yes"),
        (package("nuget", "Acme.W", packageArguments=[positional("mcp")]), "dnx Acme.W@1.2.3 --yes -- mcp"),
        (
            package(**OWN),
            "npx -y --registry=https://registry.example --@acme:registry=https://registry.example @acme/weather@1.2.3",
        ),
        (package("pypi", "weather", **OWN), "uvx --index https://registry.example/simple weather@1.2.3"),
        (package("oci", "acme/weather", **OWN), "docker run -i --rm registry.example/acme/weather:1.2.3"),
        (package("nuget", "W", **OWN), "dnx W@1.2.3 --yes --source https://registry.example/v3/index.json"),
    ],
)
def test_the_command_of_a_package(dirs, item, expected):
    proposal = read(dirs, item)
    assert (proposal.name, line(proposal)) == ("weather", expected)
    assert len(proposal.notes) == ("registryBaseUrl" in item)


@pytest.mark.parametrize("kind", RUNNERS)
def test_only_the_public_registry_goes_unnamed(dirs, kind):
    public = ".".join(RUNNERS[kind].public)
    plain = line(read(dirs, package(kind, "weather")))
    assert line(read(dirs, package(kind, "weather", registryBaseUrl=f"https://{public}/"))) == plain
    for other in (f"{public}.example", f"not-{public}", f"registry.example/{public}"):
        assert other in line(read(dirs, package(kind, "weather", registryBaseUrl=f"https://{other}")))


@pytest.mark.parametrize("kind", RUNNERS)
@pytest.mark.parametrize("identifier", ["--privileged", "-c", "../x", "a b", "", "git+https://example.com/x"])
def test_an_identifier_that_is_no_name_is_refused(dirs, kind, identifier):
    with pytest.raises(UsageError, match="is not a valid name"):
        read(dirs, package(kind, identifier))


def test_a_version_is_one_version_or_is_noted(dirs):
    with pytest.raises(UsageError, match="is not one version"):
        read(dirs, package(version="npm:other"))
    other_source = package("pypi", "weather", runtimeArguments=[named("--from", value="other")])
    for item in (package(version=None), package(version="latest"), other_source):
        assert "not pinned" in read(dirs, item).notes[0]


ARGUMENTS = [
    named("--host", default="localhost"),
    named("--port", format="number"),
    named("--mode", choices=["fast", "safe"], isRequired=True),
    named("--verbose", format="boolean"),
    named("--cache", format="boolean", default=True),
    named("--write", description="Allow writing."),
    named("--shape", value="{unknown}"),
    {"type": "positional", "valueHint": "target_dir", "format": "filepath", "isRepeated": True, "isRequired": True},
]


def test_arguments_are_asked_for_and_left_out_without_an_answer(dirs):
    proposal = read(dirs, package("pypi", "w", packageArguments=ARGUMENTS))
    assert {each.key: each.kind for each in proposal.inputs if each.required} == {
        "mode": "text",
        "target_dir": "folder",
    }
    assert (
        line(proposal, mode="safe", target_dir="/a|/b")
        == "uvx w@1.2.3 --host localhost --mode safe --cache --shape {unknown} /a /b"
    )
    assert (
        line(proposal, mode="fast", target_dir="/a", host="", port="80", verbose="true", cache="false", write="true")
        == "uvx w@1.2.3 --port 80 --mode fast --verbose --cache=false --write --shape {unknown} /a"
    )


DOCKER = package(
    "oci",
    "w",
    runtimeArguments=[
        named("-e", value="TOKEN={token}", isRequired=True, variables={"token": {"isSecret": True}}),
        named("-e", value="LEVEL"),
        named("-v", value="{from}:{to}", isRepeated=True, variables={"from": {}, "to": {"default": "/p"}}),
    ],
    environmentVariables=[{"name": "LEVEL", "default": 3}, {"name": "UNSET"}, {"name": "HOME", "value": "/data"}],
)


def test_docker_gets_values_through_the_environment(dirs):
    proposal = read(dirs, DOCKER)
    assert [each.key for each in proposal.inputs if each.secret and each.required] == ["token"]
    assert adding.answered(proposal, {"token": ("t0",)}).env == {"LEVEL": "3", "TOKEN": "t0"}
    assert line(proposal, token="t0") == "docker run -i --rm -e LEVEL -e HOME=/data -e TOKEN w:1.2.3"
    assert "--rm -v /a:/p -v /b:/p -e" in line(proposal, token="t0", **{"from": "/a|/b"})


REMOTE = {
    "type": "streamable-http",
    "url": "https://{tenant}.example.com/mcp",
    "variables": {"tenant": {"isRequired": True}},
    "headers": [
        {"name": "Authorization", "value": "Bearer {key}", "isSecret": True, "isRequired": True},
        {"name": "X-Region"},
        {"name": "X-Taken", "value": "${OTHER_KEY}"},
    ],
}


def test_a_remote(dirs):
    proposal = read(dirs, remotes=[REMOTE])
    server = adding.answered(proposal, {"tenant": ("acme",), "key": ("{tenant}",)})
    assert (server.transport, server.url) == ("http", "https://acme.example.com/mcp")
    assert server.headers == {"Authorization": "Bearer {tenant}", "X-Taken": "${OTHER_KEY}"}
    assert [each.key for each in proposal.inputs if each.secret] == ["key"]
    assert proposal.notes == ("It is given OTHER_KEY from your environment.",)


LISTENING = package(
    transport={"type": "streamable-http", "url": "http://localhost:{port}/mcp"},
    packageArguments=[named("--port", default="8123")],
)


def test_a_package_that_listens_is_an_address_with_the_command_to_start(dirs):
    proposal = read(dirs, LISTENING)
    assert adding.answered(proposal, {}).url == "http://localhost:8123/mcp"
    assert "Start it yourself" in proposal.notes[0]
    assert "--port 8123" in proposal.notes[0]


def test_the_way_whose_runtime_is_installed_comes_first(dirs, tmp_path):
    for name in ("uvx", "uvx.exe"):
        (tmp_path / name).touch(0o755)
    dirs = replace(dirs, env={"PATH": str(tmp_path)})
    proposal = read(dirs, LISTENING, package(), package("cargo"), package("pypi", "w"), remotes=[REMOTE])
    assert [way.source for way in (proposal, *proposal.ways)] == [
        "PyPI package",
        "Remote server",
        "npm package",
        "npm package that you start yourself",
    ]
    assert "“cargo”" in proposal.notes[0]


def test_a_wrapped_entry_in_the_older_spelling(dirs):
    variables = {"db_type": {"is_required": True}}
    old = {
        "registry_name": "docker",
        "name": "acme/db",
        "version": "3",
        "runtime_arguments": [named("-e", value="DB={db_type}", variables=variables)],
        "environment_variables": [{"name": "DB_PASS", "is_required": True, "is_secret": True}],
    }
    meta = {"io.modelcontextprotocol.registry/official": {"status": "deprecated"}}
    proposal = server_json.proposal({"server": {"name": "com.acme/mcp", "packages": [old]}, "_meta": meta}, dirs)
    assert line(proposal, db_type="pg", DB_PASS="x") == "docker run -i --rm -e DB_PASS -e DB acme/db:3"
    assert (proposal.name, proposal.notes) == ("acme", ("The registry lists it as deprecated.",))


def test_an_entry_past_a_limit_is_refused(dirs):
    with pytest.raises(UsageError, match="limit of 8,000 characters"):
        read(dirs, package(packageArguments=[positional("x" * 8001)]))
    with pytest.raises(UsageError, match="limit of 50 items"):
        read(dirs, *[package()] * 51)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


ODD = st.sampled_from([None, True, 0, 2.5, "", " ", "{", "{x}", "\0", "\ud800", "-x", [], [None], [[]], {}, {"a": []}])


@settings(max_examples=400)
@given(st.data())
def test_any_shape_of_value_gives_a_server_or_a_message(dirs, data):
    packages = [package(packageArguments=ARGUMENTS, **OWN), DOCKER, LISTENING, package("mcpb", "https://example.com")]
    document = deepcopy({"name": "a.b/c", "packages": packages, "remotes": [REMOTE]})
    for holder, key in data.draw(st.lists(st.sampled_from(list(places(document))), min_size=1, max_size=8)):
        holder[key] = data.draw(ODD)
    proposal = None
    with suppress(UsageError):
        proposal = server_json.proposal(document, dirs)
    for way in (proposal, *proposal.ways) if proposal else ():
        adding.preview(way, {}).check()
        assert len({each.key for each in way.inputs}) == len(way.inputs)
