"""The rules. Each is a function from a case to its findings, and the likelier cause of a failure comes first."""

from collections.abc import Callable, Iterable

from mcp_desk.doctor.cases import Case, FileCase
from mcp_desk.doctor.finding import Finding
from mcp_desk.doctor.rules import command, crowding, keys, misplaced, ours, paths, secrets, shape, syntax, values

FILE_RULES: tuple[Callable[[FileCase], Iterable[Finding]], ...] = (
    syntax.unreadable,
    syntax.refused,
    misplaced.wrong_top_key,
    misplaced.wrong_file,
    misplaced.untrusted_project,
    crowding.duplicates,
    crowding.too_many_tools,
)

FIRST_RULES: tuple[Callable[[Case], Iterable[Finding]], ...] = (
    shape.invalid,
    ours.moved,
    ours.bridge_to_nothing,
    command.whole_line,
)
"""After one of these has spoken, the rest would be reading an entry that is not what its writer meant."""

ENTRY_RULES: tuple[Callable[[Case], Iterable[Finding]], ...] = (
    shape.name,
    shape.no_args,
    shape.transport,
    keys.misnamed,
    values.blanks,
    values.unfilled,
    values.unknown_input,
    paths.tilde,
    paths.files,
    paths.served,
    command.program,
    command.typed_for_a_shell,
    command.docker_without_stdin,
    ours.lost_secret,
    keys.ignored,
    values.dollar_in_secret,
    secrets.plain,
)
