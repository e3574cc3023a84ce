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
