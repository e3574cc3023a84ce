from dataclasses import replace

import pytest
from PySide6.QtGui import QTextDocument

from mcp_desk.check.documentation import markdown
from tests.check.samples import SERVER, field, nested, real_servers, tool
from tests.support import needs_shared


def test_tools_parameters_variables_and_examples():
    box = {"type": "object", "properties": {"w": {"type": "integer", "default": 2}}, "description": "A box."}
    fields = {
        "order": {"enum": ["new", "old"]},
        "boxes": nested(1, {"$ref": "#/$defs/Box"}),
        "box": {"$ref": "#/$defs/Box"},
    }
    find = tool(schema={"properties": fields, "required": ["order"], "$defs": {"Box": box}})
    text = markdown(
        replace(SERVER, env={"NOTES_KEY": "s3cr3t"}), [find, "nonsense"], {"find": [("Newest", {"order": "new"})]}
    )
    assert {
        "| `NOTES_KEY` |",
        "| `find` | Finds notes. |",
        '| `order` | `"new"` or `"old"` | yes |  |',
        "| `boxes` | array of object | no |  |",
        "| `boxes[].w` | integer | no | Default: `2`. |",
        "| `box` | object | no | A box. |",
    } <= set(text.split("\n"))
    assert 'Example: Newest\n\n```json\n{\n  "order": "new"\n}\n```' in text
    assert "s3cr3t" not in text


@pytest.mark.parametrize(
    "words",
    ["a | b \\| c", "<img src=x> &amp;", "![x](y) [a](b)", "**b** _i_ ~~s~~ `c` a_b", "# h", "1. one", "- x", "```"],
)
def test_others_text_stays_text(qapp, words):
    odd = tool(words, {"properties": {words: {"description": words.replace(" ", "\n", 1)}}}, description=words)
    document = QTextDocument()
    document.setMarkdown(markdown(SERVER, [odd], {}))
    assert [line.strip() for line in document.toPlainText().split("\n")].count(words) >= 5


def test_a_schema_that_refers_to_itself_stays_short():
    fields = {f"f{number}": {"$ref": "#"} for number in range(40)}
    assert markdown(SERVER, [tool(schema={"properties": fields}), field(nested(800, {}))], {}).count("\n") < 2000


@needs_shared
def test_every_parameter_of_real_tools_has_a_row():
    for tools in real_servers().values():
        text = markdown(SERVER, tools, {})
        assert all(f"| `{name}` |" in text for each in tools for name in each["inputSchema"].get("properties", ()))
