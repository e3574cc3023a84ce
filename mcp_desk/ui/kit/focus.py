"""Where the focus is, and Tab, which goes through the controls in the order that they are laid out.

Qt goes by the order in which they were made, which says nothing where panes, forms and rows are built on demand.
"""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget


def holds_focus(widget: QWidget) -> bool:
    """Whether its window's focus is on it or inside it, even while another window is in front."""
    focused = widget.window().focusWidget()
    return focused is not None and widget.isAncestorOf(focused)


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
    inside = (child for child in widget.children() if isinstance(child, QWidget) and not child.isWindow())
    for child in sorted(filter(QWidget.isVisible, inside), key=cmp_to_key(_reading_order)):
        yield from _in_order(child)


def _reading_order(one: QWidget, other: QWidget) -> int:
    a, b = one.geometry(), other.geometry()
    side_by_side = a.top() <= b.bottom() and b.top() <= a.bottom()
    return a.left() - b.left() if side_by_side else a.top() - b.top()
