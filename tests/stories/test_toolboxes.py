import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QFileDialog

from mcp_desk.base.errors import DeskError
from mcp_desk.toolbox.command import folders_of, toolbox_server
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.toolbox.editors import editor_command
from tests.stories.test_main_job import QUIRKY, claude_file, entries, write
from tests.support import posix_only


def tool(name):
    return f'from mcp_desk.toolbox import tool\n\n\n@tool\ndef {name}() -> str:\n    """Hi."""\n    return "{name}!"\n'


def program(folder, name, text=""):
    path = write(folder / name, text)
    path.chmod(0o755)
    return path


def shows(person, name):
    return any(each.isVisible() and each.accessibleName() == name for each in person.window.findChildren(Banner))


def chooses_folder(person, folder):
    dialog = next(each for each in person.window.findChildren(QFileDialog) if each.isVisible())
    dialog.fileSelected.emit(str(folder))
    dialog.close()
    person.window.activateWindow()


def chooses_from_folders(person, text):
    person.clicks("Folders")
    menu = QApplication.activePopupWidget()
    command = next(each for each in menu.actions() if each.text().startswith(text))
    menu.close()
    command.trigger()


def test_from_new_toolbox_to_two_hosts_in_four_clicks(person, dirs):
    hosts = [write(path, "{}") for path in (claude_file(dirs), dirs.home / ".cursor/mcp.json")]
    person.opens()
    person.clicks("New toolbox")
    assert person.unnamed_controls() == []
    person.clicks("Create")
    person.waits(lambda: person.rows("Tools"))
    person.clicks("Claude Desktop")
    person.reads("Notice", "claude_desktop_config.json")
    person.clicks("Cursor")
    person.reads("Notice", "mcp.json")

    person.sees(str(Path("~/Toolboxes/my-tools")))
    person.reads("Source file", ".py")
    assert person.unnamed_controls() == []
    bare = {name: os.environ[name] for name in ("HOME", "USERPROFILE", "SYSTEMROOT") if name in os.environ}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "host", "version": "1"}}
    for host in hosts:
        entry = entries(host)["my-tools"]
        command, env = [entry["command"], *entry["args"]], bare | entry.get("env", {})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, env=env, cwd=dirs.home.anchor, **pipes) as server:

            def send(**message):
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                return "id" in message and next(each for each in map(json.loads, server.stdout) if "id" in each)

            send(id=1, method="initialize", params=hello)
            send(method="notifications/initialized")
            listed = send(id=2, method="tools/list")["result"]["tools"]
        assert [each["name"] for each in listed] == person.rows("Tools")


def test_the_window_follows_a_file_that_is_saved_broken_mended_and_deleted(person, dirs):
    (folder := dirs.home / "my tools").mkdir()
    person.opens()
    person.clicks("Add folder")
    chooses_folder(person, folder)
    person.sees("No tools yet")
    assert person.rows("Servers") == ["my-tools"]

    file = write(folder / "greet.py", tool("greet"))
    write(folder / "more" / "wave.py", tool("wave"))
    person.waits(lambda: sorted(person.rows("Tools")) == ["greet", "wave"])
    person.picks("Tools", "wave")
    person.reads("Source file", str(Path("more/wave.py")))

    write(file, tool("greet") + "1 / 0\n")
    assert "ZeroDivisionError" in person.reads("Load problem", "greet.py, line 8")
    person.clicks("Call")
    person.reads("Result", "wave!")
    assert person.unnamed_controls() == []

    write(file, tool("hello"))
    person.waits(lambda: sorted(person.rows("Tools")) == ["hello", "wave"] and not shows(person, "Load problem"))
    file.unlink()
    person.waits(lambda: person.rows("Tools") == ["wave"])
    person.clicks("Rescan")
    person.reads("Notice", "Rescanned: 1 tool.")


