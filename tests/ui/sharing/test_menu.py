from PySide6.QtWidgets import QApplication, QWidget

from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.sharing.menu import ShareMenu


def test_the_menu_copies_the_current_server_and_says_what_it_left_out(bot, desk):
    bot.addWidget(parent := QWidget())
    bot.addWidget(banner := Banner())
    current = [None]
    menu = ShareMenu(parent, desk, lambda: current[0], banner)
    menu.aboutToShow.emit()
    assert menu.commands() == []
    assert not menu.actions()[0].isEnabled()

    current[0] = Server("w", "node", env={"API_KEY": "0123456789abc"})
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text() == "Snippet for Codex").trigger()
    copied = QApplication.clipboard().text()
    assert copied.startswith("[mcp_servers.w]")
    assert "0123456789" not in copied
    assert "<YOUR_API_KEY>" in banner.text()

    dict(menu.commands())["Copy install link for Goose"]()
    assert "Share a snippet instead" in banner.text()
    assert QApplication.clipboard().text() == copied


def test_a_host_that_the_user_adds_is_offered_from_then_on(bot, desk, home):
    bot.addWidget(parent := QWidget())
    bot.addWidget(banner := Banner())
    menu = ShareMenu(parent, desk, lambda: Server("w", "node"), banner)
    desk.hosts.files.settings.add_custom("R&D chat", home / "chat.toml", "codex")
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text() == "Snippet for R&&D chat").trigger()
    assert QApplication.clipboard().text().startswith("[mcp_servers.w]")
    assert "Copy snippet for R&D chat" in dict(menu.commands())
