import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.client.remote.event_stream import TooLong, events_in


def read(stream, size, longest=100):
    async def chunks():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    async def events():
        return [event async for batch in events_in(chunks(), longest) for event in batch]

    return asyncio.run(events())


@given(st.sampled_from([b"\n", b"\r\n", b"\r"]), st.integers(1, 90))
def test_events_are_the_same_however_they_are_cut(end, size):
    lines = [
        b"\xef\xbb\xbfevent: endpoint",
        b"data:/x",
        b"",
        b": hi",
        b"id: 7",
        b"data:  a\xff",
        b"data: b",
        b"",
        b"data: c",
    ]
    found = [(event.name, event.data, event.resumption) for event in read(end.join(lines), size)]
    assert found == [(b"endpoint", b"/x", b""), (b"message", b" a\xff\nb", b"id: 7\n")]


@pytest.mark.parametrize("size", [1, 500])
def test_the_limit_is_exact(size):
    assert len(read(b"data: " + b"x" * 100 + b"\n\n", size)[0].data) == 100
    with pytest.raises(TooLong):
        read(b"data: " + b"x" * 101 + b"\n\n", size)
