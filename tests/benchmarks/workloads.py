"""The table of workloads. To add one, add its rows here, and a scenario if it uses the window."""

from collections.abc import Callable
from dataclasses import dataclass

from check import check_command, check_core
from commands import STEPS, large_home, slowest_help, usual_home
from discover import large_registry
from host_files import doctor_command, edit_large_file, examine_hosts, read_hosts
from odd_inputs import INPUTS, toured
from pasting import import_command
from relay import launcher
from samples import (
    command,
    import_sdk,
    inspector,
    inspector_command,
    window,
    window_flood,
    window_forms,
    window_with_servers,
)
from toolbox import toolbox
from traffic import million_messages


@dataclass(frozen=True)
class Peer:
    sampler: Callable
    figure: str = "ms"
    name: str = "Inspector"

    @property
    def is_inspector(self):
        return self.name.startswith("Inspector")


@dataclass(frozen=True)
class Row:
    """Rows that name the same sampler share its samples."""

    title: str
    sampler: Callable
    peer: Peer | None = None
    ratio: float | None = None
    """The target: at most this many times the peer's figure."""
    under: float | None = None
    every: int | None = None
    """The target: exactly this in every run."""
    figure: str = "ms"
    unit: str = "ms"
    freeze: str = "freeze"


_START = inspector("start")
_TOOLS, _THEIR_TOOLS = window("tools", 5000, "--tools", 5000, arguments=()), inspector("tools", TOOLS="5000")
_FLOOD, _THEIR_FLOOD = window_flood(20_000), inspector("flood", FLOOD="20000")
_CHECK_TAB = window("check-tab", 5000, "--tools", 5000)
_SUITES = window("suites", 1000)
# Each call's timer lasts as long as its limit, so that is compressed with the hour.
_HOUR = window_with_servers("hour", 3600, 1, autostart=True, call_limit=3)
_BIG_10 = window("big", 10)
_CROWD, _CYCLES = window_with_servers("crowd", 50, 50, autostart=True), window_with_servers("cycles", 500, 1)
_SDK = Peer(import_sdk, name="`import mcp`")
_LIST = ("tools", "--server", "stress"), ("--method", "tools/list"), "tool_00015"
_CALL = (
    ("call", "echo", "text=ping-end", "--server", "stress"),
    ("--method", "tools/call", "--tool-name", "echo", "--tool-arg", "text=ping-end"),
    "ping-end",
)


def _connecting(ours, theirs, expect):
    slow = Peer(inspector_command(*theirs, expect=expect, delay=0.5))
    return [
        Row(f"`{ours[0]}`, instant server", command(*ours, expect=expect), _SDK, 1.1),
        Row(f"`{ours[0]}`, server that takes 0.5 s to start", command(*ours, expect=expect, delay=0.5), slow, 1.0),
    ]


