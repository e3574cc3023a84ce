"""The toolboxes of resources/starters, from which a new one is copied. Each describes itself in its README."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base.dirs import resource
from mcp_desk.base.errors import UsageError
from mcp_desk.base.files import unwritable
from mcp_desk.base.wording import listing

_VARIABLE_ROW = re.compile(r"^\| *`([A-Z][A-Z0-9_]+)` *\|([^|]*)\|(.*)\|", re.MULTILINE)


class Variable(NamedTuple):
    name: str
    required: bool
    meaning: str


class Starter(NamedTuple):
    id: str
    title: str
    summary: str
    variables: list[Variable]


def starters() -> list[Starter]:
    """The blank one first."""
    found = [_described(readme) for readme in resource("starters").glob("*/README.md")]
    return sorted(found, key=lambda starter: (starter.id != "blank", starter.id))


def create(folder: Path, starter_id: str) -> None:
    """Copy a starter into a folder that is new or empty. If that fails, nothing is left of the copy."""
    if starter_id not in (known := [starter.id for starter in starters()]):
        raise UsageError(f"There is no starter named “{starter_id}”. Choose {listing(known, 'or')}.")
    source = resource("starters", starter_id)
    made: list[Path] = []
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
            raise UsageError(f"{folder} exists and is not an empty folder. Choose a new one, or add it as it is.")
        for file in sorted(source.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                (copy := folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                with copy.open("xb") as writing:
                    made.append(copy)
                    writing.write(file.read_bytes())
    except OSError as error:
        for copy in made:
            with suppress(OSError):
                copy.unlink()
        raise unwritable(folder, error) from error


def _described(readme: Path) -> Starter:
    text = readme.read_text(encoding="utf-8")
    title, summary, *_ = text.split("\n\n")
    variables = [
        Variable(name, required.strip().lower().startswith("yes"), meaning.strip())
        for name, required, meaning in _VARIABLE_ROW.findall(text)
    ]
    return Starter(readme.parent.name, title.lstrip("# "), " ".join(summary.split()), variables)
