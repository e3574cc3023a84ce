import os
import shutil
import time

import pytest

from tests.starters.serving import HANG_UP, check_is_a_model, serve, web_server
from tests.starters.viacep_mock import ViaCep

SE = "Praça da Sé, lado ímpar, Sé, São Paulo - SP, 01001-000"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    mock, home = ViaCep(), tmp_path_factory.mktemp("zipcode")
    with web_server(mock) as host, serve("zipcode", home, VIACEP_BASE_URL=f"http://{host}") as served:
        served.call("zipcode", zip_code="01001000")
        (entry,) = home.glob("**/mcp-desk-zipcode/**/*.json")
        yield mock, served, entry.parent, lambda: serve("zipcode", home, VIACEP_BASE_URL=f"http://{host}")


@pytest.fixture
def cache(world):
    return world[2]


@pytest.fixture
def viacep(world):
    world[0].__init__()
    return world[0]


@pytest.fixture
def served(world, viacep, cache):
    shutil.rmtree(cache, ignore_errors=True)
    return world[1]


def look_up(served, zip_code="01001-000"):
    return served.call("zipcode", zip_code=zip_code).content[0].text


def age(cache, seconds):
    for file in cache.iterdir():
        os.utime(file, (time.time() - seconds,) * 2)


def test_it_is_a_model_of_a_good_tool(served):
    tools = served.tools()
    check_is_a_model("zipcode", tools)
    assert tools["zipcode"].annotations.read_only_hint


def test_an_address_comes_as_text_and_as_structured_content(served):
    result = served.call("zipcode", zip_code="01001-000")
    assert [part.text for part in result.content] == [SE]
    assert result.structured_content == {
        "zip_code": "01001-000",
        "street": "Praça da Sé",
        "complement": "lado ímpar",
        "neighborhood": "Sé",
        "city": "São Paulo",
        "state": "SP",
        "ibge_code": "3550308",
        "area_code": "11",
    }
    assert look_up(served, "78175000") == "Poconé - MT, 78175-000"


def test_every_spelling_of_a_code_shares_one_request(served, viacep):
    for spelling in ["01001-000", "01001000", " 01.001-000\n", "01001 000", "01001\u2013000"]:
        assert look_up(served, spelling) == SE
    assert viacep.requests == ["GET /ws/01001000/json/"]


@pytest.mark.parametrize("code", ["", "1001000", "950100100", "95010A10", "01001000/../x", "٠١٠٠١٠٠٠"])
def test_a_malformed_code_makes_no_request(served, viacep, code):
    assert "is not a CEP. Give 8 digits" in served.error("zipcode", zip_code=code)
    assert viacep.requests == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, {"erro": True}), "knows no address with the CEP 01001-000"),
        ((200, {"erro": "true"}), "knows no address with the CEP 01001-000"),
        ((503, b"Down"), "not available (HTTP 503)"),
        ((200, b"<html>Sign in to the Wi-Fi</html>"), "is not an address"),
        ((200, {}), "is not an address"),
        ((200, []), "is not an address"),
        (HANG_UP, "Could not reach ViaCEP"),
    ],
)
def test_a_failure_is_explained_and_not_cached(served, viacep, reply, words):
    viacep.next_replies = [reply]
    assert words in served.error("zipcode", zip_code="01001-000")
    assert look_up(served) == SE


@pytest.mark.parametrize(("seconds", "requests"), [(490, 1), (501, 2), (-3600, 2)])
def test_an_address_is_kept_for_500_seconds(served, viacep, cache, seconds, requests):
    look_up(served)
    age(cache, seconds)
    assert look_up(served) == SE
    assert len(viacep.requests) == requests


def test_expired_addresses_are_deleted(served, cache):
    look_up(served)
    age(cache, 501)
    look_up(served, "78175000")
    assert ["Poconé" in file.read_text(encoding="utf-8") for file in cache.iterdir()] == [True]


@pytest.mark.parametrize("damage", [b"", b'{"zip_code": "01', b"\xff\xfe\x00", b"[]"])
def test_a_damaged_entry_is_replaced(served, viacep, cache, damage):
    look_up(served)
    next(cache.iterdir()).write_bytes(damage)
    assert [look_up(served), look_up(served)] == [SE, SE]
    assert len(viacep.requests) == 2


def test_a_cache_that_cannot_be_written_fails_no_lookup(served, viacep, cache):
    cache.write_text("a file in the folder's place stops even root")
    try:
        assert [look_up(served), look_up(served)] == [SE, SE]
    finally:
        cache.unlink()
    assert len(viacep.requests) == 2


def test_two_servers_share_the_cache(world, served, viacep, cache):
    with world[3]() as other:
        look_up(served, "78175000")
        assert look_up(other, "78175000") == "Poconé - MT, 78175-000"
        assert len(viacep.requests) == 1

        calls = [server.start("zipcode", zip_code="01001000") for server in [served, other] * 4]
        assert {call.result(30).content[0].text for call in calls} == {SE}
        viacep.requests.clear()
        assert [look_up(served), look_up(other)] == [SE, SE]
        assert viacep.requests == []
