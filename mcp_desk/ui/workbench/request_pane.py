"""The form of the chosen tool, resource or prompt, and the button that sends it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import System
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Offer
from mcp_desk.traffic.redact import MASK
from mcp_desk.ui.forms.board import discard
from mcp_desk.ui.forms.form import Draft, SchemaForm
from mcp_desk.ui.kit.controls import ElidedLabel, action, button, icon_button, keys, tip
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.workbench.about import About
from mcp_desk.ui.workbench.words import send_hint
lazy from mcp_desk.client.repeating import as_command, masked_fields, without_passwords

_Key = tuple[str, str, str]
_COPY_KEYS = "Ctrl+Shift+C"


class RequestPane(QWidget):
    sent = Signal(object)
    """Carries the arguments."""

    def __init__(self, verb: str, system: System) -> None:
        super().__init__()
        self.setMinimumWidth(260)
        self._verb, self._system = verb, system
        self.about = About()
        self.banner = Banner("Form notice")
        self._slot = column()
        self._form: SchemaForm | None = None
        self._offer = Offer("tool", None)
        self._key: _Key = ("", "", "")
        self._drafts: dict[_Key, Draft] = {}
        self._confirmed: set[_Key] = set()
        self._doubt = ("", "")
        self._masked: set[_Key] = set()
        """Forms that a mask can have got into, from a past run or a remembered schema. Undo can bring one back."""
        self.banner.installEventFilter(self)
        action(self.banner, "Dismiss", self.banner.hide, "Escape", local=True)
        self._send = button(verb, self.send, "accent", "play")
        self._hint = ElidedLabel(tone="muted", font="small")
        copy = icon_button("terminal", "Copy as command", self._copy_form)
        copy.setToolTip(tip(f"Copy as command ({keys(_COPY_KEYS)})"))
        action(self, "Copy as command", self._copy_form, _COPY_KEYS)
        self.extras = row(copy)
        """For more buttons beside the main one."""
        footer = row(self._send, (self._hint, 1), self.extras, margins=(M, S))
        column(self.about, (self._slot, 1), self.banner, hairline(), footer, on=self, spacing=0)

    def show_offer(self, connection: Connection, offer: Offer, doubt: tuple[str, str]) -> None:
        """A form that is showing already stays as it is, unless its schema has changed.

        `doubt` is a reason to ask before each call, if there is one, and its detail.
        """
        if self._doubt[0] and not doubt[0]:
            self.banner.hide()
        self._doubt = doubt
        self._hint.setText(send_hint(connection))
        key = (connection.server.name, offer.kind, offer.key)
        same = key == self._key and offer.schema == self._offer.schema
        if not same or offer.sent != self._offer.sent:
            self.about.show_offer(offer)
        self._offer = offer
        self._connection = connection
        if same:
            return
        had_focus = self._form is not None and holds_focus(self._form)
        if had_focus:
            self._send.setFocus()  # or it would jump from the form that goes to some other control
        self._put_away()
        self._key = key
        if not connection.catalog.listing("tools").live and MASK in repr(offer.schema):
            self._masked.add(key)
        complete = None if offer.kind == "tool" else self._complete
        draft, mask = self._drafts.get(key), connection.redactor.text
        self._form = SchemaForm(offer.schema, draft, complete=complete, mask=mask, parent=self)
        self._form.changed.connect(self.banner.hide)
        self._slot.addWidget(self._form)
        self._form.show()
        self._send.setEnabled(bool(offer.key))
        if had_focus:
            self.focus_form()
        self.banner.say("warning", offer.flaw) if offer.flaw else self.banner.hide()

    def rename_server(self, old: str, new: str) -> None:
        def renamed(key: _Key) -> _Key:
            return (new, key[1], key[2]) if key[0] == old else key

        self._key = renamed(self._key)
        self._drafts = {renamed(key): draft for key, draft in self._drafts.items() if key[0] != new}
        self._confirmed = {renamed(key) for key in self._confirmed if key[0] != new}
        self._masked = set(map(renamed, self._masked))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Qt would hand the focus from a banner that goes to whatever comes next.
        if event.type() == QEvent.Type.Hide and self.banner.isHidden() and holds_focus(self.banner):
            self.focus_form()
        return False

    def focus_form(self) -> None:
        if self._form:
            self._send.setFocus()  # where the form has no fields
            self._form.focus_first()

    def fill(self, arguments: JsonObject, *, masked: bool) -> None:
        if self._form:
            self._form.set_value(arguments)
            self.focus_form()
            if masked:
                self._masked.add(self._key)
            self._holds_mask(arguments)

    def arguments(self) -> JsonObject | None:
        """None, with the reason shown, if something typed is not a value or a mask stands in place of one."""
        assert self._form
        try:
            arguments = self._form.value()
        except UsageError as error:
            self._form.check()
            self.banner.fail(error)
            return None
        return None if self._holds_mask(arguments) else arguments

    def send(self) -> None:
        if not self._form or not self._offer.key or (arguments := self.arguments()) is None:
            return
        send = partial(self.confirmed, partial(self.sent.emit, arguments))
        if problems := self._form.check():
            message = f"{count(len(problems), 'problem')}, so nothing was sent."
            self.banner.say("error", message, (f"{self._verb} anyway", send))
        else:
            send()

    def confirmed(self, go: Callable[[], object]) -> None:
        """Go on; but a tool that declares itself destructive asks once before its first call."""

        def agree() -> None:
            self._confirmed.add(self._key)
            go()

        if self._doubt[0]:
            self.banner.say("warning", self._doubt[0], (f"{self._verb} it", go), detail=self._doubt[1])
            self.banner.focus_choice()
        elif "destructive" in self._offer.traits and self._key not in self._confirmed:
            self.banner.say("warning", "This tool says that it can destroy data.", ("Call it", agree))
            self.banner.focus_choice()
        else:
            self.banner.hide()
            go()

    def copy_as_command(self, arguments: JsonObject) -> None:
        connection, system = self._connection, self._system
        QApplication.clipboard().setText(as_command(connection.server.name, self._offer, arguments, system))
        sent = exact_json.dumps([self._offer.key, arguments])
        if connection.redactor.text(sent) != sent or any(without_passwords(self._offer, arguments)[1]):
            self.banner.say("warning", "Copied the command. It holds a secret, so mind where you paste it.")
        else:
            self.banner.say("ok", f"Copied the command{' for PowerShell' if system == 'windows' else ''}.")

    def _copy_form(self) -> None:
        if self._offer.key and (arguments := self.arguments()) is not None:
            self.copy_as_command(arguments)

    def _holds_mask(self, arguments: JsonObject) -> bool:
        if self._key not in self._masked:
            return False
        if fields := [f"“{one_line(name, 60)}”" for name in masked_fields(arguments)]:
            self.banner.say("warning", f"A secret was masked before it was stored. Type {listing(fields[:5])} again.")
        return bool(fields)

    async def _complete(self, argument: str, typed: str) -> list[str]:
        others: JsonObject = {}
        with suppress(UsageError):
            others = {key: value for key, value in self._form.value().items() if key != argument} if self._form else {}
        return await self._connection.catalog.complete(self._offer, argument, typed, others)

    def _put_away(self) -> None:
        if self._form:
            self._drafts[self._key] = self._form.draft()
            self._slot.removeWidget(self._form)
            discard(self._form)
