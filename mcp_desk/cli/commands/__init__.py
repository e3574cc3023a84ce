"""One module for each command, imported only when that command is run.

A module has `arguments(parser)` and `run(desk, options)`, which returns the exit code.
"""

GROUPS = {
    "Your servers": {
        "open": "Open the window, start a server and show its tools",
        "list": "List the library's servers and those found in hosts",
        "add": "Add a server to the library",
        "import": "Add servers from a snippet, link, server.json or .mcpb bundle",
        "discover": "Search the MCP Registry, and add a server from it",
        "export": "Print a server as a snippet or link, without its secrets",
        "remove": "Remove a server from the library",
    },
    "Use a server": {
        "tools": "List a server's tools",
        "call": "Call a tool",
        "resources": "List a server's resources and templates",
        "read": "Read a resource",
        "prompts": "List a server's prompts",
        "prompt": "Get a prompt's messages",
        "login": "Sign in to a remote server",
        "logout": "Sign out of a remote server",
    },
    "Hosts, such as Claude Desktop and Cursor": {
        "hosts": "List the hosts, their files and their servers",
        "register": "Register a server in a host",
        "unregister": "Take a server out of a host",
        "undo": "Undo the last change to a host's file",
        "restore": "Put back the servers that have vanished from a host's file",
        "bridge": "Serve a remote server on stdio, for a host",
    },
    "Find a fault": {
        "doctor": "Say why a server fails in a host, and fix it",
        "watch": "Record what a host and a server say to each other",
        "unwatch": "Put a watched server's entry back as it was",
        "logs": "Show recorded traffic",
        "restart": "Restart a watched server under its running hosts",
    },
    "Write a server": {
        "new": "Make a toolbox, and add it to the library",
        "serve": "Serve the Python files of a folder as tools, on stdio",
        "check": "Check whether hosts accept a server's tools, and their cost",
        "test": "Run a file of saved calls",
    },
    "MCP Desk itself": {
        "settings": "Show or change MCP Desk's settings",
        "secrets": "List what is in the keychain, and delete what nothing needs",
        "completion": "Print a shell's completion script",
        "desktop": "Add MCP Desk to the desktop's list of apps, or take it off",
        "diagnostics": "Print what a bug report needs, without secrets",
        "detach": "Take the launcher out of every host, before you uninstall",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
