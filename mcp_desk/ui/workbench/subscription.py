"""Following a resource: the switch, and reading it again when the server says that it has changed."""

from collections.abc import Callable
from functools import partial
from weakref import WeakSet

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox

from mcp_desk.base.errors import DeskError
from mcp_desk.client.connection import Connection
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import tip

_BETWEEN_READS_MS = 200  # a server may announce a change each time that it is read


class Subscription(QCheckBox):
    failed = Signal(object)

    def __init__(self, read_again: Callable[[Connection, str], bool]) -> None:
        """`read_again` returns False if it must be asked again later."""
        super().__init__("Subscribe")
        self.setAccessibleName("Subscribe")
        self._read_again = read_again
        self._target: tuple[Connection, str] | None = None
        self._asking: set[tuple[Connection, str]] = set()
        self._stale: set[tuple[Connection, str]] = set()
        self._watched: WeakSet[Connection] = WeakSet()
        self._reading = QTimer(self, singleShot=True, interval=_BETWEEN_READS_MS)
        self._reading.timeout.connect(self._read_stale)
        self.clicked.connect(self._switch)

    def show_resource(self, connection: Connection, uri: str) -> None:
        """`uri` is empty for a template that has not been read."""
        self._target = (connection, uri)
        self.setVisible(connection.catalog.can("resources", "subscribe"))
        self.setEnabled(bool(uri))
        if self._target not in self._asking:
            self.setChecked(uri in connection.catalog.followed)
        self.setToolTip(tip(f"Read {uri} again whenever it changes" if uri else "Read it first"))

    def _switch(self, wanted: bool) -> None:
        if self._target and self._target not in self._asking:
            self._asking.add(self._target)
            attempt(self._ask(*self._target, wanted), self.failed.emit, self)

    async def _ask(self, connection: Connection, uri: str, wanted: bool) -> None:
        if connection not in self._watched:
            self._watched.add(connection)
            watch(connection.catalog.updated, self, partial(self._updated, connection))
        try:
            await (connection.catalog.follow if wanted else connection.catalog.unfollow)(uri)
        except DeskError as error:
            raise connection.masked(error) from None
        finally:
            self._asking.discard((connection, uri))
        self._updated(connection, uri)  # it may have changed since it was last read
        if self._target:
            self.show_resource(*self._target)

    def _updated(self, connection: Connection, uri: str) -> None:
        # A server may name a part of what was subscribed to.
        changed = (each for each in connection.catalog.followed if f"{uri}/".startswith(f"{each.rstrip('/')}/"))
        self._stale |= {(connection, each) for each in changed}
        if not self._reading.isActive():
            self._read_stale()

    def _read_stale(self) -> None:
        if stale := [(connection, uri) for connection, uri in self._stale if uri in connection.catalog.followed]:
            self._reading.start()
        self._stale = {each for each in stale if not self._read_again(*each)}
