"""A small server on the standard library, in either era, that misbehaves as its arguments say.

quirky.py [stateless] [QUIRK...]
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time

QUIRKS = set(sys.argv[1:])
STATELESS = "stateless" in QUIRKS
WRITING = threading.Lock()
ANSWERS = queue.Queue()
TASK = {"taskId": "t1", "status": "working", "pollIntervalMs": 20, "pollInterval": 20}
STATE = {"polls": 0, "extra tools": [], "listeners": [], "name": None}


def write(data):
    with WRITING:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}).encode() + (b"\r\n" if "crlf" in QUIRKS else b"\n"))


def notify(method, **params):
    if STATELESS:
        for listener in STATE["listeners"]:
            send(method=method, params={"_meta": {"io.modelcontextprotocol/subscriptionId": listener}, **params})
    else:
        send(method=method, params=params)


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def tool(name, properties=None, **more):
    schema = {"type": "object", "properties": properties or {}, "required": list(properties or {})[:1]}
    return {"name": name, "description": f"The {name} tool.", "inputSchema": schema, **more}


def tools():
    listed = [
        tool("echo", {"text": {"type": "string"}, "times": {"type": "integer", "minimum": 1, "maximum": 5}}),
        tool("wire", {"value": {"type": "number"}}),
        tool("slow", {"seconds": {"type": "number"}, "progress": {"type": "boolean"}}),
        tool("big", {"megabytes": {"type": "integer"}}),
        tool("raw", {"line": {"type": "string"}}),
        tool("ask", {"method": {"type": "string"}, "params": {"type": "object"}}),
        tool("typed", {"value": {}}, outputSchema={"type": "object", "properties": {"n": {"type": "integer"}}}),
        tool("task", {"ask": {"type": "boolean"}}, execution={"taskSupport": "required"}),
        tool("wipe", annotations={"destructiveHint": True}),
        *(tool(name) for name in ("fail", "refuse", "die", "env", "grow", "touch", "stubborn-child")),
        *STATE["extra tools"],
    ]
    if "asks-freely" in QUIRKS:  # one sends any messages as the server's own, and one returns the next reply to them
        listed += [tool("shout", {"messages": {"type": "array"}}), tool("heard")]
    if "unruly" in QUIRKS:
        listed.append(tool("misbehave", {"how": {"type": "string"}, "count": {"type": "integer"}}))
    return [*listed, {"name": "no-schema"}, "nonsense"] if "flawed-tools" in QUIRKS else listed


def ask(request, method, params):
    """The user's answer. In the stateless era there is none until the request comes again."""
    if STATELESS:
        return request["params"].get("inputResponses", {}).get("q")
    send(id="question", method=method, params=params)
    reply = ANSWERS.get()
    return reply.get("result", reply)


NAME_FORM = {
    "message": "Who are you?",
    "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
}


def call(request, line):
    name, arguments = request["params"]["name"], request["params"].get("arguments", {})
    match name:
        case "echo":
            print("echoing", file=sys.stderr, flush=True)
            return text(str(arguments.get("text")) * arguments.get("times", 1))
        case "wire":
            return text(line.decode())
        case "slow":
            steps = round(arguments["seconds"] * 10)
            for step in range(steps):
                time.sleep(0.1)
                if arguments.get("progress"):
                    token = request["params"]["_meta"]["progressToken"]
                    note = {"progressToken": token, "progress": step + 1, "total": steps}
                    send(method="notifications/progress", params=note)
            return text("done")
        case "big":
            return text("x" * arguments["megabytes"] * 2**20)
        case "raw":
            return write(arguments["line"].replace("ID", str(request["id"])).encode("latin-1") + b"\n")
        case "ask":
            question = {"method": arguments["method"], "params": arguments.get("params", NAME_FORM)}
            if (answer := ask(request, **question)) is None:
                return {"resultType": "input_required", "inputRequests": {"q": question}, "requestState": "s"}
            return text(json.dumps(answer))
        case "typed":
            return text("typed", structuredContent={"n": arguments["value"]})
        case "task":
            STATE.update(polls=0, asks=arguments.get("ask"), request=request)
            return {"resultType": "task", **TASK} if STATELESS else {"task": TASK | request["params"]["task"]}
        case "fail":
            return text("It did not work", isError=True)
        case "die":
            print("fatal: out of cheese", os.environ.get("API_TOKEN", ""), file=sys.stderr, flush=True)
            os._exit(3)
        case "env":
            return text(json.dumps({"cwd": os.getcwd(), "argv": sys.argv[1:], "env": dict(os.environ)}))  # noqa: PTH109
        case "grow":
            STATE["extra tools"].append(tool("grown"))
            notify("notifications/tools/list_changed")
        case "touch":
            STATE["polls"] += 1
            notify("notifications/resources/updated", uri="note://first")
        case "stubborn-child":
            script = (
                "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(99)"
            )
            child = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True)
            child.stdout.readline()
            return text(str(child.pid))
        case "misbehave":
            return misbehave(request, **arguments)
        case "shout":
            for message in arguments["messages"]:
                send(**message)
        case "heard":
            return text(json.dumps(ANSWERS.get()))
        case "refuse":
            raise LookupError("Refused")
    return text(name)


