"""What the conformance suite runs: MCP Desk's own connection, used as a person would use it.

python -m tests.conformance.client URL
"""

import asyncio
import json
import os
import sys
import tempfile

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError
from mcp_desk.client.calls import start_call
from mcp_desk.client.offers import SHELVES
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server

EXAMPLES = {"string": "test", "number": 2, "integer": 2, "boolean": True}


def examples(offer):
    properties = offer.schema.get("properties", {}) if isinstance(offer.schema, dict) else {}
    return {name: EXAMPLES[each["type"]] for name, each in properties.items() if each.get("type") in EXAMPLES}


def accept_questions(connection):
    """With the form's defaults, as a press on Accept does."""
    for question in connection.questions.open:
        question.accept(question.defaults())


async def use_everything(connection, context):
    connection.questions.changed.listen(lambda: accept_questions(connection))
    connection.start()
    try:
        await connection.session()
        for shelf in SHELVES:
            listing = await connection.catalog.load(shelf)
            uses = [(offer, examples(offer)) for offer in listing.offers]
            if shelf == "tools" and "toolCalls" in context:
                uses = [(listing.named(each["name"], "tool"), each["arguments"]) for each in context["toolCalls"]]
            for offer, arguments in uses:
                call = start_call(connection, offer, arguments)
                await call.task
                print(offer.name, call.outcome.value, call.error or "")
    finally:
        await connection.stop()


def main():
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    with tempfile.TemporaryDirectory() as home:
        os.environ["MCP_DESK_HOME"] = home
        dirs = Dirs.of_this_machine()
        server = Server("conformance", transport="http", url=sys.argv[-1])
        if scenario.startswith("auth/"):
            from tests.conformance.authorizing import prepare

            server = prepare(server, dirs, scenario, context)
        with Desk(dirs) as desk:
            try:
                asyncio.run(use_everything(desk.connect(server), context))
            except DeskError as error:
                sys.exit(f"{error.message}\n{error.detail}")


if __name__ == "__main__":
    main()
