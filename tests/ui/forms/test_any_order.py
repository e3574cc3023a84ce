"""A seeded user who presses anything in any order."""

import random
from contextlib import suppress

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

from mcp_desk.base.errors import UsageError
from tests.forms.samples import SHAPES, exact

CONTROLS = (QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit, QTabBar)


def press(control, form, dice):
    if isinstance(control, QComboBox | QTabBar):
        control.setCurrentIndex(dice.randrange(control.count()))
    elif isinstance(control, QAbstractButton):
        control.click()
        for menu in [menu for menu in form.findChildren(QMenu) if menu.isVisible()]:
            item = dice.choice(menu.actions())
            menu.close()
            item.trigger()
    else:
        control.setFocus()
        QTest.keyClicks(control, dice.choice(["1", "n_", "{", "zip", " "]))


@pytest.mark.parametrize("schema", SHAPES.values(), ids=SHAPES)
def test_nothing_raises_and_a_draft_holds_the_value(show, schema):
    dice, form = random.Random(1), show(schema)
    for _ in range(80):
        controls = [each for each in form.findChildren(QWidget) if isinstance(each, CONTROLS) and each.isVisible()]
        press(dice.choice(controls), form, dice)
        if dice.random() < 0.2:
            form.check()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    with suppress(UsageError):
        value = form.value()
        assert exact(show(schema, form.draft()).value()) == exact(value)
