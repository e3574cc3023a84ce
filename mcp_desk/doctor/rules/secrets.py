"""Secrets as plain text in a file that may be shared. In the user's own file, that is how hosts expect them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

lazy from pathspec import GitIgnoreSpec

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import listing
from mcp_desk.doctor import fixes
from mcp_desk.doctor.cases import Case
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.doctor.rules.values import is_unsettled
from mcp_desk.hosts.entries.references import exposed

_LOCAL_DATABASE = re.compile(r"://[^/@]*@(localhost|127\.0\.0\.1)\b")


def plain(case: Case) -> Iterator[Finding]:
    place = case.place
    if not (place.shared or place.path.is_symlink()) or not (names := exposed(case.entry, case.dialect)):
        return
    harmless = {name for _, name, text in case.settings if is_unsettled(text) or _LOCAL_DATABASE.search(text)}
    names = [name for name in names if (name if not name.startswith("argument") else "args") not in harmless]
    file = Path(os.path.realpath(place.path))
    repository = next((folder for folder in file.parents if os.path.lexists(folder / ".git")), None)
    if not names or (_is_ignored(file, repository) if repository else not place.shared):
        return
    yield case.finding(
        "plain-secret",
        "error" if place.shared and repository else "advice",
        f"A secret stands in a file that {'Git does not ignore' if repository else 'is meant for sharing'}.",
        f"{listing(names)}, in {case.dirs.short(file)}",
        "Take it out of the file. If it was ever committed, replace the secret too.",
        *_by_variable(case, names),
        Fix(
            "Move it to the keychain", lambda _: case.hosts.plan.watching.move_secrets([case.name], [place]), sure=False
        ),
    )


def _is_ignored(file: Path, repository: Path) -> bool:
    """By the repository's own lists, since asking Git would start a program."""
    lists = [(repository, repository / ".git/info/exclude")]
    lists += [(folder, folder / ".gitignore") for folder in reversed(file.parents) if folder.is_relative_to(repository)]
    ignored = False
    for folder, path in lists:
        with suppress(OSError, ValueError):
            patterns = GitIgnoreSpec.from_lines(path.read_text(encoding="utf-8-sig", errors="replace").splitlines())
            if (verdict := patterns.check_file(file.relative_to(folder)).include) is not None:
                ignored = verdict
    return ignored


def _by_variable(case: Case, names: list[str]) -> Iterator[Fix]:
    dialect = case.dialect
    if not (dialect.variable and dialect.variable_keys is None and set(names) <= set(case.runs.env)):
        return

    def change(raw: JsonObject) -> JsonObject:
        for name in names:
            raw = fixes.with_variable(raw, case.place, name, dialect.variable.replace("NAME", name))
        return raw

    done = f"Took the secret out; now set {listing(names)} in your environment"
    yield case.fix("Read it from the environment", done, change, sure=False)
