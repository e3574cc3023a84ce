"""A server whose tools are those of a JSON file, read at each listing. A call answers with its `result` argument.

listed.py FILE [LINE...], where each LINE is printed on stdout before the tools are listed.
"""

import json
import sys
from pathlib import Path

for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" not in request:
        continue
    match request.get("method"):
        case "initialize":
            info = {"name": "listed", "version": "1"}
            reply = {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}}
        case "tools/list":
            sys.stdout.writelines(f"{each}\n" for each in sys.argv[2:])
            listed = json.loads(Path(sys.argv[1]).read_bytes())
            reply = {"result": listed if isinstance(listed, dict) else {"tools": listed}}
        case "tools/call":
            reply = {"result": request["params"]["arguments"]["result"]}
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
