"""The `import` workload."""

import json

from samples import MCP_DESK


def import_command(count):
    def sample(home, _options):
        servers = {f"s{n}": {"command": "npx", "args": ["-y", f"s{n}-mcp"], "env": {"N": "1"}} for n in range(count)}
        (snippet := home.folder / "snippet.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")
        return home.timed(MCP_DESK, "import", snippet, "--json", expect='"added"')

    return sample
