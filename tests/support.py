"""Paths and small helpers that tests share."""

import asyncio
import datetime
import ipaddress
import ssl
import sys
from pathlib import Path

import pytest

from mcp_desk.servers.server import Server

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared folder is not beside the project")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def fixture_server(script, *args, name=None, **fields):
    """A server that runs a script of tests/fixture_servers."""
    path = ROOT / "tests" / "fixture_servers" / f"{script}.py"
    return Server(name or script, sys.executable, (str(path), *args), **fields)


def find(root, name, kind=None):
    """The visible widget with this accessible name, as a screen reader or a script would find it."""
    from PySide6.QtWidgets import QWidget

    visible = [widget for widget in root.findChildren(kind or QWidget) if widget.isVisible()]
    found = [widget for widget in visible if widget.accessibleName() == name]
    assert found, f"no {name!r} among {sorted({widget.accessibleName() for widget in visible})}"
    return found[0]


def gone(pid):
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def loopback_tls(folder):
    """A server's TLS context, and the certificate file that a client must trust."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem, path = serialization.Encoding.PEM, folder / "own.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.add_extension(names, False).sign(key, hashes.SHA256()).public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context, path
