import base64
import re
import signal
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult

from tests.support import ROOT, posix_only
from tests.toolbox.served import NEW, OLD, SERVE, served, simple, write

both_eras = pytest.mark.parametrize("era", [OLD, NEW])

WAYS = {
    "typed.py": '''
        from __future__ import annotations
        from typing import Annotated, TypedDict
        from pydantic import BaseModel
        from mcp_desk.toolbox import Image, prompt, resource, tool

        class Sum(BaseModel):
            total: int

        class Pair(TypedDict):
            left: str

        @tool(name="add-up", title="Add", read_only=True)
        async def add(a: Annotated[int, "The first."], b: int = 2) -> Sum:
            """Add two numbers."""
            return Sum(total=a + b)

        @tool
        def pair() -> Pair:
            return {"left": "é"}

        @tool()
        def picture() -> Image:
            return Image(data=b"png", format="png")

        @resource("notes://today", mime_type="text/plain")
        def today() -> str:
            return "rain"

        @resource("notes://day/{day}", complete={"day": ["Monday", "Friday"]})
        def note(day: str) -> str:
            return day.upper()

        @prompt
        def poem(subject: str) -> str:
            """Ask for a poem.

            Args:
                subject: What about.
            """
            return f"Write on {subject}"
    ''',
    "sub/one.py": """
        mcp_tool = {
            "name": "shout",
            "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
            "execute": lambda args: {"content": [{"type": "text", "text": args["text"].upper()}]},
        }
    """,
    "my tools.v2.py": """
        async def later(args):
            return {"content": "mine"}
        mcp_tools = [
            {"name": "first", "execute": lambda args: "1"},
            {"name": "second", "execute": later},
        ]
    """,
    "kind.py": """
        class Counter:
            calls = 0
            def get_mcp_tool(self):
                return {"name": "count", "description": "Count.", "inputSchema": {"type": "object"}}
            def execute(self, args):
                self.calls += 1
                return self.calls
    """,
}


@both_eras
def test_the_four_ways_and_resources_and_prompts(tmp_path, era):
    with served(*SERVE, write(tmp_path / "box", WAYS), era=era) as client:
        assert client.greeting["capabilities"]["tools"]["listChanged"]
        tools = client.tools()
        assert set(tools) == {"add-up", "pair", "picture", "shout", "first", "second", "count"}
        assert tools["add-up"]["inputSchema"]["properties"]["a"] == {"type": "integer", "description": "The first."}
        assert tools["add-up"]["annotations"] == {"readOnlyHint": True}
        assert client.call("add-up", a=1)["structuredContent"] == {"total": 3}
        assert client.call("pair")["structuredContent"] == {"left": "é"}
        assert base64.b64decode(client.call("picture")["content"][0]["data"]) == b"png"
        assert (client.text("shout", text="a"), client.text("first")) == ("A", "1")
        assert client.call("second")["structuredContent"] == {"content": "mine"}
        assert [client.text("count"), client.text("count")] == ["1", "2"]
        assert client.ask("resources/read", uri="notes://today")["contents"][0]["text"] == "rain"
        assert client.ask("resources/read", uri="notes://day/x")["contents"][0]["text"] == "X"
        day = {"ref": {"type": "ref/resource", "uri": "notes://day/{day}"}, "argument": {"name": "day", "value": "m"}}
        assert client.ask("completion/complete", **day)["completion"]["values"] == ["Monday"]
        assert client.ask("prompts/list")["prompts"][0]["arguments"][0]["description"] == "What about."
        assert "Write on tea" in str(client.ask("prompts/get", name="poem", arguments={"subject": "tea"}))

        status = client.ask("mcp-desk/status")
        lines = {(each["kind"], each["key"]): each["line"] for each in status["sources"]}
        assert (lines["tool", "add-up"], lines["tool", "second"], lines["template", "notes://day/{day}"]) == (12, 5, 29)
        assert status["problems"] == [] and status["folders"] == [str((tmp_path / "box").resolve())]
        listed = [client.ask(f"{kind}/list") for kind in ("tools", "prompts", "resources", "resources/templates")]
        assert tmp_path.name not in str(listed) and ".py" not in str(listed)

        for tool, arguments, why in (
            ("shout", {}, "text: is required"),
            ("shout", {"text": 1}, "text: must be a string"),
            ("add-up", {"a": "x"}, "a: Input should be a valid integer"),
            ("add-up", {"a": 1, "bb": 1}, "bb: is not a known key; did you mean b?"),
        ):
            result = client.call(tool, **arguments)
            assert result["isError"] and why in result["content"][0]["text"]
        assert client.call("shoot")["error"]["message"] == "Unknown tool: shoot; did you mean shout?"


