"""Works MCP Desk's window from inside the program, and times it.

A time runs from just before the input event to the end of the first paint that holds the outcome.
"""

import asyncio
import time

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

LIMIT_S = 40
_PAINTS = (QEvent.Type.UpdateRequest, QEvent.Type.Expose)


def now():
    """Milliseconds, on a clock that all processes share."""
    return time.monotonic() * 1000


class User(QObject):
    """Sees each paint of the window and each freeze, and works the controls by their accessible names."""

    def __init__(self, window):
        super().__init__()
        self.window, self.desk = window, window.desk
        self.figures = {}
        self._found = {}
        self._awaited = None
        self._ticked, self._freeze = now(), 0
        self._ticker = QTimer(self, interval=10, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self._tick)
        self._ticker.start()
        # Not one of asyncio's: qasync keeps each cancelled timer until it is due, which `hour` would count.
        self._limit = QTimer(self, singleShot=True, interval=LIMIT_S * 1000)
        self._limit.timeout.connect(lambda: self._awaited[1].set_exception(TimeoutError()))
        window.installEventFilter(self)
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, target, event):
        if not self._awaited or event.type() not in _PAINTS:
            return False
        holds, painted = self._awaited
        target.event(event)  # paints and flushes; Qt has no event for the end of that
        ended = now()
        if not painted.done() and holds():
            painted.set_result(ended)
        return True

    def _tick(self):
        last, self._ticked = self._ticked, now()
        self._freeze = max(self._freeze, self._ticked - last)

    def stop_ticking(self):
        self._ticker.stop()

    def forget_freezes(self):
        self._ticked, self._freeze = now(), 0

    async def longest_freeze(self, seconds=1):
        await asyncio.sleep(seconds)  # work that follows the outcome counts too
        self._tick()
        return self._freeze

    def find(self, name):
        if not (name in self._found and self._found[name].isVisible()):
            widgets = self.window.findChildren(QWidget)
            named = next((each for each in widgets if each.accessibleName() == name and each.isVisible()), None)
            if named is None:
                return None
            self._found[name] = named
        return self._found[name]

    def rows(self, name):
        return view.model().rowCount() if (view := self.find(name)) else 0

    def says(self, name, words):
        return (found := self.find(name)) and words in found.text()

    def tool_count(self):
        return self.rows("Tools")

    def result_ends_with(self, mark):
        viewer = self.find("Result text") or self.find("Result JSON")
        return viewer is not None and mark in viewer.text()[-100:]

    async def paint_with(self, holds):
        """When the first paint ended after which `holds()` is true."""
        painted = asyncio.get_running_loop().create_future()
        self._awaited = holds, painted
        self._limit.start()
        try:
            return await painted
        finally:
            self._limit.stop()
            self._awaited = None

    async def timed(self, act, holds):
        input_events()
        began = now()
        act()
        return await self.paint_with(holds) - began

    async def step(self, name, act, holds):
        """Its time and its longest freeze go into `figures`."""
        self.forget_freezes()
        self.figures[name] = await self.timed(act, holds)
        self.figures[f"{name} freeze"] = await self.longest_freeze()

    def click(self, name):
        input_events().mouseClick(self.find(name), Qt.MouseButton.LeftButton)

    def click_tool(self, row):
        tools = self.find("Tools")
        middle = tools.visualRect(tools.model().index(row, 0)).center()
        input_events().mouseClick(tools.viewport(), Qt.MouseButton.LeftButton, pos=middle)

    def fill(self, name, text):
        field = self.find(name)
        field.setFocus()
        field.selectAll()
        input_events().keyClicks(field, text)

    async def open_tool(self, tool, field, text):
        """With the same pause as the Inspector gets."""
        await self.paint_with(self.tool_count)
        model = self.find("Tools").model()
        self.click_tool(next(row for row in range(model.rowCount()) if model.index(row, 0).data() == tool))
        self.window.update()
        await self.paint_with(lambda: self.find(field))
        self.fill(field, text)
        await asyncio.sleep(0.7)
        self.forget_freezes()

    def call(self, mark):
        return self.timed(lambda: self.click("Call"), lambda: self.result_ends_with(mark))


def input_events():
    from PySide6.QtTest import QTest

    return QTest
