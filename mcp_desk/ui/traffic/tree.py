"""A JSON value as a tree, whose branches are made when they are opened."""

from itertools import islice

from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QTreeWidget, QTreeWidgetItem

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import count, one_line
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.theme import L

_AT_ONCE = 200
_OPEN_AT_FIRST = 60


class _Node(QTreeWidgetItem):
    def __init__(self, name: str, value: Json, start: int = 0) -> None:
        """`start` is for the node that holds the rest of a long branch."""
        super().__init__([one_line(name), _summary(value, start)])
        self.value, self.start = value, start
        self.branches = isinstance(value, dict | list) and bool(value)
        if self.branches:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class JsonTree(QTreeWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(L)
        self.setFont(theme.font("mono"))
        self.itemExpanded.connect(self._opened)

    def set_json(self, value: Json) -> None:
        self.clear()
        nodes = _children(value, 0)
        self.addTopLevelItems(list(nodes))
        self.blockSignals(True)
        for node in nodes:  # grows as it goes, and so opens the tree level by level
            if node.branches and len(nodes) + len(node.value) <= _OPEN_AT_FIRST:
                nodes += (children := _children(node.value, 0))
                node.addChildren(list(children))
                node.setExpanded(True)
        self.blockSignals(False)
        self._fit()

    def _opened(self, node: QTreeWidgetItem) -> None:
        if isinstance(node, _Node) and not node.childCount():
            if node.start:  # the rest goes beside the others, or a long list would nest ever deeper
                (node.parent() or self.invisibleRootItem()).addChildren(list(_children(node.value, node.start)))
                node.setHidden(True)
            else:
                node.addChildren(list(_children(node.value, 0)))
        self._fit()

    def _fit(self) -> None:
        self.setColumnWidth(0, self.sizeHintForColumn(0) + L)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(node := self.currentItem(), _Node):
            value = node.value
            QApplication.clipboard().setText(value if isinstance(value, str) else exact_json.dumps(value, indent=2))
        else:
            super().keyPressEvent(event)


def _children(value: Json, start: int) -> list[_Node]:
    members = value.items() if isinstance(value, dict) else enumerate(value)
    nodes = [_Node(str(name), each) for name, each in islice(members, start, start + _AT_ONCE)]
    return [*nodes, _Node("…", value, start + _AT_ONCE)] if len(value) > start + _AT_ONCE else nodes


def _summary(value: Json, start: int) -> str:
    if start:
        return f"{len(value) - start:,} more"
    if isinstance(value, dict) and value:
        return f"{{{count(len(value), 'key')}}}"
    if isinstance(value, list) and value:
        return f"[{count(len(value), 'item')}]"
    return one_line(exact_json.dumps(value[:400] if isinstance(value, str) else value), 400)
