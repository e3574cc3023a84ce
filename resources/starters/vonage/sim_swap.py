"""Whether a number has moved to another SIM, from Vonage's Identity Insights API."""

from datetime import datetime

from _client import connect, plain_errors
from _numbers import Number, e164
from pydantic import BaseModel, Field
from vonage_identity_insights import IdentityInsightsRequest, InsightsRequest, SimSwapInsight

from mcp_desk.toolbox import ToolError, tool

HOURS = 240


class SimSwap(BaseModel):
    number: str = Field(description="The number in E.164.")
    swapped: bool = Field(description=f"Whether the SIM changed in the last {HOURS} hours.")
    latest_swap_at: datetime | None = Field(description="When the SIM last changed, if the operator says.")


@tool(name="check-sim-swap", title="Check for a SIM swap", read_only=True, open_world=True)
def check_sim_swap(number: Number) -> SimSwap:
    """Check whether a number moved to another SIM in the last 240 hours, a sign of fraud. Each check is charged."""
    vonage, _ = connect(host="api-eu.vonage.com")  # this API has only regional hosts
    number = e164(number)
    request = IdentityInsightsRequest(
        phone_number=number.removeprefix("+"),
        purpose="FraudPreventionAndDetection",
        insights=InsightsRequest(sim_swap=SimSwapInsight(period=HOURS)),
    )
    with plain_errors():
        found = vonage.identity_insights.requests(request).insights.sim_swap
    # A network that cannot tell is a 200 too, and must never pass for "not swapped".
    if found is None or found.is_swapped is None:
        reason = f"{found.status.code}: {found.status.message or 'no details'}" if found else "no answer"
        raise ToolError(f"Vonage cannot tell whether {number} changed SIM ({reason}). Treat it as unchecked.")
    return SimSwap(number=number, swapped=found.is_swapped, latest_swap_at=found.latest_sim_swap_at)
