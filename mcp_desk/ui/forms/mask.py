"""What a form keeps out of sight. A schema's words, defaults and examples can repeat a secret of the server's."""

from collections.abc import Callable
from dataclasses import dataclass

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.client.masking import is_secret_field
from mcp_desk.forms.fields import Field


@dataclass(frozen=True)
class Mask:
    text: Callable[[str], str]
    """Masks the secrets that are known."""

    def withholds(self, field: Field, name: str, value: Json) -> bool:
        """Whether a default or an example of this field is neither shown nor put in the form.

        The default of a password may be one that only the server knows, as with `api_key=os.environ[...]`.
        """
        is_default = bool(value) and value == field.schema.get("default") and field.kind != "choice"
        text = exact_json.dumps(value)
        return (is_default and _marked(field, name, value)) or self.text(text) != text


def _marked(field: Field, name: str, value: Json) -> bool:
    if isinstance(value, dict):
        return any(_marked(field.child(key), key, part) for key, part in value.items())
    return isinstance(value, str) and is_secret_field(name, field.schema)