WORKLOADS = {
    "start": [Row("Launch to a live list of 20 tools", window("start", 20), Peer(_START, "tools_visible_ms"), 0.5)],
    "memory": [
        Row(
            "PSS 2 s later, servers left out",
            window("memory", 20),
            Peer(inspector("memory"), "total_mib"),
            0.3,
            figure="mib",
            unit="MiB",
        )
    ],
    "call": [Row("Click to result, median of 20", window("call", 20), Peer(inspector("call"), "median_ms"), 0.25)],
    "tools": [
        Row("Connect to a list of 5,000 tools", _TOOLS, Peer(_THEIR_TOOLS, "list_visible_ms"), 0.5),
        Row(
            "First key in its filter",
            _TOOLS,
            Peer(_THEIR_TOOLS, "first_key_ms"),
            0.1,
            figure="key_ms",
            freeze="key_freeze",
        ),
    ],
    "check-tab": [
        Row(title, _CHECK_TAB, under=under, figure=figure, freeze=f"{figure} freeze")
        for title, figure, under in (
            ("Opening Check on 5,000 tools that have all changed, to its findings", "ms", None),
            ("Turning to their cost", "cost", 100),
            ("Hiding one", "hide", 100),
            ("Turning to the changes", "changes", 100),
            ("Copying their documentation", "copy", None),
            ("Accepting the changes", "accept", None),
        )
    ],
    "suites": [
        Row(title, _SUITES, figure=figure, freeze=f"{figure} freeze")
        for title, figure in (
            ("Opening the Tests tab on 1,000 saved calls", "ms"),
            ("Typing a new name for one", "edit"),
            ("Running them all", "run"),
            ("Exporting them", "export"),
        )
    ]
    + [Row("`test` on that file, with the server's start", _SUITES, figure="command", freeze="")],
    "flood": [
        Row("A call that sends 20,000 notifications", _FLOOD, Peer(_THEIR_FLOOD, "result_ms"), 0.5),
        Row("Of those, kept", _FLOOD, Peer(_THEIR_FLOOD, "retained"), every=20_000, figure="kept", unit="", freeze=""),
    ],
    "traffic": [
        Row(title, million_messages, under=under, figure=figure, freeze=f"{figure} freeze")
        for title, figure, under in (
            ("Opening the page on 1,000,000 messages, to its newest rows", "open", 200),
            ("The same, until all are counted", "open all", None),
            ("Filtering by tool, until all matches are counted", "tool:t7", 100),
            ("By status", "status:error", 100),
            ("By latency", "slower:5s", 100),
            ("By method, 50,000 matches", "method:tools/*", 100),
            ("By host, 95,000 matches", "host:cursor", 100),
            ("By method, 900,000 matches, to the newest rows", "newest", 100),
            ("The same, until all are counted", "method:notifications/message", 100),
            ("The same, scrolling to the top at once, to the oldest row", "oldest", None),
            ("By host, 855,000 matches, until all are counted", "host:desk", 100),
            ("Searching for text that is in no message", "absent", 1000),
            ("Searching for text that is in most", "flood", 1000),
        )
    ]
    + [Row("Peak resident memory", million_messages, under=250, figure="mb", unit="MB", freeze="")],
    "big": [
        Row("A 1 MB result", window("big", 1), Peer(inspector("big", BIG_MB="1", LIMIT_S="90"), "result_ms"), 0.01),
        Row("A 10 MB result", _BIG_10, Peer(inspector("big", BIG_MB="10"), "result_ms")),
        Row("The same, against a launch", _BIG_10, Peer(_START, "tools_visible_ms", "Inspector's `start`"), 1.0),
        Row("A 100 MB result", window("big", 100)),
        Row("A 100 MB result on one line", window("big", 100, "--one-line")),
    ],
    "cli": [
        *_connecting(*_LIST),
        *_connecting(*_CALL),
        Row("`list`", command("list", expect="stress")),
        Row("`--help`", command("--help", expect="usage")),
    ],
    "commands": [
        *(Row(f"`{name}`, usual home", usual_home, under=100, figure=name, freeze="") for name in STEPS),
        Row("A command's `--help`, slowest", slowest_help, under=100, freeze=""),
        *(Row(f"`{name}`, large home", large_home, figure=name, freeze="") for name in STEPS),
    ],
    "crowd": [
        Row("Starting 50 servers with the window, to all their lists", _CROWD),
        Row(
            "Processor use at rest, servers left out", _CROWD, under=3, figure="percent", unit="% of a core", freeze=""
        ),
    ],
    "cycles": [
        Row(
            "Processes and descriptors left by 500 starts and stops",
            _CYCLES,
            under=1,
            figure="handles",
            unit="",
        ),
        Row("Threads that they add; a pool may gain a worker", _CYCLES, under=5, figure="threads", unit=""),
        Row("Memory that they add", _CYCLES, under=10, figure="mib", unit="MiB"),
    ],
    "hour": [
        Row("Memory that an hour of traffic and calls adds", _HOUR, under=5, figure="mib", unit="MiB"),
        Row("Rows in the panel by then", _HOUR, figure="rows", unit="", freeze=""),
    ],
    "pages": [
        Row(f"Slowest step with {title.format(size)}", toured(kind, size))
        for kind, (title, usual) in INPUTS.items()
        for size in (usual, usual * 10)
    ],
    "hosts": [
        Row("Reading all hosts, with 200 servers among them", read_hosts(200, each=False), under=100),
        Row("The same, with all 200 in every host", read_hosts(200, each=True)),
        Row("Click to notice, registering in a 10 MB `.claude.json`", edit_large_file, under=1000),
        Row("The same, unregistering", edit_large_file, under=1000, figure="remove_ms", freeze="remove_freeze"),
    ],
    "doctor": [
        Row("Examining all hosts, with 200 entries among them", examine_hosts(200), under=300),
        Row("`mcp-desk doctor`, with 10 entries", doctor_command(10), under=100, freeze=""),
    ],
    "discover": [
        Row(title, large_registry, figure=figure, freeze=f"{figure} freeze")
        for title, figure in (
            ("Opening Discover for the first time, to the first page of 20,000 servers on loopback", "first"),
            ("The same, until all are fetched", "fetch"),
            ("Opening it on those 20,000, from the disk", "open"),
            ("Scrolling through them, slowest of 100 jumps", "scroll"),
            ("A letter that all of them have", "letter"),
            ("A word that 4,000 have", "word"),
            ("Choosing another, to its form", "choose"),
        )
    ],
    "import": [
        Row("`mcp-desk import`, a snippet of one server", import_command(1), freeze=""),
        Row("The same, with 200 servers", import_command(200), freeze=""),
    ],
    "launcher": [
        Row("Added to a round trip, median of 2,000", launcher, under=150, figure="trip_us", unit="µs", freeze=""),
        Row("Added to a start, median of 9", launcher, under=60, freeze=""),
        Row("Resident memory after 20 calls", launcher, under=20, figure="mb", unit="MB", freeze=""),
        Row("The same, after 2,000 with no pause", launcher, under=20, figure="burst_mb", unit="MB", freeze=""),
    ],
    "toolbox": [
        Row("Launch to a list of 500 tool files, beyond the SDK's import", toolbox, under=1000, freeze=""),
        Row("Saving one of them, to the client being told", toolbox, under=1000, figure="reload_ms", freeze=""),
        Row("Files that this imports again", toolbox, every=1, figure="reloaded", unit="", freeze=""),
    ],
    "check": [
        Row("Findings, costs and 100 changes, for 5,000 different tools", check_core, under=2000),
        Row("`check` on them, with the server's start and the first baseline", check_command, freeze=""),
    ],
    "forms": [
        Row("Click on a tool to its form's first paint, slowest", window_forms, under=50),
        Row("The same, median", window_forms, figure="median_ms", freeze=""),
    ],
}
