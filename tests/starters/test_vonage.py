import re
import threading
from contextlib import ExitStack

import pytest

from tests.starters import vonage_mock
from tests.starters.serving import HANG_UP, check_is_a_model, serve, web_server
from tests.starters.vonage_mock import APPLICATION_ID, CODE, REQUEST_ID, problem, sim_swap
from tests.support import loopback_tls

TO = "+447700900123"
SENDERS = {"sms": "Acme", "whatsapp": "447700900001", "rcs": "acme-agent"}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    home = tmp_path_factory.mktemp("vonage")
    mock = vonage_mock.Vonage(vonage_mock.application_key())
    (home / "private.key").write_text(vonage_mock.pem(mock.key))
    tls, certificate = loopback_tls(home)
    with web_server(mock, tls) as host:
        variables = {
            "REQUESTS_CA_BUNDLE": str(certificate),
            "VONAGE_API_HOST": host,
            "VONAGE_APPLICATION_ID": APPLICATION_ID,
            "VONAGE_PRIVATE_KEY": "~/private.key",
            "VONAGE_SMS_SENDER": "Acme",
            "VONAGE_WHATSAPP_NUMBER": "+44 7700 900001",
            "VONAGE_RCS_SENDER_ID": "acme-agent",
            "VONAGE_BRAND": "Acme Ltd",
        }
        with serve("vonage", home, **variables) as served:
            yield mock, served, variables


@pytest.fixture
def vonage(world):
    world[0].reset()
    return world[0]


@pytest.fixture
def served(world, vonage):
    return world[1]


@pytest.fixture
def variables(world):
    return world[2]


def body(channel, text="Olá 👋"):
    return {"to": TO[1:], "from": SENDERS[channel], "channel": channel, "message_type": "text", "text": text}


def recipients(vonage):
    return [sent["to"] for _, sent in vonage.requests]


def test_its_tools_are_models_and_only_the_sim_check_is_read_only(served):
    tools = served.tools()
    check_is_a_model("vonage", tools)
    assert [name for name, tool in tools.items() if tool.annotations.read_only_hint] == ["check-sim-swap"]
    assert not any(tool.annotations.idempotent_hint for name, tool in tools.items() if name != "check-sim-swap")


@pytest.mark.parametrize("channel", SENDERS)
def test_a_text_goes_out_on_its_channel(served, vonage, channel):
    result = served.call(f"send-{channel}", to=TO, message="Olá 👋")
    assert result.structured_content == {"to": TO, "message_uuid": "message-1", "workflow_id": None}
    assert vonage.requests == [("POST /v1/messages", body(channel))]


@pytest.mark.parametrize("channel", ["whatsapp", "rcs"])
def test_failover_is_one_request(served, vonage, channel):
    result = served.call(f"send-{channel}-with-sms-failover", to=TO, message="Olá 👋")
    assert result.structured_content["workflow_id"] == "workflow-1"
    assert vonage.requests == [("POST /v1/messages", body(channel) | {"failover": [body("sms")]})]


def test_a_text_must_fit_every_channel_it_may_take(served, vonage):
    assert "SMS takes 3200" in served.error("send-whatsapp-with-sms-failover", to=TO, message="x" * 3201)
    assert "blank" in served.error("send-sms", to=TO, message=" \n")
    assert vonage.requests == []
    for channel, longest in [("sms", 3200), ("whatsapp", 4096), ("rcs", 3072)]:
        served.call(f"send-{channel}", to=TO, message="x" * longest)


def test_numbers_are_normalised(served, vonage):
    numbers = {
        "+44 (0)7700 900-123": "447700900123",
        "(+1) 415.555.0123\n": "14155550123",
        "\u202a+55\u00a011 91234\u20115678\u202c": "5511912345678",
        "+39 06 1234 5678": "390612345678",  # Italy keeps its zero
    }
    served.call("send-batch", numbers=list(numbers), message="Hi")
    assert recipients(vonage) == list(numbers.values())


