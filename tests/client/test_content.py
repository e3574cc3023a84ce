import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.base.errors import DeskError
from mcp_desk.client.content import Block, as_text, blocks, flaws

TEXT = {"type": "text", "text": " a\u00a0b\r\n"}
IMAGE = {"type": "image", "data": "AAECAw==", "mimeType": "image/png"}
LINK = {"type": "resource_link", "uri": "file:///a.txt", "name": "a\x1b.txt", "size": 2000}


def test_text_is_exact_and_other_blocks_get_a_line_each():
    blob = {"type": "resource", "resource": {"uri": "demo://b", "blob": "AAAA"}}
    result = {"content": [TEXT, IMAGE, LINK, blob], "structuredContent": {"a": 1}}
    assert as_text(result) == (
        " a\u00a0b\r\n\n[image: image/png, 4 B]\n[link: a\\x1b.txt, file:///a.txt, 2.0 kB]\n[blob: demo://b, 3 B]"
    )
    assert flaws("tools/call", result) == []


def test_structured_content_stands_in_for_no_content():
    assert as_text({"content": [], "structuredContent": {"n": 2**70}}) == f'{{\n  "n": {2**70}\n}}'
    assert as_text({"content": [], "structuredContent": False}) == "false"
    assert as_text({"content": []}) == ""


def test_messages_have_their_roles():
    use = {"type": "tool_use", "id": "7", "name": "add", "input": {}}
    reply = {"type": "tool_result", "toolUseId": "7", "content": [{"type": "text", "text": "3"}]}
    request = {
        "systemPrompt": "Be brief",
        "messages": [{"role": "assistant", "content": [use]}, {"role": "user", "content": reply}],
    }
    assert as_text(request) == "system:\nBe brief\n\nassistant:\n[call add, 7]\n{}\n\nuser:\n3"
    assert blocks(request)[-1].notes == ("result of 7",)
    assert as_text({"role": "assistant", "content": {"type": "text", "text": "Hi"}}) == "assistant:\nHi"


def test_resources_and_annotations():
    contents = [{"uri": "a://1", "text": "one"}, {"uri": "a://2", "blob": "AAAA", "mimeType": "image/gif"}]
    assert [block.kind for block in blocks({"contents": contents})] == ["text", "image"]
    noted = TEXT | {"annotations": {"audience": ["user", "assistant"], "priority": 0}}
    assert blocks({"content": [noted]})[0].notes == ("for user and assistant", "priority 0")


@pytest.mark.parametrize(
    ("method", "result", "flaw"),
    [
        ("tools/call", [], "The result is an array, not an object."),
        ("tools/call", {"text": "hi"}, "content is missing."),
        ("tools/call", {"content": "hi"}, "content is a string, not an array."),
        ("tools/call", {"content": ["hi"]}, "content[0] is a string, not an object."),
        ("tools/call", {"content": [{"text": "hi"}]}, "content[0].type is missing."),
        ("tools/call", {"content": [{"type": "video"}]}, 'content[0] has the unexpected type "video".'),
        ("tools/call", {"content": [{"type": "text", "text": 5}]}, "content[0].text is a number, not a string."),
        ("tools/call", {"content": [{"type": "image", "data": "AAAA"}]}, "content[0].mimeType is missing."),
        ("tools/call", {"content": [IMAGE | {"data": "data:,A"}]}, "leave out the data: prefix"),
        ("tools/call", {"content": [TEXT | {"annotations": {"priority": 2}}]}, "not a number from 0 to 1"),
        ("tools/call", {"content": [], "isError": "yes"}, "isError is a string, not true or false."),
        ("resources/read", {"contents": [{"uri": "a://1"}]}, "contents[0] has neither text nor blob"),
        ("prompts/get", {"messages": [{"role": "system", "content": TEXT}]}, "messages[0].role is not"),
        ("prompts/get", {"messages": [{"role": "user", "content": [TEXT]}]}, "content is an array, not an object"),
    ],
)
def test_flaws_are_named(method, result, flaw):
    (found,) = flaws(method, result)
    assert flaw in found


def test_a_malformed_part_is_kept_as_sent_and_many_flaws_are_counted():
    part = {"type": "text", "text": {"a": 1}}
    assert blocks({"content": [TEXT, part]})[1].body is part
    assert flaws("tools/call", {"content": [part] * 25})[-1] == "And 15 more blocks with flaws."
    assert flaws("tools/call", {"resultType": "input_required"}) == []


def test_base64_is_decoded_across_steps_and_refused_when_damaged():
    data = bytes(range(256)) * 5000 + b"x"
    assert Block("blob", base64.encodebytes(data).decode()).decoded() == data
    assert Block("blob", "AAE").decoded() == b"\x00\x01"
    with pytest.raises(DeskError, match="not valid base64"):
        Block("blob", "AAAA" * 20_000 + "é!").decoded()


WORDS = st.sampled_from(
    [
        "content",
        "contents",
        "messages",
        "role",
        "user",
        "type",
        "text",
        "image",
        "audio",
        "data",
        "mimeType",
        "resource",
        "resource_link",
        "uri",
        "name",
        "blob",
        "annotations",
        "audience",
        "priority",
        "tool_use",
        "tool_result",
        "toolUseId",
        "id",
        "size",
        "structuredContent",
    ]
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
)


@given(st.sampled_from([TEXT, IMAGE, LINK, {"type": "resource"}]), st.dictionaries(WORDS, ANYTHING, max_size=3))
def test_nothing_that_a_server_sends_raises(part, damage):
    part = part | damage
    for result in ({"content": [part]}, {"contents": [part]}, {"messages": [{"role": "user", "content": part}]}, part):
        assert isinstance(as_text(result), str)
        assert all(flaw.endswith(".") for flaw in flaws("tools/call", result))
