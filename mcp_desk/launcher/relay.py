"""Passes lines between the host and whichever server is current, and keeps a change of server from the host."""

import threading
from collections import deque
from collections.abc import Callable
from io import BytesIO
from itertools import chain
from typing import Any

from mcp_desk.base.json_values import dig
from mcp_desk.launcher.child import Child, start_thread
from mcp_desk.launcher.conversation import ACKNOWLEDGED, LISTEN, LISTS, Conversation
from mcp_desk.launcher.family import MAX_MESSAGE
from mcp_desk.launcher.hiding import without_calls, without_listings
from mcp_desk.launcher.messages import CANCELLED, SUBSCRIPTION, as_id, error, line, rewrite
from mcp_desk.launcher.pipes import STDIN, STDOUT, blocks, chunks, lines_of, write_all
from mcp_desk.launcher.telling import without_news
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.run import Run

_INTERNAL_ERROR = -32603
_HANDSHAKE = "mcp-desk-restart"


class Relay:
    def __init__(self, child: Child, run: Run, wake: Callable[[], None], learner: Redactor | None) -> None:
        """`learner` is told the secrets of a server that is our bridge."""
        self.conversation = Conversation(wake)
        self.hidden: frozenset[str] = frozenset()
        self.input_ended = False
        self.refusal = ""
        """Why the new server would not take the replayed handshake."""
        self._run, self._wake, self._learner = run, wake, learner
        self._child: Child | None = child
        self._why_down = ""
        self._stopping = False
        self._held: deque[bytes] | None = None
        """What the host has sent since the server was taken away."""
        self._turn = 0
        """Counts changes of server, so that a thread that works for an earlier one gives up."""
        self._routing, self._telling = threading.Lock(), threading.Lock()
        # Lines that are passed on as they come, and are recorded once they end.
        self._host_line, self._server_line = bytearray(), bytearray()
        self._host_line_for = child
        self._postponed: list[bytes] = []
        """Our own messages, which must not land in the middle of the server's line."""
        # What the host must not see. While all three are empty, the server's lines are not looked at.
        self._replayed: set[Any] = set()
        self._reopened: set[Any] = set()
        self._kept_open: set[Any] = set()

    @property
    def holding(self) -> bool:
        return self._held is not None

    @property
    def shaking_hands(self) -> bool:
        return _HANDSHAKE in self._replayed

    def read_host(self) -> None:
        for block in chain(blocks(chunks(STDIN), MAX_MESSAGE, self._early_from_host), [b""]):
            begun, self._host_line = self._host_line, bytearray()
            if not (block := b"".join((begun, block)) if begun else block):
                continue
            with self._routing:
                if self._held is not None:
                    self._held.append(block)
                    continue
                child, block = self._child, self._admit(block)
            if begun and child is self._host_line_for:  # unless its tool has been hidden meanwhile, it goes on
                block = block[len(begun) :] if block.startswith(begun) else b"\n" + block
            if child:
                child.write(block)
            del block, begun
        with self._routing:
            self.input_ended = True
            child = None if self.holding else self._child
        if child:
            child.close_input()
        self._wake()

    def early_from_server(self, piece: bytes) -> bool:
        """Pass on part of a line, unless something may have to be taken out of it."""
        with self._telling:
            sifting = self._learner or self.hidden or self._replayed or self._reopened or self._kept_open
            if (sifting and not self._server_line) or len(self._server_line) > MAX_MESSAGE:
                return False
            if taken := write_all(STDOUT, piece):
                self._server_line += piece
            return taken

    def from_server(self, block: bytes) -> bool:
        if self._learner:
            block = without_news(self._learner, block)
        if self._server_line:
            last, line_end, block = block.partition(b"\n")
            if not self._end_server_line(last + line_end):
                return False
        if self._replayed or self._reopened or self._kept_open:
            block = b"".join(rewrite(raw, self._unless_ours) for raw in BytesIO(block))
        if hidden := self.hidden:
            block = without_listings(block, hidden, self.conversation.method_of)
        return self._tell(block)

    def announce(self, *lists: str) -> None:
        with self.conversation.state() as state:
            said = state.announcements(lists)
        self._tell(said)

    def hold(self) -> None:
        """Keep what the host sends, ahead of stopping the server."""
        with self._routing:
            self._stopping = True
            self._turn += 1
            self._held = self._held or deque()
        with self.conversation.state() as state:  # a server that stops gracefully would close them
            self._kept_open = {id_ for id_, request in state.waiting.items() if request.method == LISTEN}

    def settle(self, why: str) -> None:
        """Once the server has ended: fail the calls that it left, and withdraw its questions."""
        if self._server_line:
            self._end_server_line(b"\n")
        self._replayed, self._reopened, self._kept_open, self.refusal = set(), set(), set(), ""
        with self.conversation.state() as state:
            said = [error(id_, _INTERNAL_ERROR, why) for id_, request in state.waiting.items() if not request.raw]
            said += [line(method=CANCELLED, params={"requestId": id_, "reason": why}) for id_ in state.asked]
        self._tell(b"".join(said))

    def go_down(self, why: str) -> None:
        """Answer every request with this, until there is a server again."""
        self._child, self._why_down = None, why
        self._refuse()
        self._release(self._turn)

    def take_up(self, child: Child) -> None:
        """Bring a new server to where the last one was."""
        self._child, self._stopping = child, False
        with self.conversation.state() as state:
            handshake = state.handshake
        if handshake:
            self._replayed = {_HANDSHAKE}
            start_thread(self._replay, child, line(id=_HANDSHAKE, method="initialize", params=handshake.params))
        else:
            start_thread(self._resume, child, self._turn)

    def _early_from_host(self, piece: bytes) -> bool:
        with self._routing:
            child = None if self.holding or self.hidden else self._child
            if (
                not child
                or len(self._host_line) > MAX_MESSAGE
                or (self._host_line and child is not self._host_line_for)
            ):
                return False
            self._host_line += piece
            self._host_line_for = child
        child.write(piece)
        return True

    def _end_server_line(self, last: bytes) -> bool:
        with self._telling:
            whole = b"".join((self._server_line, last.removesuffix(b"\n")))
            self._server_line = bytearray()
            postponed, self._postponed = b"".join(self._postponed) if last.endswith(b"\n") else b"", []
            return self._write([whole, *lines_of(postponed)], last + postponed)

    def _resume(self, child: Child, turn: int) -> None:
        with self._routing, self.conversation.state() as state:
            if turn != self._turn:
                return
            said = [line(method="notifications/initialized")] if state.initialized and state.handshake else []
            for number, request in enumerate(state.settings.values(), 1):
                self._replayed.add(id_ := f"{_HANDSHAKE}-{number}")
                said.append(line(id=id_, method=request.method, params=request.params))
            self._reopened = {id_ for id_, request in state.waiting.items() if request.acknowledged}
            again = b"".join(request.raw for request in state.waiting.values())
        self._replay(child, b"".join(said))
        child.write(again)
        self._release(turn)
        if turn == self._turn:
            self.announce(*LISTS)

    def _replay(self, child: Child, block: bytes) -> None:
        for each in lines_of(block):
            self._run.sent(each)
        child.write(block)

    def _release(self, turn: int) -> None:
        while True:
            with self._routing:
                if turn != self._turn:
                    return
                child = self._child
                if not self._held:
                    self._held, ended = None, self.input_ended
                    break
                block = self._admit(self._held.popleft(), held=True)
            if child:
                child.write(block)
        if ended and child:
            child.close_input()

    def _admit(self, block: bytes, *, held: bool = False) -> bytes:
        """Record what the host has sent, and give the part that is for the server."""
        lines = lines_of(block)
        for each in lines:
            self._run.sent(each)
        if held:
            block = b"".join(rewrite(raw, self._unless_stale) for raw in BytesIO(block))
        self.conversation.note(lines, from_host=True)
        if hidden := self.hidden:
            block, refusals = without_calls(block, hidden)
            self._tell(refusals)
        if not self._child:
            self._refuse()
        return block

    def _refuse(self) -> None:
        with self.conversation.state() as state:
            ids = [id_ for id_, request in state.waiting.items() if not request.acknowledged]
        self._tell(b"".join(error(id_, _INTERNAL_ERROR, self._why_down) for id_ in ids))

    def _tell(self, block: bytes) -> bool:
        if not block:
            return True
        with self._telling:
            if self._server_line:
                self._postponed.append(block)
                return True
            return self._write(lines_of(block), block)

    def _write(self, lines: list[bytes], unsent: bytes) -> bool:
        self.conversation.note(lines, from_host=False)
        self._run.received(lines)
        return write_all(STDOUT, unsent)

    def _unless_stale(self, message: Any, text: str) -> str | None:
        """Drop the host's answers to a server that has gone: the new one counts its ids from the start again."""
        if not isinstance(message, dict) or "method" in message:
            return text
        with self.conversation.state() as state:
            return text if as_id(message.get("id")) in state.asked else None

    def _unless_ours(self, message: Any, text: str) -> str | None:
        method, id_ = dig(message, "method"), as_id(dig(message, "id"))
        if method is None and id_ in self._replayed:
            self._run.received([text.encode(errors="surrogateescape")])
            self._replayed.discard(id_)
            turn, stopping = self._turn, self._stopping
            if id_ == _HANDSHAKE and "result" not in message:
                self.refusal = f"refused the handshake ({dig(message, 'error', 'message')})"
                self._wake()
            elif id_ == _HANDSHAKE and not stopping:
                start_thread(self._resume, self._child, turn)
            return None
        if method == ACKNOWLEDGED and (id_ := as_id(dig(message, "params", "_meta", SUBSCRIPTION))) in self._reopened:
            self._reopened.discard(id_)
            return None
        if method is None:
            self._reopened.discard(id_)
        closed = id_ if method is None else as_id(dig(message, "params", "requestId")) if method == CANCELLED else None
        return None if closed in self._kept_open else text
