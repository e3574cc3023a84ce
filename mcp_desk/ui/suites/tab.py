"""A server's saved calls."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.connection import Connection
from mcp_desk.desk import Desk
from mcp_desk.suites.saved import SavedCall
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.layout_memory import LayoutMemory


class TestsTab(QWidget):
    def __init__(
        self, desk: Desk, memory: LayoutMemory, *, start: Do, open_call: Callable[[str, JsonObject], object]
    ) -> None:
        super().__init__()
        self._desk = desk
        self._rows: RowList[SavedCall] = RowList("Tests", lambda call: Row(call.name, call.tool))
        self._rows.entered.connect(lambda call: open_call(call.tool, call.arguments))
        column(self._rows, on=self)

    def show_connection(self, connection: Connection) -> None:
        self._rows.set_items(self._desk.suites.of(connection.server.name).calls)
