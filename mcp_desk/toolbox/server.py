"""The protocol's side of a toolbox: the SDK's server, offering whatever was found last."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.server.mcpserver.prompts import PromptManager
from mcp.server.mcpserver.resources import ResourceManager
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import PromptsListChanged, ResourcesListChanged, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mcp_desk.base.wording import encodable
from mcp_desk.forms.validate import did_you_mean
from mcp_desk.toolbox import wire
from mcp_desk.toolbox.command import LEFT_OUT
from mcp_desk.toolbox.context import Context, run
from mcp_desk.toolbox.hooks import Hooks
from mcp_desk.toolbox.offers import Offer, Problem, problem_of
from mcp_desk.toolbox.tools import Result

LONGEST_WAIT = 25.0
"""Seconds that a list waits for the first scan. Hosts give up after 30, and can be told of the tools later."""

_AT_ONCE = ("initialize", "server/discover", "ping", "subscriptions/listen")


class Server(MCPServer[Any]):
    def __init__(self, name: str, version: str, instructions: str | None, hooks: Hooks) -> None:
        super().__init__(name, version=version, instructions=instructions, log_level=None, middleware=[self._see])
        self.scanned = asyncio.Event()
        self._hooks = hooks
        self._offers: dict[tuple[str, str], Offer] = {}
        self._problems: Sequence[Problem] = ()
        self._crashes: dict[str, tuple[Offer, Problem]] = {}
        self._greeted = False
        self._older_client: ServerSession | None = None
        self._listed = False
        self.completion()(self._complete)  # type: ignore[no-untyped-call]

    def answer(self, method: str, handler: Callable[[], Awaitable[dict[str, Any]]]) -> None:
        self._lowlevel_server.add_request_handler(method, types.RequestParams, lambda _context, _params: handler())

    async def serve(self, stdin: int, stdout: int) -> None:
        options = self._lowlevel_server.create_initialization_options(NotificationOptions(True, True, True))
        lines: Any = wire.lines(stdin)
        output = await anyio.open_file(stdout, "w", encoding="utf-8", newline="\n", closefd=False)
        async with stdio_server(lines, output) as (reading, writing):
            await self._lowlevel_server.run(reading, writing, options)

    async def offer(self, offers: Sequence[Offer], problems: Sequence[Problem]) -> None:
        """Replace what is offered, and tell the client. A call that is under way ends with the code it began with."""
        before, self._offers = self._offers, {(each.kind, each.key): each for each in offers}
        self._problems = problems
        self._resource_manager = ResourceManager(resources=self._items("resource"))
        self._resource_manager._templates = {each.uri_template: each for each in self._items("template")}
        self._prompt_manager = PromptManager()
        for prompt in self._items("prompt"):
            self.add_prompt(prompt)
        if not (self._listed or self.scanned.is_set()):
            return
        kinds = {key[0] for key in before | self._offers if before.get(key) is not self._offers.get(key)}
        session = self._older_client
        # Always the tools: that is also how the window hears of a new problem.
        await (session.send_tool_list_changed() if session else self._subscriptions.publish(ToolsListChanged()))
        if kinds & {"resource", "template"}:
            await (
                session.send_resource_list_changed() if session else self._subscriptions.publish(ResourcesListChanged())
            )
        if "prompt" in kinds:
            await (session.send_prompt_list_changed() if session else self._subscriptions.publish(PromptsListChanged()))

    def crashes(self) -> list[dict[str, Any]]:
        """Where each tool's last call raised an exception, unless its file has been saved since."""
        return [
            {"key": name, "file": crash.file, "line": crash.line}
            for name, (offer, crash) in self._crashes.items()
            if offer is self._offers.get(("tool", name))
        ]

    async def list_tools(self) -> list[types.Tool]:
        tools = [tool.listed for tool in self._items("tool")]
        for hook in self._hooks.tool_list:
            changed = await run(hook, [tool.model_copy(deep=True) for tool in tools])
            tools = tools if changed is None else list(changed)
        return tools

    async def _handle_list_tools(
        self, ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        lines = [encodable(f"{Path(each.file).name}, line {each.line}: {each.message}") for each in self._problems]
        result = await super()._handle_list_tools(ctx, params)
        if lines:
            result.meta = {LEFT_OUT: lines}
        return result

    async def _handle_call_tool(self, ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Result:
        name, arguments = params.name, params.arguments or {}
        if not (offer := self._offers.get(("tool", name))):
            near = did_you_mean(name, (tool.listed.name for tool in self._items("tool")))
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}{near}")
        context = Context(  # type: ignore[call-arg]
            request_context=ctx, mcp_server=self, input_params=params, subscriptions=self._subscriptions
        )
        self._crashes.pop(name, None)
        try:
            for hook in self._hooks.tool_call:
                await run(hook, name, arguments)
            result: Result = await offer.item.call(arguments, context)
            result.model_dump_json()  # text that is not Unicode would otherwise stop the transport
            return result
        except asyncio.CancelledError:
            context._cancelled = True
            raise
        except MCPError:
            raise
        except (ToolError, ResourceError) as error:
            message = str(error)
        except Exception as error:
            crash = problem_of(error, Path(offer.file).parent, offer.file, offer.line)
            print(f"The tool {name} failed.\n{crash.detail}", end="", file=sys.stderr)
            message = f"{name} failed with {crash.message}"
            if crash.file:
                self._crashes[name] = offer, crash
                message += f"\nat {Path(crash.file).name}, line {crash.line}"  # no path: the model reads this
        text = encodable(message)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)

    async def _complete(self, reference: Any, argument: types.CompletionArgument, _: object) -> types.Completion:
        key = (
            ("prompt", reference.name) if isinstance(reference, types.PromptReference) else ("template", reference.uri)
        )
        choices = self._offers[key].choices.get(argument.name, ()) if key in self._offers else ()
        if callable(choices):
            return types.Completion(values=list(await run(choices, argument.value)))
        return types.Completion(values=[each for each in choices if each.lower().startswith(argument.value.lower())])

    async def _see(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        if ctx.method == "initialize":
            await self._hooks.tell(self._hooks.initialize, params.get("clientInfo", {}))
        elif ctx.method == "notifications/initialized":
            self._older_client = ctx.session
            await self._hooks.tell(self._hooks.initialized)
        elif ctx.protocol_version in MODERN_PROTOCOL_VERSIONS and not self._greeted:  # it has no handshake
            self._greeted = True
            client = params.get("_meta", {}).get("io.modelcontextprotocol/clientInfo", {})
            await self._hooks.tell(self._hooks.initialize, client)
            await self._hooks.tell(self._hooks.initialized)
        if ctx.request_id is not None and ctx.method not in _AT_ONCE:
            with suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_WAIT if ctx.method.endswith(("/list", "/status")) else None):
                    await self.scanned.wait()
            self._listed = True
        return await call_next(ctx)

    def _items(self, kind: str) -> list[Any]:
        return [offer.item for offer in self._offers.values() if offer.kind == kind]
