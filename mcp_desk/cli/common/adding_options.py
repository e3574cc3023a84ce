"""The options of `import` and `discover --add`. A search needs them too, and nothing else of `proposals`."""

from argparse import ArgumentParser


def adding_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("adding")
    each = {"action": "append", "default": []}
    for flag, metavar, text in (
        ("--set", "KEY=VALUE", "answer an input; repeat it for several values, and write NAME.KEY for one server's"),
        ("--secret", "KEY", "answer an input from a prompt or stdin, out of the shell's history"),
        ("--only", "NAME", "of several servers, add only this one"),
    ):
        group.add_argument(flag, metavar=metavar, help=text, **each)  # type: ignore[arg-type]
    group.add_argument("--name", default="", help="what to call the server")
    group.add_argument("--way", type=int, default=1, metavar="N", help="which of the ways to run it (default: 1)")
    group.add_argument("--plain", action="store_true", help="save secrets in the library, not in the keychain")
    group.add_argument("--dry-run", action="store_true", help="show what was understood, and add nothing")
    group.add_argument("--json", action="store_true", help="print JSON")
