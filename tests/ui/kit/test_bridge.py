import asyncio

import pytest
from PySide6.QtWidgets import QLabel
from shiboken6 import delete

from mcp_desk.base.errors import DeskError
from mcp_desk.ui.kit.bridge import attempt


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
