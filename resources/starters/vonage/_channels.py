"""The table of channels, and the one way that every tool sends a text."""

from dataclasses import dataclass
from typing import Annotated, Literal

from _client import connect, plain_errors
from _numbers import e164
from pydantic import BaseModel, Field
from vonage_messages import RcsText, Sms, WhatsappText

from mcp_desk.toolbox import ToolError


@dataclass(frozen=True)
class Channel:
    label: str
    model: type[Sms | WhatsappText | RcsText]
    sender: str  # the variable that says who the message is from
    longest: int


ChannelName = Literal["sms", "whatsapp", "rcs"]
CHANNELS: dict[ChannelName, Channel] = {
    "sms": Channel("SMS", Sms, "VONAGE_SMS_SENDER", 3200),
    "whatsapp": Channel("WhatsApp", WhatsappText, "VONAGE_WHATSAPP_NUMBER", 4096),
    "rcs": Channel("RCS", RcsText, "VONAGE_RCS_SENDER_ID", 3072),
}

Text = Annotated[str, Field(min_length=1, description="The text to send, exactly as the recipient will read it.")]


class Accepted(BaseModel):
    """Vonage has accepted the message. That is not proof of delivery."""

    to: str = Field(description="The recipient in E.164.")
    message_uuid: str = Field(description="Vonage's ID for the message, as in its logs and status webhooks.")
    workflow_id: str | None = Field(description="Vonage's ID for the message and its failover, if it has one.")


class Message:
    """A text for one channel, and for the channels to fall back on. Making one checks all but the recipient."""

    def __init__(self, text: str, *channels: ChannelName) -> None:
        self._text = text
        self._channels = [CHANNELS[name] for name in channels]
        self._vonage, self._senders = connect(*(channel.sender for channel in self._channels))
        if not text.strip():
            raise ToolError("The message is blank. Give some text to send.")
        for channel in self._channels:
            if len(text) > channel.longest:
                raise ToolError(f"{channel.label} takes {channel.longest} characters, not {len(text)}. Shorten it.")

    def send(self, to: str) -> Accepted:
        number = e164(to)
        first, *failover = (
            channel.model(to=number.removeprefix("+"), from_=self._senders[channel.sender], text=self._text)
            for channel in self._channels
        )
        with plain_errors():
            # One request: Vonage itself falls back, since only it learns that a channel has rejected the message.
            reply = self._vonage.messages.send(first, failover) if failover else self._vonage.messages.send(first)
        return Accepted(to=number, message_uuid=reply.message_uuid, workflow_id=reply.workflow_id)
