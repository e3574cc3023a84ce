"""The arguments, variables and headers of a server.json: what is fixed and what is asked for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at
from mcp_desk.base.names import free_name
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import one_line
from mcp_desk.importing.declared import (
    MOST_ITEMS,
    flag,
    given,
    key_of,
    list_at,
    object_of,
    said,
    setting_of,
    text_of,
    texts_of,
)
from mcp_desk.importing.proposal import Answers, Input

_VARIABLE = lazy_regex(r"(\$?)\{([\w.-]{1,80})\}")
_KINDS: dict[str, Literal["number", "boolean", "file"]] = {
    "number": "number",
    "boolean": "boolean",
    "filepath": "file",
    "file_path": "file",
}
_FOLDER = lazy_regex(r"(?i)(\b|_)(dirs?|director(y|ies)|folders?)(\b|_)")
_SWITCHES = ("-y", "--yes", "-i", "--interactive", "-t", "-it", "--rm", "--init")
_OF_A_VALUE = ("valueHint", "default", "choices", "format", "placeholder", "isSecret")
_IF_A_SWITCH = "If it takes no value, give true."


@dataclass(frozen=True)
class Setting:
    name: str
    """Empty for a positional argument."""
    parts: tuple[str | Input, ...]
    required: bool = True
    switch: bool = False
    """It may take no value: true gives its name alone, and false leaves it out."""

    def values(self, answers: Answers) -> list[str]:
        """None if it is left out, and more than one if it is repeated."""
        columns = [given(part, answers) if isinstance(part, Input) else (part,) for part in self.parts]
        if not all(columns) and (not self.required or len(columns) == 1):
            return []
        rows = range(max(map(len, columns), default=1))
        return ["".join(column[min(row, len(column) - 1)] for column in columns if column) for row in rows]

    def words(self, answers: Answers) -> list[str]:
        values = self.values(answers)
        match self.parts:
            case _ if not self.name:
                return values
            case ():
                return [self.name]
            case (Input(default=default),) if self.switch and values in (["true"], ["false"]):
                return [self.name] if values == ["true"] else [f"{self.name}=false"] * (default == ("true",))
        if self.name.endswith("="):
            return [self.name + value for value in values]
        return [word for value in values for word in (self.name, value)]


class Settings:
    """Reads those of one package or remote, and gathers their inputs."""

    def __init__(self) -> None:
        self.inputs: dict[str, Input] = {}
        self.fixed: list[str] = []
        """The texts that the author chose."""

    def arguments(self, holder: JsonObject, key: str) -> list[Setting]:
        settings = []
        for item in _items(holder, key):
            name = setting_of(item.get("name")).strip()
            named = bool(name) and item.get("type") != "positional"
            if named:
                settings.append(self._option(name, item, key == "runtimeArguments"))
            else:
                label = text_of(item.get("valueHint")) or name or "argument"
                settings.append(self.setting("", label, item, repeats=True))
        return settings

    def _option(self, name: str, item: JsonObject, of_runner: bool) -> Setting:
        self.fixed.append(name)
        if item.get("value") not in (None, ""):
            return self.setting(name, name, item, repeats=True)
        if item.keys() <= {"type", "name"} or (of_runner and name in _SWITCHES):
            return Setting(name, ())
        # The format does not say whether an option takes a value.
        if unclear := not any(item.get(each) for each in _OF_A_VALUE):
            item = item | {"description": f"{said(item, 'description')} {_IF_A_SWITCH}"}
        return replace(self.setting(name, name, item, repeats=True), switch=unclear or item.get("format") == "boolean")

    def pairs(self, holder: JsonObject, key: str) -> list[Setting]:
        settings = []
        for item in _items(holder, key):
            if not re.fullmatch(r"[\w.][\w.-]*", name := text_of(item.get("name")).strip()):
                raise UsageError(f'“{one_line(name, 60)}” in its "{key}" is not a valid name.')
            # Many entries write "Bearer {key}" and declare no variable.
            settings.append(self.setting(name, name, item, undeclared=key == "headers"))
        return settings

    def setting(
        self, name: str, label: str, item: JsonObject, *, repeats: bool = False, undeclared: bool = False
    ) -> Setting:
        required, multiple = flag(item, "isRequired"), repeats and bool(flag(item, "isRepeated"))
        if isinstance(item.get("value"), dict | list):
            raise UsageError(f"The value of “{one_line(label, 60)}” must be text in quotes.")
        if not (value := setting_of(item.get("value"))):
            return Setting(name, (self._ask(label, item, bool(required), multiple),), bool(required))
        variables, secret = object_at(item, "variables"), flag(item, "isSecret")
        parts: list[str | Input] = []
        start = 0
        for found in _VARIABLE.finditer(value):
            if found[2] in variables:
                declared = object_of(variables[found[2]])
            elif (undeclared or secret) and not found[1]:
                declared = {"isRequired": True, "description": item.get("description")}
            else:
                continue
            own = flag(declared, "isRequired")
            needed = bool(required or own) and False not in (required, own)
            declared = {"description": item.get("description"), "isSecret": secret} | declared
            part = setting_of(declared.get("value")) or self._ask(found[2], declared, needed, multiple)
            parts += (value[start : found.start()], part)
            start = found.end()
        parts = [part for part in (*parts, value[start:]) if part]
        self.fixed += (part for part in parts if isinstance(part, str))
        return Setting(name, tuple(parts), bool(required))

    def _ask(self, label: str, item: JsonObject, required: bool, multiple: bool) -> Input:
        description, kind = said(item, "description"), _KINDS.get(text_of(item.get("format")))
        default = texts_of(item.get("default"))[: None if multiple else 1]
        self.fixed += (*default, *texts_of(item.get("choices")))
        asked = Input(
            key := key_of(label),
            one_line(label, 80),
            description,
            "folder" if kind == "file" and _FOLDER.search(f"{label} {description}") else kind or "text",
            required,
            bool(flag(item, "isSecret")),
            tuple(each.lower() for each in default) if kind == "boolean" else default,
            said(item, "placeholder", 200),
            texts_of(item.get("choices")),
            multiple,
        )
        if len(self.inputs) >= MOST_ITEMS:
            raise UsageError(f"It asks for more than {MOST_ITEMS} values, which is the limit.")
        # A variable that two settings declare alike is asked for once. Two plain arguments are two values.
        if "type" not in item and self.inputs.get(key) == asked:
            return asked
        key = free_name(key, self.inputs, "_")
        return self.inputs.setdefault(key, replace(asked, key=key))


def words_of(settings: list[Setting], answers: Answers) -> list[str]:
    return [word for setting in settings for word in setting.words(answers)]


def pairs_of(settings: list[Setting], answers: Answers) -> dict[str, str]:
    return {setting.name: value for setting in settings for value in setting.values(answers)}


def respelled(item: Mapping[str, Json], depth: int = 4) -> JsonObject:
    """With the snake_case keys of older files as they are spelled today. The names of variables stay."""

    def inner(key: str, value: Json) -> Json:
        if depth and key == "variables":
            return {name: respelled(object_of(each), 0) for name, each in object_of(value).items()}
        if depth and isinstance(value, list):
            return [respelled(each, depth - 1) if isinstance(each, dict) else each for each in value]
        return respelled(value, depth - 1) if depth and isinstance(value, dict) else value

    return {re.sub(r"(?<=.)_([a-z])", lambda at: at[1].upper(), key): inner(key, each) for key, each in item.items()}


def _items(holder: JsonObject, key: str) -> list[JsonObject]:
    items = list_at(holder, key)
    if key.endswith("Arguments"):
        items = [{"value": item} if text_of(item) else item for item in items]
    if not all(isinstance(item, dict) for item in items):
        raise UsageError(f'Each item of its "{key}" must be an object, in {{ }}.')
    return items
