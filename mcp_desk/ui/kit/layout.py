"""Rows, columns, hairlines and splitters."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from mcp_desk.ui.kit.theme import S

Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A pair gives an item its stretch. None is empty space that stretches."""
Margins = int | tuple[int, int] | tuple[int, int, int, int]
"""All sides; or sides and ends; or left, top, right and bottom."""


def row(*items: Item, on: QWidget | None = None, spacing: int = S, margins: Margins = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(on) if on else QHBoxLayout(), items, spacing, margins)


def column(*items: Item, on: QWidget | None = None, spacing: int = S, margins: Margins = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(on) if on else QVBoxLayout(), items, spacing, margins)


def _fill[Box: QBoxLayout](box: Box, items: tuple[Item, ...], spacing: int, margins: Margins) -> Box:
    box.setSpacing(spacing)
    left, top, right, bottom = ((margins,) * 4 if isinstance(margins, int) else margins * 2)[:4]
    box.setContentsMargins(left, top, right, bottom)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch)
        else:
            box.addWidget(part, stretch)
    return box


def empty(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) and (widget := item.widget()):
        widget.hide()
        widget.deleteLater()


def frame(layout: QLayout, role: str = "") -> QFrame:
    """A widget around a layout. Roles: "panel", "card", "popup"."""
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def hairline() -> QFrame:
    line = QFrame()
    line.setProperty("role", "line")
    line.setFixedHeight(1)
    return line


def scrolled(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


def splitter(name: str, *panes: tuple[QWidget, int], vertical: bool = False, fixed_first: bool = False) -> QSplitter:
    """Panes with their first sizes. The window remembers the user's sizes under `name`."""
    split = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    split.setObjectName(name)
    split.setHandleWidth(1)
    split.setChildrenCollapsible(False)
    for index, (pane, _) in enumerate(panes):
        split.addWidget(pane)
        split.setStretchFactor(index, 0 if fixed_first and index == 0 else 1)
    split.setSizes([size for _, size in panes])
    return split
