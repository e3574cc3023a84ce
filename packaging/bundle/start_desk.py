"""The bundle's `mcp-desk` and `mcp-desk-window`."""

import os
import sys

import frozen

_ROOTS = ("/etc/ssl/cert.pem", "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/cert.pem", "/etc/ssl/ca-bundle.pem")


def _find_roots() -> None:
    """OpenSSL looks where the build machine had them. We use truststore, but a toolbox may use plain `ssl`."""
    import ssl

    known = ssl.get_default_verify_paths()
    if not (known.cafile or known.capath) and (found := next(filter(os.path.isfile, _ROOTS), None)):
        os.environ.setdefault("SSL_CERT_FILE", found)


frozen.begin()
if sys.argv[1:2] == ["serve"]:
    os.environ[frozen.RUNS_SCRIPTS] = "1"
    _find_roots()
if sys.executable.lower().removesuffix(".exe").endswith("mcp-desk-window"):
    from mcp_desk.windowed import main
else:
    from mcp_desk.__main__ import main
main()
