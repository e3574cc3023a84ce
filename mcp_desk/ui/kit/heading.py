"""The top of a page: its title, a line about it, its buttons and its tabs."""

from PySide6.QtWidgets import QFrame, QTabBar, QWidget

from mcp_desk.ui.kit.controls import label
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.theme import L, M, S


def heading(title: str, about: QWidget | None = None, *controls: QWidget, tabs: QTabBar | None = None) -> QFrame:
    words = column(label(title, font="title"), *([about] if about else []), spacing=2)
    top = row((words, 1), *controls, margins=(L, M, M, 0 if tabs else M))
    bar = [row(tabs, None, margins=(S + 1, 2, 0, 0))] if tabs else []
    return frame(column(top, *bar, hairline(), spacing=0))
