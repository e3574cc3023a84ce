from PySide6.QtWidgets import QLabel

from mcp_desk.ui.kit.notices import Banner
from tests.support import find


def test_choices_go_under_a_message_that_they_would_squeeze(bot):
    bot.addWidget(banner := Banner())
    banner.setFixedWidth(700)
    choices = [(text, print) for text in ("Move secrets to the keychain", "Show diff", "Undo")]

    def under():
        return find(banner, "Undo").y() > banner.findChild(QLabel).geometry().bottom()

    banner.say("ok", "A long message. " * 25, *choices)
    bot.waitUntil(under)
    banner.say("ok", "Done.", *choices)
    bot.waitUntil(lambda: not under())
