import json
from dataclasses import replace

import pytest

from mcp_desk.client.calls import start_call
from tests.fixture_servers.gateway import Gateway
from tests.support import fixture_server


@pytest.fixture
async def connect(desk):
    """Gives the window's kind of connection to a server, or to the quirky one with these quirks."""

    def connect(*quirks, server=None, **fields):
        connection = desk.connections.of(server or fixture_server("quirky", *quirks, **fields))
        connection.start()
        return connection

    yield connect
    await desk.connections.stop_all()


@pytest.fixture(params=["handshake", "stateless"])
def era(request):
    return request.param


@pytest.fixture
def begin():
    async def begin(connection, name, shelf="tools", limit=20, **arguments):
        await connection.session()
        offer = (await connection.catalog.load(shelf)).named(name, shelf)
        connection.take_options(replace(connection.server.options, call_limit=limit))
        return start_call(connection, offer, arguments)

    return begin


@pytest.fixture
def use(begin):
    async def use(*args, **arguments):
        call = await begin(*args, **arguments)
        await call.task
        return call

    return use


@pytest.fixture
def logged(desk, cli):
    """Stops every server, then gives what `logs` has."""

    async def logged(query=""):
        await desk.connections.stop_all()
        desk.traffic.close()
        return [json.loads(line) for line in cli("logs", "--json", "--filter", query).stdout.splitlines()]

    return logged


@pytest.fixture
def gateway():
    made = []

    def gateway(*args, **options):
        made.append(Gateway(*args, **options))
        return made[-1]

    yield gateway
    for each in made:
        each.stop()
