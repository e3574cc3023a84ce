import json

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QLabel

from mcp_desk.client.calls import Outcome, start_call
from mcp_desk.client.offers import Offer
from mcp_desk.ui.kit.controls import keys
from tests.support import fixture_server

both_eras = pytest.mark.parametrize("era", ["handshake", "stateless"])
FORM = {
    "message": "Who <b>are</b> you?",
    "requestedSchema": {
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "age": {"type": "integer", "minimum": 0, "default": 30},
            "height": {"type": "number", "default": 1.75},
            "news": {"type": "boolean", "default": False},
        },
        "required": ["name"],
    },
}
SAMPLING = {
    "systemPrompt": "Be brief",
    "messages": [{"role": "user", "content": {"type": "text", "text": "What is 2+2?"}}],
    "maxTokens": 50,
}


def call(person, tool, server="quirky", **arguments):
    return start_call(person.desk.connections.known(server), Offer.unlisted("tool", tool), arguments)


def asks(person, params, method="elicitation/create"):
    return call(person, "ask", method=method, params=params)


def answer_of(person, made):
    person.waits(lambda: made.outcome is not Outcome.RUNNING)
    return json.loads(made.result["content"][0]["text"])


def page(url):
    return {"mode": "url", "url": url, "message": "Sign in", "elicitationId": "e1"}


def focus():
    return QApplication.focusWidget().accessibleName()


def tab_titles(person):
    bar = person.finds("Server tabs")
    return [bar.tabText(at) for at in range(bar.count())]


@pytest.fixture
def browser(monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()) or True)
    return opened


@both_eras
def test_a_question_is_answered_by_keyboard_and_the_way_back_is_the_same(person, era):
    person.starts(fixture_server("quirky", era))
    person.picks("Tools", "ask")
    person.types("method", "elicitation/create")
    person.presses("Ctrl+Return")
    person.reads("Who asks", "quirky asks you")
    assert focus() == "name" and person.unnamed_controls() == []
    person.presses("Ctrl+Return")
    person.reads("Problem with name", "Required")
    person.types("name", "Ada")
    person.presses("Ctrl+Return")
    person.reads("Result", '{"action": "accept", "content": {"name": "Ada"}}')
    assert focus() == "method" and tab_titles(person)[-1] == "Setup"


@both_eras
def test_a_form_starts_with_its_defaults_and_can_be_refused(person, era):
    person.starts(fixture_server("quirky", era))
    made = asks(person, FORM)
    person.reads("Question", "Who <b>are</b> you?")
    person.types("name", "Ada")
    person.clicks("Accept")
    assert answer_of(person, made)["content"] == {"name": "Ada", "age": 30, "height": 1.75, "news": False}
    for word in ("Decline", "Cancel"):
        made = asks(person, FORM)
        person.finds("Who asks")
        person.clicks(word)
        assert answer_of(person, made) == {"action": word.lower()}


@both_eras
def test_a_page_opens_only_on_a_click(person, era, browser):
    person.starts(fixture_server("quirky", era))
    url = "http://xn--pple-43d.example/in?state=" + "s" * 300
    made = asks(person, page(url))
    assert person.reads("Address", "http") == url and person.reads("Host", "") == "xn--pple-43d.example"
    assert "not https" in person.reads("Address warning", "punycode")
    person.presses("Ctrl+Return")
    assert browser == [] and focus() == "Open in browser"
    person.clicks("Open in browser")
    assert answer_of(person, made) == {"action": "accept"} and browser == [url]

    asks(person, page("file:///notes.txt"))
    person.reads("Address warning", "cannot be opened")
    assert not person.finds("Open in browser").isEnabled()


def test_a_call_that_needs_a_page_first_offers_it_and_is_not_sent_again(person, browser):
    person.starts(fixture_server("quirky"))
    error = {"code": -32042, "message": "Sign in", "data": {"elicitations": [page("https://a.example/")]}}
    made = call(person, "raw", line=f'{{"jsonrpc": "2.0", "id": ID, "error": {json.dumps(error)}}}')
    person.clicks("Open in browser")
    person.waits(lambda: made.error)
    assert "Then try again" in made.error.message and browser == ["https://a.example/"]


@both_eras
def test_the_user_stands_in_for_the_model(person, era):
    person.starts(fixture_server("quirky", era))
    made = asks(person, SAMPLING, "sampling/createMessage")
    assert "Be brief" in person.reads("Messages", "What is 2+2?")
    person.reads("Limits", "Most tokens: 50")
    person.presses("Ctrl+Return")
    person.reads("Question notice", "Type a reply")
    person.types("Reply", "4")
    person.presses("Ctrl+Return")
    assert answer_of(person, made)["content"] == {"type": "text", "text": "4"}

    made = asks(person, SAMPLING, "sampling/createMessage")
    person.clicks("Decline")
    person.waits(lambda: made.outcome is not Outcome.RUNNING)
    assert "declined" in (made.error.message if era == "stateless" else answer_of(person, made)["error"]["message"])


