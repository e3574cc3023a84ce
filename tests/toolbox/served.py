"""A client small enough to show every byte: it fails on any line of stdout that is not a message."""

import json
import queue
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import count
from textwrap import dedent

OLD, NEW = "2025-11-25", "2026-07-28"
SERVE = ("-m", "mcp_desk", "serve")
CLIENT = {"name": "tester", "version": "1"}
LISTS = {"toolsListChanged": True, "promptsListChanged": True, "resourcesListChanged": True}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return folder


def simple(name, value="'ok'", before=""):
    return f"from mcp_desk.toolbox import tool\n{before}\n@tool\ndef {name}():\n    return {value}\n"


class Client:
    def __init__(self, process, era):
        self.process, self.era = process, era
        self._ids, self._lines, self._early, self.stderr = count(1), queue.Queue(), [], ""
        self.readers = [threading.Thread(target=read, daemon=True) for read in (self._read, self._read_stderr)]
        for reader in self.readers:
            reader.start()
        if era == OLD:
            self.greeting = self.ask("initialize", protocolVersion=OLD, capabilities={}, clientInfo=CLIENT)
            self.send("notifications/initialized")
        else:
            self.greeting = self.ask("server/discover")
            self.begin("subscriptions/listen", notifications=LISTS)
            self.hear("notifications/subscriptions/acknowledged")

    def send(self, method, params=None, **fields):
        message = {"jsonrpc": "2.0", "method": method, "params": params or {}, **fields}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def begin(self, method, **params):
        if self.era == NEW:
            about = {"protocolVersion": NEW, "clientInfo": CLIENT, "clientCapabilities": {}}
            params.setdefault("_meta", {}).update({f"io.modelcontextprotocol/{key}": about[key] for key in about})
        self.send(method, params, id=(id_ := next(self._ids)))
        return id_

    def ask(self, method, **params):
        id_ = self.begin(method, **params)
        reply = self._take(lambda message: message.get("id") == id_)
        return reply.get("result", reply)

    def hear(self, method):
        return self._take(lambda message: message.get("method") == method).get("params")

    def call(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)

    def text(self, tool, **arguments):
        return self.call(tool, **arguments)["content"][0]["text"]

    def tools(self):
        return {tool["name"]: tool for tool in self.ask("tools/list")["tools"]}

    def problems(self):
        return self.ask("mcp-desk/status")["problems"]

    def changed(self, condition):
        """Looks again only when the server says so."""
        while True:
            self.hear("notifications/tools/list_changed")
            if condition():
                return

    def _take(self, wanted):
        while not (found := next(filter(wanted, self._early), None)):
            line = self._lines.get(timeout=20)
            assert line, self.stderr
            self._early.append(json.loads(line))
        self._early.remove(found)
        return found

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(b"")

    def _read_stderr(self):
        for line in self.process.stderr:
            self.stderr += line.decode(errors="replace")

    def leftovers(self):
        return [json.loads(line) for line in iter(self._lines.get, b"")]


@contextmanager
def served(*words, era=NEW):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, *map(str, words)], **pipes) as process:
        try:
            yield (client := Client(process, era))
            process.stdin.close()
            assert process.wait(20) == 0, client.stderr
            for reader in client.readers:
                reader.join()
            client.leftovers()
        finally:
            process.kill()
