"""Stands in for a browser whose user allows everything: it follows redirects, on this computer only."""

import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, build_opener

COMMAND = f'"{Path(sys.executable).as_posix()}" -I "{Path(__file__).as_posix()}" %s'
"""For the BROWSER variable."""


class OnThisComputer(HTTPRedirectHandler):
    def redirect_request(self, request, file, code, message, headers, address):
        if urlsplit(address).hostname in ("127.0.0.1", "localhost"):
            return super().redirect_request(request, file, code, message, headers, address)
        return None


def visit(address):
    with suppress(OSError):  # after a failure, `webbrowser` would go on to a real browser
        build_opener(ProxyHandler({}), OnThisComputer).open(address, timeout=20).close()


if __name__ == "__main__":
    print("Opening in existing browser session.")
    visit(sys.argv[1])
