"""A server's questions, and its sign-in, at a terminal. With nobody there to ask, they are declined."""

import asyncio
import sys

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.base.threads import in_thread
from mcp_desk.cli.output import say
from mcp_desk.client.questions import Question
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.content import as_text
lazy from mcp_desk.client.oauth.sign_in import SignIn
lazy from mcp_desk.forms.arguments import parse_arguments
lazy from mcp_desk.forms.validate import problems
lazy from mcp_desk.forms.values import brief


def answer_on_terminal(connection: Connection) -> None:
    seen: set[Question] = set()
    one_at_a_time = asyncio.Lock()

    async def answer(question: Question) -> None:
        async with one_at_a_time:
            try:
                await _ask(connection, question)
            except UsageError as error:
                say(error.message)
                question.decline("cancel")
            except UnicodeError:
                say(f"What was typed is not {sys.stdin.encoding} text. Check the terminal's encoding.")
                question.decline("cancel")
            except EOFError:
                question.decline("cancel")

    def changed() -> None:
        for question in connection.questions.open:
            if question not in seen:
                seen.add(question)
                spawn(answer(question), "Asking the user")

    connection.questions.changed.listen(changed)
    if sign_in := connection.sign_in:
        sign_in.interactive = sys.stdin.isatty()
        print_address(sign_in)


def print_address(sign_in: SignIn) -> None:
    """Each time the browser is opened, in case it does not open or is the wrong one."""
    printed = ""

    def changed() -> None:
        nonlocal printed
        if sign_in.address not in ("", printed):
            printed = sign_in.address
            say(f"Sign in to {sign_in.server.name} in your browser. If it did not open, go to:\n{printed}")

    sign_in.changed.listen(changed)


async def _ask(connection: Connection, question: Question) -> None:
    server, mask = connection.server.name, connection.redactor.text
    if question.kind == "sampling":
        say(f"{server} asks for a model's reply to:\n{mask(as_text(question.params))}\n{question.limits}".rstrip())
    else:
        say(f"{server} asks: {question.message}")
    if question.kind == "url":
        address = question.address
        say("\n".join(filter(None, (address.text, address.host and f"Its host: {address.host}", address.warning))))
    if not sys.stdin.isatty():
        say("Declined, because there is no terminal to ask at.")
        question.decline()
    elif question.kind == "sampling":
        text = await _line("Type the reply, or nothing to decline:")
        question.reply(text) if text else question.decline()
    elif await _agrees("Answer?" if question.kind == "form" else "Will you open it?"):
        question.accept(await _fill(question.schema, question.defaults()) if question.kind == "form" else None)
    else:
        question.decline()


async def _agrees(prompt: str) -> bool:
    return (await _line(f"{prompt} [y/N]")).lower() in ("y", "yes")


async def _fill(schema: object, values: JsonObject) -> JsonObject:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for name, field in properties.items() if isinstance(properties, dict) else ():
        about = f" ({field['description']})" if isinstance(field, dict) and "description" in field else ""
        default = f" [{brief(values[name])}]" if name in values else ""
        others = {key: value for key, value in values.items() if key != name}
        while True:
            typed = await _line(f"{name}{about}{default}:")
            try:
                tried = parse_arguments(schema, [f"{name}={typed}"], others) if typed else values
            except UsageError as error:
                say(error.message)
                continue
            if not (wrong := [str(problem) for problem in problems(schema, tried) if problem.path[:1] == (name,)]):
                values = tried
                break
            say("\n".join(wrong))
    return values


async def _line(prompt: str) -> str:
    """Read in a daemon thread: the pool's threads would keep the program from ending on Ctrl+C."""
    say(prompt)
    if not (line := await asyncio.wrap_future(in_thread(sys.stdin.readline))):
        raise EOFError
    return line.removesuffix("\n")
