import threading

from PySide6.QtWidgets import QApplication

from tests.fixture_servers import browser


def test_signing_in_and_out(person, guarded):
    guarded.user = "dawdles"
    person.opens(guarded.entry())
    person.clicks("Connect")
    person.reads("Signing in", "Waiting for you to sign in at 127.0.0.1")
    person.waits(lambda: guarded.asked("go"))
    person.clicks("Cancel sign-in")
    person.sees("Signing in to notes was cancelled")

    person.clicks("Connect")
    person.waits(lambda: len(guarded.asked("go")) == 2)
    bar = person.finds("Signing in")
    person.clicks("Copy address")
    guarded.user = "allows"
    threading.Thread(target=browser.visit, args=(QApplication.clipboard().text(),)).start()
    person.waits(lambda: any("whoami" in row for row in person.rows("Tools")))
    assert not bar.isVisible()

    person.turns_to("Process")
    facts = person.reads("Sign-in status", "Signed in")
    assert "notes:read" in facts and "secrets.json" in facts and "renewed without the browser" in facts
    assert person.unnamed_controls() == []

    person.clicks("Sign out")
    person.reads("Sign-in notice", "revoked and deleted")
    person.reads("Sign-in status", "Not signed in")
    connection = person.desk.connections.known("notes")
    assert guarded.refresh == {} and not connection.active

    person.clicks("Sign in")
    person.reads("Sign-in status", "Signed in")
    person.waits(lambda: connection.version)
    assert guarded.grants() == ["authorization_code"] * 2
