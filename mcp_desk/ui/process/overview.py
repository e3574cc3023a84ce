"""The Processes page: the servers that MCP Desk runs, those that hosts run, and orphans."""

import asyncio
import re
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import count, one_line, size
from mcp_desk.client.connection import Connection, State
from mcp_desk.desk import Desk
from mcp_desk.hosts.live.processes import Known, Scanner, Sighting
from mcp_desk.ui.kit.bridge import attempt, spawn_for, watch
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, button, label
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.records import Record, RecordTable
from mcp_desk.ui.kit.theme import L, M, S
from mcp_desk.ui.process.figures import NONE, percent, uptime
from mcp_desk.ui.process.meter import Meter, in_sight
from mcp_desk.ui.server.states import LOOKS, state_word

_SCAN_EVERY_MS = 4000
_WIDTHS = (20, 17, 8, 11, 10, 9)
"""In digits. The last column takes the rest."""


class _Section(QWidget):
    """A heading with its sum and its buttons, over a table or the reason why there is none."""

    def __init__(self, title: str, table: RecordTable, *buttons: QWidget) -> None:
        super().__init__()
        self._table, self._pages = table, Pages()
        self._sum = ElidedLabel(tone="muted", font="small")
        self._sum.setAccessibleName(f"{title}: in all")
        self.banner = Banner(f"{title}: notice")
        holder = frame(row(table, margins=(M - 2, 0)))
        self._pages.turn_to("table", lambda: holder)
        bar = frame(row(label(title, font="strong"), (self._sum, 1), *buttons, margins=(L, 6, S, 6)), "panel")
        column(bar, hairline(), self.banner, (self._pages, 1), on=self, spacing=0)

    def show_records(self, records: list[Record], total: str, reason: tuple[str, str, str]) -> None:
        self._table.show_records(records)
        self._sum.setText(total if records else "")
        if records:
            self._pages.turn_to("table", QWidget)
        else:
            self._pages.turn_to("empty", EmptyState).set(*reason)


