"""Placeholders for environment variables in a server's settings: `${NAME}` and `${NAME:-default}`.

`${env:NAME}`, as Cursor and VS Code spell it, means the same.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from mcp_desk.servers.server import Server

PLACEHOLDER = re.compile(r"\$\{(?:env:)?(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\}", re.ASCII)


def fill(text: str, variables: Mapping[str, str]) -> str:
    """A placeholder with no value and no default stays as it is: it may be meant for the server itself."""

    def value(found: re.Match[str]) -> str:
        if found["default"] is not None:
            return variables.get(found["name"]) or found["default"]
        return variables.get(found["name"], found[0])

    return PLACEHOLDER.sub(value, text)


def filled(server: Server, variables: Mapping[str, str]) -> Server:
    """The server as it is launched. Never save the result: it may hold secrets that the user kept out of files."""
    return replace(
        server,
        command=fill(server.command, variables),
        args=tuple(fill(arg, variables) for arg in server.args),
        env={key: fill(value, variables) for key, value in server.env.items()},
        cwd=fill(server.cwd, variables),
        url=fill(server.url, variables),
        headers={key: fill(value, variables) for key, value in server.headers.items()},
    )