def test_a_tool_is_broken_three_ways_and_gets_a_test_that_fails_until_it_is_mended(person, dirs, monkeypatch):
    opened = []

    async def editor(file, line, dirs):
        opened.append((file.name, line))

    def saves(body):
        catalog = person.window.server_page.connection.catalog
        before = catalog.listing("tools")
        write(folder / "mean.py", f"{head}def mean(total: float, count: int) -> float:\n    pass\n    {body}\n")
        person.waits(lambda: catalog.listing("tools") is not before)

    monkeypatch.setattr("mcp_desk.ui.toolbox.bar.open_in_editor", editor)
    head = 'from mcp_desk.toolbox import tool\n@tool(title="Arithmetic mean")\n'
    folder = write(dirs.home / "tools" / "greet.py", tool("greet")).parent
    person.starts(toolbox_server("mine", [folder], dirs))
    saves("return 'none'")
    person.picks("Tools", "mean")
    person.reads("Heading", "Arithmetic mean")
    person.types("total", "10")
    person.types("count", "0")
    person.presses("Ctrl+Return")
    assert "it is of type str" in person.reads("Result", "does not fit its return type")

    saves("return (total")
    person.reads("Load problem", "mean.py, line 5")
    person.reads("Form notice", "no longer lists this tool")
    assert person.rows("Tools") == ["greet"]
    person.presses("F8")
    person.waits(lambda: opened == [("mean.py", 5)])

    saves("return total / count")
    person.waits(lambda: not shows(person, "Form notice") and not shows(person, "Load problem"))
    assert QApplication.focusWidget() is person.finds("count")
    person.presses("Ctrl+Return")
    assert "at mean.py, line 5" in person.reads("Result", "ZeroDivisionError")
    person.presses("F4")
    person.waits(lambda: opened == [("mean.py", 5)] * 2)

    person.presses("Ctrl+S")
    person.reads("Tests notice", "expects the error")
    person.presses("Return")
    person.waits(lambda: person.rows("Tests") == ["mean works: 10, 0"])
    person.presses("Ctrl+Return")
    person.reads("Verdict", "Failed")
    saves("return total / count if count else 0")
    person.presses("Ctrl+Return")
    person.reads("Verdict", "Passed")


def test_a_renamed_tool_stays_chosen(person, dirs):
    files = [write(dirs.home / "tools" / f"{name}.py", tool(name)) for name in ("greet", "wave")]
    person.starts(toolbox_server("mine", [files[0].parent], dirs))
    person.picks("Tools", "wave")
    write(files[1], tool("nod"))
    person.reads("Heading", "nod")


def test_a_rescan_may_end_after_the_user_has_left(person, dirs):
    write(dirs.home / "tools" / "greet.py", tool("greet"))
    person.opens(toolbox_server("mine", [dirs.home / "tools"], dirs), QUIRKY)
    person.clicks("Rescan")
    person.reads("Source file", "greet.py")
    write(dirs.home / "tools" / "bad.py", "def (\n")
    person.finds("Rescan").click()
    person.window.show_server("quirky")
    person.reads("Notice", "Rescanned: 1 tool and 1 problem.")
    assert not shows(person, "Load problem")


def test_problems_are_gone_through_and_stay_with_their_toolbox(person, dirs):
    for name in "ab":
        write(dirs.home / "tools" / f"{name}.py", "def (\n")
    person.opens(toolbox_server("mine", [dirs.home / "tools"], dirs), QUIRKY)
    person.clicks("Rescan")
    person.sees("No tools have loaded")
    person.reads("Load problem", "a.py, line 1")
    person.clicks("Next (1 of 2)")
    person.reads("Load problem", "b.py, line 1")
    person.clicks("Dismiss")
    assert not shows(person, "Load problem")
    person.clicks("Load problems")
    person.picks("Servers", "quirky")
    assert not shows(person, "Load problem")
    person.picks("Servers", "mine")
    person.reads("Load problem", "a.py, line 1")


def test_a_folder_that_is_gone_is_named_without_a_line(person, dirs):
    (folder := dirs.home / "gone").mkdir()
    person.starts(toolbox_server("mine", [folder], dirs))
    folder.rmdir()
    person.reads("Load problem", "gone: ")


def test_folders_are_added_and_removed(person, dirs):
    first, second = (write(dirs.home / name / f"{name}.py", tool(name)).parent for name in ("one", "two"))
    person.starts(toolbox_server("mine", [first], dirs))
    chooses_from_folders(person, "Add folder")
    chooses_folder(person, dirs.home)
    person.reads("Notice", "holds only tools")
    chooses_from_folders(person, "Add folder")
    chooses_folder(person, second)
    person.waits(lambda: sorted(person.rows("Tools")) == ["one", "two"])
    chooses_from_folders(person, f"Stop scanning {dirs.short(first)}")
    person.waits(lambda: person.rows("Tools") == ["two"])
    assert folders_of(person.desk.server("mine"), dirs) == [second]
    assert (first / "one.py").exists()


