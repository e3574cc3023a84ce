"""Finding the tools, resources and prompts in a file that has run, and saying what is wrong where."""

import ast
import inspect
import linecache
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, Literal
lazy import traceback

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.prompts import Prompt
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS

from mcp_desk.toolbox import tools
from mcp_desk.toolbox.context import run
from mcp_desk.toolbox.declarations import DECLARED, Choices, Declaration
from mcp_desk.toolbox.descriptions import describe


@dataclass(frozen=True)
class Offer:
    kind: Literal["tool", "resource", "template", "prompt"]
    key: str
    item: Any
    file: str = ""
    line: int = 0
    choices: Choices = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    file: str
    line: int
    message: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}\n{self.detail}".rstrip()


def offers_in(module: ModuleType, folder: Path) -> Iterator[Offer | Problem]:
    """One bad tool does not take the file's others with it."""
    file = str(module.__file__)
    for line, make in _candidates(module):
        try:
            yield make(file, line)
        except (Exception, SystemExit) as error:
            yield problem_of(error, folder, file, line)


def offer_of(source: Any, file: str = "", line: int = 0) -> Offer:
    """From a declaration, a dict, a class or an instance of one, or a plain function."""
    if isinstance(source, Declaration):
        return _declared(source, file, line)
    if hasattr(source, "get_mcp_tool"):
        instance: Any = source() if inspect.isclass(source) else source
        tool = tools.from_dict(instance.get_mcp_tool(), getattr(instance, "execute", None))
    else:
        tool = tools.from_function(source) if callable(source) else tools.from_dict(source)
    return Offer("tool", tool.listed.name, tool, file, line)


def problem_of(error: BaseException, folder: Path, file: str, line: int = 1) -> Problem:
    """Placed at the innermost line that is the author's."""
    linecache.checkcache()
    report = traceback.TracebackException.from_exception(error)
    places = [(frame.filename, frame.lineno) for frame in report.stack]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        message = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, SystemExit):
        message = f"The file called sys.exit({error.code!r}) while it was imported."
    elif isinstance(error, ModuleNotFoundError) and error.name and not error.name.startswith("_"):
        message += ". Add its package to requirements.txt or, if it is a file of yours, start its name with _."
    own = [
        at for at, (name, _) in enumerate(places) if Path(name).is_relative_to(folder) and "site-packages" not in name
    ]
    if own:
        file, line = places[own[-1]][0], places[own[-1]][1] or 1
        del report.stack[: own[0]]  # the way to the author's code tells them nothing
    report.stack[:] = [frame for frame in report.stack if Path(frame.filename).parent != Path(__file__).parent]
    return Problem(file, line, message, "".join(report.format()))


def _candidates(module: ModuleType) -> Iterator[tuple[int, Callable[[str, int], Offer]]]:
    names = vars(module)
    for declaration in names[DECLARED]:
        yield declaration.line, partial(offer_of, declaration)
    statements = cache(lambda: _statements(Path(str(module.__file__))))
    for name in ("mcp_tool", "mcp_tools"):
        if name in names:
            value, node = names[name], statements().get(name)
            listed = value if isinstance(value, list | tuple) else [value]
            nodes = getattr(getattr(node, "value", None), "elts", [])
            for each, place in zip(listed, nodes if len(nodes) == len(listed) else [node] * len(listed), strict=True):
                yield getattr(place, "lineno", 1), partial(offer_of, each)
    classes = [each for each in names.values() if inspect.isclass(each) and each.__module__ == module.__name__]
    for each in dict.fromkeys(classes):
        wanted = hasattr(each, "get_mcp_tool") and not each.__name__.startswith("_") and not inspect.isabstract(each)
        if wanted and not _is_listed(each, names):
            yield getattr(statements().get(each.__name__), "lineno", 1), partial(offer_of, each)


def _is_listed(kind: type, names: Mapping[str, Any]) -> bool:
    several = names.get("mcp_tools")
    listed = [names.get("mcp_tool"), *(several if isinstance(several, list | tuple) else ())]
    return any(each is kind or type(each) is kind for each in listed)


def _statements(file: Path) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for node in ast.parse(file.read_bytes()).body:
        match node:
            case ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                found[name] = node
    return found


def _explaining(function: Callable[..., Any]) -> Callable[..., Any]:
    """A resource or a prompt has no error result, and the SDK would hide a `ToolError`'s message."""

    @wraps(function)
    async def call(**arguments: Any) -> Any:
        try:
            return await run(function, **arguments)
        except ToolError as error:
            raise MCPError(INVALID_PARAMS, str(error)) from error

    return call


def _declared(declaration: Declaration, file: str, line: int) -> Offer:
    function, options = declaration.function, dict(declaration.options)
    if declaration.kind == "tool":
        tool = tools.from_function(function, **options)
        return Offer("tool", tool.listed.name, tool, file, line)
    choices = options.pop("complete") or {}
    summary, fields = describe(function)
    options["description"] = options["description"] or summary
    if declaration.kind == "prompt":
        prompt = Prompt.from_function(function, **options)
        prompt.fn = _explaining(prompt.fn)
        for argument in prompt.arguments or ():
            argument.description = argument.description or fields.get(argument.name)
        return Offer("prompt", prompt.name, prompt, file, line, choices)
    scratch: MCPServer[Any] = MCPServer("scratch", log_level=None)  # only a server checks a URI against a signature
    scratch.resource(**options)(_explaining(function))
    if templates := scratch._resource_manager.list_templates():
        return Offer("template", templates[0].uri_template, templates[0], file, line, choices)
    resource = scratch._resource_manager.list_resources()[0]
    return Offer("resource", str(resource.uri), resource, file, line)
