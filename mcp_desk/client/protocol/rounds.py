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
    from mcp_desk.client.protocol.session import Ask, OnProgress, Session

_MAX_ROUNDS = 50
_PAGE_REQUIRED = -32042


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
        for number in range(1, _MAX_ROUNDS + 1):
            try:
                result = await self.session.request(method, params | again, self.on_progress)
            except ProtocolError as error:
                await self._offer_pages(error)
                raise
            if result.get("resultType") == "task":
                return await self._follow(result)
            if "task" in params and isinstance(result.get("task"), dict):
                return await self._follow(result["task"])
            if result.get("resultType") != "input_required":
                return result
            again = {key: result[key] for key in ("requestState",) if key in result}
            if answers := await self._answers(result.get("inputRequests")):
                again["inputResponses"] = answers
            else:  # it only wants to be asked again, perhaps while a page is open
                await asyncio.sleep(min(0.1 * number, 3))
        raise DeskError(f"The server asked for more input {_MAX_ROUNDS} times in one call, so the call was given up.")

    async def _offer_pages(self, error: ProtocolError) -> None:
        """Revision 2025-11-25 can refuse a request until the user has been to a page. The user calls again."""
        match error.error:
            case {"code": code, "data": {"elicitations": list(pages)}} if code == _PAGE_REQUIRED:
                for page in pages:
                    if isinstance(page, dict):
                        if (await self.ask("elicitation/create", page | {"mode": "url"}))["action"] != "accept":
                            return
                        error.message = "The server needs you to finish on its page first. Then try again."

    async def _answers(self, requests: Json) -> JsonObject:
        answers = {}
        for key, request in requests.items() if isinstance(requests, dict) else ():
            if isinstance(request, dict):
                params = request.get("params")
                answers[key] = await self.ask(str(request.get("method")), params if isinstance(params, dict) else {})
        return answers

    async def _follow(self, task: JsonObject) -> JsonObject:
        named = {"taskId": task.get("taskId")}
        try:
            return await (self._poll(task, named) if self.session.stateless else self._await_result(task, named))
        except asyncio.CancelledError, ProtocolError:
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
            asked = task.get("inputRequests")
            new = {key: asked[key] for key in asked if key not in answered} if isinstance(asked, dict) else {}
            if new and (answers := await self._answers_while_wanted(new, task, named)):
                answered.update(answers)
                await self.session.request("tasks/update", named | {"inputResponses": answers})
            else:
                await _pause(task)
            task.update(await self.session.request("tasks/get", named))
            if (status := task.get("status")) in ("completed", "failed") and not _settled(task):
                raise DeskError(f"The server says that the task {status}, but sent no result or error with it.")

    async def _answers_while_wanted(self, requests: JsonObject, task: JsonObject, named: JsonObject) -> JsonObject:
        """Nothing, if the task goes on or ends without them."""
        asking = asyncio.ensure_future(self._answers(requests))
        try:
            while not (await asyncio.wait([asking], timeout=max(_interval(task), 1)))[0]:
                if (await self.session.request("tasks/get", named)).get("status") != task.get("status"):
                    return {}
            return asking.result()
        finally:
            if not asking.cancel() and not asking.cancelled():
                asking.exception()  # seen: the request beside it reports the same fault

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
    await asyncio.sleep(_interval(task))


def _interval(task: JsonObject) -> float:
    wanted = task.get("pollIntervalMs", task.get("pollInterval"))
    return min(max(wanted, 20), 30_000) / 1000 if isinstance(wanted, int | float) else 1
