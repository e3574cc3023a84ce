import subprocess
import sys

import pytest

SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
from mcp_desk.client.protocol import sdk

exec(sys.argv[1])
list(ThreadPoolExecutor().map(sdk.load, ("protocol.session", "remote.http_link") * 2))
import mcp_desk.client.bridge.bridge, mcp_desk.client.oauth.flow
print("starlette" in sys.modules)

from mcp.server.mcpserver import MCPServer
from pydantic import TypeAdapter

print(MCPServer("real").name, TypeAdapter(int).validate_python("1"))
"""

IMPORTS_MORE = 'del sdk._SERVER_HALF["mcp.server.runner"]'
USES_A_STAND_IN = """
class Finder:
    def find_spec(name, *_):
        if name == "mcp.client.session_group":
            sys.modules["mcp.server"].Server[int]
sys.meta_path.insert(0, Finder)
"""
SWITCH_IS_A_METHOD = """
import inspect, pydantic.type_adapter as module
source = inspect.getsource(module).replace("self._defer_build", "self._defer_build()")
exec(source.replace("@property\\n    def _defer_build", "def _defer_build"), vars(module))
"""


@pytest.mark.parametrize(
    ("release", "whole"),
    [("", False), (IMPORTS_MORE, True), (USES_A_STAND_IN, True), (SWITCH_IS_A_METHOD, False)],
    ids=["this", "imports more", "uses a stand-in", "another pydantic"],
)
def test_the_server_half_is_left_out_and_another_release_only_loads_more_slowly(release, whole):
    done = subprocess.run([sys.executable, "-c", SCRIPT, release], capture_output=True, text=True)
    assert done.stdout.split() == [str(whole), "real", "1"], done.stderr
