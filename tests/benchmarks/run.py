"""Times MCP Desk and the official MCP Inspector on the same work, and prints a Markdown table of medians.

Linux only. The Inspector's side needs Node 26 on the PATH, Chromium (CHROMIUM, or /usr/bin/chromium),
unshare and ip, and in a scratch folder:

    npm install --ignore-scripts @modelcontextprotocol/inspector@2.19.0 playwright-core

The exit code is 1 if a target is not met or one of MCP Desk's samples fails.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from statistics import median

import samples
from workloads import WORKLOADS

LONGEST_FREEZE_MS = 100
HEADINGS = ("Workload", "Work", "MCP Desk", "Compared with", "Ratio", "Target", "Met", "Longest freeze")


def read_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"{', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--inspector", metavar="NODE_MODULES", type=_folder, help="without it, only MCP Desk is timed")
    parser.add_argument("--runs", metavar="N", type=int, default=5, help="samples of each program (default: 5)")
    parser.add_argument("--schemas", metavar="FOLDER", type=_folder, help='for `forms`: JSON files of {"tools": [...]}')
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.workloads if name not in WORKLOADS]:
        parser.error(f"there is no workload {unknown[0]}; choose from {', '.join(WORKLOADS)}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if "forms" in options.workloads and not options.schemas:
        parser.error("`forms` needs --schemas")
    if options.inspector and not (options.inspector / samples.INSPECTOR).is_dir():
        parser.error(f"{options.inspector} does not hold {samples.INSPECTOR}")
    if options.inspector and (missing := [name for name in ("node", "unshare", "ip") if not shutil.which(name)]):
        parser.error(f"--inspector needs {' and '.join(missing)} on the PATH")
    options.workloads = options.workloads or [name for name in WORKLOADS if name != "forms" or options.schemas]
    return options


def _folder(text):
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def measure(name, options):
    """Each sampler's samples. The programs take turns, so that a change in the machine's load meets both."""
    taken = {}
    for row in WORKLOADS[name]:
        taken[row.sampler] = []
        if row.peer and (options.inspector or not row.peer.is_inspector):
            taken[row.peer.sampler] = []
    for run in range(options.runs):
        print(f"{name}: run {run + 1} of {options.runs}", file=sys.stderr)
        for sampler, own in taken.items():
            own.append(samples.take(sampler, options))
            if "error" in own[-1]:
                print(f"  a sample failed: {own[-1]['error']}", file=sys.stderr)
    return taken


def amount(value, unit):
    return f"{value:,.{1 if value < 20 else 0}f} {unit}".strip()


def summary(taken, figure, unit):
    """The median of the samples that have the figure, and that in words."""
    values = [sample[figure] for sample in taken if figure in sample and "error" not in sample]
    failed = f"failed in {len(taken) - len(values)} of {len(taken)}"
    if not values:
        return None, failed
    return median(values), amount(median(values), unit) + (f" ({failed})" if len(values) < len(taken) else "")


def judge(row, taken):
    """The row's cells, and whether it misses anything."""
    ours = taken[row.sampler]
    figure, our_words = summary(ours, row.figure, row.unit)
    peer, peer_words = None, ""
    if row.peer and row.peer.sampler in taken:
        peer, peer_words = summary(taken[row.peer.sampler], row.peer.figure, row.unit)
        peer_words = f"{row.peer.name}: {peer_words}"
    ratio = figure / peer if figure and peer and not row.every else None
    if row.ratio:
        target, met = f"at most {row.ratio}x", ratio <= row.ratio if ratio else None
    elif row.under:
        target, met = f"under {row.under} {row.unit}", figure is not None and figure < row.under
    elif row.every:
        target, met = "all", all(sample.get(row.figure) == row.every for sample in ours)
    else:
        target, met = "works", True
    if any("error" in sample for sample in ours):
        met = False
    freeze = max((sample[row.freeze] for sample in ours if row.freeze in sample), default=0)
    frozen = freeze > LONGEST_FREEZE_MS
    notes = sorted({sample["note"] for sample in ours if "note" in sample and row.figure == "ms"})
    cells = (
        row.title + (f" ({'; '.join(notes)})" if notes else ""),
        our_words,
        peer_words,
        f"{ratio:.{3 if ratio < 0.1 else 2}f}x" if ratio else "",
        target,
        {True: "met", False: "**not met**", None: "not compared"}[met],
        (amount(freeze, "ms") if freeze else "") + (f" (**over {LONGEST_FREEZE_MS}**)" if frozen else ""),
    )
    return cells, met is False or frozen


def setting(options, screen, load):
    processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    lines = [
        f"Medians of {options.runs}. A freeze is a gap between ticks of a 10 ms timer in MCP Desk's window, "
        "until 1 s after the outcome; the longest of all runs is shown.",
        f"{processor[1] if processor else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}; load {load:.1f} before the run.",
        f"MCP Desk {version('mcp-desk')} on {screen}, Python {platform.python_version()}, "
        f"PySide6 {version('PySide6-Essentials')}, mcp {version('mcp')}.",
    ]
    if options.inspector:
        package = json.loads((options.inspector / samples.INSPECTOR / "package.json").read_bytes())
        node, browser = (
            re.search(r"\d[\d.]+", subprocess.run([program, "--version"], capture_output=True, text=True).stdout)[0]
            for program in ("node", os.environ.get("CHROMIUM", "/usr/bin/chromium"))
        )
        lines.append(
            f"Inspector {package['version']} on Node {node} and headless Chromium {browser}; "
            "its `start` and `memory` include the browser."
        )
    return "\n".join(lines)


def main():
    options, load, missed = read_options(), os.getloadavg()[0], False
    lines = [HEADINGS, ["---"] * len(HEADINGS)]
    with samples.display() as screen:
        about = setting(options, screen, load)
        for name in options.workloads:
            taken = measure(name, options)
            for row in WORKLOADS[name]:
                cells, miss = judge(row, taken)
                lines.append((f"`{name}`", *cells))
                missed |= miss
    print(*(f"| {' | '.join(cells)} |" for cells in lines), "", about, sep="\n")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