def test_a_starter_points_out_its_variables_and_a_taken_name_writes_nothing(person, dirs, monkeypatch):
    readme = "# Texts\n\nSends texts.\n\n| `TEXTS_KEY` | Yes | Your key |\n| `TEXTS_FROM` | No | The sender |\n"
    write(dirs.home / "starters/texts/README.md", readme)
    write(dirs.home / "starters/texts/send.py", tool("send"))
    monkeypatch.setattr("mcp_desk.toolbox.starters.resource", dirs.home.joinpath)
    person.opens(QUIRKY)
    person.clicks("Add server")
    person.clicks("New toolbox")
    person.clicks("Cancel")
    person.reads("State", "Stopped")
    person.presses("Ctrl+Shift+N")
    person.picks("Starters", "Texts")
    person.reads("Required variables", "TEXTS_KEY: Your key")
    person.types("Name", "quirky")
    person.clicks("Create")
    person.reads("Toolbox problem", "exists already")
    assert not (dirs.home / "Toolboxes").exists()

    person.types("Name", "texts")
    assert person.finds("Folder").text().endswith("texts")
    person.clicks("Create")
    person.reads("Missing variables", "TEXTS_KEY has no value")
    person.clicks("Set in Setup")
    assert person.finds("Variable name").text() == "TEXTS_KEY"
    person.types("Variable value", "${HOME}")
    person.clicks("Save")
    person.reads("Server problem", "old settings")
    assert not shows(person, "Missing variables")


@posix_only
def test_open_in_editor_goes_to_the_line_and_show_folder_to_the_folder(person, dirs, monkeypatch):
    asked = dirs.home / "asked"
    monkeypatch.setenv("VISUAL", str(program(dirs.home / "my bin", "code", f'#!/bin/sh\necho "$@" >> "{asked}"\n')))
    file = write(dirs.home / "tools" / "greet.py", tool("greet"))
    person.starts(toolbox_server("mine", [file.parent], dirs))
    person.clicks("Open in editor")
    person.waits(lambda: asked.exists() and re.fullmatch(f"--goto {re.escape(str(file))}:[45]\n", asked.read_text()))

    class FileManager(QObject):
        shown = None

        @Slot(QUrl)
        def show(self, url):
            self.shown = Path(url.toLocalFile())

    QDesktopServices.setUrlHandler("file", manager := FileManager(), "show")
    try:
        person.clicks("Show folder")
    finally:
        QDesktopServices.unsetUrlHandler("file")
    assert manager.shown == file.parent

    write(file, "\n1 / 0\n")
    person.sees("No tools have loaded")
    person.clicks("Open in editor")
    person.waits(lambda: asked.read_text().endswith(f"{file}:2\n"))
    assert shows(person, "Load problem")


@pytest.mark.parametrize(
    ("visual", "installed", "name", "expected"),
    [
        ("subl -w", ["code", "subl"], "a.py", ["subl", "-w", "FILE:7"]),
        ("vim", ["vim", "cursor"], "a.py", ["cursor", "--goto", "FILE:7"]),
        ("explorer", ["explorer", "notepad"], "a.py", ["notepad", "FILE"]),
        ("missing", ["notepad"], "{a}.py", ["notepad", "FILE"]),
    ],
)
def test_which_editor_opens(dirs, visual, installed, name, expected):
    for each in installed:
        program(dirs.home / "bin", each + (".exe" if sys.platform == "win32" else ""))
    machine = replace(dirs, system="windows", env={"VISUAL": visual, "PATH": str(dirs.home / "bin")})
    command, *args = editor_command(file := dirs.home / name, 7, machine)
    assert [Path(command).stem, *(each.replace(str(file), "FILE") for each in args)] == expected


def test_a_batch_file_is_not_handed_a_name_that_cmd_would_misread(dirs):
    machine = replace(dirs, system="linux", env={"VISUAL": str(program(dirs.home, "code.cmd")), "PATH": ""})
    assert editor_command(dirs.home / "a.py", 1, machine)[1] == "--goto"
    with pytest.raises(DeskError, match="Set VISUAL"):
        editor_command(dirs.home / "a&b.py", 1, machine)
