import asyncio

from mcp_desk.base.events import Event
from mcp_desk.base.tasks import spawn


def test_a_failing_listener_is_logged_and_the_rest_carry_on(caplog):
    event, heard = Event(), []
    stop_failing = event.listen(lambda value: 1 / 0)
    event.listen(heard.append)
    event.emit(1)
    stop_failing()
    stop_failing()
    event.emit(2)
    assert (heard, caplog.messages) == ([1, 2], ["A listener failed"])
    caplog.clear()


async def test_a_failed_task_is_logged_by_name_and_a_cancelled_one_is_not(caplog):
    async def fail():
        raise RuntimeError

    tasks = [spawn(fail(), "Listing"), spawn(asyncio.Event().wait(), "Waiting")]
    tasks[1].cancel()
    await asyncio.wait(tasks)
    assert caplog.messages == ["Listing failed"]
    caplog.clear()