def test_nothing_that_a_tool_does_breaks_the_protocol(tmp_path):
    source = """
        import ctypes, os, subprocess, sys
        from mcp_desk.toolbox import ToolError, prompt, resource, tool

        @tool
        def noisy():
            print("printed é", end="")
            os.write(1, b"written")
            (ctypes.cdll.ucrtbase if os.name == "nt" else ctypes.CDLL(None)).puts(b"from C")
            subprocess.run([sys.executable, "-c", "import sys; print('child', sys.stdin.read())"], check=True)
            try:
                input("name?")
            except EOFError:
                return "no input"
        noisy()

        @tool
        def crash():
            return {}["key"]
        @tool
        @prompt
        @resource("test://refuse")
        def refuse():
            raise ToolError("Try another.")
        @tool
        def leave():
            sys.exit(3)
        @tool
        async def leave_async():
            sys.exit(3)
        @tool
        def dry():
            next(iter(()))
        @tool
        def garbled():
            return "\\udc80"
        @tool
        def qt():
            return str("PySide6" in sys.modules)
    """
    with served(*SERVE, write(tmp_path / "box", {"a.py": source})) as client:
        assert client.text("noisy") == "no input"
        line = next(
            at for at, text in enumerate((tmp_path / "box/a.py").read_text("utf-8").split("\n"), 1) if "{}[" in text
        )
        assert client.text("crash") == f"crash failed with KeyError: 'key'\nat a.py, line {line}"
        assert client.text("refuse") == "Try another."
        assert client.ask("prompts/get", name="refuse")["error"]["message"] == "Try another."
        assert client.ask("resources/read", uri="test://refuse")["error"]["message"] == "Try another."
        for name in ("crash", "refuse", "leave", "leave_async", "dry", "garbled"):
            assert client.call(name)["isError"]
        assert client.text("qt") == "False"
    for text in ("printed é", "written", "from C", "child", 'return {}["key"]'):
        assert text in client.stderr


@both_eras
def test_slow_tools_block_no_other_report_progress_and_are_cancelled(tmp_path, era):
    source = """
        import threading, time, anyio
        from mcp_desk.toolbox import Context, tool
        stopped = threading.Semaphore(0)

        @tool
        def plain(ctx: Context):
            ctx.report_progress(1, 2, "plain")
            while not ctx.cancelled:
                time.sleep(0.01)
            stopped.release()
        @tool
        async def waiting(ctx: Context):
            await ctx.report_progress(1, 2, "waiting")
            try:
                await anyio.sleep_forever()
            finally:
                stopped.release()
        @tool
        def stuck():
            threading.Event().wait()
        @tool
        def has_stopped():
            return str(stopped.acquire(timeout=10))
    """
    with served(*SERVE, write(tmp_path / "box", {"a.py": source}), era=era) as client:
        for _ in range(50):  # more than a thread pool holds, and still running at the exit
            client.begin("tools/call", name="stuck")
        for name in ("plain", "waiting"):
            id_ = client.begin("tools/call", name=name, _meta={"progressToken": name})
            assert client.hear("notifications/progress")["message"] == name
            client.send("notifications/cancelled", {"requestId": id_})
            assert client.text("has_stopped") == "True"


