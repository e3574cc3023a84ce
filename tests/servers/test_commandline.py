import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.base.errors import UsageError
from mcp_desk.servers.commandline import Pasted, join, split
from tests.support import posix_only

SYSTEMS = ["linux", "windows"]
PIECES = [*" \t\n\r\\'\"`^$%&|;<>#=~@!-.,(){}“”‘’–\xa0\u200b\ufeffanu", "C:", "cd", "env", "set", "${A}", "%AB%", "A="]
awkward = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=6)


def words(text, system):
    pasted = split(text, system)
    return [pasted.command, *pasted.args]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  npx  -y pkg@^1.2 ", ["npx", "-y", "pkg@^1.2"]),
        ("""x "a b" 'c d' --k="e f" "" ''""", ["x", "a b", "c d", "--k=e f", "", ""]),
        (r"python C:\Users\me\_x.py .\a\b \\nas\c", ["python", r"C:\Users\me\_x.py", r".\a\b", r"\\nas\c"]),
        (r"venv\Scripts\python --in=C:\O'Brien\$x", [r"venv\Scripts\python", r"--in=C:\O'Brien\$x"]),
        (r'"C:\My Apps\run.cmd" "C:\My Files\" b', [r"C:\My Apps\run.cmd", "C:\\My Files\\", "b"]),
        (r'& "C:\My Apps\x.exe" a', [r"C:\My Apps\x.exe", "a"]),
        (r'x "{\"a\": 1}" ' + """'{"b": ""}'""", ["x", '{"a": 1}', '{"b": ""}']),
        ("x \\\n  a \\ \r\n b ^\r\n c `\n d \\  e", ["x", "a", "b", "c", "d", "e"]),
        ("$ x a  # starts it\n", ["x", "a"]),
        ("# start it\nPS C:\\Users\\me> x a", ["x", "a"]),
        ("```bash\nx a\n```", ["x", "a"]),
        ("`x a`", ["x", "a"]),
        ("\ufeffx\xa0“a\xa0b” ‘c d’ Bob’s\u200b", ["x", "a b", "c d", "Bob’s"]),
        ('x $A/b "$B c" $env:C ${D:-e f} ${input:key}', ["x", "${A}/b", "${B} c", "${C}", "${D:-e f}", "${input:key}"]),
        ("x '$A %AB%' pa$$word 5$ a#b", ["x", "$A %AB%", "pa$$word", "5$", "a#b"]),
        ("x http://h/caf%C3%A9%20b %Y%m%d 'a|b' \"c&d\"", ["x", "http://h/caf%C3%A9%20b", "%Y%m%d", "a|b", "c&d"]),
        ("env -i x A=1", ["env", "-i", "x", "A=1"]),
    ],
)
def test_lines_that_mean_the_same_on_every_system(text, expected, system):
    assert words(text, system) == expected


def test_lines_that_depend_on_the_system():
    assert words(r"x a\ b \$A %HOME% it\'s", "macos") == ["x", "a b", "$A", "%HOME%", "it's"]
    assert words(r"x %APPDATA%\a it's a^&b c;d", "windows") == ["x", r"${APPDATA}\a", "it's", "a&b", "c;d"]
    assert words("""x 'it''s' "a ""b"" c" "d`"e" """, "windows") == ["x", "it's", 'a "b" c', 'd"e']


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    "start",
    [
        'A=1 B="x y"',
        "env A=1 'B=x y'",
        "export A=1 B='x y'\n",
        'set A=1 && set "B=x y" &&',
        '$env:A="1"; $env:B="x y";',
        '$env:A = "1"\n$env:B = "x y"\n',
    ],
)
def test_leading_assignments_become_the_environment(start, system):
    assert split(f"{start} run C=2", system) == Pasted("run", ("C=2",), {"A": "1", "B": "x y"})


def test_earlier_lines_give_the_folder_and_values():
    assert split("cd '/my app' && export P=80\nrun $P $Q", "linux") == Pasted(
        "run", ("80", "${Q}"), {"P": "80"}, "/my app"
    )
    assert split(r"cd /d C:\My App && run", "windows").cwd == r"C:\My App"
    assert split(" \n", "linux") == Pasted()


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x | tee log", "pipe"),
        ("make && x", "second command"),
        ("a; b", "second command"),
        ("a\nb", "second command"),
        ("cd a && cd b && x", "second command"),
        ("x 2>/dev/null", "redirect"),
        ("x http://h?a=1&b=2", "in quotes"),
        ('x "$(pwd)"', "substitution"),
        ("x `pwd` y", "substitution"),
        ("x ${A%.py}", "NAME:-default"),
        ("x --key <YOUR KEY>", "<YOUR KEY> is a blank"),
        ('x "a b', "column 3 is never closed"),
        ("x \\\n 'a", "line 2, column 2"),
        ("npx –y x", "long dash"),
        ("A=1", "no program"),
    ],
)
def test_what_needs_a_shell_is_refused_with_its_cause(text, cause, system):
    with pytest.raises(UsageError, match=cause):
        split(text, system)


@settings(max_examples=500)
@given(st.lists(awkward, min_size=1, max_size=3), st.sampled_from(SYSTEMS))
def test_split_reads_back_what_join_wrote(given_words, system):
    assert split(join(given_words, system), system) == Pasted(given_words[0], tuple(given_words[1:]))


@settings(max_examples=300)
@given(st.lists(awkward, max_size=4).map("".join), st.sampled_from(SYSTEMS))
def test_any_text_is_refused_or_settles(text, system):
    try:
        found = words(text, system)
    except UsageError:
        return
    assert words(join(found, system), system) == found


@posix_only
def test_a_real_shell_reads_a_joined_line_as_a_launch_would(home):
    args = ["", "$(echo no)", "`echo no`", "it's", "a\nb", "*", "C:\\a\\", "#", "a;b", "{a,b}", "$HOME"]
    line = join(
        [sys.executable, "-c", "import json,sys;print(json.dumps(sys.argv[1:]))", *args, "~/a", "${HOME}"], "linux"
    )
    assert json.loads(subprocess.check_output(["sh", "-c", line])) == [*args, f"{home}/a", str(home)]


def test_a_joined_windows_line_is_plain_where_it_can_be():
    assert join(["npx", "-y", "@a/b", r"C:\My Files", "x&y"], "windows") == r'npx -y @a/b "C:\My Files" "x&y"'
    assert join([r"C:\My Apps\x.exe", "$(a)"], "windows") == r"""& "C:\My Apps\x.exe" '$(a)'"""
    assert join(["x", '"&calc'], "windows") == """& x '"&calc'"""
