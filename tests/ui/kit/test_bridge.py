import asyncio
import threading

import pytest
from PySide6.QtWidgets import QLabel
from shiboken6 import delete

from mcp_desk.base.errors import DeskError
from mcp_desk.base.events import Event
from mcp_desk.ui.kit.bridge import attempt, watch


def test_an_event_arrives_on_the_windows_thread_with_its_values_whole(bot):
    event, owner, seen = Event(), QLabel(), []
    stop = watch(event, owner, lambda value: seen.append((value, threading.current_thread())))
    event.emit({"id": 2**70})
    threading.Thread(target=event.emit, args=("later",)).start()
    bot.waitUntil(lambda: len(seen) == 2)
    stop()
    event.emit("too late")
    assert seen == [({"id": 2**70}, threading.main_thread()), ("later", threading.main_thread())]


def test_a_widget_may_be_deleted_while_another_thread_announces_to_it(bot):
    event, gone, kept, seen = Event(), QLabel(), QLabel(), []
    meeting = threading.Barrier(2, timeout=30)
    event.listen(lambda: (meeting.wait(), meeting.wait()))
    watch(event, gone, lambda: seen.append("gone"))
    watch(event, kept, lambda: seen.append("kept"))
    threading.Thread(target=event.emit).start()
    meeting.wait()
    delete(gone)
    meeting.wait()
    bot.waitUntil(lambda: bool(seen))
    assert seen == ["kept"]


@pytest.mark.parametrize("moment", ["before it starts", "while it waits", "as its answer comes"])
def test_work_ends_quietly_when_its_widget_is_deleted(bot, moment):
    label, answer, steps = QLabel(), asyncio.get_running_loop().create_future(), []

    async def work():
        steps.append("began")
        try:
            steps.append(await answer)
        finally:
            label.setText("Idle")

    task = attempt(work(), steps.append, label)
    if moment != "before it starts":
        bot.waitUntil(lambda: bool(steps))
    if moment == "as its answer comes":
        answer.set_result("went on")
    delete(label)
    bot.waitUntil(task.done)
    assert "went on" not in steps and (task.cancelled() or task.exception() is None)


def test_while_the_widget_lives_failures_and_faults_are_told(bot, caplog):
    async def raising(error):
        raise error

    bot.addWidget(label := QLabel())
    attempt(raising(DeskError("No such file.")), lambda error: label.setText(error.message), label)
    attempt(raising(RuntimeError("our own fault")), print, label)
    bot.waitUntil(lambda: label.text() == "No such file." and "our own fault" in caplog.text)
    caplog.clear()
