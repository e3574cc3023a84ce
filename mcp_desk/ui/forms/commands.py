"""What a field's menu offers, apart from moving and removing it."""

import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from PySide6.QtWidgets import QWidget

from mcp_desk.base.exact_json import Json
from mcp_desk.forms.entries import Entry
from mcp_desk.ui.forms.mask import Mask
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.notices import Choice
lazy from mcp_desk.ui.kit.file_dialogs import ask_any_file, ask_folder

_EMPTY: dict[str, tuple[str, Json]] = {"string": ("string", ""), "array": ("list", []), "object": ("object", {})}
_NOW = {"date-time": "%Y-%m-%dT%H:%M:%SZ", "date": "%Y-%m-%d", "time": "%H:%M:%SZ"}


def value_commands(entry: Entry, mask: Mask, changed: Do) -> Iterator[Choice]:
    def load(value: Json, *, as_json: bool = False) -> Do:
        return lambda: (entry.load(value, as_json=as_json), changed())

    def unset() -> None:
        entry.clear()
        changed()

    shape = entry.own_shape
    if entry.present or entry.state == "implied":
        yield "Unset", unset
    if entry.field.nullable:
        yield "Set to null", load(None)
    if shape.kind in _EMPTY:
        noun, empty = _EMPTY[shape.kind]
        yield f"Set to an empty {noun}", load(empty)
    default = shape.schema.get("default")
    if default is not None and not mask.withholds(shape, entry.key, default):  # unset, it gets that all the same
        yield "Use the default", load(default)
    if (style := shape.schema.get("format")) in _NOW:
        yield "Use the present time (UTC)", load(datetime.now(UTC).strftime(_NOW[style]))
    if style == "uuid":
        yield "Use a new UUID", load(str(uuid.uuid4()))
    if entry.as_json and entry.present and shape.fits(value := entry.read([])):
        yield "Edit with its own control", load(value)
    elif entry.shape.kind != "json":
        yield (
            "Edit as JSON",
            load(entry.read([]) if entry.present else _EMPTY.get(shape.kind, ("", None))[1], as_json=True),
        )


def path_commands(kind: str, owner: QWidget, chosen: Callable[[str], object]) -> list[Choice]:
    def browse(*, folder: bool) -> None:
        (ask_folder if folder else ask_any_file)(owner, lambda path: chosen(str(path)))

    commands: dict[str, Choice] = {
        "file": ("Choose a file…", lambda: browse(folder=False)),
        "folder": ("Choose a folder…", lambda: browse(folder=True)),
    }
    return [command for key, command in commands.items() if kind in (key, "either")]
