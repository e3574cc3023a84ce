"""The `hosts` workload. As a script, it fills the hosts' files of a scratch home, or times the reading of them."""

import json
import random
import sys
import time
from pathlib import Path

from samples import MCP_DESK, window


def read_hosts(count, *, each):
    def sample(home, _options):
        home.run(sys.executable, __file__, "fill", count, int(each))
        return home.figures(sys.executable, __file__, "read", count)

    return sample


def examine_hosts(count):
    def sample(home, _options):
        home.run(sys.executable, __file__, "fill", count, 0)
        return home.figures(sys.executable, __file__, "examine", count)

    return sample


def doctor_command(count):
    def sample(home, _options):
        home.run(sys.executable, __file__, "fill", count, 0)
        return home.timed(MCP_DESK, "doctor", "--json", expect="[]")

    return sample


def edit_large_file(home, options):
    (home.folder / ".claude.json").write_text(claude_json(10 * 2**20), encoding="utf-8")
    return window("register", "Claude Code")(home, options)


def claude_json(size):
    """As Claude Code's file grows: many projects, each with its prompts, pasted code and figures."""
    rng = random.Random(1)
    words = ["fix", "the", "tests", "in", "src/app.ts", "https://example.test/a", "// why", '"x"', "{a, }", "é", "✓"]
    words += ["and", "then", "explain", "🙂", "\n"]

    def prompt():
        pasted = {"1": {"id": 1, "type": "text", "content": " ".join(rng.choices(words, k=400))}}
        said = " ".join(rng.choices(words, k=rng.randint(3, 30)))
        return {"display": said, "pastedContents": pasted if rng.random() < 0.05 else {}}

    def project():
        figures = {"lastCost": rng.random(), "lastDuration": rng.randrange(10**7), "hasTrustDialogAccepted": True}
        return {"allowedTools": [], "history": [prompt() for _ in range(100)], "mcpServers": {}} | figures

    content, text = {"numStartups": 900, "projects": {}, "mcpServers": {"old": {"command": "sh", "args": []}}}, ""
    while len(text) < size:
        more = max(5, (size - len(text)) // 40_000)
        content["projects"] |= {f"/home/a/project-{len(content['projects']) + n}": project() for n in range(more)}
        text = json.dumps(content, indent=2, ensure_ascii=False)
    return text


def _fill(desk, count, each):
    from mcp_desk.servers.server import Server

    assert desk.dirs.home == Path.cwd(), "this overwrites hosts' files, so it runs only in a scratch home"
    servers = [Server(f"server-{n}", sys.executable, ("-m", f"server_{n}"), {"LEVEL": "info"}) for n in range(count)]
    places = desk.hosts.files.places()
    for index, place in enumerate(places):
        desk.hosts.apply(desk.hosts.plan.register(servers if each else servers[index :: len(places)], [place]))


def _read(desk, count):
    """In a new process, so that importing the parsers counts."""
    began = time.monotonic()
    found, faults = desk.hosts.found(), desk.hosts.faults()
    taken = (time.monotonic() - began) * 1000
    assert (len(found), faults) == (count, [])
    print(json.dumps({"ms": taken, "note": f"{len(desk.hosts.files.table)} hosts"}))


def _examine(desk, count):
    began = time.monotonic()
    findings = desk.doctor.examine()
    taken = (time.monotonic() - began) * 1000
    assert (len(desk.doctor.entries()), findings) == (count, [])
    print(json.dumps({"ms": taken, "note": "imports and reading included"}))


if __name__ == "__main__":
    from mcp_desk.base.dirs import Dirs
    from mcp_desk.desk import Desk

    with Desk(Dirs.of_this_machine()) as opened:
        {"fill": _fill, "read": _read, "examine": _examine}[sys.argv[1]](opened, *map(int, sys.argv[2:]))