def test_half_typed_answers_wait_through_other_questions_and_servers(person):
    person.starts(fixture_server("quirky", "stateless"))
    person.desk.save(fixture_server("quirky", name="other"))
    first = asks(person, FORM)
    person.types("name", "Ad")
    second = asks(person, FORM | {"message": "And you?"})
    person.reads("Which question", "1 of 2")
    assert focus() == "name"
    person.clicks("Next question")
    person.reads("Question", "And you?")
    person.types("name", "Gr")
    person.picks("Servers", "other")
    assert tab_titles(person)[-1] == "Setup"
    person.picks("Servers", "quirky")
    assert person.reads("name", "") == "Gr"
    person.finds("name").setFocus()
    person.presses("Ctrl+Return")
    assert answer_of(person, second)["content"]["name"] == "Gr"
    assert person.reads("name", "") == "Ad" and focus() == "name"
    first.cancel()
    person.sees("no longer waits")
    assert tab_titles(person)[-1] == "Setup"


def test_a_question_waits_for_a_pause_in_typing_and_goes_when_withdrawn_or_stopped(person):
    person.starts(fixture_server("quirky", "asks-freely"))
    question = {"id": "q", "method": "elicitation/create", "params": FORM}
    call(person, "shout", messages=[question])
    person.waits(lambda: person.presses("x") or tab_titles(person)[-1] == "Question")
    person.finds("Who asks")
    call(person, "shout", messages=[{"method": "notifications/cancelled", "params": {"requestId": "q"}}])
    person.sees("no longer waits")

    person.picks("Tools", "echo")
    call(person, "shout", messages=[question | {"id": "r"}])
    person.waits(lambda: person.types("text", "still typing") or tab_titles(person)[-1] == "Question")
    assert focus() == "text"
    person.finds("Who asks")
    person.clicks("Stop")
    person.waits(lambda: tab_titles(person)[-1] == "Setup")


def test_a_question_asked_as_a_task_is_polled_for_and_can_be_cancelled(person):
    person.starts(fixture_server("quirky", "asks-freely"))

    def request(method, **params):
        call(person, "shout", messages=[{"id": "q", "method": method, "params": params}])
        return answer_of(person, call(person, "heard"))

    task = request("elicitation/create", **FORM, task={})["result"]["task"]["taskId"]
    assert request("tasks/get", taskId=task)["result"]["status"] == "working"
    person.clicks("Decline")
    assert request("tasks/result", taskId=task)["result"]["action"] == "decline"
    assert request("tasks/cancel", taskId=task)["error"]["code"] == -32602

    task = request("sampling/createMessage", **SAMPLING, task={})["result"]["task"]["taskId"]
    person.finds("Reply")
    assert request("tasks/cancel", taskId=task)["result"]["status"] == "cancelled"
    person.sees("no longer waits")


@both_eras
def test_a_task_asks_in_the_middle(person, era):
    person.starts(fixture_server("quirky", era))
    person.picks("Tools", "task")
    person.finds("ask").setCurrentText("true")
    person.clicks("Call")
    person.types("name", "Ada")
    person.clicks("Accept")
    person.reads("Result", "finished for Ada")


def test_a_question_goes_when_its_task_carries_on_without_it(person):
    person.starts(fixture_server("quirky", "stateless", "impatient"))
    made = call(person, "task", ask=True)
    person.finds("Who asks")
    person.sees("no longer waits")
    person.waits(lambda: made.outcome is Outcome.OK)


@both_eras
def test_roots_reach_a_running_server_and_are_no_business_of_hosts(person, era, home):
    (home / ".cursor").mkdir()
    (home / "my notes").mkdir()
    person.starts(fixture_server("quirky", era))
    person.clicks("Cursor")
    person.waits(lambda: person.desk.hosts.registered_in("quirky"))
    pid = person.desk.connections.known("quirky").pid
    person.turns_to("Setup")
    person.clicks("Add root")
    person.types("Root", "~/nowhere")
    person.clicks("Save")
    person.reads("Settings problem", "no folder at “~/nowhere”")
    person.types("Root", "~/my notes")
    person.clicks("Save")
    assert person.window.server_page.banner.text() == "Saved quirky." and focus() == "Root"
    roots = answer_of(person, asks(person, {}, "roots/list"))["roots"]
    assert roots == [{"uri": (home / "my notes").as_uri(), "name": "my notes"}]
    assert person.desk.connections.known("quirky").pid == pid


def test_the_shortcut_is_shown_beside_the_button_that_it_presses(person):
    person.starts(fixture_server("quirky"))
    made = asks(person, FORM)
    accept, decline = person.finds("Accept"), person.finds("Decline")
    (hint,) = (each for each in accept.parent().findChildren(QLabel) if each.text() == keys("Ctrl+Return"))
    person.waits(lambda: accept.x() < hint.x() < decline.x())
    person.clicks("Decline")
    assert answer_of(person, made) == {"action": "decline"}
