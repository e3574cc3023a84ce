"""One text to one number. A send cannot be undone, and a second call sends and charges again."""

from _channels import Accepted, Message, Text
from _client import SENDS
from _numbers import Number

from mcp_desk.toolbox import tool


@tool(name="send-sms", title="Send an SMS", **SENDS)
def send_sms(to: Number, message: Text) -> Accepted:
    """Send an SMS to one phone number. Each call sends a new message and is charged."""
    return Message(message, "sms").send(to)


@tool(name="send-whatsapp", title="Send a WhatsApp text", **SENDS)
def send_whatsapp(to: Number, message: Text) -> Accepted:
    """Send a WhatsApp text to someone who wrote to you in the last 24 hours. Each call sends a new message."""
    return Message(message, "whatsapp").send(to)


@tool(name="send-whatsapp-with-sms-failover", title="Send a WhatsApp text, or else an SMS", **SENDS)
def send_whatsapp_with_sms_failover(to: Number, message: Text) -> Accepted:
    """Send a WhatsApp text, and the same text as an SMS if WhatsApp rejects it. Each call sends a new message."""
    return Message(message, "whatsapp", "sms").send(to)


@tool(name="send-rcs", title="Send an RCS text", **SENDS)
def send_rcs(to: Number, message: Text) -> Accepted:
    """Send an RCS text to a phone that supports RCS. Each call sends a new message and is charged."""
    return Message(message, "rcs").send(to)


@tool(name="send-rcs-with-sms-failover", title="Send an RCS text, or else an SMS", **SENDS)
def send_rcs_with_sms_failover(to: Number, message: Text) -> Accepted:
    """Send an RCS text, and the same text as an SMS if RCS rejects it. Each call sends a new message and is charged."""
    return Message(message, "rcs", "sms").send(to)
