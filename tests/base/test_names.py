from mcp_desk.base.names import free_name


def test_free_name():
    assert [free_name(name, {"a", "a-2"}) for name in "ab"] == ["a-3", "b"]
    assert free_name("a", {"a", "a-2"}, " ") == "a 2"
