import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import MASK, Redactor
from mcp_desk.traffic.scanning import STEP
from tests.traffic.recording import call, note, reply, start, stored

SECRET = 'p+ss/w"ord <é>'


def test_a_secret_in_the_arguments_reaches_no_file(store):
    server = Server("box", "docker", ("run", "-e", "API_TOKEN=fake-123"))
    run = start(store, secrets=secrets_of(server, {}))
    run.event("Started docker run -e API_TOKEN=fake-123")
    run.stderr([b"first", b"using fake-123"])
    run.sent(call(1, "fake-123", token="fake-123"))
    run.received([reply(1, text="fake-123")])
    assert len(stored(store, MASK)) == 3
    assert not [file for file in store.path.parent.iterdir() if b"fake-123" in file.read_bytes()]


@pytest.mark.parametrize(
    "spelling",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(json.dumps(SECRET, ensure_ascii=False)[1:-1])[1:-1],
        quote(SECRET, safe=""),
        "p%2bss%2fw%22ord+%3c%c3%a9%3e",
        r"p+ss/w\"ord \u003cé\u003e",
        r"p\u002Bss/w\u0022ord \u003C\u00E9\u003E",
    ],
)
def test_other_spellings(spelling):
    assert Redactor([SECRET]).text(f"a {spelling} b") == f"a {MASK} b"


def test_each_line_of_a_key_and_overlapping_secrets():
    redactor = Redactor(["{\nAAAABBBBCCCCDDDD\n}", "abcdefgh", "efghijkl", ""])
    assert redactor.text("{ AAAABBBBCCCCDDDD } abcdefghijkl") == f"{{ {MASK} }} {MASK}"


def test_a_secret_across_the_edge_of_a_step_and_among_invalid_bytes():
    filler = b"\xff" * (STEP - 3)
    assert Redactor(["fake-123"]).bytes(filler + b"fake-123") == filler + MASK.encode()


def test_a_secret_sent_as_a_number_becomes_a_string():
    masked = Redactor(["12345678"]).text('{"q":"\\"12345678","pin":-12345678.5,"n":1}')
    assert json.loads(masked) == {"q": f'"{MASK}', "pin": MASK, "n": 1}


_TEXT = st.text('nu0\\"\n\x00é', max_size=6)


@given(_TEXT, st.text('nu0\\"\n\x00é', min_size=2, max_size=4), _TEXT, st.booleans())
def test_masked_json_stays_json(before, secret, after, in_ascii):
    line = json.dumps({"a": f"<{before}{secret}{after}>", "b": f"<{before}{after}>"}, ensure_ascii=in_ascii)
    masked = json.loads(Redactor([secret]).text(line))
    assert MASK in masked["a"] and secret not in masked["a"]


def test_a_secret_printed_with_repr_is_masked():
    secret = "pa\"ss\\word'1"
    assert Redactor([secret]).text(json.dumps({"text": repr({"key": secret})})).count(MASK) == 1


def test_secrets_that_threads_add_at_once_are_all_masked():
    redactor = Redactor(())
    batches = [[f"{SECRET} {thread}-{number}." for number in range(200)] for thread in range(4)]
    with ThreadPoolExecutor(len(batches)) as threads:
        list(threads.map(redactor.add, batches))
    assert [redactor.text(batch[0]) for batch in batches] == [MASK] * len(batches)


def test_lines_are_searched_at_once_for_a_secret_argument_too():
    redactor = Redactor(())
    redactor.add_field("password", "open")
    redactor.add_field(0, "shut")
    plain = [call(1, door="open"), note("shut it")]
    assert redactor.lines(plain) is plain
    assert redactor.lines([*plain, call(2, password="open")]) == [*plain, call(2, password=MASK)]
    assert redactor.lines([*plain, call(3, keys=["shut"])]) == [*plain, call(3, keys=[MASK])]
