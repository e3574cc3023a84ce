import math
import random
from typing import Annotated

from _colours import png, shade
from pydantic import Field

from mcp_desk.toolbox import Image, tool


@tool(title="Paint a landscape", read_only=True, open_world=False)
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
