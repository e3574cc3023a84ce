from typing import Annotated, Literal

from mcp.server.mcpserver import AcceptedElicitation, Elicit, ElicitationResult, Resolve
from pydantic import BaseModel, Field

from mcp_desk.toolbox import tool


class Guest(BaseModel):
    name: str = Field(description="What to call you.", min_length=1)
    language: Literal["English", "French", "Japanese"] = Field("English", description="The language to greet you in.")


def ask_who() -> Elicit[Guest]:
    return Elicit("Who should be greeted?", Guest)


@tool(title="Greet me", read_only=True, open_world=False)
def greet_me(answer: Annotated[ElicitationResult[Guest], Resolve(ask_who)]) -> str:
    """Ask for your name in the middle of the call (elicitation), then greet you."""
    if not isinstance(answer, AcceptedElicitation):
        return "Hello, stranger!"
    greetings = {"English": "Hello, {}!", "French": "Bonjour, {} !", "Japanese": "こんにちは、{}さん！"}
    return greetings[answer.data.language].format(answer.data.name)
