import json

import pytest

from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.formats.json_folding import Folded, bulk

LONG = {"history": [f"prompt {n} \\1 // 🙂" for n in range(200)]}
SERVERS = {"a": {"command": "x", "args": ["y" * 2000]}, "b": {}}
FILE = {"first": LONG, "projects": {"/other": LONG, "/p": {"mcpServers": SERVERS, "last": LONG}}, "mcpServers": SERVERS}
INDENTED = json.dumps(FILE, indent=3, ensure_ascii=False)
FOLDING = {
    "indented": INDENTED,
    "tabs and CRLF": json.dumps(FILE, indent="\t").replace("\n", "\r\n"),
    "one line": json.dumps(FILE),
    "comments": INDENTED.replace('"history": [', '"history": [ // kept').replace('"b": {}', '"b": {}, /* too */'),
}
ODD = {
    "only the bulk is indented": f'{{"first": {json.dumps(LONG, indent=5)}, "mcpServers": {json.dumps(SERVERS)}}}',
    "servers on its last line": f'{{\n "first": {json.dumps(LONG, indent=5)}, "mcpServers": {json.dumps(SERVERS)}}}',
}


@pytest.mark.parametrize("keys", [("mcpServers",), ("projects", "/p", "mcpServers"), ("projects", "/new", "servers")])
@pytest.mark.parametrize("layout", [*FOLDING, *ODD])
def test_an_edit_to_the_folded_text_is_the_same_edit(layout, keys):
    text, editor = (FOLDING | ODD)[layout], JsonEditor()

    def edited(text):
        for name in "abc":
            text = editor.put(text, (*keys, name), {"command": "z", "env": {"A": "1"}})
        return editor.remove(editor.rename(text, (*keys, "a"), "d"), (*keys, "b"))

    folded = Folded(text, bulk(text, keys))
    assert ("prompt 7" in folded.text) == (layout in ODD)
    assert folded.unfolded(folded.text) == text
    assert folded.unfolded(edited(folded.text)) == edited(text)
