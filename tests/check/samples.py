import json

from mcp_desk.servers.server import Server
from tests.support import SHARED

SERVER = Server("notes", "notes-server")


def tool(name="find", schema=None, **members):
    schema = {"type": "object", **(schema or {})}
    return {"name": name, "description": "Finds notes.", "inputSchema": schema, **members}


def field(schema, **root):
    """A tool whose only field is `a`."""
    return tool(schema={"properties": {"a": {"description": "A.", **schema}}, **root})


def tagged(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def nested(depth, innermost):
    for _ in range(depth):
        innermost = {"type": "array", "items": innermost}
    return innermost


def real_servers():
    return {path.stem: json.loads(path.read_bytes())["tools"] for path in sorted((SHARED / "schemas").glob("*.json"))}
