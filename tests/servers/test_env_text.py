import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.servers.env_text import parse_env


def test_an_env_file_is_read_as_people_write_it():
    lines = [
        "\ufeff# keys",
        "export A=1",
        "",
        " B = two words # why",
        "C='$A #x\\n'",
        'D="one\\ntwo \\"q\\"" # why',
        'E="first',
        'second"',
        "F=",
        "G=#fff=${A}",
        'H="C:\\new\\table\\"',
        "I= # none",
    ]
    assert parse_env("\r\n".join(lines)) == {
        "A": "1",
        "B": "two words",
        "C": "$A #x\\n",
        "D": 'one\ntwo "q"',
        "E": "first\nsecond",
        "F": "",
        "G": "#fff=${A}",
        "H": "C:\\new\\table\\",
        "I": "",
    }


@pytest.mark.parametrize("line", ["hunter2", "MY KEY=hunter2", "=hunter2", 'K="hunter2', "K='a'hunter2"])
def test_a_bad_env_line_is_named_but_not_shown(line):
    with pytest.raises(UsageError, match="Line 3 ") as caught:
        parse_env(f"A='1\n'\n{line}\nB=2")
    assert "hunter2" not in caught.value.message
