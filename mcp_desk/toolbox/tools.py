"""A tool as the server lists and calls it, made from a typed function or from a dict."""

import json
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial, wraps
from inspect import Parameter, signature
from typing import Any

import mcp_types as types
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.mcpserver.tools import Tool as FunctionTool
from mcp.server.mcpserver.utilities.func_metadata import FuncMetadata, func_metadata
from pydantic import ValidationError

from mcp_desk.forms.secrecy import secret_defaults
from mcp_desk.forms.validate import did_you_mean, problems
from mcp_desk.forms.values import dotted
from mcp_desk.servers.secrets import looks_secret
from mcp_desk.toolbox.context import Context, run
from mcp_desk.toolbox.descriptions import describe

Result = types.CallToolResult | types.InputRequiredResult


@dataclass(frozen=True)
class Tool:
    listed: types.Tool
    call: Callable[[dict[str, Any], Context], Awaitable[Result]]

    def __post_init__(self) -> None:
        # Some hosts refuse the whole list over one bad name.
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,128}", self.listed.name):
            raise ValueError(
                f"{self.listed.name!r} cannot be a tool's name. Use up to 128 ASCII letters, digits, _, - and dots."
            )


def from_function(
    function: Callable[..., Any],
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    hints: Mapping[str, Any] | None = None,
) -> Tool:
    summary, fields = describe(function)
    # Text is sent once, as text, and not a second time as {"result": text}.
    is_text = signature(function).return_annotation in (str, "str", Parameter.empty)
    made = FunctionTool.from_function(function, name=name, structured_output=False if is_text else None)
    made.fn, made.is_async = wraps(function)(partial(run, function)), True
    known = made.parameters.get("properties", {})
    for key in fields.keys() & known.keys():
        known[key].setdefault("description", fields[key])
    # Hosts give the schema to the model. The function still gets these defaults.
    for schema in [*secret_defaults(made.parameters), *filter(_defaults_to_secret_variable, known.values())]:
        schema.pop("default", None)

    async def call(arguments: dict[str, Any], context: Context) -> Result:
        # The SDK drops these in silence, and a misspelt `dry_run` would then get its default.
        _refuse([f"{key}: is not a known key{did_you_mean(key, known)}" for key in arguments if key not in known])
        try:
            value = await made.run(arguments, context)
        except ToolError as error:  # the SDK's wrapping, which hides the cause
            cause = error.__cause__ or error
            if isinstance(cause, ValidationError) and not isinstance(error, UnexpectedToolError):
                _refuse([f"{dotted(each['loc'])}: {each['msg']}" for each in cause.errors()])
        else:
            return _converted(value, made.fn_metadata)
        raise cause

    listed = types.Tool(
        name=made.name,
        title=title,
        description=description or summary,
        input_schema=made.parameters,
        output_schema=made.output_schema,
        annotations=types.ToolAnnotations(**hints) if hints else None,
    )
    return Tool(listed, call)


def from_dict(definition: object, execute: object = None) -> Tool:
    if not isinstance(definition, Mapping):
        raise TypeError(f"A tool is a dict with name, description and inputSchema, not a {type(definition).__name__}.")
    fields: dict[str, Any] = {"inputSchema": {"type": "object"}, **definition}
    function = fields.pop("execute", execute)
    if "name" not in fields:
        raise ValueError("The tool has no “name”.")
    if not callable(function):
        raise TypeError(f"The tool {fields['name']!r} needs “execute”, a function that takes the dict of arguments.")
    keys = [field.alias or key for key, field in types.Tool.model_fields.items()]
    if unknown := next((key for key in fields if key not in keys), None):
        raise ValueError(f"{unknown!r} is not a key of a tool{did_you_mean(str(unknown), keys) or '.'}")
    listed = types.Tool.model_validate(json.loads(json.dumps(fields, allow_nan=False)))
    for key in ("inputSchema", "outputSchema"):
        if fields.get(key) is not None and (wrong := _wrong_with(fields[key])):
            raise ValueError(f"The {key} of {listed.name!r} {wrong}.")
    parameters = list(signature(function).parameters.values())
    wants_context = len(parameters) > 1 and parameters[1].name in ("ctx", "context")

    async def call(arguments: dict[str, Any], context: Context) -> Result:
        _refuse(list(map(str, await run(problems, listed.input_schema, arguments))))
        result = _result(await run(function, arguments, *[context] * wants_context))
        checked = listed.output_schema and isinstance(result, types.CallToolResult) and not result.is_error
        if checked and (found := await run(problems, listed.output_schema, result.structured_content)):  # type: ignore[union-attr]
            raise ValueError(f"the result does not fit the outputSchema: {'; '.join(map(str, found))}")
        return result

    return Tool(listed, call)


def _defaults_to_secret_variable(schema: Mapping[str, Any]) -> bool:
    default = schema.get("default")
    variables = os.environ.items() if isinstance(default, str) else ()
    return any(value == default and looks_secret(name, value) for name, value in variables)


def _converted(value: object, metadata: FuncMetadata) -> Result:
    try:
        return metadata.convert_result(value)
    except ValidationError as error:
        # Only types are named: a value could be a secret, and the model reads this.
        wrong = [
            f"{dotted(each['loc']) or 'result'}: {each['msg']}"
            + ("" if each["type"] == "missing" else f" (it is of type {type(each['input']).__name__})")
            for each in error.errors()[:20]
        ]
    raise TypeError("\n".join(["what it returned does not fit its return type.", *wrong]))


def _wrong_with(schema: Mapping[str, Any]) -> str:
    if schema.get("type") != "object":
        return 'needs "type": "object"'
    properties = schema.get("properties", {})
    if not isinstance(properties, Mapping) or not all(isinstance(each, Mapping) for each in properties.values()):
        return 'needs a schema for each of its properties, such as {"type": "string"}'
    required = schema.get("required", [])
    if not isinstance(required, list | tuple) or not all(isinstance(each, str) for each in required):
        return "needs a list of names as “required”"
    return ""


def _result(value: object) -> Result:
    match value:
        case {"content": [] | [{"type": str()}, *_]}:
            return types.CallToolResult.model_validate(value)
    result = _untyped().convert_result(value)
    if isinstance(value, dict) and isinstance(result, types.CallToolResult):
        result.structured_content = json.loads(result.content[0].text)  # type: ignore[union-attr]
    return result


@cache
def _untyped() -> FuncMetadata:
    return func_metadata(lambda: None, structured_output=False)


def _refuse(wrong: list[str]) -> None:
    if wrong:
        raise ToolError("\n".join(["The tool did not run, because of its arguments.", *wrong[:20]]))
