"""Proving that someone holds a phone: send a code, then check what they read back."""

from typing import Annotated, Literal

from _client import SENDS, RefusedError, connect, plain_errors
from _numbers import Number, e164
from pydantic import BaseModel, Field
from vonage_verify import SmsChannel, VerifyRequest, VoiceChannel

from mcp_desk.toolbox import ToolError, tool


class Started(BaseModel):
    to: str = Field(description="The recipient in E.164.")
    request_id: str = Field(description="Pass this to check-verification with the code.")


class Checked(BaseModel):
    verified: bool = Field(description="Whether the code was right. After a wrong one the person can try again.")


@tool(name="start-verification", title="Send a verification code", **SENDS)
def start_verification(
    to: Number,
    channel: Annotated[Literal["sms", "voice"], Field(description="Send the code by SMS or in a call.")] = "sms",
) -> Started:
    """Send a one-time code to a phone. Ask the person for the code, then call check-verification."""
    vonage, values = connect("VONAGE_BRAND")
    number = e164(to)
    step = {"sms": SmsChannel, "voice": VoiceChannel}[channel](to=number.removeprefix("+"))
    request = VerifyRequest(brand=values["VONAGE_BRAND"], workflow=[step])
    with plain_errors():
        reply = vonage.verify.start_verification(request)
    return Started(to=number, request_id=reply.request_id)


# Not read-only: a right code completes the verification, and a wrong one uses up a try.
@tool(
    name="check-verification",
    title="Check a verification code",
    read_only=False,
    destructive=False,
    idempotent=False,
    open_world=True,
)
def check_verification(
    # The pattern matters: the ID becomes part of a URL.
    request_id: Annotated[str, Field(pattern=r"^[0-9a-fA-F-]{32,36}$", description="From start-verification.")],
    code: Annotated[str, Field(pattern=r"^[0-9A-Za-z]{4,10}$", description="The code that the person received.")],
) -> Checked:
    """Check the code that a person received from start-verification. Three wrong codes end the verification."""
    vonage, _ = connect()
    try:
        with plain_errors():
            reply = vonage.verify.check_code(request_id, code)
    except RefusedError as error:
        if error.status == 400 and error.title == "Invalid Code":
            return Checked(verified=False)
        if error.status in (404, 410):
            raise ToolError(f"{error} To try again, call start-verification.") from None
        raise
    return Checked(verified=reply.status == "completed")
