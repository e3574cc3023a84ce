import pytest

from mcp_desk.servers.placeholders import fill, filled
from mcp_desk.servers.server import Server


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${A}/${env:A}", r"C:\1/C:\1"),
        ("${A:-d} ${EMPTY:-d} ${UNSET:-d e} ${UNSET:-}", r"C:\1 d d e "),
        ("${EMPTY}", ""),
        ("${UNSET} $A %A% ${input:A} ${A", "${UNSET} $A %A% ${input:A} ${A"),
        ("${NESTED}", "${A}"),
    ],
)
def test_placeholders_are_filled_once(text, expected):
    assert fill(text, {"A": r"C:\1", "EMPTY": "", "NESTED": "${A}"}) == expected


def test_every_value_is_filled_but_no_name():
    def server(text):
        return Server("${A}", text, (text,), {"${A}": text}, text, url=text, headers={"${A}": text})

    assert filled(server("${A}"), {"A": "1"}) == server("1")