def misbehave(request, how, count=0):
    match how:
        case "stderr-flood":
            sys.stderr.write("".join(f"line {number}\n" for number in range(count)))
        case "stderr-without-end":
            sys.stderr.write("x" * count)
        case "progress-flood":
            token = request["params"]["_meta"]["progressToken"]
            for step in range(count):
                send(method="notifications/progress", params={"progressToken": token, "progress": step + 1})
        case "answer-twice":
            send(id=request["id"], result=text("first"))
        case "half-a-reply":
            write(b'{"jsonrpc":"2.0","id":%d,"result":{"cont' % request["id"])
            os._exit(4)
        case "close-stdout":
            os.close(1)
            return None
        case "print-snowman":
            reply = {"jsonrpc": "2.0", "id": request["id"], "result": text("\u2603")}
            return print(json.dumps(reply, ensure_ascii=False), flush=True)
        case "daemon":  # in a session of its own, and its parent has gone
            sleeper = "[sys.executable, '-c', 'import time; time.sleep(99)'], start_new_session=True, stdout=-3"
            script = f"import subprocess, sys; print(subprocess.Popen({sleeper}).pid)"
            return text(subprocess.check_output([sys.executable, "-c", script], text=True).strip())
    sys.stderr.flush()
    return text("done")


def task_state():
    STATE["polls"] += 1
    if not STATELESS or STATE["polls"] < 3:
        return TASK | {"statusMessage": "halfway"}
    if STATE["asks"] and not STATE["name"] and not ("impatient" in QUIRKS and STATE["polls"] > 3):
        question = {"method": "elicitation/create", "params": NAME_FORM}
        return TASK | {"status": "input_required", "inputRequests": {"q": question}}
    return TASK | {"status": "completed", "result": text(f"finished for {STATE['name']}")}


