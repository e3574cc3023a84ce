"""Stands in for Claude Desktop: reads its file once at launch, and saves its own copy over it on the way out.

Arguments: the config file, a file to log each launch in, and optionally "stubborn", for one that will not quit.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

config, log, *flags = sys.argv[1:]
try:
    memory = json.loads(Path(config).read_text(encoding="utf-8"))
except OSError, ValueError:
    memory = {}


def record(**event):
    with Path(log).open("a", encoding="utf-8") as file:
        file.write(json.dumps({"pid": os.getpid(), **event}) + "\n")


def leave(*_):
    if "stubborn" in flags:
        if sys.platform != "win32":
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # as Electron does
        return 0
    Path(config).write_text(json.dumps(memory | {"preferences": {"quit": True}}, indent=2), encoding="utf-8")
    os._exit(0)


if sys.platform == "win32":
    import win32con
    import win32gui

    kind = win32gui.WNDCLASS()
    kind.lpszClassName = "StandIn"
    kind.lpfnWndProc = {
        win32con.WM_CLOSE: lambda *_: 0,  # it only hides in the tray
        win32con.WM_QUERYENDSESSION: lambda *_: 1,
        win32con.WM_ENDSESSION: leave,
    }
    reachable = win32gui.CreateWindow(win32gui.RegisterClass(kind), "Stand-in", 0, 0, 0, 10, 10, 0, 0, 0, None)
else:
    signal.signal(signal.SIGTERM, leave)
    reachable = True
record(servers=list(memory.get("mcpServers", {})), reachable=bool(reachable))
for _ in range(6000):  # it never outlives a test by much
    time.sleep(0.01)
    if sys.platform == "win32":
        win32gui.PumpWaitingMessages()
