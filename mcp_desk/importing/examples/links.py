"""Hosts' install links, and a remote server's address."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace
lazy import html
lazy from urllib.parse import parse_qs, unquote, urlsplit

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.importing.examples.asking import Example
from mcp_desk.importing.examples.snippets import example, examples_in
from mcp_desk.importing.proposal import Input

_HOSTS = {
    "Cursor": r"cursor://[\w.-]+/mcp/install|https://(?:www\.)?cursor\.com/(?:[\w-]+/)?install-mcp",
    "VS Code": r"vscode(?:-insiders)?:(?://)?mcp/install|https://(?:insiders\.)?vscode\.dev/redirect(?:/mcp/install)?",
    "Visual Studio": r"https://vs-open\.link/mcp-install",
    "LM Studio": r"lmstudio://add_mcp|https://lmstudio\.ai/install-mcp",
    "Kiro": r"https://kiro\.dev/launch/mcp/add|kiro://[\w.]+/add",
    "Goose": r"goose://extension|https://(?:block\.github\.io/goose|goose-docs\.ai)/extension",
}
LINK = lazy_regex(rf"""(?:{"|".join(_HOSTS.values())})/?\?""")
_PAGE = lazy_regex(
    r"(?i)https?://(?:(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|smithery\.ai|glama\.ai|mcp\.so)"
    r"(?:/(?!api/)|\Z)|[^/]+/(?:package|project)/(?:@[^/]+/)?[^/]+/?\Z)"
)
_DOWNLOAD = lazy_regex(r"(?i)\.(?:mcpb|dxt|json|md|zip|gz|git|html?)\Z")


def links_in(text: str) -> Iterator[str]:
    """Those of a README's buttons too, in Markdown or HTML."""
    for found in LINK.finditer(text):
        rest = text[found.end() : found.end() + 20_000].partition("\n")[0]
        opener = text[found.start() - 1 : found.start()]
        end = {"(": r"\)(?=\s|\Z|\[|\||<)| ", '"': '"', "'": "'", "<": ">", "`": "`"}.get(opener, r"\s*\Z")
        query = re.split(end, rest, maxsplit=1)[0]
        yield found[0] + re.sub(r"&(?:amp|quot);", lambda entity: html.unescape(entity[0]), query)


def examples_of_link(link: str, dirs: Dirs) -> list[Example]:
    host = next(name for name, pattern in _HOSTS.items() if re.match(pattern, link))
    source, query = f"{host} install link", link.partition("?")[2]
    fields = parse_qs(query)
    name, config = (fields.get(key, [""])[0] for key in ("name", "config"))
    if host == "Goose":
        return [_goose(fields, source, dirs)]
    if (inner := fields.get("url", [""])[0]).startswith("vscode") and LINK.match(inner):
        return examples_of_link(inner, dirs)
    try:
        document = _decoded(config or unquote(query))
        if isinstance(document, dict) and "inputs" in fields:
            document["inputs"] = exact_json.loads(fields["inputs"][0])
    except ValueError:
        document = None
    if not (found := examples_in(document, dirs, source, name)):
        raise UsageError(f"That {source} is cut short or damaged. Copy the whole link again.")
    return (
        [replace(each, server=replace(each.server, name=name)) for each in found] if name and not found[1:] else found
    )


def _decoded(config: str) -> Json:
    if config.startswith("%"):  # encoded twice
        config = unquote(config)
    if config.lstrip().startswith("{"):
        return exact_json.loads(config)
    standard = unquote(config).translate(str.maketrans(" -_", "++/"))  # links come in both alphabets
    return exact_json.loads(base64.b64decode(standard + "=="))


def _goose(fields: dict[str, list[str]], source: str, dirs: Dirs) -> Example:
    """Its variables and headers come as NAME=description, for the user to fill in."""
    one = {key: values[0] for key, values in fields.items()}
    entry: JsonObject = {"description": one.get("description"), "type": one.get("type")}
    entry |= {"url": one["url"]} if "url" in one else {"command": one.get("cmd"), "args": fields.get("arg", [])}
    asked = [each.partition("=") for each in fields.get("header" if "url" in one else "env", ())]
    entry["headers" if "url" in one else "env"] = {name: f"${{input:{name}}}" for name, _, _ in asked}
    declared = {name: Input(name, name, about) for name, _, about in asked}
    return example(one.get("id") or one.get("name", ""), entry, source, dirs, declared)


def example_of_address(address: str, dirs: Dirs) -> Example:
    try:
        parts = urlsplit(address)
        if not parts.hostname:
            raise ValueError
    except ValueError:
        raise UsageError("That address has no host that can be read. Copy it again.") from None
    if _PAGE.match(address):
        raise UsageError(
            "That is a project's web page, not a server's address. Open it, and copy the config snippet or the command "
            "from its README. Or look for the server in Discover."
        )
    if _DOWNLOAD.search(parts.path):
        raise UsageError("That is the address of a file, not of a server. Download the file, and give that.")
    return example("", {"url": address}, "address", dirs, {})
