"""Making a call again: as a line for a shell, or from a history in which secrets are masked."""

import shlex
from collections.abc import Iterator

from mcp_desk.base.dirs import System
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.client.masking import marks_secrets
from mcp_desk.client.offers import Offer
from mcp_desk.forms.arguments import as_pairs
from mcp_desk.forms.fields import Field
from mcp_desk.forms.secrecy import Secrets, without_secrets
from mcp_desk.forms.validate import problems
from mcp_desk.forms.values import Path, dotted
from mcp_desk.servers.commandline import join
from mcp_desk.traffic.redact import MASK


def as_command(server: str, offer: Offer, arguments: JsonObject, system: System) -> str:
    if offer.kind in ("resource", "template"):
        words = ["read", offer.params(arguments)["uri"]]
    else:
        words = ["call" if offer.kind == "tool" else "prompt", offer.key, *as_pairs(offer.schema, arguments)]
        words += ["--anyway"] if problems(offer.schema, arguments) else []
    words = ["mcp-desk", *words, *([f"--server={server}"] if server.startswith("-") else ["--server", server])]
    # For sh, `join` lets the shell fill ~ and ${NAME}, which suits a launch. An argument must arrive as it is.
    return join(words, system) if system == "windows" else shlex.join(words)


def without_passwords(offer: Offer, arguments: JsonObject) -> tuple[JsonObject, Secrets]:
    """The arguments with a mask for each string in a secret field, and those strings with their keys."""
    if not marks_secrets(offer):
        return arguments, []
    return without_secrets(Field.of_arguments(offer.schema), arguments, mask=MASK)


def masked_fields(value: Json, path: Path = ()) -> Iterator[str]:
    """The names of the fields that hold a mask."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from [dotted((*path, key))] if MASK in str(key) else masked_fields(part, (*path, key))
    elif isinstance(value, str) and MASK in value:
        yield dotted(path)
