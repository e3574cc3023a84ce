from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from mcp_desk.ui.shell import jump
from mcp_desk.ui.shell.jump import Jump, Place
from tests.support import find


def test_enter_goes_to_the_best_match_even_if_it_was_not_gathered_yet(bot, monkeypatch):
    monkeypatch.setattr(jump, "_SECONDS_AT_ONCE", -1)
    bot.addWidget(window := QWidget())
    went = []
    popup = Jump(window, (Place(name, "", "file", partial(went.append, name)) for name in ("re-echo", "add", "echo")))
    assert len(find(popup, "Matches").items) == 1
    find(popup, "Go to").setText("echo")
    QTest.keyClick(find(popup, "Go to"), Qt.Key.Key_Return)
    assert went == ["echo"]