def test_a_doubtful_number_is_refused_not_guessed(served, vonage):
    numbers = {
        "07700 900123": "does not start with + and a country code",
        "4155550123": "does not start with + and a country code",
        "0044 7700 900123": "does not start with + and a country code",
        "+1 555 0123": "wrong length for country code +1",
        "+999 1234 5678": "unknown country code",
        "+1 415 555 0123 x12": "not a phone number",
        "+1 800 FLOWERS": "not a phone number",
        "": "not a phone number",
    }
    outcomes = served.call("send-batch", numbers=list(numbers), message="Hi").structured_content["outcomes"]
    for outcome, words in zip(outcomes, numbers.values(), strict=True):
        assert outcome["status"] == "failed" and words in outcome["error"]
    assert "country code" in served.error("send-sms", to="4155550123", message="Hi")
    assert "country code" in served.error("check-sim-swap", number="4155550123")
    assert "country code" in served.error("start-verification", to="4155550123")
    assert vonage.requests == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (problem(402, "Low balance", "Not performed due to your account balance being low."), "Add credit"),
        (problem(422, "Invalid params", "", invalid_parameters=[{"name": "from", "reason": "bad"}]), "from: bad"),
        (problem(429, "Rate Limit Hit", "Please wait, then retry your request"), "Wait a moment"),
        ((403, b"<html>Blocked</html>"), "refused (HTTP 403)"),
        (problem(500, "Internal error", "There was an error processing your request."), "may have gone through"),
        ((202, b"OK"), "may have gone through"),
        (HANG_UP, "may have gone through"),
    ],
)
def test_a_failed_send_is_explained_and_never_retried(served, vonage, reply, words):
    vonage.next_replies = [reply]
    assert words in served.error("send-sms", to=TO, message="Hi")
    assert len(vonage.requests) == 1


def test_another_applications_key_is_explained_without_secrets(served, vonage):
    vonage.public_key = vonage_mock.application_key().public_key()
    error = served.error("send-sms", to=TO, message="Hi")
    assert "VONAGE_APPLICATION_ID and VONAGE_PRIVATE_KEY" in error
    said = error + served.log.read_text(errors="replace")
    assert "eyJ" not in said and vonage_mock.pem(vonage.key).splitlines()[5] not in said  # a JWT starts with eyJ


def test_a_batch_reports_on_each_number_and_sends_once_to_each(served, vonage):
    numbers = [TO, "nobody", "+447700900124", "+447700900125", "+44 07700 900123", "+44 7700 900125", "+447700900126"]
    vonage.next_replies = [None, problem(422, "Invalid recipient", "The `to` parameter is invalid."), HANG_UP]
    steps, finished = [], threading.Event()

    async def progress(done, total, message):
        steps.append((done, total))
        if len(steps) == len(numbers):
            finished.set()

    report = served.call("send-batch", numbers=numbers, message="Olá 👋", channel="rcs", progress=progress)
    outcomes = report.structured_content["outcomes"]
    assert [outcome["number"] for outcome in outcomes] == numbers
    statuses = [outcome["status"] for outcome in outcomes]
    assert statuses == ["accepted", "failed", "failed", "unknown", "duplicate", "duplicate", "accepted"]
    assert (report.structured_content["accepted"], outcomes[-1]["message_uuid"]) == (2, "message-4")
    assert recipients(vonage) == ["447700900123", "447700900124", "447700900125", "447700900126"]
    assert vonage.requests[0][1] == body("rcs")
    assert finished.wait(10) and sorted(steps) == [(done, 7) for done in range(1, 8)]


def test_a_batch_past_the_limit_sends_nothing(served, vonage):
    assert "numbers" in served.error("send-batch", numbers=[f"+447700900{n:03}" for n in range(101)], message="Hi")
    assert vonage.requests == []


def test_sim_swap_asks_about_240_hours(served, vonage):
    found = served.call("check-sim-swap", number=TO).structured_content
    assert found == {"number": TO, "swapped": True, "latest_swap_at": "2026-07-08T09:30:27Z"}
    asked = {"phone_number": TO[1:], "purpose": "FraudPreventionAndDetection"}
    assert vonage.requests == [
        ("POST /identity-insights/v1/requests", asked | {"insights": {"sim_swap": {"period": 240}}})
    ]


