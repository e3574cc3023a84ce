"""The address of a page that a server wants opened, and the reasons to think twice about it."""

from dataclasses import dataclass
lazy from urllib.parse import urlsplit

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Address:
    text: str
    host: str = ""
    """Empty unless the address may be opened."""
    warning: str = ""

    @classmethod
    def of(cls, text: str) -> Address:
        try:
            parts = urlsplit(text)
            host, _ = parts.hostname or "", parts.port
        except ValueError:
            return cls(text, warning="This is not a valid address, so it cannot be opened.")
        if parts.scheme not in ("http", "https") or not host:
            return cls(text, warning="This is not an http or https address, so it cannot be opened.")
        # A browser would find another host in these than the one shown here.
        if "\\" in parts.netloc or "%" in host or " " in parts.netloc or not text.isprintable() or text[0] == " ":
            return cls(text, warning="This address has characters that could hide its host, so it cannot be opened.")
        doubts = {
            "Its host has international letters (punycode), which can imitate a name that you know.": (
                not host.isascii() or any(word.startswith("xn--") for word in host.split("."))
            ),
            "What stands before the @ is a user name, not the host.": "@" in parts.netloc,
            "It is not https, so others on the network can read and change the page.": (
                parts.scheme == "http" and host not in _THIS_MACHINE
            ),
            "It is not https, and leads to a program on this computer.": (
                parts.scheme == "http" and host in _THIS_MACHINE
            ),
        }
        return cls(text, host, " ".join(doubt for doubt, applies in doubts.items() if applies))
