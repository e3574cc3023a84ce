"""What every program of the bundle does first, so that the rest of MCP Desk need not know of PyInstaller."""

import os
import sys

RUNS_SCRIPTS = "MCP_DESK_RUNS_SCRIPTS"
"""Set for a toolbox and what it starts. Otherwise a script that is dropped on the app's icon would be run."""


def begin() -> None:
    """Does not return if the arguments are Python's."""
    _restore_environment()
    first = sys.argv[1] if len(sys.argv) > 1 else ""
    if first == "--multiprocessing-fork":
        from multiprocessing.spawn import freeze_support

        freeze_support()
    is_option = first.startswith("-") and not first.startswith(("--", "-h"))
    if is_option or (RUNS_SCRIPTS in os.environ and first.endswith(".py")):
        _be_python(sys.argv[1:])
        sys.exit()


def _restore_environment() -> None:
    """Servers, editors and browsers get what we were given, and do not load the bundle's libraries."""
    given = {name: value for name, value in vars(sys).pop("given_environment").items() if not name.startswith("_PYI_")}
    if sys.platform == "linux":  # the loader has read it already, so our own libraries are still found
        given.pop("LD_LIBRARY_PATH", None)
        if (original := given.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
            given["LD_LIBRARY_PATH"] = original
    elif sys.platform == "win32":
        import ctypes

        os.add_dll_directory(vars(sys)["_MEIPASS"])  # unlike the bootloader's way, this one is not inherited
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    for name in os.environ.keys() - given.keys():
        del os.environ[name]
    os.environ.update(given)


def _be_python(words: list[str]) -> None:
    """Enough of Python's command line for those who start `sys.executable`: MCP Desk, pip, and toolboxes."""
    import runpy
    from getopt import GetoptError, getopt
    from importlib.util import find_spec
    from types import ModuleType

    # What follows the value of -c or -m is the program's own.
    last = next((at + 2 for at, word in enumerate(words) if word.startswith("-") and word.endswith(("c", "m"))), None)
    try:
        found, rest = getopt(words[:last], "BEIOPSsuW:X:c:m:")
    except GetoptError:
        return _refuse(words[0])
    options, rest = dict(found), [*rest, *(words[last:] if last else ())]
    if options.get("-X") == "utf8":
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    if not options.keys() & {"-E", "-I"}:  # pip gives a package's build its tools in this way
        sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        if find_spec("sitecustomize"):
            runpy.run_module("sitecustomize")
    script = "" if options.keys() & {"-c", "-m"} or not rest else rest[0]
    if not options.keys() & {"-P", "-I"}:
        sys.path.insert(0, os.path.dirname(os.path.abspath(script)) if script else "")  # noqa: PTH100, PTH120
    if script:
        sys.argv = rest
        runpy.run_path(script, run_name="__main__")
    elif "-m" in options:
        sys.argv = ["-m", *rest]
        runpy.run_module(options["-m"], run_name="__main__", alter_sys=True)
    elif "-c" in options:
        sys.argv, main = ["-c", *rest], ModuleType("__main__")
        sys.modules["__main__"] = main
        exec(options["-c"], vars(main))
    else:
        _refuse(words[0])
    return None


def _refuse(option: str) -> None:
    print(f"There is no option {option}. Try --help.", file=sys.stderr)
    sys.exit(2)
