import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.ui.server.trouble import Trouble
from tests.support import find, fixture_server

CHATTER = [f"loading part {number}" for number in range(20)]
STACK = [f"    at step{number} (index.js:{number})" for number in range(20)]


@pytest.mark.parametrize(
    ("cause", "after"), [("ModuleNotFoundError: No module named 'x'", []), ("Error: Cannot find module 'x'", STACK)]
)
def test_the_line_of_stderr_that_names_the_cause_is_in_sight(bot, desk, cause, after):
    connection = desk.connect(server := fixture_server("quirky"))
    connection.failure = ServerError("quirky exited with code 1.", "\n".join([*CHATTER, cause, *after]))
    trouble = Trouble(start=print, restart=print, edit=print)
    bot.addWidget(trouble)
    trouble.follow(server, connection)
    details = find(trouble, "Details")
    line = details.document().find(cause)
    bot.waitUntil(lambda: details.viewport().rect().contains(details.cursorRect(line).center()))