def answer(request, line):
    params = request.get("params", {})
    changing = {"listChanged": True}
    capabilities = {"tools": changing, "resources": {"subscribe": True}, "prompts": {}, "completions": {}}
    match request["method"]:
        case "server/discover" if STATELESS:
            versions = {"supportedVersions": ["2026-07-28"], "ttlMs": 0, "cacheScope": "public"}
            return {"capabilities": capabilities, **versions}
        case "initialize" if not STATELESS:
            version = next((quirk for quirk in QUIRKS if quirk.startswith("20")), params["protocolVersion"])
            info = {"name": "quirky", "version": "1"}
            return {"protocolVersion": version, "capabilities": capabilities, "serverInfo": info}
        case "tools/list" if "endless-pages" in QUIRKS:
            return {"tools": tools()[:1], "nextCursor": "again"}
        case "tools/list" if "odd-pages" in QUIRKS:  # an empty page, an empty cursor, a number, and null at the end
            pages = {None: ([], ""), "": (tools()[:2], 0), 0: (tools()[2:4], "last"), "last": (tools()[4:6], None)}
            return dict(zip(("tools", "nextCursor"), pages[params.get("cursor")], strict=True))
        case "tools/list" if "empty-pages" in QUIRKS:
            return {"tools": [], "nextCursor": params.get("cursor", "") + "x"}
        case "tools/list" if "failing-page" in QUIRKS:
            return {"tools": "none"} if "cursor" in params else {"tools": tools()[:2], "nextCursor": "2"}
        case "tools/list":
            start, size = int(params.get("cursor", 0)), 2 if "pages" in QUIRKS else 99
            more = {"nextCursor": str(start + size)} if start + size < len(tools()) else {}
            return {"tools": tools()[start : start + size], **more}
        case "tools/call":
            return call(request, line)
        case "resources/list":
            return {"resources": [{"uri": "note://first", "name": "first", "mimeType": "text/plain"}]}
        case "resources/templates/list":
            return {"resourceTemplates": [{"uriTemplate": "note://{title}{?lang}", "name": "by-title"}]}
        case "resources/read" if params["uri"].startswith("contents:"):
            return {"contents": json.loads(params["uri"].removeprefix("contents:"))}
        case "resources/read":
            return {"contents": [{"uri": params["uri"], "text": f"{params['uri']} version {STATE['polls']}"}]}
        case "prompts/list":
            return {"prompts": [{"name": "greet", "arguments": [{"name": "who", "required": True}]}]}
        case "prompts/get":
            words = {"type": "text", "text": f"Greet {params['arguments']['who']}"}
            return {"messages": [{"role": "user", "content": words}]}
        case "completion/complete":
            return {"completion": {"values": [v for v in ("Ada", "Alan") if v.startswith(params["argument"]["value"])]}}
        case "subscriptions/listen":
            STATE["listeners"].append(request["id"])
            meta = {"io.modelcontextprotocol/subscriptionId": request["id"]}
            note = {"_meta": meta, "notifications": params["notifications"]}
            return send(method="notifications/subscriptions/acknowledged", params=note)
        case "tasks/get":
            return task_state()
        case "tasks/update":
            STATE["name"] = params["inputResponses"]["q"]["content"]["name"]
            return {}
        case "tasks/result":
            while STATE["polls"] < 2:
                time.sleep(0.01)
            name = STATE["asks"] and ask(STATE["request"], "elicitation/create", NAME_FORM)["content"]["name"]
            return text(f"finished for {name or None}")
        case "tasks/cancel" | "resources/subscribe" | "resources/unsubscribe":
            return {}
    raise LookupError("Method not found")


def serve(request, line):
    try:
        if (result := answer(request, line)) is not None:
            send(id=request["id"], result=({"resultType": "complete"} if STATELESS else {}) | result)
    except LookupError as error:
        send(id=request["id"], error={"code": -32601, "message": str(error)})


def main():
    if "banner" in QUIRKS:
        write(b"warming up\n")
    if "banner-without-newline" in QUIRKS:
        write(b"warming up")
    if "silent" in QUIRKS:
        time.sleep(99)
    if "downloads" in QUIRKS:
        print("Downloading", file=sys.stderr, flush=True)
        time.sleep(1.5)
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if f"dies-on:{message.get('method')}" in QUIRKS:
            print("last words", file=sys.stderr, flush=True)
            os._exit(5)
        if f"ignores:{message.get('method')}" in QUIRKS:
            continue
        if f"deaf-after:{message.get('method')}" in QUIRKS:
            serve(message, line)
            time.sleep(99)
        if message.get("method") == "server/discover" and "dies-on-probe" in QUIRKS:
            sys.exit(1)
        if message.get("method") == "server/discover" and "ignores-probe" in QUIRKS:
            continue
        if "method" not in message:
            ANSWERS.put(message)
        elif "id" in message:
            threading.Thread(target=serve, args=(message, line), daemon=True).start()
    if "lingers" in QUIRKS:
        time.sleep(99)
    if "saves-at-exit" in QUIRKS:
        time.sleep(0.5)
        os.mkdir("saved")  # noqa: PTH102
    if "never-exits" in QUIRKS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(99)
    os._exit(0)


main()
