"""Values go into the widgets, every widget is made to report what it shows, and the same values come out."""

import pytest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QLineEdit, QPlainTextEdit

from mcp_desk.ui.forms.row import Row
from tests.forms.samples import SHAPES, exact, real_servers, schemas_of, valid_values
from tests.support import find, needs_shared


def build_all(row):
    if row.entry.present:
        row.unfold()
    for part in list(row.entry.parts) if row.parts else ():
        if part.present:
            yield from build_all(row.parts.rows.get(part) or row.parts.reveal(part))
    yield row


def retype(row):
    def own(kind):
        return [each for each in row.findChildren(kind) if each.accessibleName() == row.name and not each.isHidden()]

    for box in own(QPlainTextEdit):
        if not box.document().isEmpty():
            box.textChanged.emit()
    for box in own(QLineEdit):
        if box.text():
            box.textChanged.emit(box.text())
    for box in own(QComboBox):
        box.currentIndexChanged.emit(box.currentIndex())
    if not row.parts and (boxes := row.findChildren(QCheckBox)):
        ticked = {box.text() for box in boxes if box.isChecked() and not box.parent().isHidden()}
        assert ticked == {part.shape.choices[part.shape.choice_index(part.choice)].label for part in row.entry.parts}


def assert_round_trip(form, values):
    for value in values:
        form.set_value(value)
        (top,) = (row for row in form.findChildren(Row) if not row.place and not row.isHidden())
        for row in list(build_all(top)):
            retype(row)
        assert exact(form.value()) == exact(value)
        find(form, "Edit as").setCurrentIndex(1)
        find(form, "Arguments as JSON").textChanged.emit()
        find(form, "Edit as").setCurrentIndex(0)
        assert exact(form.value()) == exact(value)
        QApplication.processEvents()


@pytest.mark.parametrize("schema", SHAPES.values(), ids=SHAPES)
def test_values_survive_the_widgets(show, schema):
    values = valid_values(schema, 8)
    assert_round_trip(show(schema), [*values, values[0] | {"unknown": [None, {"a": 1}]}])


@needs_shared
@pytest.mark.parametrize("server", real_servers(), ids=lambda path: path.stem)
def test_values_of_real_tools_survive_the_widgets(show, server):
    for schema in schemas_of(server):
        form = show(schema)
        assert_round_trip(form, valid_values(schema, 1)[-1:])
        form.close()
