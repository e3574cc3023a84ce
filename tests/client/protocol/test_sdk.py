import subprocess
import sys

import pytest

SCRIPT = """
import sys
from mcp_desk.client.protocol import sdk

for module in sys.argv[1:]:
    del sdk._SERVER_HALF[module]
sdk.load()
sdk.load("remote.http_link")
print("starlette" in sys.modules)

from mcp.server.mcpserver import MCPServer

print(MCPServer("real").name)
"""


@pytest.mark.parametrize(("unforeseen", "whole"), [((), False), (("mcp.server.runner",), True)])
def test_the_server_half_is_left_out_unless_the_client_imports_more_of_it(unforeseen, whole):
    done = subprocess.run([sys.executable, "-c", SCRIPT, *unforeseen], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(whole), "real"]
