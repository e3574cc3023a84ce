"""Seeing a request through to its result: rounds of questions, and tasks that are polled."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.client.errors import ProtocolError

if TYPE_CHECKING:
    from mcp_desk.client.session import Ask, OnProgress, Session

_MAX_ROUNDS = 50


class TaskCancelled(DeskError):
    pass


@dataclass
class Rounds:
    session: "Session"
    ask: "Ask"
    on_progress: "OnProgress"
    on_task: Callable[[JsonObject], None]
    """Given the task each time that the server reports it."""

    async def result(self, method: str, params: JsonObject) -> JsonObject:
        again: JsonObject = {}
        for _ in range(_MAX_ROUNDS):
            result = await self.session.request(method, params | again, self.on_progress)
            if result.get("resultType") == "task":
                return await self._follow(result)
            if "task" in params and isinstance(result.get("task"), dict):
                return await self._follow(result["task"])
            if result.get("resultType") != "input_required":
                return result
            again = {key: result[key] for key in ("requestState",) if key in result}
            if answers := await self._answers(result.get("inputRequests"), set()):
                again["inputResponses"] = answers
            else:
                await asyncio.sleep(0.2)  # it only wants to be asked again
        raise DeskError(f"The server asked for more input {_MAX_ROUNDS} times in one call, so the call was given up.")

    async def _answers(self, requests: Json, answered: set[str]) -> JsonObject:
        answers = {}
        for key, request in requests.items() if isinstance(requests, dict) else ():
            if key not in answered and isinstance(request, dict):
                params = request.get("params")
                answers[key] = await self.ask(str(request.get("method")), params if isinstance(params, dict) else {})
                answered.add(key)
        return answers

    async def _follow(self, task: JsonObject) -> JsonObject:
        named = {"taskId": task.get("taskId")}
        try:
            return await (self._poll(task, named) if self.session.stateless else self._await_result(task, named))
        except (asyncio.CancelledError, ProtocolError):
            if task.get("status") in ("working", "input_required"):
                await asyncio.wait([spawn(self._cancel(named), "Cancelling a task")], timeout=1)
            raise

    async def _poll(self, task: JsonObject, named: JsonObject) -> JsonObject:
        """The tasks extension: the result and any questions come with the task's state."""
        answered: set[str] = set()
        while True:
            self.on_task(task)
            match task:
                case {"status": "completed", "result": dict(result)}:
                    return result
                case {"status": "failed", "error": dict(error)}:
                    raise ProtocolError(error)
                case {"status": "cancelled"}:
                    raise TaskCancelled("The server cancelled the task.")
            if answers := await self._answers(task.get("inputRequests"), answered):
                await self.session.request("tasks/update", named | {"inputResponses": answers})
            else:
                await _pause(task)
            task.update(await self.session.request("tasks/get", named))
            if (status := task.get("status")) in ("completed", "failed") and not _settled(task):
                raise DeskError(f"The server says that the task {status}, but sent no result or error with it.")

    async def _await_result(self, task: JsonObject, named: JsonObject) -> JsonObject:
        """Revision 2025-11-25: `tasks/result` waits for the end, and questions come as the server's own requests."""

        async def report() -> None:
            with suppress(DeskError):  # the request for the result reports any fault
                while True:
                    self.on_task(task)
                    await _pause(task)
                    task.update(await self.session.request("tasks/get", named))

        reporter = spawn(report(), "Following a task")
        try:
            return await self.session.request("tasks/result", named)
        finally:
            reporter.cancel()

    async def _cancel(self, named: JsonObject) -> None:
        with suppress(DeskError):  # it may have ended meanwhile
            await self.session.request("tasks/cancel", named)


def _settled(task: JsonObject) -> bool:
    return isinstance(task.get("result" if task["status"] == "completed" else "error"), dict)


async def _pause(task: JsonObject) -> None:
    wanted = task.get("pollIntervalMs", task.get("pollInterval"))
    await asyncio.sleep(min(max(wanted, 20), 30_000) / 1000 if isinstance(wanted, int | float) else 1)
