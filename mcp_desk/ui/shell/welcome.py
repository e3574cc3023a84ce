"""What the window shows while there is no server."""

from typing import TYPE_CHECKING

from mcp_desk.ui.kit.notices import EmptyState

if TYPE_CHECKING:
    from mcp_desk.ui.window import Window


def welcome(window: "Window") -> EmptyState:
    return EmptyState(
        "server",
        "No servers yet",
        "Paste or drop what a server’s README gives you, or try the example, which needs nothing installed.\n"
        "For tools of your own, make a toolbox: a folder of Python files.",
        ("Start the example", window.start_example),
        ("Add a server", window.add_server),
        ("Discover", window.discover),
        ("New toolbox", window.new_toolbox),
        ("Add folder", window.add_folder),
    )
