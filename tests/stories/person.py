"""Uses the window as a person does: finds controls by their names, clicks, types and reads."""

import asyncio
import os

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QLabel, QTabBar, QWidget

from mcp_desk.desk import Desk
from mcp_desk.ui.app import wind_down
from mcp_desk.ui.window import Window
from tests.support import find

PATIENCE = int(os.environ.get("PATIENCE_MS", 30_000))


class Person:
    def __init__(self, bot, dirs):
        self.bot, self.dirs = bot, dirs
        self.window = self.desk = None

    def opens(self, *servers):
        self.desk = Desk(self.dirs)
        for server in servers:
            self.desk.save(server)
        self.window = Window(self.desk)
        self.window.resize(1240, 780)  # the offscreen display is smaller
        self.window.show()
        self.window.activateWindow()
        self.waits(self.window.isActiveWindow)

    def starts(self, server):
        self.opens(server)
        self.clicks("Start")
        self.waits(lambda: self.desk.connections.known(server.name).catalog.listing("prompts").live)

    def quits(self):
        with self.desk:
            self.window.close()
            stopping = asyncio.ensure_future(wind_down(self.desk))
            self.waits(stopping.done)
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.window = None

    def waits(self, condition):
        self.bot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def finds(self, name, kind=None):
        self.waits(lambda: find(self.window, name, kind))
        return find(self.window, name, kind)

    def clicks(self, name):
        button = self.finds(name, QAbstractButton)
        self.waits(button.isEnabled)
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)

    def types(self, name, text):
        field = self.finds(name)
        field.setFocus()
        QTest.keySequence(field, QKeySequence.StandardKey.SelectAll)
        QTest.keyClicks(field, text)

    def pastes(self, name, text):
        QApplication.clipboard().setText(text)
        self.finds(name).setFocus()
        self.presses("Ctrl+V")

    def presses(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def rows(self, view):
        model = self.finds(view, QAbstractItemView).model()
        columns = range(model.columnCount() if view == "Traffic" else 1)
        return [" ".join(model.index(row, at).data() or "" for at in columns) for row in range(model.rowCount())]

    def picks(self, view, title):
        self.waits(lambda: any(title in row for row in self.rows(view)))
        rows = self.rows(view)
        number = rows.index(title) if title in rows else next(at for at, row in enumerate(rows) if title in row)
        table = self.finds(view, QAbstractItemView)
        index = table.model().index(number, table.columnAt(0))  # the first that shows
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(index).center())

    def turns_to(self, title, bar="Server tabs"):
        tabs = self.finds(bar, QTabBar)
        index = next(at for at in range(tabs.count()) if tabs.tabText(at).startswith(title))
        QTest.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(index).center())

    def reads(self, name, text):
        def there():
            assert text in find(self.window, name).text()

        self.bot.waitUntil(there, timeout=PATIENCE)
        return self.finds(name).text()

    def sees(self, text):
        self.waits(
            lambda: any(text in label.text() and label.isVisible() for label in self.window.findChildren(QLabel))
        )

    def sees_traffic(self, *words):
        self.waits(lambda: any(all(word in row for word in words) for row in self.rows("Traffic")))

    def unnamed_controls(self):
        reachable = (each for each in self.window.findChildren(QWidget) if each.focusPolicy() & Qt.FocusPolicy.TabFocus)
        return [each for each in reachable if each.isVisible() and not each.focusProxy() and not each.accessibleName()]
