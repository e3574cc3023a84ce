from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLabel

from mcp_desk.ui.kit.notices import Banner
from tests.support import find


def top(banner, name):
    return find(banner, name).mapTo(banner, QPoint()).y()


def test_choices_go_under_a_message_that_they_would_squeeze(bot):
    bot.addWidget(banner := Banner())
    banner.setFixedWidth(700)
    choices = [(text, print) for text in ("Move secrets to the keychain", "Show diff", "Undo")]

    def under():
        return top(banner, "Undo") > banner.findChild(QLabel).geometry().bottom()

    banner.say("ok", "A long message. " * 25, *choices)
    bot.waitUntil(under)
    banner.say("ok", "Done.", *choices)
    bot.waitUntil(lambda: not under())


def test_a_narrow_banner_shows_the_whole_command_between_its_words_and_its_choice(bot):
    bot.addWidget(banner := Banner())
    banner.setFixedWidth(260)
    command = "npx -y some-server --with one more word"
    banner.say("warning", "This was found in a host. It will run:", ("Start and replay", print), detail=command)
    bot.waitUntil(lambda: top(banner, "Start and replay") > top(banner, "Details"))
    banner.grab()  # lays the text out
    assert find(banner, "Details").verticalScrollBar().maximum() == 0
