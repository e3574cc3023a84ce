import asyncio
import threading

from shiboken6 import delete

from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.vault import conceal
from mcp_desk.ui.server_editor.pair import Pair
from tests.support import find


def test_a_row_can_be_removed_while_the_keychain_is_asked_for_its_secret(bot, dirs):
    asked, answer, failures = threading.Event(), threading.Event(), []

    class Slow(Keychain):
        def get(self, reference):
            asked.set()
            answer.wait(20)
            return super().get(reference)

    pair = Pair("Variable", "", Slow(dirs), failures.append)
    pair.fill("KEY", conceal("fake", Keychain(dirs)), saved=True)
    pair.show()
    find(pair, "Show variable value").click()
    bot.waitUntil(asked.is_set)
    delete(pair)
    answer.set()
    bot.waitUntil(lambda: not asyncio.all_tasks())
    assert failures == []
