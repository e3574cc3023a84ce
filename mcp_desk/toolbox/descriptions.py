"""What a function says about itself and its parameters."""

import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, get_origin, get_type_hints

from docstring_parser import DocstringStyle, ParseError, parse

# Where each style's list of parameters starts, and where it ends.
_SECTIONS = {
    DocstringStyle.NUMPYDOC: re.compile(r"^(?:Other )?Parameters\n-{3,}$.*?(?=^\w[\w ]*\n-{3,}$|\Z)", re.M | re.S),
    DocstringStyle.GOOGLE: re.compile(r"^(?:Args|Arguments|Parameters|Params):[ ]*$(?:\n[ \t]+.*|\n(?=\n))*", re.M),
    DocstringStyle.REST: re.compile(r"^:(?:param|parameter|arg|type) .*(?:\n(?:[ \t]+|:(?:param|arg|type)).*)*", re.M),
}


def describe(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The docstring without its list of parameters, and the description of each parameter."""
    text, fields = inspect.getdoc(function) or "", dict[str, str]()
    for style, section in _SECTIONS.items():
        for found in section.findall(text):
            try:
                parameters = parse(f"\n{found}", style).params
            except ParseError:
                continue  # it stays in the description, where a model can still read it
            fields |= {each.arg_name: " ".join(each.description.split()) for each in parameters if each.description}
            text = text.replace(found, "")
    for name, hint in get_type_hints(function, include_extras=True).items():
        if get_origin(hint) is Annotated:
            fields.update((name, note) for note in hint.__metadata__ if isinstance(note, str))
    return re.sub(r"\n{3,}", "\n\n", text).strip(), fields
