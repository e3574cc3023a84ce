from pathlib import Path
from typing import Annotated

from _colours import HUES, shade
from mcp.server.mcpserver.exceptions import ResourceNotFoundError
from pydantic import Field

from mcp_desk.toolbox import prompt, resource


@resource("example://guide", title="Guide", mime_type="text/markdown")
def guide() -> str:
    """What there is to try on this server."""
    return Path(__file__).with_name("README.md").read_text(encoding="utf-8")


@resource("example://palettes/{colour}", title="Palette", mime_type="application/json", complete={"colour": list(HUES)})
def palette(colour: str) -> list[str]:
    """Five shades of a colour such as teal, from light to dark."""
    if colour not in HUES:
        raise ResourceNotFoundError(f"There is no palette for “{colour}”. Try one of: {', '.join(HUES)}.")
    return [f"#{shade(HUES[colour], lightness).hex()}" for lightness in (0.9, 0.7, 0.5, 0.35, 0.2)]


@prompt(title="Write a haiku", complete={"colour": list(HUES)})
def haiku(
    subject: Annotated[str, Field(description="What the poem is about.")],
    colour: Annotated[str, Field(description="A colour to mention.")] = "blue",
) -> str:
    """Ask a model for a haiku."""
    return f"Write a haiku about {subject} that mentions the colour {colour}."
