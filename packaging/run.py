"""Run MCP Desk from a checkout, in an environment that is made on first use.

python3 packaging/run.py [ARGUMENT...]         mcp-desk; with no argument, the window
python3 packaging/run.py test [ARGUMENT...]    pytest, with no display
python3 packaging/run.py -- test FILE          mcp-desk's own `test`: a leading "--" hands all that follows to mcp-desk
"""

# This file runs before every start, so it does without pathlib and subprocess, which take longer to import than all
# else here. It also keeps to syntax that Python 3.6 reads, so that an old Python gets as far as the message.
# ruff: noqa: PTH110, PTH118, PTH120, PTH123

import os
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
VENV = os.path.join(ROOT, ".venv")
PYTHON = os.path.join(VENV, "Scripts", "python.exe") if os.name == "nt" else os.path.join(VENV, "bin", "python")


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 15):
        sys.exit(
            f"MCP Desk needs Python 3.15 or newer, and {sys.executable} is {sys.version.split()[0]}. "
            "Install one from https://www.python.org/downloads/ and run this command with it."
        )
    testing = arguments[:1] == ["test"]
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    if testing:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    steps = ["test" if testing else "app"]
    windowed = arguments[:1] in ([], ["open"]) and not {"-h", "--help"} & set(arguments)
    if sys.platform == "linux" and (testing or windowed):
        steps.append("qt-" + qt_platform())
    if not all(map(is_done, steps)):
        prepare(steps)
    if testing:
        os.chdir(ROOT)
        become([PYTHON, "-m", "pytest", "-n", "logical", "--maxprocesses", "8", *arguments[1:]])
    else:
        become([PYTHON, "-P", "-m", "mcp_desk", *arguments])  # -P: no imports from the user's current folder


def qt_platform() -> str:
    chosen = os.environ.get("QT_QPA_PLATFORM", "").split(";")[0].split(":")[0]
    if not (chosen or os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")):
        sys.exit("There is no display to open the window on. Run this on a desktop, or add --help for the commands.")
    return chosen or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")


def fingerprint() -> bytes:
    """What a finished step depends on: the checkout's place, the interpreter and the requirements."""
    with open(os.path.join(ROOT, "pyproject.toml"), "rb") as file:
        return os.fsencode(f"{ROOT}\n{os.path.realpath(PYTHON)}\n") + file.read()


def is_done(step: str) -> bool:
    try:
        with open(os.path.join(VENV, step + ".done"), "rb") as file:
            return file.read() == fingerprint() and os.path.exists(PYTHON)
    except OSError:
        return False


def prepare(steps: "list[str]") -> None:
    from pathlib import Path

    from environment import install, one_at_a_time
    from qt_libraries import provide_qt

    try:
        with one_at_a_time():
            for step in steps:
                if is_done(step):
                    continue
                if step.startswith("qt-"):
                    provide_qt(Path(PYTHON), step[3:])
                else:
                    install(Path(ROOT), Path(PYTHON), ".[test]" if step == "test" else ".")
                for finished in ("app", step):  # every step comes after or includes the app's own
                    Path(VENV, finished + ".done").write_bytes(fingerprint())
    except KeyboardInterrupt:
        sys.exit("\nThe set-up was interrupted. Run the same command to start it again.")
    except OSError as error:
        sys.exit(f"Could not set up {VENV}: {error}. Check its permissions and the free disk space.")


def become(command: "list[str]") -> None:
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows has no exec. The child gets Ctrl+C too, and decides when to end.
    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main(sys.argv[1:])
