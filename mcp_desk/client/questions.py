"""What a server asks of the user, in either era: a form, a page to open, a model's reply, or the folders to work in."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from mcp_desk.base.errors import UsageError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import one_line
from mcp_desk.client.address import Address
from mcp_desk.client.errors import Disconnected, ProtocolError
lazy from mcp_desk.forms.fields import Field
lazy from mcp_desk.forms.values import brief

ASKING = ("elicitation/create", "sampling/createMessage")
_LIMITS = {
    "maxTokens": "Most tokens",
    "temperature": "Temperature",
    "stopSequences": "Stop at",
    "modelPreferences": "Model",
    "includeContext": "Context",
}


class Question:
    def __init__(self, method: str, params: JsonObject, mask: Callable[[str], str]) -> None:
        self.params, self._mask = params, mask
        self.kind: Literal["form", "url", "sampling"] = (
            "sampling" if method == "sampling/createMessage" else "url" if params.get("mode") == "url" else "form"
        )
        self.answer: asyncio.Future[JsonObject | None] = asyncio.get_running_loop().create_future()

    @property
    def message(self) -> str:
        return self._mask(str(self.params.get("message", "")))

    @property
    def schema(self) -> Json:
        return self.params.get("requestedSchema")

    @property
    def address(self) -> Address:
        return Address.of(str(self.params.get("url", "")))

    @property
    def limits(self) -> str:
        """What a sampling request asks of the model, beside its messages."""
        given = ((words, self.params[key]) for key, words in _LIMITS.items() if key in self.params)
        return "  ·  ".join(f"{words}: {brief(value, 200)}" for words, value in given)

    def defaults(self) -> JsonObject:
        form = Field.of_arguments(self.schema)
        return {key: value for key in form.keys if (value := form.child(key).schema.get("default")) is not None}

    def accept(self, content: JsonObject | None = None) -> None:
        """Send a form's values, or agree to open the page. Raises `UsageError` for what no answer may hold."""
        for key, value in (content or {}).items():
            nested = isinstance(value, list) and not all(isinstance(item, str) for item in value)
            if nested or value is None or isinstance(value, dict):
                allowed = "text, a number, true, false or a list of texts"
                raise UsageError(f"In an answer to a server, “{one_line(key)}” can only be {allowed}.")
        self._settle({"action": "accept"} | ({} if content is None else {"content": content}))

    def reply(self, text: str) -> None:
        """Answer a sampling request in a model's place."""
        content = {"type": "text", "text": text}
        self._settle({"role": "assistant", "content": content, "model": "typed-by-user", "stopReason": "endTurn"})

    def decline(self, action: Literal["decline", "cancel"] = "decline") -> None:
        self._settle(None if self.kind == "sampling" else {"action": action})

    def _settle(self, answer: JsonObject | None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)


class Questions:
    """One server's open questions, oldest first."""

    def __init__(self, roots: Callable[[], Sequence[Path]], mask: Callable[[str], str]) -> None:
        self.open: list[Question] = []
        self.changed: Event[()] = Event()
        self._roots, self._mask = roots, mask

    def drop(self) -> None:
        """The server has gone, and nobody waits for the answers."""
        for question in self.open:
            if not question.answer.done():
                question.answer.set_exception(Disconnected("The server has gone."))

    async def ask(self, method: str, params: JsonObject) -> JsonObject:
        """Wait for the user's answer. A refusal that the protocol has no answer for raises `ProtocolError`."""
        if method == "roots/list":
            return {"roots": [{"uri": root.as_uri(), "name": root.name or str(root)} for root in self._roots()]}
        if method not in ASKING:
            raise ProtocolError({"code": -32601, "message": f"it asked for {method}, which is no question MCP has"})
        question = Question(method, params, self._mask)
        self.open.append(question)
        self.changed.emit()
        try:
            answer = await question.answer
        finally:
            self.open.remove(question)
            self.changed.emit()
        if answer is None:
            raise Declined
        return answer


class Declined(ProtocolError):
    def __init__(self) -> None:
        super().__init__({"code": -1, "message": "The user declined the sampling request"})
        self.message = "You declined the server's sampling request, so the call ended."
