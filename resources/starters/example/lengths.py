from typing import Annotated, Literal

from pydantic import Field

from mcp_desk.toolbox import tool

METRES = {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344}

Unit = Literal["mm", "cm", "m", "km", "in", "ft", "yd", "mi"]


@tool(title="Convert a length", read_only=True, open_world=False)
def convert_length(
    amount: Annotated[float, Field(description="The length to convert.", ge=0, le=1e15, examples=[26.2])],
    unit: Annotated[Unit, Field(description="The unit it is in.")] = "mi",
    to: Annotated[Unit, Field(description="The unit you want.")] = "km",
) -> str:
    """Convert a length between metric and imperial units."""
    return f"{amount:,.10g} {unit} is {amount * METRES[unit] / METRES[to]:,.10g} {to}"