@both_eras
def test_saving_adding_and_deleting_tell_the_client(tmp_path, era):
    box = write(tmp_path / "box", {"a.py": simple("a", "'1'")})
    with served(*SERVE, box, era=era) as client:
        assert client.text("a") == "1"
        write(box, {"a.py": simple("a", "'2'")})
        client.changed(lambda: client.call("a").get("content") == [{"type": "text", "text": "2"}])
        write(box, {"new/b.py": "def half("})
        client.changed(client.problems)
        write(box, {"new/b.py": WAYS["typed.py"]})
        client.changed(lambda: "pair" in client.tools() and not client.problems())
        client.hear("notifications/prompts/list_changed")
        client.hear("notifications/resources/list_changed")
        (box / "a.py").unlink()
        client.changed(lambda: "a" not in client.tools())
        write(box, {"c.py": simple("c")})
        assert "c" in [each["key"] for each in client.ask("mcp-desk/rescan")["sources"]]


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_tool_asks_the_user(tmp_path, home, mode):
    source = """
        from typing import Annotated
        from mcp.server.mcpserver import Elicit, Resolve
        from pydantic import BaseModel
        from mcp_desk.toolbox import tool

        class Guest(BaseModel):
            name: str
        def ask() -> Elicit[Guest]:
            return Elicit("Who?", Guest)
        @tool
        def greet(guest: Annotated[Guest, Resolve(ask)]) -> str:
            return f"Hello, {guest.name}"
    """

    async def answer(_context, _params):
        return ElicitResult(action="accept", content={"name": "Ada"})

    words = [*SERVE, str(write(tmp_path / "box", {"a.py": source}))]
    server = StdioServerParameters(command=sys.executable, args=words, env={"MCP_DESK_HOME": str(home / "mcp-desk")})
    async with Client(server, mode=mode, elicitation_callback=answer) as client:
        assert (await client.call_tool("greet", {})).content[0].text == "Hello, Ada"


@both_eras
def test_the_library_with_its_hooks(tmp_path, era):
    program = """
        import sys
        from mcp_desk.toolbox import Toolbox, ToolError
        box = Toolbox("mine", "2.0", [sys.argv[1]], auto_scan=False)
        box.rescan()
        box.on_initialize(lambda client: print("hook initialize", client["name"]))
        box.on_initialized(lambda: print("hook initialized"))
        box.on_shutdown(lambda: 1 / 0)
        box.on_shutdown(lambda: print("hook shutdown"))
        box.on_tool_list(lambda tools: [tool for tool in tools if tool.name != "stop"])

        @box.on_tool_call
        async def check(name, arguments):
            if name == "a":
                raise ToolError("Not today.")
        @box.register_tool
        def swap():
            box.unregister_tool("a")
            box.register_tool({"name": "b", "execute": lambda args: "b"})
        box.register_tool({"name": "stop", "execute": lambda args: box.stop()})
        box.start()
    """
    write(tmp_path, {"main.py": program, "box/a.py": simple("a", before="print('too early')")})
    with served(tmp_path / "main.py", tmp_path / "box", era=era) as client:
        assert set(client.tools()) == {"a", "swap"}
        assert client.text("a") == "Not today."
        client.call("swap")
        client.changed(lambda: set(client.tools()) == {"b", "swap"})
        client.begin("tools/call", name="stop")
        assert client.process.wait(20) == 0
    hooks = [line for line in client.stderr.splitlines() if line.startswith("hook")]
    assert hooks == ["hook initialize tester", "hook initialized", "hook shutdown"]


def test_a_missing_folder_and_the_home_folder_are_refused(cli, home):
    for folder, why in ((home / "nowhere", "is not a folder"), (home, "a folder of their own")):
        done = cli("serve", folder)
        assert (done.returncode, done.stdout) == (2, "") and why in done.stderr


@posix_only
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_runs_the_shutdown_hook(tmp_path, number):
    program = """
        from contextlib import suppress
        from mcp_desk.toolbox import Toolbox
        box = Toolbox()
        box.on_shutdown(lambda: print("hook shutdown"))
        with suppress(KeyboardInterrupt):
            box.start()
    """
    with served(write(tmp_path, {"main.py": program}) / "main.py") as client:
        client.process.send_signal(number)
        assert client.process.wait(20) == 0
    assert "hook shutdown" in client.stderr and "Traceback" not in client.stderr


def test_the_manuals_examples_work(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/toolboxes.md").read_text(encoding="utf-8"), re.S)
    with served(*SERVE, write(tmp_path / "box", {f"{n}.py": text for n, text in enumerate(examples)})) as client:
        assert client.problems() == []
        assert {"greet", "shout", "heads", "tails", "count", "wait"} <= set(client.tools())
        assert (client.text("greet", name="Ada"), client.text("wait", seconds=0)) == ("Hello, Ada!", "Done.")
