"""The example server that comes with MCP Desk. It uses no network, and reads and writes no files.

Run it as `python example_server.py`. It is also a short model for a server of your own.
"""

import colorsys
import math
import random
import re
import struct
import zlib
from collections import Counter
from typing import Annotated, Literal

import anyio
from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, Image, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ResourceNotFoundError, ToolError
from mcp_types import Completion, CompletionArgument, ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer(
    "example",
    title="MCP Desk example",
    version="1.0.0",
    instructions="Small tools for trying out an MCP client. None of them changes anything.",
    log_level="WARNING",
)

HARMLESS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
HUES = {"red": 0, "orange": 28, "yellow": 48, "green": 140, "teal": 175, "blue": 215, "purple": 270, "pink": 330}
METRES = {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344}

Unit = Literal["mm", "cm", "m", "km", "in", "ft", "yd", "mi"]


def shade(hue: float, lightness: float) -> bytes:
    return bytes(round(part * 255) for part in colorsys.hls_to_rgb(hue / 360 % 1, lightness, 0.72))


def png(rows: list[bytes]) -> Image:
    """An image from rows of red, green and blue bytes."""
    header = struct.pack(">IIBBBBB", len(rows[0]) // 3, len(rows), 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = (b"IHDR" + header, b"IDAT" + pixels, b"IEND")
    body = b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return Image(data=b"\x89PNG\r\n\x1a\n" + body, format="png")


@server.tool(title="Paint a landscape", annotations=HARMLESS, structured_output=False)
def paint_landscape(
    word: Annotated[str, Field(description="Any word or name.", max_length=80, examples=["Ada"])] = "hello",
) -> list[str | Image]:
    """Paint a small landscape from a word. The same word always gives the same picture."""
    width, height, chance = 480, 270, random.Random(word)
    hue, sun_x, sun_y = chance.uniform(170, 330), chance.uniform(90, 390), chance.uniform(60, 85)
    rows = [bytearray(shade(hue + y * 0.5, 0.68 + y / 900) * width) for y in range(height)]

    def blend(x: int, y: int, colour: bytes, cover: float) -> None:
        old = rows[y][x * 3 : x * 3 + 3]
        rows[y][x * 3 : x * 3 + 3] = (
            round(a + (b - a) * min(max(cover, 0), 1)) for a, b in zip(old, colour, strict=True)
        )

    for y in range(int(sun_y) - 32, int(sun_y) + 32):
        for x in range(int(sun_x) - 32, int(sun_x) + 32):
            blend(x, y, b"\xff\xfa\xeb", 30 - math.hypot(x - sun_x, y - sun_y))
    for ridge in range(4):
        colour = shade(hue + 24 - ridge * 10, 0.66 - ridge * 0.15)
        waves = [(size, chance.uniform(2.5, 4) * size, chance.uniform(0, math.tau)) for size in (17, 7, 2)]
        for x in range(width):
            top = 125 + ridge * 36 + sum(size * math.sin(x / length + start) for size, length, start in waves)
            blend(x, int(top), colour, 1 - top % 1)
            for row in rows[int(top) + 1 :]:
                row[x * 3 : x * 3 + 3] = colour
    return [f"A landscape for “{word}”. Another word paints another.", png([bytes(row) for row in rows])]


@server.tool(title="Convert a length", annotations=HARMLESS, structured_output=False)
def convert_length(
    amount: Annotated[float, Field(description="The length to convert.", ge=0, le=1e15, examples=[26.2])],
    unit: Annotated[Unit, Field(description="The unit it is in.")] = "mi",
    to: Annotated[Unit, Field(description="The unit you want.")] = "km",
) -> str:
    """Convert a length between metric and imperial units."""
    return f"{amount:,.10g} {unit} is {amount * METRES[unit] / METRES[to]:,.10g} {to}"


class Counting(BaseModel):
    """Which words count."""

    shortest: int = Field(1, ge=1, description="Leave out words with fewer letters than this.")
    match_case: bool = Field(False, description="Count “Cat” and “cat” apart.")


class WordCount(BaseModel):
    word: str
    count: int
    percent: float


class WordCounts(BaseModel):
    words: list[WordCount]


@server.tool(title="Count words", annotations=HARMLESS)
def count_words(
    text: Annotated[str, Field(description="The text to read.", examples=["to be or not to be"])],
    top: Annotated[int, Field(description="How many words to list.", ge=1, le=100)] = 10,
    ignore: Annotated[tuple[str, ...], Field(description="Words to leave out, in any case.")] = (),
    options: Counting = Counting(shortest=1, match_case=False),  # noqa: B008 (never changed)
) -> WordCounts:
    """List the most frequent words of a text as a table, with each one's share of the words counted."""
    ignored = {word.lower() for word in ignore}
    words = re.findall(r"\w+(?:['’]\w+)*", text if options.match_case else text.lower())
    counts = Counter(word for word in words if len(word) >= options.shortest and word.lower() not in ignored)
    if not counts:
        raise ToolError("There are no words to count. Give a longer text, or leave out fewer words.")
    share = 100 / counts.total()
    return WordCounts(
        words=[
            WordCount(word=word, count=count, percent=round(count * share, 1))
            for word, count in counts.most_common(top)
        ]
    )


@server.tool(title="Count down", annotations=HARMLESS, structured_output=False)
async def count_down(
    ctx: Context, seconds: Annotated[float, Field(description="How long to take.", gt=0, le=600)] = 5
) -> str:
    """Wait for a while and report progress on the way. Cancel the call to stop it early."""
    steps = math.ceil(seconds * 4)
    for step in range(steps):
        await ctx.report_progress(step, steps, f"{seconds * (steps - step) / steps:.1f} s to go")
        await anyio.sleep(seconds / steps)
    return f"Lift-off, after {seconds:g} s."


class Guest(BaseModel):
    name: str = Field(description="What to call you.", min_length=1)
    language: Literal["English", "French", "Japanese"] = Field("English", description="The language to greet you in.")


def ask_who() -> Elicit[Guest]:
    return Elicit("Who should be greeted?", Guest)


@server.tool(title="Greet me", annotations=HARMLESS, structured_output=False)
def greet_me(answer: Annotated[ElicitationResult[Guest], Resolve(ask_who)]) -> str:
    """Ask for your name in the middle of the call (elicitation), then greet you."""
    if not isinstance(answer, AcceptedElicitation):
        return "Hello, stranger!"
    greetings = {"English": "Hello, {}!", "French": "Bonjour, {} !", "Japanese": "こんにちは、{}さん！"}
    return greetings[answer.data.language].format(answer.data.name)


@server.resource("example://guide", title="Guide", mime_type="text/markdown")
async def guide() -> str:
    """What there is to try on this server."""
    tools = (f"- **{tool.name}**: {tool.description}" for tool in await server.list_tools())
    return "\n".join(("# The example server", "", *tools))


@server.resource("example://palettes/{colour}", title="Palette", mime_type="application/json")
def palette(colour: str) -> list[str]:
    """Five shades of a colour such as teal, from light to dark."""
    if colour not in HUES:
        raise ResourceNotFoundError(f"There is no palette for “{colour}”. Try one of: {', '.join(HUES)}.")
    return [f"#{shade(HUES[colour], lightness).hex()}" for lightness in (0.9, 0.7, 0.5, 0.35, 0.2)]


@server.prompt(title="Write a haiku")
def haiku(
    subject: Annotated[str, Field(description="What the poem is about.")],
    colour: Annotated[str, Field(description="A colour to mention.")] = "blue",
) -> str:
    """Ask a model for a haiku."""
    return f"Write a haiku about {subject} that mentions the colour {colour}."


@server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
async def complete(_reference: object, argument: CompletionArgument, _context: object) -> Completion:
    choices = HUES if argument.name == "colour" else ()
    return Completion(values=[choice for choice in choices if choice.startswith(argument.value.lower())])


if __name__ == "__main__":
    server.run()
