import json

import pytest

from mcp_desk.hosts.config import Config
from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.formats.json_folding import fold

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

    folded = fold(text, keys)
    assert ("prompt 7" in folded.text) == (layout in ODD)
    assert folded.encoded() == text.encode()
    assert folded.edited(edited(folded.text)).whole == edited(text)


LARGE = json.dumps({"projects": [LONG] * 40, "mcpServers": SERVERS}, indent=2, ensure_ascii=False)


@pytest.mark.parametrize("escaped", [False, True])
def test_the_way_to_the_servers_may_have_any_letters(escaped):
    text = json.dumps({"projects": {"/é": LONG, "/天気": {"mcpServers": SERVERS}}}, indent=2, ensure_ascii=escaped)
    folded = fold(text, keys := ("projects", "/天気", "mcpServers"))
    assert "prompt 7" not in folded.text and JsonEditor().parse(folded.text, keys).entries == SERVERS


def test_the_bulk_must_be_utf_8_and_may_follow_a_byte_order_mark(desk):
    place = desk.hosts.files.place("claude-code")
    assert "is not UTF-8 text" in Config.of(place, LARGE.encode().replace(b"prompt 7 ", b"\xe9", 1)).fault.message
    marked = Config.of(place, LARGE.encode("utf-8-sig"))
    assert marked.source.bulk and marked.edited(marked.folded.text).content == marked.content


def _read(desk, host, text):
    return Config.of(desk.hosts.files.place(host), text.encode())


def test_a_large_file_is_read_and_edited_without_its_bulk(desk):
    config = _read(desk, "claude-code", LARGE)
    assert (config.raw, config.text) == (SERVERS, LARGE)
    for name in "ab":
        assert "prompt 7" not in config.folded.text
        config = config.edited(JsonEditor().remove(config.folded.text, ("mcpServers", name)))
    expected = json.dumps({"projects": [LONG] * 40, "mcpServers": {}}, indent=2, ensure_ascii=False)
    assert (config.raw, config.text, config.content) == ({}, expected, expected.encode())


@pytest.mark.parametrize("host", ["claude-code", "cursor", "gemini"])
@pytest.mark.parametrize("spot", ['"history": [', '"b": {}', '"mcpServers": {'])
@pytest.mark.parametrize(
    "put", ['"k": 1, "k": 2,', '"k": NaN,', '"k": [1,],', "// why\n", '"k" 1,', '"k": 1e9999999999999999999,']
)
def test_a_flaw_in_a_large_file_has_its_true_place(desk, monkeypatch, host, spot, put):
    head, _, tail = LARGE.rpartition(spot)
    text = f"{head}{put}{spot}{tail}"
    folded = _read(desk, host, text)
    monkeypatch.setattr("mcp_desk.hosts.config._WORTH_FOLDING", len(text.encode()))
    whole = _read(desk, host, text)
    assert (folded.raw, str(folded.fault), folded.hazard) == (whole.raw, str(whole.fault), whole.hazard)
    if host == "claude-code":
        assert folded.position[0] in (1, head.count("\n") + 1)
