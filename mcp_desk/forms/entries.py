"""What has been entered in a form, apart from its widgets, so that only the part on show needs any."""

import re
from typing import Literal

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.forms.fields import ANY, Field
from mcp_desk.forms.validate import Problem
from mcp_desk.forms.values import Path, read_json, read_number

State = Literal["unset", "implied", "null", "set"]
"""An implied value is sent along with its object, but is no reason to send the object."""

Faults = list[tuple["Entry", Problem]]

# A text box would change or hide these, so a string that has any is edited as JSON.
FRAGILE = re.compile("[\x00-\x08\x0b-\x1f\u2028\u2029\ud800-\udfff\ufdd0\ufdd1\ufeff\ufffc]")
_FRAGILE_IN_JSON = re.compile("[\u2028\u2029\ufdd0\ufdd1\ufeff\ufffc]")


def json_text(value: Json) -> str:
    """JSON that a text box keeps as it is."""
    text = exact_json.dumps(value)
    if len(text) < 300_000 and (len(text) > 40 or isinstance(value, dict)):  # indenting is many times slower
        text = exact_json.dumps(value, indent=2)
    return text if text.isascii() else _FRAGILE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class Entry:
    """The state of one field. `key` is its name in an object, which the user types if it is `extra`."""

    def __init__(self, field: Field, key: str = "", *, extra: bool = False) -> None:
        self.field, self.key, self.extra = field, key, extra
        self.branch = 0
        self.expanded: bool | None = None
        self.page = 0
        self._other_branches: dict[int, Entry] = {}
        self.clear()

    def clear(self) -> None:
        self.state: State = "unset"
        self.shape = self.own_shape
        """What its control edits: the field, its chosen branch, or free-form JSON."""
        self.choice: Json = None
        self._text: str | None = ""
        self._parts: list[Entry] | None = None
        self._loaded: Json = None

    def load(self, value: Json, *, as_json: bool = False) -> Entry:
        """Take any value. One that the field's control could not show exactly is edited as JSON."""
        if self.field.branches and not (self.state == "unset" and self.branch and self.shape.fits(value)):
            self.branch = self.field.branch_for(value)
        self.clear()
        self.state = "set"
        if value is None and self.field.nullable and not as_json:
            self.state = "null"
            return self
        if as_json or not self.shape.fits(value) or (self.shape.kind == "string" and FRAGILE.search(value)):
            self.shape = self.shape if self.shape.kind == "json" else ANY
        self._loaded, self._text = value, None
        if self.shape.kind == "choice":
            self.choice = value
        return self

    @property
    def as_json(self) -> bool:
        """Whether JSON stands in for the field's own control."""
        return self.shape is ANY

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = self._loaded if self.shape.kind == "string" else json_text(self._loaded)
        return self._text

    def type(self, text: str) -> None:
        """Erasing everything unsets the field: an empty string is sent only on purpose."""
        self._text = text
        self.state = "set" if (text if self.shape.kind == "string" else text.strip()) else "unset"
        if self.shape.kind == "string" and FRAGILE.search(text):
            self.load(text)

    def pick_branch(self, index: int) -> None:
        """Carry over what the new branch can use, and keep the rest in case the user comes back."""
        before = self.copy()
        before._other_branches = {}
        others = self._other_branches | {self.branch: before}
        self.branch = index
        self.clear()
        if index in others and others[index].present:
            vars(self).update(vars(others[index].copy()))
        elif {self.shape.kind, before.shape.kind} <= {"string", "integer", "number"}:
            self.type(before.text)
        elif self.shape.kind == "object":
            self.state, self.expanded = "set", True
            kept = {part.key: part for part in before.parts if part.present} if before.shape.kind == "object" else {}
            for part in self.parts:
                if part.key in kept and part.key not in self.shape.tags:
                    part._take_over(kept[part.key])
        self._other_branches = others

    def _take_over(self, other: Entry) -> None:
        """Text that is no value yet stays text to be mended; `read` would make a string of it."""
        faults: Faults = []
        value = other.read(faults)
        if not faults:
            self.load(value)
        elif self.shape.kind == other.shape.kind and self.shape.kind not in ("object", "array"):
            self.type(other.text)

    @property
    def parts(self) -> list[Entry]:
        """The entries of an object or an array, made when they are first needed."""
        if self._parts is None:
            self._parts = self._items() if self.shape.kind == "array" else self._properties()
        return self._parts

    def _items(self) -> list[Entry]:
        items = [Entry(self.shape.child(index)).load(item) for index, item in enumerate(self._loaded or ())]
        return items + [Entry(self.shape.child(index)) for index in range(len(items), self.shape.positions)]

    def _properties(self) -> list[Entry]:
        loaded = self._loaded or {}
        if loaded:
            self.shape = self.own_shape.given(loaded)
        keys = self.shape.keys | dict.fromkeys(loaded)
        parts = [Entry(self.shape.child(key), key, extra=key not in self.shape.keys) for key in keys]
        for part in parts:
            if part.key in loaded:
                part.load(loaded[part.key])
            elif self._loaded is None:
                self._imply(part)
        return parts

    def _imply(self, part: Entry) -> None:
        """Fill in what leaves the user no choice: a required constant or object, or the tag of the chosen branch."""
        required = part.key in self.shape.required
        if len(part.field.choices) == 1 and not part.field.nullable and (required or self._is_tag(part)):
            part.load(part.field.choices[0].value).state = "implied"
        elif required and part.field.kind == "object" and not part.field.nullable and part.field.depth < 4:
            part.state = "implied"

    def _is_tag(self, part: Entry) -> bool:
        """Whether another branch has something else under this key."""
        siblings = (branch.child(part.key) for branch in self.field.branches if part.key in branch.keys)
        return any(sibling.choices != part.field.choices for sibling in siblings)

    @property
    def own_shape(self) -> Field:
        return self.field.branches[self.branch] if self.field.branches else self.field

    @property
    def has_rules(self) -> bool:
        return self.shape.kind == "object" and self.own_shape.has_rules

    def follow_rules(self) -> bool:
        """Add and drop the properties that depend on others, and tell whether any did. Nothing entered is dropped."""
        old = {part.key: part for part in self.parts if not part.extra or part.key in self.own_shape.keys}
        shape = self.own_shape.given(self._read_object([], ()))
        if shape is self.shape:
            return False
        self.shape = shape
        old |= {part.key: part for part in self.parts if part.key in shape.keys}
        named = [old.get(key) or Entry(shape.child(key), key) for key in shape.keys]
        rest = [part for part in self.parts if part not in named and (part.present or part.extra)]
        for part in named:
            part.extra = False
            part.become(shape.child(part.key))
        for part in rest:
            part.extra = True
        self._parts = named + rest
        return True

    def become(self, field: Field) -> None:
        """Hold the same value under another schema."""
        if field.source == self.field.source:
            return
        faults: Faults = []
        present, implied = self.present, self.state == "implied"
        value = self.read(faults) if present or implied else None
        if faults and field.kind == self.field.kind != "variant":
            self.field = field
            return
        self.field, self.branch, self._other_branches = field, 0, {}
        self.clear()
        if present or implied:
            self.load(value)
        if implied and not present:
            self.state = "implied"

    def add(self) -> Entry:
        """A new item or key at the end."""
        is_list = self.shape.kind == "array"
        part = Entry(self.shape.child(len(self.parts) if is_list else ""), extra=not is_list)
        if part.shape.kind == "object":
            part.state, part.expanded = "set", True
        self.parts.append(part)
        return part

    def release(self) -> None:
        """After the user changed its parts, a list or object is sent only while something in it is."""
        if not any(part.present for part in self.parts):
            self.state = "unset"

    @property
    def present(self) -> bool:
        return self.state in ("set", "null") or any(part.present for part in self._parts or ())

    @property
    def is_null(self) -> bool:
        return self.state == "null" and not any(part.present for part in self._parts or ())

    def sent_parts(self) -> list[Entry]:
        return [part for part in self.parts if part.state != "unset" or part.present]

    def read(self, faults: Faults, path: Path = ()) -> Json:
        """Its value. Text that is no value at all is added to `faults`, and stands as a string."""
        kind = self.shape.kind
        if self.is_null:
            return None
        if kind == "choice":
            return self.choice
        if kind in ("object", "array"):
            if self._parts is None and self._loaded is not None:
                return self._loaded
            return self._read_object(faults, path) if kind == "object" else self._read_array(faults, path)
        if self._text is None:
            return self._loaded
        try:
            return self._text if kind == "string" else (read_json if kind == "json" else read_number)(self._text)
        except ValueError as error:
            faults.append((self, Problem(path, str(error))))
            return self._text

    def _read_object(self, faults: Faults, path: Path) -> Json:
        value = {}
        for part in self.sent_parts():
            if part.key in value:
                faults.append((part, Problem((*path, part.key), "appears twice; rename or remove one")))
            elif part.extra and not part.key and "" not in (self._loaded or ()):
                faults.append((part, Problem((*path, ""), "needs a key")))
            value[part.key] = part.read(faults, (*path, part.key))
        return {key: value[key] for key in self._loaded or () if key in value} | value  # in the order they came

    def _read_array(self, faults: Faults, path: Path) -> Json:
        sent = self.sent_parts()
        for index, (part, first_sent) in enumerate(zip(self.parts[: self.shape.positions], sent, strict=False)):
            if part is not first_sent:
                faults.append((part, Problem((*path, index), "needs a value, because a later position has one")))
                break
        return [part.read(faults, (*path, index)) for index, part in enumerate(sent)]

    def trail(self, path: Path) -> list[Entry]:
        """The entries from this one down to the one at a path of its value, as far as there are any."""
        if path and self.shape.kind in ("object", "array"):
            if isinstance(path[0], int):
                found = self.sent_parts()[path[0] : path[0] + 1]
            else:
                found = [part for part in self.parts if part.key == path[0]]
            if found:
                return [self, *found[0].trail(path[1:])]
        return [self]

    def copy(self) -> Entry:
        twin = object.__new__(Entry)
        vars(twin).update(vars(self))
        twin._parts = None if self._parts is None else [part.copy() for part in self._parts]
        return twin
