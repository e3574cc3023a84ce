"""One module for each command, imported only when that command is run.

A module has `arguments(parser)` and `run(desk, options)`, which returns the exit code.
"""

COMMANDS = {
    "open": "Open the window, start a server and show its tools",
    "list": "List the library's servers and those found in hosts",
    "add": "Add a server to the library",
    "remove": "Remove a server from the library",
    "tools": "List a server's tools",
    "call": "Call a tool",
    "resources": "List a server's resources and templates",
    "read": "Read a resource",
    "prompts": "List a server's prompts",
    "prompt": "Get a prompt's messages",
    "login": "Sign in to a remote server",
    "logout": "Sign out of a remote server",
    "secrets": "List what MCP Desk keeps in the keychain, and delete what nothing needs",
    "bridge": "Serve a remote server on stdio, for a host",
    "serve": "Serve the Python files of a folder as tools, on stdio",
    "hosts": "List the hosts, their files and their servers",
    "register": "Register a server in a host",
    "unregister": "Take a server out of a host",
    "watch": "Record what a host and a server say to each other",
    "unwatch": "Put a watched server's entry back as it was",
    "undo": "Undo the last change to a host's file",
    "restore": "Put back the servers that have vanished from a host's file",
    "restart": "Restart a watched server under its running hosts",
    "logs": "Show recorded traffic",
    "doctor": "Say why a server fails in a host, and fix it",
    "check": "Check a server's tools: will hosts accept them, and will a model use them well",
    "test": "Run a file of saved calls",
    "new": "Make a toolbox, and add it to the library",
}
