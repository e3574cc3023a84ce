import pytest

from mcp_desk.ui.forms.form import SchemaForm


@pytest.fixture
def show(bot):
    """Opens a form as the active window."""

    def show(schema, draft=None, **options):
        form = SchemaForm(schema, draft, **options)
        bot.addWidget(form)
        form.resize(360, 330)
        with bot.waitActive(form):
            form.show()
            form.activateWindow()
        return form

    return show
