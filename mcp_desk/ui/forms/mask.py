"""What a form keeps out of sight. A schema's words, defaults and examples can repeat a secret of the server's."""

from collections.abc import Callable
from dataclasses import dataclass

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.forms.fields import Field
from mcp_desk.forms.secrecy import has_secret_default


@dataclass(frozen=True)
class Mask:
    text: Callable[[str], str]
    """Masks the secrets that are known."""

    def withholds(self, field: Field, name: str, value: Json) -> bool:
        """Whether a default or an example of this field is neither shown nor put in the form."""
        text = exact_json.dumps(value)
        return (value == field.schema.get("default") and has_secret_default(field, name)) or self.text(text) != text
