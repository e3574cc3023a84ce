import pytest

from mcp_desk.client.address import Address


@pytest.mark.parametrize(
    ("text", "host", "doubt"),
    [
        ("HTTPS://Shop.example:8443/a?b=c@d", "shop.example", ""),
        ("http://shop.example", "shop.example", "not https"),
        ("http://localhost:3000", "localhost", "this computer"),
        ("https://www.xn--pple-43d.example", "www.xn--pple-43d.example", "punycode"),
        ("https://\u0430pple.example", "\u0430pple.example", "punycode"),
        ("https://bank.example@other.example/", "other.example", "user name"),
        ("https://other.example\\@bank.example/", "", "hide its host"),
        ("https://bank.example\n.other.example/", "", "hide its host"),
        ("https://shop.example:port", "", "not a valid"),
        ("file:///notes.txt", "", "not an http"),
        ("", "", "not an http"),
    ],
)
def test_an_address_names_its_host_and_its_doubts(text, host, doubt):
    address = Address.of(text)
    assert address.host == host and doubt in address.warning and bool(doubt) == bool(address.warning)
