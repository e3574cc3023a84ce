"""Tab goes through the controls in the order that they are laid out.

Qt goes by the order in which they were made, which says nothing where panes, forms and rows are built on demand.
"""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLayout, QSplitter, QWidget


def move_focus(window: QWidget, forward: bool) -> bool:
    order = list(_in_order(window))
    if not forward:
        order.reverse()
    focused = QApplication.focusWidget()
    after = order.index(focused) + 1 if focused in order else 0
    for widget in order[after:] + order[:after]:
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.isEnabled() and widget.focusProxy() is None:
            widget.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
            return True
    return False


def _in_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    if isinstance(widget, QSplitter):
        placed = [pane for index in range(widget.count()) if (pane := widget.widget(index))]
    else:
        placed = list(_placed(widget.layout()))
    loose = [child for child in widget.children() if isinstance(child, QWidget) and not child.isWindow()]
    for child in dict.fromkeys([*placed, *sorted(loose, key=lambda child: (child.y(), child.x()))]):
        if child.isVisible():
            yield from _in_order(child)


def _placed(layout: QLayout | None) -> Iterator[QWidget]:
    for index in range(layout.count() if layout else 0):
        if layout and (item := layout.itemAt(index)):
            widget = item.widget()
            yield from [widget] if widget else _placed(item.layout())
