"""What the window shows while there is no server."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from mcp_desk.ui.kit.controls import ElidedLabel, button, label
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.notices import Glyph
from mcp_desk.ui.kit.theme import XL, L, M
lazy from mcp_desk.ui.window import Window


def welcome(window: Window) -> QWidget:
    ways = (
        ("Start the example", window.start_example, "Try a bundled server, which needs nothing installed"),
        ("Add a server", window.add_server, "Paste or drop what its README gives you"),
        ("Discover", window.discover, "Search the MCP Registry"),
        ("New toolbox", window.new_toolbox, "Write tools of your own, as Python functions"),
        ("Add folder", window.add_folder, "Serve a folder of Python files that you have"),
    )
    grid = QGridLayout()
    grid.setHorizontalSpacing(L)
    grid.setVerticalSpacing(M)
    grid.setContentsMargins(XL, XL, XL, XL)
    for at, (words, do, about) in enumerate(ways):
        grid.addWidget(way := button(words, do, "" if at else "accent"), at, 0)
        way.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        way.setAccessibleDescription(about)
        grid.addWidget(ElidedLabel(about, "muted"), at, 1)
    title = label("No servers yet", font="title")
    purpose = label("Try a server here, put it in your AI apps, and see what they send it.", "muted", wrap=True)
    for words_above in (title, purpose):
        words_above.setAlignment(Qt.AlignmentFlag.AlignCenter)
    card = row(None, frame(grid, "card"), None, margins=(0, M, 0, 0))
    return frame(column(None, row(None, Glyph(36, "server", "accent"), None), title, purpose, card, None, margins=XL))
