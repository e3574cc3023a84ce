"""One text to many numbers, with an outcome for each."""

import asyncio
from typing import Annotated, Literal

from _channels import ChannelName, Message, Text
from _client import SENDS, UnknownOutcomeError
from _numbers import Number, e164
from pydantic import BaseModel, Field

from mcp_desk.toolbox import Context, ToolError, tool


class Outcome(BaseModel):
    number: str = Field(description="The number as it was given.")
    status: Literal["accepted", "failed", "unknown", "duplicate"] = Field(
        description="accepted: Vonage took it. failed: not sent. unknown: it may have been sent, so do not repeat it. "
        "duplicate: skipped, because the same number is earlier in the list."
    )
    message_uuid: str | None = Field(None, description="Vonage's ID for an accepted message.")
    error: str | None = Field(None, description="Why the status is failed or unknown.")


class Report(BaseModel):
    accepted: int = Field(description="How many messages Vonage accepted. That is not proof of delivery.")
    outcomes: list[Outcome] = Field(description="One for each number, in the order given.")


@tool(name="send-batch", title="Send a text to many numbers", **SENDS)
async def send_batch(
    numbers: Annotated[list[Number], Field(min_length=1, max_length=100, description="Up to 100 recipients.")],
    message: Text,
    context: Context,
    channel: Annotated[ChannelName, Field(description="The channel to send on.")] = "sms",
) -> Report:
    """Send the same text once to each number, and report on each. Repeat a call only with the numbers that failed."""
    # The SDK blocks, so it runs in a thread. One number at a time: cancelling then stops all that have not begun.
    prepared = await asyncio.to_thread(Message, message, channel)
    tried: set[str] = set()
    outcomes = []
    for number in numbers:
        outcomes.append(await asyncio.to_thread(_send_once, prepared, number, tried))
        await context.report_progress(len(outcomes), len(numbers))
    return Report(accepted=sum(outcome.status == "accepted" for outcome in outcomes), outcomes=outcomes)


def _send_once(message: Message, number: str, tried: set[str]) -> Outcome:
    try:
        recipient = e164(number)
        if recipient in tried:
            return Outcome(number=number, status="duplicate")
        tried.add(recipient)
        return Outcome(number=number, status="accepted", message_uuid=message.send(recipient).message_uuid)
    except UnknownOutcomeError as error:
        return Outcome(number=number, status="unknown", error=str(error))
    except ToolError as error:
        return Outcome(number=number, status="failed", error=str(error))
