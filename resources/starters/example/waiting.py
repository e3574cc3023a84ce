import math
from typing import Annotated

import anyio
from pydantic import Field

from mcp_desk.toolbox import Context, tool


@tool(title="Count down", read_only=True, open_world=False)
async def count_down(
    ctx: Context, seconds: Annotated[float, Field(description="How long to take.", gt=0, le=600)] = 5
) -> str:
    """Wait for a while and report progress on the way. Cancel the call to stop it early."""
    steps = math.ceil(seconds * 4)
    for step in range(steps):
        await ctx.report_progress(step, steps, f"{seconds * (steps - step) / steps:.1f} s to go")
        await anyio.sleep(seconds / steps)
    return f"Lift-off, after {seconds:g} s."
