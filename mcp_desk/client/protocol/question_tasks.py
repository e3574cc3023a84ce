"""Questions that a server of revision 2025-11-25 asks as tasks, and then polls. The SDK has no part for these."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from uuid import uuid4

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.client.errors import Disconnected, ProtocolError
from mcp_desk.client.questions import ASKING

CAPABILITY: JsonObject = {"cancel": {}, "requests": {"elicitation": {"create": {}}, "sampling": {"createMessage": {}}}}
_ABOUT_A_TASK = ("tasks/get", "tasks/result", "tasks/cancel")
_LONGEST_MS = 3_600_000


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class _Task:
    def __init__(self, answer: Awaitable[JsonObject], ttl: int) -> None:
        now = _now()
        self.state: JsonObject = {"taskId": str(uuid4()), "status": "working", "createdAt": now, "lastUpdatedAt": now}
        self.state |= {"ttl": ttl, "pollInterval": 1000}
        self.outcome: JsonObject = {"error": {"code": -32603, "message": "The task was cancelled"}}
        self.asking = spawn(self._ask(answer), "Asking the user")

    def cancel(self) -> None:
        if self.state["status"] == "working":
            self._end("cancelled")
            self.asking.get_loop().call_soon(self.asking.cancel)  # after its first step, which awaits the question

    async def _ask(self, answer: Awaitable[JsonObject]) -> None:
        try:
            result = await answer
        except ProtocolError as refusal:
            self.outcome = {"error": refusal.error}
            self._end("failed", statusMessage=refusal.error["message"])
        except Disconnected:
            self._end("cancelled")
        else:
            related = {"io.modelcontextprotocol/related-task": {"taskId": self.state["taskId"]}}
            self.outcome = {"result": result | {"_meta": related}}
            self._end("completed")

    def _end(self, status: str, **more: str) -> None:
        self.state = self.state | {"status": status, "lastUpdatedAt": _now(), **more}


class QuestionTasks:
    def __init__(
        self, ask: Callable[[str, JsonObject], Awaitable[JsonObject]], send: Callable[[JsonObject], None]
    ) -> None:
        self._ask, self._send = ask, send
        self._tasks: dict[str, _Task] = {}

    def take(self, request: JsonObject) -> bool:
        """Answer a message if it starts a task or asks about one, and tell whether it did."""
        method, params = request.get("method"), request.get("params")
        if "id" not in request or not isinstance(params, dict):
            return False

        def reply(outcome: JsonObject) -> None:
            self._send({"jsonrpc": "2.0", "id": request["id"]} | outcome)

        if method in ASKING and isinstance(params.get("task"), dict):
            reply({"result": {"task": self._start(method, params).state}})
        elif method not in _ABOUT_A_TASK:
            return False
        elif not (task := self._tasks.get(str(params.get("taskId")))):
            reply({"error": {"code": -32602, "message": "There is no such task, or it has expired"}})
        elif method == "tasks/result":
            task.asking.add_done_callback(lambda _: reply(task.outcome))
        elif method == "tasks/cancel" and task.state["status"] != "working":
            reply({"error": {"code": -32602, "message": "The task has already ended"}})
        else:
            if method == "tasks/cancel":
                task.cancel()
            reply({"result": task.state})
        return True

    def _start(self, method: str, params: JsonObject) -> _Task:
        wanted = params["task"].get("ttl")
        ttl = wanted if type(wanted) is int and 0 < wanted < _LONGEST_MS else _LONGEST_MS
        task = _Task(self._ask(method, params), ttl)
        name = task.state["taskId"]
        self._tasks[name] = task
        asyncio.get_running_loop().call_later(ttl / 1000, lambda: self._tasks.pop(name).cancel())
        return task
