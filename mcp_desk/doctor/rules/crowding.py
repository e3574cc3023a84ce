"""More servers or tools than are good for a host."""

from collections.abc import Iterator
from dataclasses import replace

from mcp_desk.base import exact_json
from mcp_desk.base.wording import count
from mcp_desk.client.memory import Memory
from mcp_desk.doctor.cases import Case, FileCase
from mcp_desk.doctor.finding import Finding
from mcp_desk.hosts.entries.dialect import Entry


def duplicates(case: FileCase) -> Iterator[Finding]:
    first: dict[str, str] = {}
    for name, entry in case.config.entries.items():
        if not entry.server or entry.off or entry.problem:
            continue
        rest = {key: entry.raw.get(key) for key in case.dialect.unknown_keys(entry.raw) if key != "name"}
        twin = first.setdefault(exact_json.dumps([replace(entry.server, name="").to_json(), rest]), name)
        # Two names for one address are how people sign in to two accounts.
        if twin != name and not entry.server.remote:
            second = Case.of(case, name)
            yield second.finding(
                "duplicate",
                "advice",
                f"It is the same server as “{twin}”.",
                " ".join([entry.server.command, *entry.server.args]),
                "Keep one. With both it runs twice, and the model is shown each tool twice.",
                second.removal(),
            )


def too_many_tools(case: FileCase) -> Iterator[Finding]:
    host, files = case.host, case.hosts.files
    if not (host.most_tools and case.config.entries and (case.dirs.data / "remembered").is_dir()):
        return
    inherited = files.read(files.place(host.id)).entries if case.place.project else {}
    tools = {name: _tools(case, name, entry) for name, entry in (inherited | case.config.entries).items()}
    said_already = sum(tools[name] for name in inherited) > host.most_tools
    if (total := sum(tools.values())) > host.most_tools and not said_already:
        most = sorted(filter(tools.__getitem__, tools), key=tools.__getitem__, reverse=True)[:8]
        yield case.finding(
            "too-many-tools",
            "advice",
            f"Its servers have {count(total, 'tool')}, and {host.name} is reported to take {host.most_tools}.",
            "\n".join(f"{tools[name]:>5}  {name}" for name in most),
            "Switch off a server, or watch one and hide the tools that you do not use.",
        )


def _tools(case: FileCase, name: str, entry: Entry) -> int:
    """As many as it had when MCP Desk last connected."""
    if not entry.server or entry.off:
        return 0
    own = (case.own or {}).get(name)
    hidden = own.options.hidden_tools if own and entry.watched else ()
    recalled = (Memory(case.dirs.data, each).recall("tools").get("tools") for each in (entry.server, own) if each)
    tools = next((each for each in recalled if isinstance(each, list)), [])
    return sum(isinstance(tool, dict) and tool.get("name") not in hidden for tool in tools)