class Overview(QWidget):
    def __init__(self, desk: Desk, meter: Meter, show: Callable[[str], object], start_all: Do, stop_all: Do) -> None:
        super().__init__()
        self._desk, self._meter, self._show_server = desk, meter, show
        self._scanner = Scanner(desk.dirs)
        self._sightings: list[Sighting] | None = None
        self._scan: asyncio.Task[None] | None = None
        self._own = _table("Running servers", ("Server", "State", "PID", "Uptime", "CPU", "Memory", ""))
        self._others = _table(
            "Other processes", ("Server", "Started by", "PID", "Uptime", "Processes", "Memory", "Command")
        )
        self._stop_all = button("Stop all", stop_all, glyph="stop")
        self._end = button("End process", self._ask)
        self._upper = _Section("In MCP Desk", self._own, button("Start all", start_all, glyph="play"), self._stop_all)
        self._lower = _Section("In hosts, and orphans", self._others, self._end)
        sections = splitter("processes", (self._upper, 300), (self._lower, 340), vertical=True)
        column(heading("Processes"), (sections, 1), on=self, spacing=0)
        self._own.entered.connect(self._open)
        self._others.chosen.connect(lambda: self._end.setEnabled(self._others.current() is not None))
        action(self._others, "End process", self._ask, "Delete", local=True)
        self._end.setEnabled(False)
        self._scanning = QTimer(self, interval=_SCAN_EVERY_MS)
        self._scanning.timeout.connect(self._scan_soon)
        self._settling = QTimer(self, singleShot=True, interval=100)
        self._settling.timeout.connect(self._show_own)
        watch(desk.connections.changed, self, lambda _: self._settling.isActive() or self._settling.start())
        meter.serve(self, lambda: desk.connections)
        meter.measured.connect(self._show_own)
        self._show_others()

    def showEvent(self, event: QShowEvent) -> None:
        self._scanning.start()
        self._scan_soon()
        self._meter.measure()
        self._show_own()

    def hideEvent(self, event: QHideEvent) -> None:
        self._scanning.stop()

    def _open(self) -> None:
        if isinstance(name := self._own.current(), str):
            self._show_server(name)

    def _show_own(self) -> None:
        if not self.isVisible():
            return
        connections = self._desk.connections
        listed = [each for each in connections if each.state is not State.STOPPED]
        memory = sum(past[-1].memory for each in listed if (past := self._meter.history(each)))
        running = sum(each.state is State.RUNNING for each in listed)
        total = f"{running:,} running" + (f"  ·  {size(memory)}" if memory else "")
        reason = ("server", "No server is running here", "Start one from its page, or your whole library here.")
        self._upper.show_records([self._record(each) for each in listed], total, reason)
        self._stop_all.setEnabled(any(e.active or connections.supervision(e.server.name).waiting for e in listed))

    def _record(self, connection: Connection) -> Record:
        name, past, since = connection.server.name, self._meter.history(connection), connection.since
        note = self._desk.connections.supervision(name).note or (connection.failure and connection.failure.message)
        cells = (
            one_line(name),
            state_word(connection),
            str(connection.pid or NONE),
            uptime(time.time() - since) if since else NONE,
            *((percent(past[-1].cpu), size(past[-1].memory)) if past else (NONE, NONE)),
            one_line(re.sub(f"^{re.escape(name)} ", "It ", note or "")),  # a long name would push the reason out
        )
        return Record(name, cells, *LOOKS[connection.state])

    def _scan_soon(self) -> None:
        if in_sight(self) and (not self._scan or self._scan.done()):
            self._scan = spawn_for(self, self._look(), "Looking for servers' processes")
            self._show_own()  # remote servers are not measured, but their uptime moves on

    async def _look(self) -> None:
        self._sightings = await asyncio.to_thread(self._scanner.scan, self._known())
        self._show_others()

    def _known(self) -> list[Known]:
        hosts = self._desk.hosts
        configs = [each for project in (None, *hosts.files.settings.projects()) for each in hosts.configs(project)]
        known = [Known(e.server, config.place.host) for config in configs for e in config.entries.values() if e.server]
        try:
            return known + [Known(server, None) for server in self._desk.library.servers().values()]
        except FileError:  # the window says what is wrong with the library
            return known

    def _show_others(self) -> None:
        sightings = self._sightings or []
        orphans = sum(not each.owner for each in sightings)
        parts = count(len(sightings), "server"), size(sum(each.memory for each in sightings))
        reason = (
            "hosts",
            "No host is running a server",
            "Orphans, which a host has left behind, would be listed here too.",
        )
        self._lower.show_records(
            [_record_of(each) for each in sightings],
            "  ·  ".join((*parts, *([count(orphans, "orphan")] if orphans else []))),
            ("clock", "Looking…", "") if self._sightings is None else reason,
        )

    def _ask(self) -> None:
        chosen = next((each for each in self._sightings or () if each.process == self._others.current()), None)
        if not chosen:
            return
        banner, what = self._lower.banner, f"{one_line(chosen.name)} (pid {chosen.process.pid})"
        if chosen.spared:
            banner.say("muted", f"MCP Desk will not end {what}. {chosen.spared}")
            return
        below = f" and {count(chosen.processes - 1, 'process', 'processes')} below it" if chosen.processes > 1 else ""
        then = f"{chosen.owner} loses its tools until it starts it again." if chosen.owner else "Its parent has gone."
        end = partial(self._begin_ending, chosen, what)
        banner.say("warning", f"End {what}{below}? {then}", ("Keep it", self._others.setFocus), ("End it", end))
        banner.focus_choice()

    def _begin_ending(self, sighting: Sighting, what: str) -> None:
        async def end() -> None:
            await asyncio.to_thread(self._scanner.end, sighting)
            self._lower.banner.say("ok", f"Ended {what}.")
            self._scan_soon()

        self._others.setFocus()
        self._lower.banner.say("muted", f"Ending {what}…")
        attempt(end(), self._lower.banner.fail, self)


def _table(name: str, headings: tuple[str, ...]) -> RecordTable:
    table = RecordTable(name, headings, numbers=range(2, 6))
    for at, digits in enumerate(_WIDTHS):
        table.setColumnWidth(at, table.fontMetrics().horizontalAdvance("0" * digits))
    return table


def _record_of(sighting: Sighting) -> Record:
    cells = (
        one_line(sighting.name),
        one_line(sighting.owner) or "Orphan",
        str(sighting.process.pid),
        uptime(time.time() - sighting.started),
        f"{sighting.processes:,}",
        size(sighting.memory),
        one_line(sighting.command, 1000),
    )
    return Record(sighting.process, cells, *(("dot", "ok") if sighting.owner else ("warning", "warning")))
