import asyncio
import hashlib
import threading
from contextlib import suppress

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.importing import server_json
from mcp_desk.importing.bundles.transfer import followed
from tests.fixture_servers.registry import FakeRegistry
from tests.fixture_servers.stalling import Stalling
from tests.support import until

pytestmark = pytest.mark.anyio


def downloading(package, dirs):
    return server_json.proposal({"name": "a.b/box", "packages": [package]}, dirs).prepare


def held(dirs):
    return list(dirs.data.glob("bundles/*"))


@pytest.mark.parametrize(("sent", "total"), [(None, None), (300_000, None), (300_000, 900_000)])
async def test_a_download_tells_its_bytes_and_a_cancel_hangs_up_and_leaves_nothing(dirs, sent, total):
    told = []
    with Stalling(sent, total) as web:
        task = asyncio.create_task(followed(downloading(web.package, dirs), lambda *progress: told.append(progress)))
        await until(lambda: web.asked.is_set() and (sent or 0, total or 0) in told)
        assert held(dirs)
        task.cancel()
        await until(lambda: task.done() and web.hung_up.is_set() and not held(dirs))
    assert task.cancelled()


@pytest.mark.parametrize("late", [False, True], ids=["before it begins", "after its last byte"])
async def test_a_cancel_on_either_side_of_the_download_leaves_nothing(dirs, late):
    waiting, go_on, ended = threading.Event(), threading.Event(), threading.Event()
    with FakeRegistry() as web:
        web.script = [(200, b"no zip")]
        package = {"registryType": "mcpb", "identifier": f"{web.address}/box.mcpb"}
        download = downloading(package | {"fileSha256": hashlib.sha256(b"no zip").hexdigest()}, dirs)

        def work():
            if late:
                with suppress(UsageError):
                    download()
            waiting.set()
            go_on.wait(20)
            try:
                download()
            finally:
                ended.set()

        task = asyncio.create_task(followed(work, lambda *_: None))
        await until(waiting.is_set)
        assert bool(held(dirs)) == late
        task.cancel()
        await until(task.done)
        go_on.set()
        await until(lambda: ended.is_set() and not held(dirs))
        assert task.cancelled() and len(web.asked) == late
