"""Whether the user is signed in to a server, with what rights and until when, and the buttons that change that."""

import time
from collections.abc import Awaitable, Callable
from datetime import datetime

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import one_line, printable
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import button, label, show_text
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.notices import Banner, Glyph
from mcp_desk.ui.kit.theme import XS, L, S
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.oauth.sign_in import SignIn, Standing

_LAST_DATE = 32_000_000_000  # past the year 3000, Windows has no local time


class SignInStatus(QWidget):
    """It reads the keychain only while it shows, because reading may make the system ask for a password."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Sign-in status")
        self._connection: Connection | None = None
        self._stop_watching: Callable[[], None] = lambda: None
        self._reading = 0
        self._busy: set[Connection] = set()
        self._glyph = Glyph()
        self._title = label(font="strong")
        self._facts = label(tone="muted", wrap=True)
        self._in = button("Sign in", lambda: self._do(self._sign_in))
        self._out = button("Sign out", lambda: self._do(self._sign_out))
        self._notice = Banner("Sign-in notice")
        top = row(self._glyph, self._title, None, self._in, self._out)
        column(top, row(self._facts, margins=(L + S, 0, 0, 0)), self._notice, on=self, spacing=XS)
        self.hide()

    def follow(self, connection: Connection | None) -> None:
        if connection is self._connection:
            return
        self._stop_watching()
        self._connection = connection
        sign_in = connection.sign_in if connection else None
        self._stop_watching = watch(sign_in.changed, self, self._refresh) if sign_in else lambda: None
        self._notice.hide()
        self._say("ring", "faint", "Checking…")
        self.setVisible(sign_in is not None)
        self._refresh()

    def text(self) -> str:
        return f"{self._title.text()}\n{self._facts.text()}".strip()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self._reading += 1
        if not (self._connection and (sign_in := self._connection.sign_in) and self.isVisible()):
            return
        if not sign_in.applies:
            self._say("info", "muted", "No sign-in", "The server is sent the Authorization header of its settings.")
        elif sign_in.waiting:
            self._say("clock", "accent", "Waiting for the browser…")
        else:
            attempt(self._read(sign_in, self._reading), self._notice.fail, self)

    async def _read(self, sign_in: SignIn, reading: int) -> None:
        try:
            standing = await sign_in.standing()
        except DeskError as error:
            if reading == self._reading:
                self._say("warning", "warning", "Sign-in unknown", error.message, can_in=True)
            return
        if reading != self._reading:
            return
        if standing.signed_in:
            self._say("check-circle", "ok", "Signed in", _facts(standing), can_out=True)
        elif standing.lapsed:
            self._say("warning", "warning", "Sign-in expired", "Sign in again to go on.", can_in=True, can_out=True)
        else:
            self._say("ring", "faint", "Not signed in", "MCP Desk signs in when the server asks for it.", can_in=True)

    def _say(
        self, glyph: str, tone: str, title: str, facts: str = "", *, can_in: bool = False, can_out: bool = False
    ) -> None:
        self._glyph.set(glyph, tone)
        self._title.setText(title)
        show_text(self._facts, printable(facts))
        self.setAccessibleDescription(self.text())
        for control, wanted in ((self._in, can_in), (self._out, can_out)):
            control.setVisible(wanted)
            control.setEnabled(self._connection not in self._busy)

    def _do(self, work: Callable[[Connection, SignIn], Awaitable[str]]) -> None:
        async def run(connection: Connection, sign_in: SignIn) -> None:
            try:
                if (outcome := await work(connection, sign_in)) and connection is self._connection:
                    self._notice.say("muted", outcome)
            finally:
                self._busy.discard(connection)
                self._refresh()

        if (connection := self._connection) and connection.sign_in:
            self._notice.hide()
            self._busy.add(connection)
            self._refresh()
            attempt(run(connection, connection.sign_in), self._notice.fail, self)

    async def _sign_in(self, connection: Connection, sign_in: SignIn) -> str:
        await sign_in.sign_in()
        await connection.restart()  # a server may offer more to someone who is signed in
        return ""

    async def _sign_out(self, connection: Connection, sign_in: SignIn) -> str:
        await connection.stop()  # or its next request would open the browser again
        return await sign_in.sign_out()


def _facts(standing: Standing) -> str:
    lines = [
        f"Issuer: {one_line(standing.issuer)}",
        f"Scopes: {one_line(' '.join(standing.scopes), 600) or 'the server’s default'}",
        f"Expires: {_expiry(standing)}",
        f"Kept in {standing.kept_in}",
    ]
    return "\n".join(lines)


def _expiry(standing: Standing) -> str:
    if standing.expires is None or standing.expires > _LAST_DATE:
        return "no date was given"
    if standing.expires < time.time():
        return "renewed with the next request"
    when = datetime.fromtimestamp(standing.expires).strftime("%Y-%m-%d %H:%M")
    return f"{when}, then renewed without the browser" if standing.renews else when
