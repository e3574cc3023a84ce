import pytest

from mcp_desk.ui.forms.form import SchemaForm
from mcp_desk.ui.kit.focus import move_focus


class FormWindow(SchemaForm):
    def focusNextPrevChild(self, forward):
        return move_focus(self, forward)


@pytest.fixture
def show(bot):
    """Opens a form as the active window."""

    def show(schema, draft=None, **options):
        form = FormWindow(schema, draft, **options)
        bot.addWidget(form)
        form.resize(360, 330)
        with bot.waitActive(form):
            form.show()
            form.activateWindow()
        return form

    return show
