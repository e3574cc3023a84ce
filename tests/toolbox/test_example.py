import base64
import json

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import ElicitResult, PromptReference
from PySide6.QtGui import QImage


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_everything_the_example_offers_works(desk, mode):
    server = desk.example()
    example = StdioServerParameters(command=server.command, args=list(server.args), env=dict(desk.dirs.env))
    answers = [ElicitResult(action="decline"), ElicitResult(action="accept", content={"name": "Zoë"})]

    async def answer(context, question):
        return answers.pop()

    async with Client(example, mode=mode, elicitation_callback=answer) as client:
        assert (client.protocol_version >= "2026-07-28") == (mode == "auto")

        async def text(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        async def picture(word):
            content = (await client.call_tool(tools[0].name, {"word": word})).content
            return QImage.fromData(base64.b64decode(content[1].data))

        tools = (await client.list_tools()).tools
        assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
        assert list(tools[0].input_schema["properties"]) == ["word"]
        first = await picture("Ada")
        assert (first.width(), first.height()) == (480, 270)
        assert await picture("Ada") == first != await picture("Bob")

        assert await text("convert_length", amount=1) == "1 mi is 1.609344 km"
        arguments = {"text": "To be or not to be a", "top": 1, "ignore": ["OR"], "options": {"shortest": 2}}
        counted = await client.call_tool("count_words", arguments)
        assert counted.structured_content == {"words": [{"word": "to", "count": 2, "percent": 40.0}]}
        assert (await client.call_tool("count_words", {"text": "?"})).is_error
        assert [await text("greet_me"), await text("greet_me")] == ["Hello, Zoë!", "Hello, stranger!"]

        with anyio.CancelScope() as waiting:

            async def cancel_once_it_moves(done, total, message):
                if done:
                    waiting.cancel()

            await client.call_tool("count_down", {"seconds": 600}, progress_callback=cancel_once_it_moves)
        assert waiting.cancelled_caught
        assert await text("count_down", seconds=0.01) == "Lift-off, after 0.01 s."

        assert "count_words" in (await client.read_resource("example://guide")).contents[0].text
        assert len(json.loads((await client.read_resource("example://palettes/teal")).contents[0].text)) == 5
        with pytest.raises(MCPError, match="Try one of"):
            await client.read_resource("example://palettes/plaid")
        assert "about rain" in (await client.get_prompt("haiku", {"subject": "rain"})).messages[0].content.text
        completed = await client.complete(PromptReference(name="haiku"), {"name": "colour", "value": "p"})
        assert completed.completion.values == ["purple", "pink"]