def test_no_coverage_never_passes_for_not_swapped(served, vonage):
    vonage.next_replies = [sim_swap("OK", is_swapped=False), sim_swap("NO_COVERAGE")]
    assert served.call("check-sim-swap", number=TO).structured_content["swapped"] is False
    assert "NO_COVERAGE" in served.error("check-sim-swap", number=TO)


@pytest.mark.parametrize("channel", ["sms", "voice"])
def test_a_verification_survives_a_wrong_code(served, vonage, channel):
    started = served.call("start-verification", to=TO, channel=channel).structured_content
    checks = [served.call("check-verification", request_id=started["request_id"], code=c) for c in ("1111", CODE)]
    assert [check.structured_content for check in checks] == [{"verified": False}, {"verified": True}]
    assert vonage.requests == [
        ("POST /v2/verify", {"brand": "Acme Ltd", "workflow": [{"channel": channel, "to": TO[1:]}]}),
        (f"POST /v2/verify/{REQUEST_ID}", {"code": "1111"}),
        (f"POST /v2/verify/{REQUEST_ID}", {"code": CODE}),
    ]


def test_a_verification_that_cannot_go_on_says_why(served, vonage):
    assert "request_id" in served.error("check-verification", request_id="../../v1/messages", code=CODE)
    assert vonage.requests == []
    served.call("start-verification", to=TO)
    assert "Concurrent verifications" in served.error("start-verification", to=TO)
    vonage.tries_left = 1
    assert "too many times" in served.error("check-verification", request_id=REQUEST_ID, code="1111")
    assert "call start-verification" in served.error("check-verification", request_id=REQUEST_ID, code=CODE)


def test_missing_and_malformed_variables_are_named_and_never_shown(vonage, variables, home):
    secret = vonage_mock.pem(vonage.key)[:400]
    wrong = {
        "VONAGE_APPLICATION_ID": "hunter2",
        "VONAGE_PRIVATE_KEY": secret,
        "VONAGE_SMS_SENDER": "hunter2 is too long",
    }
    with serve("vonage", home, VONAGE_API_HOST=variables["VONAGE_API_HOST"], VONAGE_BRAND=" ", **wrong) as served:
        errors = [
            served.error("send-rcs-with-sms-failover", to=TO, message="Hi"),
            served.error("send-batch", numbers=[TO], message="Hi", channel="whatsapp"),
            served.error("start-verification", to=TO),
            served.error("check-sim-swap", number=TO),
        ]
    both = [("APPLICATION_ID", "malformed"), ("PRIVATE_KEY", "malformed")]
    assert [re.findall(r"VONAGE_(\w+) is (malformed|not set)", error) for error in errors] == [
        [*both, ("RCS_SENDER_ID", "not set"), ("SMS_SENDER", "malformed")],
        [*both, ("WHATSAPP_NUMBER", "not set")],
        [*both, ("BRAND", "not set")],
        both,
    ]
    said = "".join(errors) + served.log.read_text(errors="replace")
    assert "hunter2" not in said and secret.splitlines()[2] not in said
    assert vonage.requests == []


def test_a_key_given_as_one_line_works_until_vonage_is_out_of_reach(vonage, variables, home):
    tls, certificate = loopback_tls(home)
    key = vonage_mock.pem(vonage.key).replace("\n", "\\n")
    with ExitStack() as network:
        host = network.enter_context(web_server(vonage, tls))
        changed = {"VONAGE_PRIVATE_KEY": key, "VONAGE_API_HOST": host, "REQUESTS_CA_BUNDLE": str(certificate)}
        with serve("vonage", home, **variables | changed) as served:
            served.call("send-sms", to=TO, message="Hi")
            network.close()
            assert "nothing was sent" in served.error("send-sms", to=TO, message="Hi")
    assert len(vonage.requests) == 1
