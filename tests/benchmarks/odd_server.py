"""A stdio MCP server whose second tool, or whose lists, are large in one way: odd_server.py KIND SIZE"""

import json
import sys

from stress_server import make_tools, send

KIND, SIZE = sys.argv[1], int(sys.argv[2])
SCRIPTS = "検索して結果を返す 搜索文档 문서 검색 البحث في المستندات 👩‍👩‍👧 🇯🇵 "


def words():
    unit = {"line": "abcdefghij" * 100, "scripts": SCRIPTS}.get(KIND)
    return unit * SIZE if unit else "Plain words."


def fields():
    text = {"type": "string", "description": words() if KIND == "scripts" else "Some text."}
    if KIND == "wide":
        return {f"field_{number}": text | {"default": f"value {number}"} for number in range(SIZE)}
    if KIND == "enum":
        return {"choice": {"type": "string", "enum": [f"choice {number}" for number in range(SIZE)]}}
    level = {"text": text}
    for _ in range(SIZE if KIND == "deep" else 0):
        level = {
            "text": text,
            "inner": {"type": "object", "properties": level, "required": ["inner"][: len(level) - 1]},
        }
    return level


def result():
    if KIND == "table":
        return json.dumps([{"id": n, "name": f"row {n}", "price": n / 8, "sold": n % 2 == 0} for n in range(SIZE)])
    print(words(), file=sys.stderr, flush=True)
    return words()


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}, "resources": {}}, "serverInfo": {"name": "odd", "version": "1"}}
        return about | {"protocolVersion": "2025-11-25"}
    if method == "tools/list":
        start, page = int(params.get("cursor", 0)), 2 if KIND == "paged" else len(TOOLS)
        return {"tools": TOOLS[start : start + page]} | (
            {"nextCursor": str(start + page)} if TOOLS[start + page :] else {}
        )
    if method == "resources/list":
        numbers = range(SIZE if KIND == "resources" else 3)
        return {"resources": [{"uri": f"file:///notes/{n}.md", "name": f"Note {n}"} for n in numbers]}
    return {"content": [{"type": "text", "text": result()}]} if method == "tools/call" else None


TOOLS = make_tools(2 * SIZE if KIND == "paged" else 20)
TOOLS[1] = {"name": "odd", "description": words(), "inputSchema": {"type": "object", "properties": fields()}}
TOOLS[1]["inputSchema"]["required"] = ["inner"] if KIND == "deep" else []
if KIND == "scripts":
    TOOLS[2:] = [each | {"title": SCRIPTS, "description": SCRIPTS * 5} for each in TOOLS[2:]]

for request in map(json.loads, sys.stdin.buffer):
    if "id" in request:
        found = answer(request["method"], request.get("params") or {})
        send(
            {"id": request["id"]} | ({"result": found} if found else {"error": {"code": -32601, "message": "Unknown"}})
        )
